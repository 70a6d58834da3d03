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

/// `2030-01-20T12:34:00, in 5:00`.
std::string moment_text(Time time, Time now) {
  const Seconds wait = std::max(std::chrono::ceil<Seconds>(time - now), Seconds(0));
  return concat(commands::local_time_text(time, commands::standard_time_pattern), ", in ", format_short_duration(wait));
}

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
    output.line("    time limits free enough by " + moment_text(*blocker.clears_by, now));
  }
  for (const std::string& remedy : blocker.remedies) output.line(printable("    to lift it: " + remedy));
}

void print_census(Output& output, const NodeCensus& census) {
  std::vector<std::string> counts{concat(census.free, " with room")};
  for (const auto& [count, word] :
       {std::pair(census.busy, " busy"), std::pair(census.reserved, " reserved"),
        std::pair(census.planned, " kept for a job ahead"), std::pair(census.too_small, " too small"),
        std::pair(census.drained, " drained"), std::pair(census.not_responding, " not responding"),
        std::pair(census.excluded, " excluded by the job")}) {
    if (count > 0) counts.push_back(concat(count, word));
  }
  output.line(printable(
      concat("Nodes of ", census.partition, ": ", join(counts, ", "), "; the job needs ", census.needed, ".")));
}

std::string as_text(const Explanation& explanation) {
  Output output;
  output.line(explanation.state == JobState::Pending
                  ? concat("Job ", explanation.job, " waits: ", explanation.reason)
                  : concat("Job ", explanation.job, " does not wait: it is ", state_name(explanation.state), "."));
  if (explanation.expected_start) {
    output.line(concat("It is expected to start at ", moment_text(*explanation.expected_start, explanation.now),
                       explanation.expected_nodes.empty() ? "" : ", on ", explanation.expected_nodes, "."));
  }
  for (const std::string& preemption : explanation.preemptions) output.line(printable(preemption));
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
