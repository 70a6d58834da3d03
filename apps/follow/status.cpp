// `trestle status`.
#include <sys/ioctl.h>

#include <algorithm>

#include "apps/commands/reports/output.h"
#include "apps/follow/follow.h"
#include "apps/support/arguments.h"
#include "apps/support/json.h"
#include "apps/support/subcommand.h"
#include "apps/wire/client.h"
#include "apps/wire/socket.h"

namespace trestle::tools {
namespace {

constexpr Seconds redraw_interval{1};
constexpr std::uint64_t bar_width = 24;

std::uint64_t ended_tasks(const JobProgress& job) { return job.completed + job.failed.size(); }
std::uint64_t all_tasks(const JobProgress& job) { return ended_tasks(job) + job.running + job.waiting; }

std::string counts_of(const JobProgress& job) {
  if (job.is_array) {
    return concat(ended_tasks(job), "/", all_tasks(job), " ended (", 100 * ended_tasks(job) / all_tasks(job),
                  "%): ", job.completed, " completed, ", job.failed.size(), " failed, ", job.running, " running, ",
                  job.waiting, " waiting");
  }
  if (!job.end_time) return job.running > 0 ? "running" : "waiting";
  return job.failed.empty() ? "completed" : concat("failed with status ", job.exit_status);
}

std::string line_of(const JobRef& ref, const JobProgress& job) {
  return concat(ref.to_string(), " ", commands::printable(job.name), ": ", counts_of(job));
}

// A bar is full only once all has ended, and shows a failure however rare.
std::string bar_of(const JobProgress& job) {
  const auto cells = [&](std::uint64_t tasks) { return bar_width * tasks / all_tasks(job); };
  const std::uint64_t failed = job.failed.empty() ? 0 : std::max<std::uint64_t>(cells(job.failed.size()), 1);
  std::string bar(std::max(cells(ended_tasks(job)), failed) - failed, '#');
  bar.append(failed, '!');
  bar.resize(std::max<std::uint64_t>(bar.size(), cells(ended_tasks(job) + job.running)), '>');
  bar.resize(bar_width, '.');
  return concat("[", bar, "] ", counts_of(job));
}

std::string failures_of(const JobProgress& job) {
  return job.is_array && !job.failed.empty() ? concat("failed: ", job.failed.to_string(), "\n") : "";
}

// A line that wraps could not be drawn over.
std::string redrawn(std::string line) {
  winsize window{};
  if (::ioctl(STDOUT_FILENO, TIOCGWINSZ, &window) == 0 && window.ws_col > 1) line = line.substr(0, window.ws_col - 1U);
  return concat("\r", line, "\x1b[K");
}

Result<> watch(const JobRef& ref, JobProgress job, bool wants_json) {
  const bool draws = !wants_json && ::isatty(STDOUT_FILENO) != 0;
  for (std::string shown;;) {
    const std::string bar = bar_of(job);
    if (std::exchange(shown, bar) != bar) {
      TRESTLE_TRY(print(wants_json ? as_json_line(job) : draws ? redrawn(bar) : bar + "\n"));
    }
    if (job.end_time) return print(wants_json ? "" : concat(draws ? "\n" : "", failures_of(job)));
    Result<std::optional<JobProgress>> ended = wire::await_job(ref, wire::deadline_in(redraw_interval));
    TRESTLE_TRY(ended);
    Result<JobProgress> latest = *ended ? std::move(**ended) : wire::ask_for<JobProgress>(ProgressQuery{ref});
    if (latest) {
      job = std::move(*latest);
    } else if (latest.error().code != ErrorCode::Unavailable) {
      return fail(latest.error());
    }
  }
}

}  // namespace

Result<> status(std::span<const std::string> words) {
  bool wants_json = false;
  bool watches = false;
  const auto jobs = read_arguments(words, {{"--json", &wants_json}, {"--watch", &watches}}).and_then(read_jobs);
  TRESTLE_TRY(jobs);
  if (jobs->size() != 1) return fail("name one job, as in `trestle status 7`");
  const JobRef& ref = jobs->front();
  Result<JobProgress> job = wire::ask_for<JobProgress>(ProgressQuery{ref});
  TRESTLE_TRY(job);
  if (watches) return watch(ref, std::move(*job), wants_json);
  return print(wants_json ? as_json_line(*job) : concat(line_of(ref, *job), "\n", failures_of(*job)));
}

}  // namespace trestle::tools
