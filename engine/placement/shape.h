// Settles what a user's counts of nodes, tasks, CPUs and devices mean together, before any hardware is looked at.
#pragma once

#include "engine/placement/demand.h"

namespace trestle::engine {

struct Shape {
  Demand demand;        // All but its rules, footprints and `node_need`.
  bool has_free_width;  // No count of nodes or tasks is given or implied, so it takes no more nodes than it must.
};

Result<Shape> shape_demand(const Resources& asked, PartitionId id, const Cluster& cluster);

// Once the demand has its rules: gives it the nodes that their counts need.
Result<> widen_to_rules(Shape& shape, const Cluster& cluster);

}  // namespace trestle::engine
