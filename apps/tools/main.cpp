// trestle-tools: what `trestle audit` and `trestle simulate` run.
#include <algorithm>
#include <string_view>
#include <vector>

#include "apps/tools/tools.h"
#include "apps/wire/allocator.h"
#include "apps/wire/system.h"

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

struct Tool {
  std::string_view name;
  std::string_view usage;
  Result<> (*run)(std::span<const std::string> words);
};

constexpr Tool tools[] = {{"audit", audit_usage, audit}, {"simulate", simulate_usage, simulate}};

Result<> run(const std::vector<std::string>& words) {
  for (const Tool& tool : tools) {
    if (words.empty() || words.front() != tool.name) continue;
    if (std::ranges::none_of(words, [](const std::string& word) { return word == "--help" || word == "-h"; })) {
      return tool.run(std::span(words).subspan(1));
    }
    wire::write_all(STDOUT_FILENO, tool.usage);
    return {};
  }
  return fail("run this program as `trestle audit` or `trestle simulate`");
}

}  // namespace
}  // namespace trestle::tools

int main(int argc, char** argv) {
  trestle::wire::tune_allocator();
  return trestle::wire::exit_status_of(trestle::tools::run({argv + 1, argv + argc}));
}
