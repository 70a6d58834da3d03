// `trestle audit`: gets a report from the controller or from a store, and prints it.
#include "apps/support/arguments.h"
#include "apps/support/json.h"
#include "apps/support/subcommand.h"
#include "apps/tools/tools.h"
#include "apps/wire/client.h"
#include "apps/wire/site.h"
#include "apps/wire/system.h"
#include "trestle/scheduler.h"

namespace trestle::tools {
namespace {

std::string as_text(const AuditReport& report) {
  std::string text = concat("tasks: ", report.waiting, " waiting, ", report.running, " running, ", report.ended,
                            " ended\ncounters: ", report.counters, "\nnodes: ", report.nodes,
                            "\ndifferences: ", report.differences.size(), "\n");
  for (const std::string& difference : report.differences) text += concat("  ", difference, "\n");
  return text;
}

Result<AuditReport> audit_folder(const std::string& state_dir) {
  const std::string journal = wire::journal_path(state_dir);
  if (::access(journal.c_str(), R_OK | X_OK) != 0) return wire::fail_with_errno("cannot read the state in ", journal);
  return audit_state(journal);
}

}  // namespace

Result<> audit(std::span<const std::string> words) {
  std::string state_dir;
  bool wants_json = false;
  const auto operands = read_arguments(words, {{"--state", &state_dir}, {"--json", &wants_json}});
  TRESTLE_TRY(operands);
  if (!operands->empty()) return fail(concat("to audit a folder, write --state ", operands->front()));

  const Result<AuditReport> report =
      state_dir.empty() ? wire::ask_for<AuditReport>(AuditQuery{}) : audit_folder(state_dir);
  TRESTLE_TRY(report);
  TRESTLE_TRY(print(wants_json ? as_json(*report) : as_text(*report)));
  if (!report->differences.empty()) return fail("the recount differs from what the scheduler holds");
  return {};
}

}  // namespace trestle::tools
