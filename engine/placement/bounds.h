// Works out from the makes of node that a job may use what it takes at least, and refuses what none of them can hold.
#pragma once

#include <span>

#include "engine/placement/demand.h"

namespace trestle::engine {

using Makes = std::span<const Hardware* const>;

// Raises the least node count to what the largest node makes necessary.
void count_necessary_nodes(Demand& demand, Makes makes);

// Fills in `least` and `node_need`.
Result<> bound_from_below(Demand& demand, Makes makes, const Partition& partition);

}  // namespace trestle::engine
