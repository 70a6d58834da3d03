// trestle-follow: what `trestle wait`, `trestle status` and `trestle events` run.
#include "apps/commands/reports/output.h"
#include "apps/commands/requests/job_filters.h"
#include "apps/follow/follow.h"
#include "apps/support/subcommand.h"

namespace trestle::tools {
namespace {

constexpr std::string_view wait_usage = R"(usage: trestle wait JOB... [--timeout SECONDS]

Blocks until the jobs have ended for good, and exits with the highest of their
statuses. A signal or a cancellation counts as 1. JOB may be 7, 7_3 or 7_[1-5].

  --timeout SECONDS  give up after this long, with status 124

Example:
  trestle wait $(sbatch --parsable a.sh) $(sbatch --parsable b.sh) && ./merge
)";

constexpr std::string_view status_usage = R"(usage: trestle status JOB [--watch] [--json]

Shows how far a job or an array has got, and the indices that have failed in a
form that sbatch --array takes.

  --watch  show a bar until it has ended
  --json   print an object; with --watch, one on a line for each change
)";

constexpr std::string_view events_usage = R"(usage: trestle events [--user LIST | --me] [--job LIST]

Prints each change to a job from now on, as a line of JSON. It exits with status 1
if the controller stops, or if its reader falls too far behind.

Example:
  trestle events --me | jq -c 'select(.event == "ended")'
)";

constexpr Subcommand subcommands[] = {{.name = "wait", .usage = wait_usage, .run_for_status = wait},
                                      {"status", status_usage, status},
                                      {"events", events_usage, events}};

}  // namespace

Result<std::vector<JobRef>> read_jobs(std::span<const std::string> words) {
  std::vector<JobRef> jobs;
  for (const std::string& word : words) {
    const Result<> read = commands::append_jobs(jobs, word, "expected a job such as 7, 7_3 or 7_[1-5], but found");
    if (!read) return fail(commands::printable(read.error().detail));
  }
  return jobs;
}

}  // namespace trestle::tools

int main(int argc, char** argv) { return trestle::tools::run_subcommand(trestle::tools::subcommands, argc, argv); }
