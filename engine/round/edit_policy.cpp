// A policy command: takes an edit, and leaves every job's terms in step with it before it is answered.
#include <algorithm>
#include <utility>

#include "engine/accounts/policy_editor.h"
#include "engine/jobs/recount.h"
#include "engine/round/operations.h"

namespace trestle::engine {

namespace {

EditContext context_of(Desk& desk) {
  const auto has_jobs = [&desk](auto id) {
    const Tally* tally = desk.terms.find_tally({Source::of(id)});
    return tally != nullptr && tally->load.waiting + tally->load.running > 0;
  };
  return {desk.policy(), desk.cluster(), has_jobs, has_jobs};
}

// Gives what the edit does to the terms.
TermsBook::Revision carry_out(Desk& desk, const Caller& caller, PolicyEdit& edit) {
  desk.change_policy(edit.changes);
  for (Transaction& transaction : edit.transactions) desk.put_on_record(caller, std::move(transaction));
  return desk.terms.revise(edit.changes);
}

}  // namespace

Result<PolicyOutcome> edit_policy(Desk& desk, const Caller& caller, const EditPolicy& command) {
  TRESTLE_TRY(desk.rights_of(caller).permit_editing());
  if (command.changes_usage() && !desk.rights_of(caller).is_administrator()) {
    return fail(ErrorCode::AccessDenied, "only an administrator may change usage");
  }
  auto edit = plan_edit(command, context_of(desk));
  TRESTLE_TRY(edit);
  TRESTLE_TRY(desk.rights_of(caller).permit(edit->changes));
  PolicyEdited answer = answer_of(command, *edit, desk.policy());
  answer.cluster = desk.config().cluster_name;
  if (command.is_trial || answer.records.empty()) return PolicyOutcome{std::move(answer)};

  TermsBook::Revision revision = carry_out(desk, caller, *edit);
  if (command.changes_usage()) change_usage(desk, command, edit->changes);
  revision.needs_recount |= command.changes_usage();
  return PolicyOutcome{std::move(answer), follow(desk, revision)};
}

Result<PolicyOutcome> load_policy(Desk& desk, const Caller& caller, LoadPolicy file) {
  if (!desk.rights_of(caller).is_operator()) return fail(ErrorCode::AccessDenied, "only an operator may load a file");
  if (file.is_clean && !desk.rights_of(caller).is_administrator()) {
    return fail(ErrorCode::AccessDenied, "only an administrator may load a file with clean");
  }
  auto edit = plan_load(std::move(file), context_of(desk));
  TRESTLE_TRY(edit);
  TRESTLE_TRY(desk.rights_of(caller).permit(edit->changes));
  const TermsBook::Revision revision = carry_out(desk, caller, *edit);
  return PolicyOutcome{{std::move(edit->descriptions)}, follow(desk, revision)};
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
