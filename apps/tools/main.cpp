// trestle-tools: what `trestle audit`, `trestle check` and `trestle simulate` run.
#include "apps/support/allocator.h"
#include "apps/support/subcommand.h"
#include "apps/tools/tools.h"

namespace trestle::tools {
namespace {

constexpr std::string_view audit_usage = R"(usage: trestle audit [--state DIR] [--json]

Recounts every counter and node from the jobs, and fails if one differs.

  --state DIR  read a state that is not in use, and not the running cluster's:
               a StateSaveLocation, or the folder given to `trestle simulate`
  --json       print the report as JSON
)";

constexpr std::string_view simulate_usage = R"(usage: trestle simulate --conf FILE --state DIR [OPTIONS] WORKLOAD

Plays a workload through the real scheduler and storage, on a virtual clock.
Each line of WORKLOAD is `SECOND USER [run=LOW[-HIGH]] COMMAND`, in time order:

  0 alice run=30-90 sbatch -J sweep --array=1-1000 -c 4
  60 root scontrol update jobname=sweep cpuspertask=8

  --conf FILE      the cluster's slurm.conf
  --state DIR      a new or empty folder for the state
  --accounts FILE  sacctmgr commands to give first, one on each line
  --runs FILE      write a tab-separated row for each node of each run
  --threads N      the scheduler's threads; the schedule does not depend on it
)";

constexpr std::string_view check_usage = R"(usage: trestle check [SLURM_CONF] [--accounts FILE]

Lists every error with its file and line, every setting that has no effect, and
traps in the policy. It needs no running cluster, and fails only on an error.

  --accounts FILE  the policy, as sacctmgr commands or a dump; without it, the
                   running cluster's, if there is one
)";

constexpr Subcommand subcommands[] = {
    {"audit", audit_usage, audit}, {"check", check_usage, check}, {"simulate", simulate_usage, simulate}};

}  // namespace
}  // namespace trestle::tools

int main(int argc, char** argv) {
  trestle::tools::tune_allocator();
  return trestle::tools::run_subcommand(trestle::tools::subcommands, argc, argv);
}
