// trestle-explain: what `trestle why` and `trestle limits` run.
#include "apps/explain/explain.h"
#include "apps/support/subcommand.h"

namespace {

constexpr std::string_view why_usage = R"(usage: trestle why JOB [--json]

Lists everything in a waiting job's way, in each of its partitions: the limit, its
usage, who holds it, and what would let the job start. JOB may be 7, 7_3 or 7_[1-5].
)";

constexpr std::string_view limits_usage =
    R"(usage: trestle limits [--user U] [--account A] [--partition P] [--qos Q] [--json]

Shows the limits that would hold for a job, where each comes from, which it
overrides, and the room left. The defaults are you, your default account and QOS,
and every partition.
)";

constexpr trestle::tools::Subcommand subcommands[] = {{"why", why_usage, trestle::tools::why},
                                                      {"limits", limits_usage, trestle::tools::limits}};

}  // namespace

int main(int argc, char** argv) { return trestle::tools::run_subcommand(subcommands, argc, argv); }
