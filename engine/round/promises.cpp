// What follows from a promise to a preemptor: its start, or its lapse.
#include "engine/round/preemptor.h"

namespace trestle::engine {

void Preemptor::count_promised() {
  Promised promised;
  for (const Promise& promise : planner_.promises()) {
    const Terms& terms = *promise.terms;
    Load load;
    add_runs(load, {.tres = promise.tres, .usage_factor = terms.usage_factor}, terms, 1,
             desk_.now() + promise.key.time_limit);
    add_nodes(load, promise.slot->grants, terms, 1);
    for (const Charge& charge : terms.charges) {
      promised[charge.counter].add(load, 1, {charge.rules->tracking.nodes, charge.rules->tracking.bookings},
                                   desk_.now());
    }
  }
  desk_.state.promised = promised.empty() ? nullptr : std::make_shared<const Promised>(std::move(promised));
}

// `earlier` of the entry's tasks have promises before this one.
bool Preemptor::still_holds(const Promise& promise, std::int64_t earlier) const {
  const Segment* segment = state_.find_segment(promise.entry);
  return segment != nullptr && static_cast<std::int64_t>(segment->indices.size()) > earlier &&
         state_.terms[promise.key.terms] == promise.terms &&
         state_.jobs.find(promise.entry.job)->throttle == promise.key.throttle &&
         std::ranges::all_of(promise.slot->grants, [&](const Grant& grant) { return state_.takes_work(grant.node); });
}

bool Preemptor::try_start(const Promise& promise, Starter& starter) {
  const ClassKey& key = promise.key;
  if (key.throttle > 0 && state_.jobs.find(promise.entry.job)->running >= key.throttle) return false;
  Standpoint standpoint = Standpoint::of(state_, *promise.profile, *key.demand, {}, 0).at_the_front();
  standpoint.own = promise.slot.get();
  PlanFence fence(planner_.timetable(), standpoint, desk_.now(), key.time_limit);
  if (!fence.is_in_time() || fence.lacking_license(key.demand->licenses)) return false;
  const Cluster& cluster = desk_.cluster();
  std::vector<NodeId> nodes(promise.slot->grants.size());
  std::ranges::transform(promise.slot->grants, nodes.begin(), &Grant::node);
  std::ranges::sort(nodes, {}, [&](NodeId node) { return cluster.position(node, key.demand->partition); });
  fence.shortlist = &nodes;
  const NodeView view{cluster, state_.nodes, desk_.claims.nodes().index(key.demand->partition), &fence};
  const Judge judge(*promise.terms, &state_.tallies, desk_.now());
  Placed placed;
  const Ask ask{placed.footprint, placed.footprint, key.time_limit, key.waives_time_caps, &placed.grants};
  const auto fits = [&](const Allowance* allowance) {
    placed.grants = place(*key.demand, view, allowance);
    placed.footprint = footprint_of(placed.grants, *key.demand, cluster);
    return !placed.grants.empty() && passes_with_ceilings(judge, *promise.terms, ask, promise.ceilings);
  };
  if (!fits(nullptr)) {
    const Allowance allowance = judge.allowance(ask, cluster.tres().size());
    if (!fits(&allowance)) return false;
  }
  const std::size_t first = desk_.effects.started.size();
  starter.start(key, promise.entry, std::move(placed), nullptr);
  planner_.note_starts(first);
  return true;
}

// A victim that is still in its grace need not end after all.
void Preemptor::reprieve(const Promise& promise) {
  for (const SharedRun& victim : promise.victims) {
    const Run* run = state_.runs.find(victim->id);
    if (run == nullptr || run->ending || !run->notes().grace_ends) continue;
    desk_.jobs.change_run(run->id, [](Run& changed) {
      RunNotes& notes = changed.edit_notes();
      notes.grace_ends = notes.preempted_at = std::nullopt;
      notes.preempted_for = {};
      notes.requeue = Requeue::No;
    });
  }
}

void Preemptor::keep_promises(Starter& starter) {
  if (planner_.promises().empty()) return;
  const auto is_gone = [&](const SharedRun& victim) {
    const Run* run = state_.runs.find(victim->id);
    return run == nullptr || (run->is_suspended() && !run->ending && !run->notes().grace_ends);
  };
  // A plan may count on runs that were leaving anyway.
  const bool are_others_leaving =
      std::ranges::any_of(leaving_, [&](RunId id) { return state_.runs.find(id) != nullptr; });
  std::map<Entry, std::int64_t> standing;
  const std::vector<Promise> promises = planner_.promises();
  for (const Promise& promise : promises) {
    const bool holds = still_holds(promise, standing[promise.entry]);
    const bool may_wait = are_others_leaving && desk_.now() + promise.key.time_limit < promise.slot->end;
    if (holds && (!std::ranges::all_of(promise.victims, is_gone) || (!try_start(promise, starter) && may_wait))) {
      ++standing[promise.entry];
      continue;
    }
    // Under revised terms the job will most likely choose the same victims, whose grace should not begin again.
    if (!holds && (state_.find_segment(promise.entry) == nullptr || state_.terms[promise.key.terms] == promise.terms))
      reprieve(promise);
    planner_.remove(promise);
    desk_.queues.stir(*promise.terms);
    wants_pass_ = true;
  }
  if (planner_.promises().size() < promises.size()) count_promised();
}

}  // namespace trestle::engine
