// `scancel`: ends or signals jobs.
#include <algorithm>
#include <set>

#include "apps/commands/programs/input.h"
#include "apps/commands/programs/program.h"
#include "apps/commands/programs/session.h"
#include "apps/commands/requests/cancellation.h"
#include "apps/commands/requests/named_files.h"
#include "apps/commands/syntax/compose.h"
#include "trestle/host_list.h"
#include "trestle/text.h"

namespace trestle::commands {
namespace {

JobRef reference_to(const JobInfo& job) {
  return job.array_id == JobId{} ? JobRef{job.id} : JobRef{job.array_id, job.indices};
}

/// Those that the filter picks and that have not ended, in the order of their ids.
Result<std::vector<JobInfo>> list_live_jobs(const Call& call, const JobFilter& filter) {
  auto list = call.ask_for<JobList>(JobsQuery{filter});
  TRESTLE_TRY(list);
  std::erase_if(list->jobs, [](const JobInfo& job) { return has_ended(job.state); });
  std::ranges::stable_sort(list->jobs, {}, &JobInfo::id);
  return std::move(list->jobs);
}

/// The scheduler passes over a job that has ended or never was.
Result<std::vector<JobFailure>> find_absent_jobs(const Call& call, const std::vector<JobRef>& named) {
  std::vector<JobFailure> absent;
  if (named.empty()) return absent;
  const auto jobs = list_live_jobs(call, {.jobs = named});
  TRESTLE_TRY(jobs);
  std::set<JobId> live;
  for (const JobInfo& job : *jobs) live.insert({job.id, job.array_id});
  for (const JobRef& job : named) {
    if (!live.contains(job.id)) absent.push_back({job.to_string(), {ErrorCode::InvalidJobId}});
  }
  return absent;
}

/// The end of the input is a no.
Result<bool> is_confirmed(const Call& call, const JobInfo& job, bool signals) {
  while (true) {
    call.output.write(
        printable(compose("{} job_id={} name={} partition={} [y/n]? ", signals ? "Signal" : "Cancel",
                          reference_to(job).to_string(), job.settings.name, join(job.settings.partitions))));
    call.output.flush();
    const auto line = read_line();
    TRESTLE_TRY(line);
    if (!*line || abbreviates(trim(**line), "no")) return false;
    if (abbreviates(trim(**line), "yes")) return true;
  }
}

/// Names each job, or asks about it. With `--interactive` the request is narrowed to the jobs that got a yes, and the
/// result is false if none did.
Result<bool> go_through_jobs(const Call& call, const Cancellation& cancellation, CancelJobs& request) {
  const auto jobs = list_live_jobs(call, request.filter);
  TRESTLE_TRY(jobs);
  if (jobs->empty() && request.filter.jobs.empty() && cancellation.verbose) {
    call.complain("No active jobs match ALL job filters");
  }
  std::vector<JobRef> chosen;
  for (const JobInfo& job : *jobs) {
    const Result<bool> is_chosen = cancellation.interactive ? is_confirmed(call, job, request.signal != 0) : true;
    TRESTLE_TRY(is_chosen);
    if (!*is_chosen) continue;
    chosen.push_back(reference_to(job));
    if (!cancellation.verbose) continue;
    const std::string action = request.signal == 0 ? "Terminating" : compose("Signal {} to", request.signal);
    call.say(compose("{}: {} job {}", call.name, action, chosen.back().to_string()));
  }
  if (!cancellation.interactive) return true;
  request.filter.jobs = std::move(chosen);
  return !request.filter.jobs.empty();
}

Exit report_failures(const Call& call, const Cancellation& cancellation, std::span<const JobFailure> failures) {
  Exit status = Exit::Success;
  for (const auto& [job, error] : failures) {
    const bool is_gone = error.code == ErrorCode::JobFinished || error.code == ErrorCode::InvalidJobId;
    if (is_gone && cancellation.quiet) continue;
    call.complain(compose("Kill job error on job id {}: {}", job, describe(error)));
    status = Exit::Failure;
  }
  return status;
}

Result<Exit> cancel(const Call& call) {
  const auto cancellation = parse_cancellation(call.words, call.environment);
  TRESTLE_TRY(cancellation);
  TRESTLE_TRY(call.accept(*cancellation));
  if (cancellation->matches_nothing) return Exit::Success;
  CancelJobs request = cancellation->request();
  if (!cancellation->node_file.empty()) {
    auto nodes = read_host_file(read_whole_file, cancellation->node_file).and_then(expand_hosts);
    TRESTLE_TRY(nodes);
    request.filter.nodes = std::move(*nodes);
  }

  Exit status = Exit::Success;
  const bool signals = request.signal != 0;
  if (signals || cancellation->verbose) {
    const auto absent = find_absent_jobs(call, request.filter.jobs);
    TRESTLE_TRY(absent);
    // A job that is gone needs no cancelling, but it has missed its signal.
    if (report_failures(call, *cancellation, *absent) != Exit::Success && signals) status = Exit::Failure;
  }
  if (cancellation->interactive || cancellation->verbose) {
    const auto goes_on = go_through_jobs(call, *cancellation, request);
    TRESTLE_TRY(goes_on);
    if (!*goes_on) return status;
  }
  const auto outcomes = call.ask_for<JobOutcomes>(request);
  TRESTLE_TRY(outcomes);
  if (signals && !request.script_only && !request.whole_job && !cancellation->quiet) {
    call.warn("the signal is for job steps, and there are none; --batch signals the script, and --full all it runs");
  }
  return report_failures(call, *cancellation, outcomes->failures) == Exit::Success ? status : Exit::Failure;
}

}  // namespace

constinit const Program scancel{
    .name = "scancel",
    .summary = "cancel or signal jobs",
    .usage = "[OPTIONS] [JOB...]",
    .describe_options = [] { return describe_options(cancel_options()); },
    .run = cancel,
    .examples = R"(
scancel 7 9_[1-50] # cancel job 7, and fifty tasks of array 9
scancel --me --state=PENDING # cancel all your waiting jobs
scancel --batch --signal=USR1 7 # signal the script of job 7
)",
};

}  // namespace trestle::commands
