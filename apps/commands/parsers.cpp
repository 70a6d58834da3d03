// Hands a command line to the parser of the command that it names.
#include "apps/commands/parsers.h"

#include "apps/commands/requests/accounting.h"
#include "apps/commands/requests/cancellation.h"
#include "apps/commands/requests/job_changes.h"
#include "apps/commands/requests/submission.h"
#include "apps/commands/syntax/compose.h"

namespace trestle::commands {
namespace {

Result<CancelJobs> to_request(const Cancellation& cancellation) {
  if (cancellation.matches_nothing) return fail("No job can be in the states named");
  if (cancellation.interactive || !cancellation.node_file.empty()) {
    return fail("--interactive and a file of nodes need the real scancel");
  }
  return cancellation.request();
}

Result<Command> to_command(JobChange change) {
  if (change.picks) return fail("UserID and Incomplete need a controller to ask");
  return std::move(change).command();
}

}  // namespace

Result<Command> parse_change(std::span<const std::string> words, Time now) {
  if (words.empty()) return fail("A command is missing");
  const std::string_view program = words.front();
  const Words rest = words.subspan(1);
  if (program == "sbatch") return parse_bare_submission(rest, now);
  if (program == "scontrol") {
    const auto parse_jobs = [&](const ControlLine& line) { return parse_job_change(line, now); };
    return parse_control_line(rest).and_then(parse_jobs).and_then(to_command);
  }
  if (program == "scancel") return parse_cancellation(rest, {}).and_then(to_request);
  if (program == "sacctmgr") return parse_accounting_line(rest).and_then(parse_policy_edit);
  return fail(compose("\"{}\" is not sbatch, scancel, scontrol or sacctmgr", program));
}

}  // namespace trestle::commands
