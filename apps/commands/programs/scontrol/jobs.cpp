// `scontrol` for jobs.
#include "apps/commands/reports/jobs.h"
#include "apps/commands/programs/scontrol/actions.h"
#include "apps/commands/requests/job_filters.h"
#include "apps/commands/syntax/compose.h"

namespace trestle::commands {
namespace {

Result<Exit> show_jobs(const Order& order) {
  JobsQuery query{{.states = all_states()}, true};
  const bool is_named = !order.arguments.empty();
  if (is_named) TRESTLE_TRY(append_jobs(query.filter.jobs, order.subject(), "Invalid job id specified:"));
  const auto list = order.call.ask_for<JobList>(query);
  TRESTLE_TRY(list);
  if (list->jobs.empty() && !is_named) order.call.output.line("No jobs in the system");
  const JobStyle job_style{.now = list->now, .time_pattern = order.call.time_pattern()};
  const auto rows = job_rows(list->jobs, job_style);
  TRESTLE_TRY(rows);
  for (const JobRow& row : *rows) print_job_record(order.call.output, row, order.style(), order.line.details);
  return is_named && (list->jobs.empty() || !list->unknown.empty()) ? report_unknown_job(order.call) : Exit::Success;
}

Result<Exit> change_jobs(const Order& order) {
  const Call& call = order.call;
  auto changes = parse_job_change(order.line);
  TRESTLE_TRY(changes);
  const auto outcomes = call.ask_for<JobOutcomes>(std::move(*changes));
  TRESTLE_TRY(outcomes);
  for (const auto& [job, error] : outcomes->failures) {
    const std::string_view standard = standard_text(error.code);
    call.say(compose("{} for job {}", standard.empty() ? error.detail : standard, job));
    if (!standard.empty() && !error.detail.empty()) call.complain(error.detail);
  }
  return outcomes->failures.empty() ? Exit::Success : Exit::Failure;
}

constexpr Action actions[] = {
    {"show", "jobs jobid", 1, show_jobs, "show job [JOB]", 1},
    {"update", "JobId JobName Name", 3, change_jobs, "update JobId=JOBS | JobName=NAME KEY=VALUE..."},
    {"hold", {}, 0, change_jobs, "hold | uhold | release JOBS"},
    {"uhold", {}, 0, change_jobs},
    {"release", {}, 0, change_jobs},
};

}  // namespace

std::span<const Action> job_actions() { return actions; }

}  // namespace trestle::commands
