// Suspension: a run gives up its CPUs and keeps all else, and its time limit stands still. It goes on only when there
// are CPUs for it, so no node is overrun.
#include "engine/base/lists.h"
#include "engine/round/operations.h"

namespace trestle::engine {
namespace {

// Its own cores if they are free, or else others.
std::optional<Grants> find_cpus(const State& state, const Run& run) {
  Grants grants = run.grants;
  const std::optional<PartitionId> partition = state.terms[run.assignment->terms]->partition;
  for (Grant& grant : grants) {
    const Hardware& make = state.cluster->hardware(grant.node);
    const NodeLedger& ledger = state.nodes[grant.node];
    const CpuCap cap = partition ? state.cluster->partition(*partition).cpu_cap : CpuCap();
    if (grant.cpus > ledger.free_cpus(make, cap)) return std::nullopt;
    if (!grant.units.intersects(ledger.units)) continue;
    grant.units = {};
    if (grant.units.draw(make.units, ledger.units, grant.cpus / make.cpus_per_unit) > 0) return std::nullopt;
  }
  return grants;
}

void resume(Desk& desk, const Run& before, Grants grants) {
  const Run& run = desk.jobs.change_run(before.id, [&](Run& changed) {
    RunNotes& notes = changed.edit_notes();
    notes.suspended_for += desk.now() - *std::exchange(notes.suspended_at, std::nullopt);
    notes.wants_to_resume = false;
    notes.preempted_at.reset();
    notes.preempted_for = {};
    changed.grants = std::move(grants);
    changed.is_overdue = changed.deadline() <= desk.now();
  });
  const Assignment& assignment = *run.assignment;
  const Terms& terms = *desk.state.terms[assignment.terms];
  Load& load = desk.claims.open();
  load.is_owed = true;
  if (terms.tracks_bookings) {
    if (!before.is_overdue) load.book(assignment.tres, -1, assignment.usage_factor, before.deadline());
    if (!run.is_overdue) load.book(assignment.tres, 1, assignment.usage_factor, run.deadline());
    desk.claims.charge(terms);
  }
  for (const Grant& grant : run.grants) desk.claims.take_own(grant.cpus_only());
  watch_time_limit(desk, run);
  desk.effects.kills.push_back({run.id, run.grants.front().node, KillCause::Resume});
}

}  // namespace

void suspend(Desk& desk, RunId id) {
  const Run& run = desk.jobs.change_run(id, [&](Run& changed) { changed.edit_notes().suspended_at = desk.now(); });
  for (const Grant& grant : run.grants) {
    desk.claims.nodes().give_back(grant.cpus_only());
    desk.queues.stir(grant.node);
  }
  desk.effects.kills.push_back({id, run.grants.front().node, KillCause::Suspend});
}

void resume_runs(Desk& desk, std::span<const Promise> promises) {
  sort_and_deduplicate(desk.resuming);
  std::erase_if(desk.resuming, [&](RunId id) {
    const Run* run = desk.state.runs.find(id);
    if (run == nullptr || run->ending || !run->notes().wants_to_resume) return true;
    // What is free on a promised node may be the preemptor's.
    const auto shares_a_node = [&](const Promise& promise) {
      return std::ranges::find_first_of(promise.slot->grants, run->grants, {}, &Grant::node, &Grant::node) !=
             promise.slot->grants.end();
    };
    auto grants = find_cpus(desk.state, *run);
    if (grants && std::ranges::any_of(promises, shares_a_node)) return false;
    if (grants) resume(desk, *run, std::move(*grants));
    return grants.has_value();
  });
}

}  // namespace trestle::engine
