// `trestle why`: asks what is in a job's way, and words the answer.
#include "apps/commands/reports/output.h"
#include "apps/explain/explain.h"
#include "apps/support/arguments.h"
#include "apps/support/json.h"
#include "apps/support/subcommand.h"
#include "apps/wire/client.h"
#include "trestle/detail/concat.h"
#include "trestle/text.h"

namespace trestle::tools {
namespace {

using commands::Output;
using commands::printable;

void print_blocker(Output& output, const Blocker& blocker, Time now) {
  output.line(printable(concat("  ", blocker.reason, ": ", blocker.text)));
  std::vector<std::string> holders;
  holders.reserve(blocker.holders.size());
  for (const Holder& holder : blocker.holders) {
    holders.push_back(concat("job ", raw(holder.job), " of ", holder.user, " (",
                             format_amount(blocker.figures->name, blocker.figures->tres, holder.amount), ")"));
  }
  if (!holders.empty()) output.line(printable("    held by: " + join(holders, ", ")));
  if (blocker.clears_by) {
    const Seconds wait = std::max(std::chrono::ceil<Seconds>(*blocker.clears_by - now), Seconds(0));
    output.line(concat("    time limits free enough by ",
                       commands::local_time_text(*blocker.clears_by, commands::standard_time_pattern), ", in ",
                       format_short_duration(wait)));
  }
  for (const std::string& remedy : blocker.remedies) output.line(printable("    to lift it: " + remedy));
}

void print_census(Output& output, const NodeCensus& census) {
  std::vector<std::string> counts{concat(census.free, " with room")};
  for (const auto& [count, word] :
       {std::pair(census.busy, " busy"), std::pair(census.too_small, " too small"),
        std::pair(census.drained, " drained"), std::pair(census.not_responding, " not responding"),
        std::pair(census.excluded, " excluded by the job")}) {
    if (count > 0) counts.push_back(concat(count, word));
  }
  output.line(printable(
      concat("Nodes of ", census.partition, ": ", join(counts, ", "), "; the job needs ", census.needed, ".")));
}

std::string as_text(const Explanation& explanation) {
  Output output;
  if (explanation.state != JobState::Pending)
    return concat("Job ", explanation.job, " does not wait: it is ", state_name(explanation.state), ".\n");
  output.line(concat("Job ", explanation.job, " waits: ", explanation.reason));
  const Blocker* previous = nullptr;
  for (const Blocker& blocker : explanation.blockers) {
    if (previous == nullptr || previous->partition != blocker.partition || previous->qos != blocker.qos) {
      output.line();
      output.line(printable(blocker.partition.empty()
                                ? "In every partition:"
                                : concat("In partition ", blocker.partition, ", under QOS ", blocker.qos, ":")));
    }
    print_blocker(output, blocker, explanation.now);
    previous = &blocker;
  }
  if (!explanation.nodes.empty()) output.line();
  for (const NodeCensus& census : explanation.nodes) print_census(output, census);
  if (explanation.other_waiting_tasks > 0) {
    output.line(concat("Waiting tasks with other settings: ", explanation.other_waiting_tasks,
                       ". Name one, as in 7_3, to ask about it."));
  }
  return output.text();
}

}  // namespace

Result<> why(std::span<const std::string> words) {
  bool wants_json = false;
  const auto operands = read_arguments(words, {{"--json", &wants_json}});
  TRESTLE_TRY(operands);
  if (operands->size() != 1) return fail("name one job, as in `trestle why 7`");
  const auto job = JobRef::parse(operands->front());
  if (!job)
    return fail(printable(concat("'", operands->front().substr(0, 80), "' is not a job such as 7, 7_3 or 7_[1-5]")));
  const auto explanation = wire::ask_for<Explanation>(WhyQuery{*job});
  TRESTLE_TRY(explanation);
  return print(wants_json ? as_json(*explanation) : as_text(*explanation));
}

}  // namespace trestle::tools
