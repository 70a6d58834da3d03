// Occupancy as the jobs imply it. It is never stored: recovery counts it, and an audit holds the owners against it.
#pragma once

#include <string>
#include <vector>

#include "engine/jobs/state.h"
#include "trestle/status.h"

namespace trestle::engine {

struct Recount {
  std::vector<Tally> tallies;  // By counter, without their usage.
  std::vector<NodeLedger> nodes;
  std::vector<std::size_t> queue_entries;
  std::uint64_t waiting = 0;
  std::vector<std::string> overruns;  // Runs that share a core or a device, or do not fit their node.
};

Recount recount(const State& state);

// Checks that the runs fit their nodes, and that no task has gone missing.
AuditReport audit_jobs(const State& state, const Recount& counted);

// Also holds the owners against the jobs. `state` must hold what the owners have just reported.
AuditReport audit(const State& state);

}  // namespace trestle::engine
