// The process that stays with one run from start to end, whatever becomes of the agent and the controller.
#pragma once

#include "apps/daemons/common/process.h"
#include "apps/daemons/node/script.h"
#include "apps/daemons/node/spool.h"
#include "trestle/executor.h"

namespace trestle::daemons {

/// Forks the supervisor. It runs the script, ends what the script leaves behind, and writes the run's end to the
/// spool. If it cannot use the spool, its exit status is the `errno`. SIGTERM makes it cancel the run.
Result<Process> start_supervisor(const RunPlan& plan, const Spool& spool);

Result<> pass_on(const Kill& kill, const Process& supervisor);

}  // namespace trestle::daemons
