// Settles what a user's counts of nodes, tasks, CPUs and devices mean together, before any hardware is looked at.
#pragma once

#include "engine/placement/demand.h"

namespace trestle::engine {

// Fills in all of a demand but its footprints and `node_need`.
Result<Demand> shape_demand(const Resources& asked, PartitionId id, const Cluster& cluster);

}  // namespace trestle::engine
