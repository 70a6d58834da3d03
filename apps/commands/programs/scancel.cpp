// `scancel`: ends or signals jobs.
#include "apps/commands/programs/program.h"
#include "apps/commands/requests/cancellation.h"
#include "apps/commands/syntax/compose.h"

namespace trestle::commands {
namespace {

Result<Exit> cancel(const Call& call) {
  const auto cancellation = parse_cancellation(call.words, call.environment);
  TRESTLE_TRY(cancellation);
  TRESTLE_TRY(call.accept(*cancellation));
  if (cancellation->matches_nothing) return Exit::Success;
  const auto outcomes = call.ask_for<JobOutcomes>(cancellation->request());
  TRESTLE_TRY(outcomes);

  Exit status = Exit::Success;
  for (const auto& [job, error] : outcomes->failures) {
    const bool is_gone = error.code == ErrorCode::JobFinished || error.code == ErrorCode::InvalidJobId;
    if (is_gone && cancellation->quiet) continue;
    call.complain(compose("Kill job error on job id {}: {}", job, describe(error)));
    status = Exit::Failure;
  }
  return status;
}

}  // namespace

constinit const Program scancel{
    .name = "scancel",
    .summary = "cancel or signal jobs",
    .usage = "[OPTIONS] [JOB...]",
    .describe_options = [] { return describe_options(cancel_options()); },
    .run = cancel,
};

}  // namespace trestle::commands
