// A policy command: takes an edit, and leaves every job's terms in step with it before it is answered.
#include <algorithm>
#include <map>
#include <set>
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

// As in Slurm, what an association has spent is forgotten below it too, and taken off the accounts above it.
void forget_usage(Desk& desk, const PolicyChanges& changes) {
  const Policy& policy = desk.policy();
  std::set<Source> named;
  for (const auto& change : changes.qos) named.insert(Source::of(change.key));
  for (const auto& change : changes.associations) named.insert(Source::of(change.key));
  std::map<Source, CounterId> counters;
  desk.state.counters.for_each([&](CounterId id, const Counter& counter) {
    if (counter.tracking.usage) counters.emplace(counter.key.owner, id);
  });
  const auto seconds_of = [&](CounterId id) -> auto& {
    Tally& tally = desk.state.tallies.edit(id);
    tally.accrue(desk.now());
    return tally.usage.seconds;
  };
  const auto is_named = [&](AssociationId id) { return named.contains(Source::of(id)); };
  for (const auto& [owner, id] : counters) {
    const bool is_in_tree = owner.authority != Authority::Qos && policy.has(AssociationId{owner.id});
    const auto above = is_in_tree ? policy.ancestors(policy[AssociationId{owner.id}]) : std::vector<AssociationId>();
    const bool lies_below_named = std::ranges::any_of(above, is_named);
    if (!lies_below_named && !named.contains(owner)) continue;
    auto& own = seconds_of(id);
    const auto spent = std::exchange(own, {});
    own.resize(spent.size());
    if (lies_below_named) continue;
    for (const AssociationId account : above) {
      const auto place = counters.find(Source::of(account));
      if (place == counters.end()) continue;
      auto& seconds = seconds_of(place->second);
      for (std::size_t meter = 0; meter < std::min(seconds.size(), spent.size()); ++meter) {
        seconds[meter] = std::max(0.0, seconds[meter] - spent[meter]);
      }
    }
  }
  desk.queues.stirrings().time_passed = true;
}

Result<PolicyOutcome> carry_out(Desk& desk, const Caller& caller, Result<PolicyEdit> edit, bool resets_usage) {
  TRESTLE_TRY(edit);
  TRESTLE_TRY(desk.rights_of(caller).permit(edit->changes));
  desk.change_policy(edit->changes);

  TermsBook::Revision revision = desk.terms.revise(edit->changes);
  if (resets_usage) forget_usage(desk, edit->changes);
  revision.needs_recount |= resets_usage;
  return PolicyOutcome{{std::move(edit->descriptions)}, follow(desk, revision)};
}

}  // namespace

Result<PolicyOutcome> edit_policy(Desk& desk, const Caller& caller, EditPolicy command) {
  TRESTLE_TRY(desk.rights_of(caller).permit_editing());
  const bool resets_usage = command.resets_usage;
  if (resets_usage && !desk.rights_of(caller).is_administrator()) {
    return fail(ErrorCode::AccessDenied, "only an administrator may reset RawUsage");
  }
  return carry_out(desk, caller, plan_edit(std::move(command), context_of(desk)), resets_usage);
}

Result<PolicyOutcome> load_policy(Desk& desk, const Caller& caller, LoadPolicy file) {
  if (!desk.rights_of(caller).is_operator()) return fail(ErrorCode::AccessDenied, "only an operator may load a file");
  return carry_out(desk, caller, plan_load(std::move(file), context_of(desk)), false);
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
