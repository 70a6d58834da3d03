// Time passes: takes the timers that are due, and ends the runs that are over their time limit or a budget.
#include <algorithm>

#include "engine/limits/judge.h"
#include "engine/round/operations.h"
#include "engine/round/upkeep.h"

namespace trestle::engine {
namespace {

constexpr Seconds budget_check_interval{15};

// One that is not for the script itself is for the job's steps.
const WarningSignal* warning_of(const Run& run) {
  const WarningSignal& warning = run.assignment->profile->submission->origin->program.warning;
  return warning.signal != 0 && warning.script_only && !run.notes().was_warned && !run.ending ? &warning : nullptr;
}

void enforce_time_limit(Desk& desk, const Run& run) {
  const RunId id = run.id;
  const Time deadline = run.deadline();
  if (run.notes().grace_ends.value_or(Time::max()) <= desk.now()) kill(desk, id, KillCause::Preempted);
  if (run.assignment->time_limit == unlimited_time) return;
  if (const WarningSignal* warning = warning_of(run);
      warning != nullptr && !run.is_suspended() && deadline - warning->lead <= desk.now())
    warn(desk, id);
  if (deadline > desk.now()) return;  // It has been lengthened.
  if (!run.is_overdue) {
    const Assignment& assignment = *run.assignment;
    if (const Terms& terms = *desk.state.terms[assignment.terms]; terms.tracks_bookings) {
      Load& load = desk.claims.open();
      load.is_owed = true;
      load.book(assignment.tres, -1, assignment.usage_factor, deadline);
      desk.claims.charge(terms);
    }
    desk.jobs.change_run(id, [](Run& changed) { changed.is_overdue = true; });
  }
  if (run.is_suspended()) return;  // It gets its time back when it goes on.
  const Minutes grace = desk.config().over_time_limit;
  if (deadline + grace <= desk.now()) {
    kill(desk, id, KillCause::TimeLimit);
  } else if (grace != unlimited_time) {
    desk.timers.watch(id, deadline + grace);
  }
}

// Without safe enforcement a job starts on whatever is left of a budget, and must end when that is spent.
void enforce_budgets(Desk& desk) {
  const State& state = desk.state;
  const auto is_spent = [&](const Check& check) {
    return check.gauge.reads_usage() && !check.gauge.adds_bookings &&
           state.tallies[*check.counter].read(check.gauge, desk.now()) >= check.cap;
  };
  std::vector<bool> has_spent_budget;
  state.terms.for_each(
      [&](TermsId, const auto& terms) { has_spent_budget.push_back(std::ranges::any_of(terms->checks, is_spent)); });
  if (std::find(has_spent_budget.begin(), has_spent_budget.end(), true) == has_spent_budget.end()) return;

  std::vector<RunId> doomed;
  state.runs.for_each([&](const Run& run) {
    const Assignment& assignment = *run.assignment;
    const auto draws_on = [&](const Check& check) {
      return is_spent(check) && (check.gauge.measure == Measure::SpentWall || assignment.tres[check.gauge.tres] > 0);
    };
    if (!has_spent_budget[raw(assignment.terms)] || assignment.usage_factor == 0) return;
    if (std::ranges::any_of(state.terms[assignment.terms]->checks, draws_on)) doomed.push_back(run.id);
  });
  for (const RunId id : doomed) kill(desk, id, KillCause::TimeLimit);
}

}  // namespace

void warn(Desk& desk, RunId id) {
  const Run& run = *desk.state.runs.find(id);
  const WarningSignal* warning = warning_of(run);
  if (warning == nullptr) return;
  desk.effects.kills.push_back({id, run.grants.front().node, KillCause::Signal, warning->signal, true});
  desk.jobs.change_run(id, [](Run& changed) { changed.edit_notes().was_warned = true; });
}

void watch_time_limit(Desk& desk, const Run& run, std::uint64_t count) {
  if (run.notes().grace_ends) desk.timers.watch(run.id, *run.notes().grace_ends);
  if (run.assignment->time_limit == unlimited_time) return;
  desk.timers.watch(run.id, run.deadline(), count);
  // Not at once, so that a short job can set its trap first.
  constexpr Seconds least_notice{1};
  if (const WarningSignal* warning = desk.state.has_had_warnings ? warning_of(run) : nullptr) {
    desk.timers.watch(run.id, std::max(run.deadline() - warning->lead, run.start + least_notice), count);
  }
}

void fire_timers(Desk& desk) {
  const Time now = desk.now();
  desk.receipts.expire(now);
  desk.payloads.expire();
  for (const RunId id : desk.timers.take_due(now)) {
    if (const Run* run = desk.state.runs.find(id)) enforce_time_limit(desk, *run);
  }
  if (desk.timers.take_queue_timer(now)) desk.queues.stirrings().time_passed = true;
  if (desk.timers.take_budget_timer(now)) enforce_budgets(desk);
  if (desk.timers.take_reservation_timer(now)) review_reservations(desk);
}

void watch_budgets(Desk& desk) {
  if (desk.terms.has_open_budgets() && desk.state.runs.size() > 0)
    desk.timers.check_budgets_at(desk.now() + budget_check_interval);
}

}  // namespace trestle::engine
