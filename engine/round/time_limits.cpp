// Time passes: takes the timers that are due, and ends the runs that are over their time limit or a budget.
#include <algorithm>

#include "engine/limits/judge.h"
#include "engine/round/operations.h"

namespace trestle::engine {
namespace {

constexpr Seconds budget_check_interval{15};

void enforce_time_limit(Desk& desk, const Run& run) {
  const RunId id = run.id;
  const Time deadline = run.deadline();
  if (run.assignment->time_limit == unlimited_time || deadline > desk.now()) return;  // It has been lengthened.
  if (!run.is_overdue) {
    const Assignment& assignment = *run.assignment;
    if (const Terms& terms = *desk.state.terms[assignment.terms]; terms.tracks_bookings) {
      desk.claims.open().book(assignment.tres, -1, assignment.usage_factor, deadline);
      desk.claims.charge(terms);
    }
    desk.jobs.change_run(id, [](Run& changed) { changed.is_overdue = true; });
  }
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

void watch_time_limit(Desk& desk, const Run& run) {
  if (run.assignment->time_limit != unlimited_time) desk.timers.watch(run.id, run.deadline());
}

void fire_timers(Desk& desk) {
  const Time now = desk.now();
  desk.receipts.expire(now);
  for (const RunId id : desk.timers.take_due(now)) {
    if (const Run* run = desk.state.runs.find(id)) enforce_time_limit(desk, *run);
  }
  if (desk.timers.take_queue_timer(now)) desk.queues.stirrings().time_passed = true;
  if (desk.timers.take_budget_timer(now)) enforce_budgets(desk);
}

void watch_budgets(Desk& desk) {
  if (desk.terms.has_open_budgets() && desk.state.runs.size() > 0)
    desk.timers.check_budgets_at(desk.now() + budget_check_interval);
}

}  // namespace trestle::engine
