// Ends: take the nodes' reports, and give back exactly what each run was charged.
#include <absl/container/flat_hash_map.h>

#include <algorithm>

#include "engine/round/operations.h"

namespace trestle::engine {
namespace {

constexpr std::size_t max_failure_bytes = 4096;

JobState final_state(const Run& run, const RunEnd& end) {
  if (run.ending == KillCause::Cancelled) return JobState::Cancelled;
  if (run.ending == KillCause::TimeLimit) return JobState::Timeout;
  if (run.ending == KillCause::Requeued) return JobState::Requeued;
  // A victim that ends within its grace has most likely saved its work for the next run.
  if (run.ending == KillCause::Preempted || run.notes().grace_ends) return JobState::Preempted;
  if (run.ending || end.lost) return JobState::NodeFail;
  return end.exit_status == 0 && end.exit_signal == 0 && end.failure.empty() ? JobState::Completed : JobState::Failed;
}

void take_runs(Desk& desk, const std::vector<RunEnd>& ends) {
  const auto& runs = desk.state.runs;
  pipeline(
      ends, [&](const RunEnd& end) { runs.prefetch_slot(end.run); },
      [&](const RunEnd& end) { runs.prefetch_record(end.run); },
      [&](const RunEnd& end) {
        if (runs.find(end.run) == nullptr) return;
        SharedRun run = desk.jobs.take_run(end.run);
        const Time time = std::clamp(end.time.value_or(desk.now()), run->start, desk.now());
        const JobState state = final_state(*run, end);
        const bool is_requeued = run->notes().requeue != Requeue::No ||
                                 (state == JobState::NodeFail && run->assignment->profile->may_requeue(desk.config()));
        desk.effects.ended.push_back({std::move(run), time, state, end.exit_status, end.exit_signal,
                                      end.failure.substr(0, max_failure_bytes), is_requeued});
      });
}

// Runs on the same terms make one claim between them.
class Release {
 public:
  Release(Desk& desk, std::size_t runs) : desk_(desk) { numbers_.reserve(runs); }

  void add(const EndedRun& ended) {
    const Run& run = *ended.run;
    const Assignment& assignment = *run.assignment;
    const Terms& terms = *desk_.state.terms[assignment.terms];
    const auto [number, is_new] = numbers_.try_emplace(assignment.terms, desk_.claims.next_number());
    if (is_new) claims_.push_back({&terms, number->second});
    Load& load = is_new ? desk_.claims.open() : desk_.claims.load(number->second);
    load.is_owed = true;
    add_run(load, run, terms, -1);
    // The counters went on accruing until this report.
    const std::chrono::duration<double> lateness = desk_.now() - ended.time;
    if (lateness.count() > 0) load.spend(assignment.tres, assignment.usage_factor, -lateness.count());
    run.for_each_holding([&](const Grant& grant) {
      desk_.claims.nodes().give_back(grant);
      desk_.queues.stir(grant.node);
    });
    desk_.state.for_each_license(assignment.tres, [&](NodeId license, std::int64_t) { desk_.queues.stir(license); });
    if (!ended.is_requeued) desk_.jobs.count_end(ended);
  }

  void charge() {
    pipeline(
        claims_, [&](const Claim& claim) { desk_.claims.prefetch_counters(*claim.terms); },
        [&](const Claim& claim) {
          desk_.claims.charge(*claim.terms, claim.number);
          desk_.queues.stir(*claim.terms);
        });
  }

 private:
  struct Claim {
    const Terms* terms;
    ClaimNumber number;
  };

  Desk& desk_;
  absl::flat_hash_map<TermsId, ClaimNumber> numbers_;
  std::vector<Claim> claims_;
};

}  // namespace

void end_runs(Desk& desk, const std::vector<RunEnd>& ends) {
  const State& state = desk.state;
  const std::size_t earlier = desk.effects.ended.size();
  if (earlier == 0) desk.effects.ended.reserve(ends.size());
  take_runs(desk, ends);

  Release release(desk, ends.size());
  pipeline(
      std::span(desk.effects.ended).subspan(earlier),
      [&](const EndedRun& ended) {
        prefetch(ended.run->assignment.get());
        for (const Grant& grant : ended.run->grants) desk.claims.nodes().prefetch(grant.node);
      },
      [&](const EndedRun& ended) {
        state.jobs.prefetch_slot(ended.run->assignment->job);
        state.terms[ended.run->assignment->terms]->prefetch_charges();
      },
      [&](const EndedRun& ended) { state.jobs.prefetch_record(ended.run->assignment->job); },
      [&](const EndedRun& ended) { release.add(ended); });
  release.charge();
  for (const EndedRun& ended : std::span(desk.effects.ended).subspan(earlier)) {
    if (!ended.is_requeued) continue;
    requeue(desk, *ended.run);
    desk.jobs.count_end(ended);
  }
}

}  // namespace trestle::engine
