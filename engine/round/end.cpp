// Ends: take the nodes' reports, and give back exactly what each run was charged.
#include <algorithm>

#include "engine/round/operations.h"

namespace trestle::engine {
namespace {

constexpr std::size_t max_failure_bytes = 4096;

JobState final_state(const Run& run, const RunEnd& end) {
  if (run.ending) return run.ending == KillCause::TimeLimit ? JobState::Timeout : JobState::Cancelled;
  if (end.lost) return JobState::NodeFail;
  return end.exit_status == 0 && end.exit_signal == 0 && end.failure.empty() ? JobState::Completed : JobState::Failed;
}

void add_end(Load& load, const EndedRun& ended, const Terms& terms, Time now) {
  const Assignment& assignment = *ended.run->assignment;
  add_run(load, *ended.run, terms, -1);
  // The counters went on accruing until this report.
  if (ended.time < now)
    load.spend(assignment.tres, assignment.usage_factor, std::chrono::duration<double>(ended.time - now).count());
}

}  // namespace

void end_runs(Desk& desk, const std::vector<RunEnd>& ends) {
  std::vector<EndedRun>& ended = desk.effects.ended;
  std::vector<std::pair<TermsId, std::uint32_t>> by_terms;
  by_terms.reserve(ends.size());
  if (ended.empty()) ended.reserve(ends.size());
  for (const RunEnd& end : ends) {
    if (desk.state.runs.find(end.run) == nullptr) continue;
    SharedRun run = desk.jobs.end(end.run);
    by_terms.emplace_back(run->assignment->terms, static_cast<std::uint32_t>(ended.size()));
    const Time time = std::clamp(end.time.value_or(desk.now()), run->start, desk.now());
    const JobState state = final_state(*run, end);
    ended.push_back(
        {std::move(run), time, state, end.exit_status, end.exit_signal, end.failure.substr(0, max_failure_bytes)});
  }

  // Runs on the same terms make one claim between them.
  std::ranges::sort(by_terms);
  for (auto next = by_terms.begin(); next != by_terms.end();) {
    const TermsId id = next->first;
    const Terms& terms = *desk.state.terms[id];
    Load& load = desk.claims.open();
    for (; next != by_terms.end() && next->first == id; ++next) {
      add_end(load, ended[next->second], terms, desk.now());
      for (const Grant& grant : ended[next->second].run->grants) {
        desk.claims.give_back(grant);
        desk.queues.stir(grant.node);
      }
    }
    desk.claims.charge(terms);
    desk.queues.stir(terms);
  }
}

}  // namespace trestle::engine
