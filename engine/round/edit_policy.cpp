// A policy command: takes an edit, and leaves every job's terms in step with it before it is answered.
#include "engine/accounts/policy_editor.h"
#include "engine/jobs/recount.h"
#include "engine/round/operations.h"

namespace trestle::engine {

Result<PolicyOutcome> edit_policy(Desk& desk, const Caller& caller, EditPolicy command) {
  TRESTLE_TRY(desk.rights_of(caller).permit(command));
  const auto has_jobs = [&](auto id) {
    const Tally* tally = desk.terms.find_tally({Source::of(id)});
    return tally != nullptr && tally->load.waiting + tally->load.running > 0;
  };
  auto edit = plan_edit(std::move(command), {desk.policy(), desk.cluster(), has_jobs, has_jobs});
  TRESTLE_TRY(edit);
  desk.change_policy(edit->changes);

  return PolicyOutcome{{std::move(edit->descriptions)}, follow(desk, desk.terms.revise(edit->changes))};
}

bool follow(Desk& desk, const TermsBook::Revision& revision) {
  std::ranges::copy(revision.changed, std::back_inserter(desk.queues.stirrings().changed_terms));
  if (revision.needs_recount) recount_views(desk);
  return revision.needs_recount;
}

void recount_views(Desk& desk) {
  State& state = desk.state;
  Recount counted = recount(state);
  for (std::uint32_t id = 0; id < counted.tallies.size(); ++id) {
    Tally& view = state.tallies.edit(CounterId{id});
    if (view.tracking.usage) view.accrue(desk.now());
    counted.tallies[id].usage.seconds = std::move(view.usage.seconds);
    view = std::move(counted.tallies[id]);
  }
  for (std::uint32_t id = 0; id < counted.nodes.size(); ++id) {
    state.nodes.edit(NodeId{id}) = std::move(counted.nodes[id]);
    desk.claims.nodes().review(NodeId{id});
  }
  desk.effects.needs_checkpoint = true;
}

}  // namespace trestle::engine
