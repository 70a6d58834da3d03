// `scontrol` for jobs.
#include "apps/commands/reports/jobs.h"

#include <fcntl.h>

#include "apps/commands/programs/job_style.h"
#include "apps/commands/programs/scontrol/actions.h"
#include "apps/commands/reports/job_text.h"
#include "apps/commands/requests/job_changes.h"
#include "apps/commands/requests/job_filters.h"
#include "apps/commands/syntax/compose.h"
#include "apps/wire/system.h"

namespace trestle::commands {
namespace {

constexpr std::string_view invalid_id = "Invalid job id specified:";

Result<Exit> show_jobs(const Order& order) {
  const Call& call = order.call;
  JobsQuery query{.filter = {.states = all_job_states()}, .detailed = true, .with_forecast = true};
  const bool is_named = !order.arguments.empty();
  if (is_named) TRESTLE_TRY(append_jobs(query.filter.jobs, order.subject(), invalid_id));
  const auto cluster = order.line.json ? call.ask_for<ClusterInfo>(ClusterQuery{}) : ClusterInfo{};
  TRESTLE_TRY(cluster);
  const auto list = call.ask_for<JobList>(query);
  TRESTLE_TRY(list);
  JobStyle style = job_style(call);
  style.now = list->now;
  style.cluster = &*cluster;
  const auto rows = job_rows(list->jobs, style);
  TRESTLE_TRY(rows);
  if (order.line.json) {
    print_jobs_as_json(call.output, *rows, list->now, call.name);
  } else if (rows->empty() && list->unknown.empty()) {
    if (is_named) return order.not_found("Job", order.subject());
    if (!order.line.quiet) call.output.line("No jobs in the system");
  } else {
    for (const JobRow& row : *rows) print_job_record(call.output, row, order.style(), order.line.details);
  }
  return list->unknown.empty() ? Exit::Success : report_unknown_job(call);
}

Result<Exit> show_completing(const Order& order) {
  const auto list = order.call.ask_for<JobList>(JobsQuery{{.states = {JobState::Completing}}});
  TRESTLE_TRY(list);
  const JobStyle style;
  const auto rows = job_rows(list->jobs, style);
  TRESTLE_TRY(rows);
  for (const JobRow& row : *rows) {
    order.call.output.line(compose("JobId={} Nodes(COMPLETING)={}", raw(row.job->id), row.job->node_list));
  }
  return Exit::Success;
}

Result<JobRef> named_job(const Order& order) {
  if (order.arguments.empty()) return fail_plainly(compose("too few arguments for keyword:{}", order.line.verb.name));
  auto job = JobRef::parse(order.subject());
  if (!job) return fail(compose("{} {}", invalid_id, order.subject()));
  return std::move(*job);
}

/// A job starts only on nodes that are ready, so there is never anything to wait for.
Result<Exit> wait_for_nodes(const Order& order) {
  const auto job = named_job(order);
  TRESTLE_TRY(job);
  const auto list = order.call.ask_for<JobList>(JobsQuery{{.jobs = {*job}, .states = {JobState::Running}}});
  TRESTLE_TRY(list);
  if (!list->unknown.empty()) return report_unknown_job(order.call);
  if (list->jobs.empty()) return fail(compose("Job {} is not running", job->to_string()));
  if (!order.line.quiet) order.call.say(compose("scontrol: Nodes are ready for job {}", job->to_string()));
  return Exit::Success;
}

Result<Exit> write_script(const Order& order) {
  const auto job = named_job(order);
  TRESTLE_TRY(job);
  const auto script = order.call.ask_for<Script>(ScriptQuery{*job});
  if (!script) return fail_plainly("job script retrieval failed: " + describe(script.error()));
  const std::string path =
      order.arguments.size() > 1 ? std::string(order.arguments[1]) : compose("slurm-{}.sh", raw(job->id));
  if (path == "-") {
    order.call.output.write(script->text);
    return Exit::Success;
  }
  const wire::Descriptor file(::open(path.c_str(), O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0666));
  if (!file || !wire::write_all(file.get(), script->text)) return wire::fail_with_errno("cannot write ", path);
  if (!order.line.quiet) {
    order.call.output.line(printable(compose("batch script for job {} written to {}", raw(job->id), path)));
  }
  return Exit::Success;
}

Result<std::vector<JobRef>> picked_jobs(const Call& call, const JobFilter& filter) {
  const auto list = call.ask_for<JobList>(JobsQuery{filter});
  TRESTLE_TRY(list);
  std::vector<JobRef> jobs;
  jobs.reserve(list->jobs.size() + list->unknown.size());
  for (const JobInfo& job : list->jobs) {
    jobs.push_back({leading_id(job), job.indices.empty() ? std::nullopt : std::optional(job.indices)});
  }
  // The change reports them.
  for (const JobId id : list->unknown) jobs.push_back({id});
  return jobs;
}

Result<Exit> change_jobs(const Order& order) {
  const Call& call = order.call;
  auto change = parse_job_change(order.line);
  TRESTLE_TRY(change);
  if (change->picks) {
    auto jobs = picked_jobs(call, *change->picks);
    TRESTLE_TRY(jobs);
    if (jobs->empty() && change->picks->states.empty()) return fail("No job of this user matches");
    if (jobs->empty()) return Exit::Success;
    std::visit([&](auto& request) { request.jobs = std::move(*jobs); }, change->request);
  }
  const auto outcomes = call.ask_for<JobOutcomes>(std::move(*change).command());
  TRESTLE_TRY(outcomes);
  for (const auto& [job, error] : outcomes->failures) {
    const std::string_view standard = standard_text(error.code);
    call.say(compose("{} for job {}", standard.empty() ? error.detail : standard, job));
    if (!standard.empty() && !error.detail.empty()) call.complain(error.detail);
  }
  return outcomes->failures.empty() ? Exit::Success : Exit::Failure;
}

constexpr Action actions[] = {
    {"show", "jobs jobid", 1, show_jobs, "show job [JOB]", 1, true},
    {"update", "JobId JobName Name", 3, change_jobs, "update JobId=JOBS | JobName=NAME [UserID=USER] KEY=VALUE..."},
    {"hold", {}, 0, change_jobs, "hold | uhold | release JOBS | JobName=NAME"},
    {"uhold", {}, 0, change_jobs},
    {"release", {}, 0, change_jobs},
    {"requeue", {}, 0, change_jobs, "requeue | requeuehold [Incomplete] JOBS"},
    {"requeuehold", {}, 0, change_jobs},
    {"suspend", {}, 0, change_jobs, "suspend | resume JOBS"},
    {"resume", {}, 0, change_jobs},
    {"write", "batch_script", 1, write_script, "write batch_script JOB [FILE | -]", 2},
    {"completing", {}, 0, show_completing, "completing", 0},
    {"wait_job", {}, 0, wait_for_nodes, "wait_job JOB", 1},
};

}  // namespace

std::span<const Action> job_actions() { return actions; }

}  // namespace trestle::commands
