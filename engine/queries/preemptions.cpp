#include "engine/queries/preemptions.h"
#include <fmt/core.h>
#include "engine/jobs/selection.h"
#include "engine/plan/plan.h"
#include "engine/queries/privacy.h"

namespace trestle::engine {
namespace {

constexpr std::size_t max_lines = 50;
// History has no index by preemptor, so only this many of the latest ends are read.
constexpr std::size_t max_records = 20'000;

std::string_view fate_of(const Run& run, bool has_ended) {
  if (run.is_suspended() && !run.ending) return "is suspended";
  if (run.notes().requeue != Requeue::No) return has_ended ? "was requeued" : "is being requeued";
  return has_ended ? "was cancelled" : "is being cancelled";
}

}  // namespace

Result<std::vector<std::string>> describe_preemptions(const State& state, const History& history, const Caller& caller,
                                                      const JobRef& job) {
  std::vector<std::string> lines;
  if (state.cluster->config().preemption.type == PreemptType::None) return lines;
  const JobFilter filter{.jobs = {job}};
  const Selection selection(state, filter, caller);
  const Privacy privacy(state, caller);
  const auto task = state.jobs.find(job.id) == nullptr ? find_task(state, job.id) : std::nullopt;
  const JobId id = task ? task->array : job.id;
  const auto add = [&](const Run& run, bool has_ended) {
    const JobId preemptor = run.notes().preempted_for;
    if (preemptor == JobId{} || lines.size() == max_lines || (preemptor != id && !selection.picks(run, run.state())))
      return;
    const Profile& profile = *run.assignment->profile;
    const JobRef victim{run.assignment->job,
                        profile.submission->array ? std::optional(IndexSet::of(run.index, run.index)) : std::nullopt};
    lines.push_back(fmt::format("{} {} to make room for job {}",
                                privacy.shows_job(profile) ? "job " + victim.to_string() : "another job",
                                fate_of(run, has_ended), raw(preemptor)));
  };
  state.runs.for_each([&](const Run& run) {
    if (run.own_notes) add(run, false);
  });
  std::size_t records = 0;
  const Time since = state.head.time - state.cluster->config().min_job_age;
  const auto add_if = [&](bool is_own) {
    return [&, is_own](const PastRun& ended) {
      ++records;
      if ((ended.run->assignment->job == id) == is_own) add(*ended.run, true);
    };
  };
  const auto has_enough = [&] { return records >= max_records || lines.size() == max_lines; };
  const auto pass_over = [&](const PastDrop&) { ++records; };
  TRESTLE_TRY(history.search({.last_sequence = state.head.sequence,
                              .on_run = add_if(true),
                              .on_dropped = pass_over,
                              .ids = {job.id},
                              .has_enough = has_enough}));
  records = 0;
  TRESTLE_TRY(history.search({.last_sequence = state.head.sequence,
                              .since = since,
                              .on_run = add_if(false),
                              .on_dropped = pass_over,
                              .has_enough = has_enough}));
  return lines;
}

}  // namespace trestle::engine
