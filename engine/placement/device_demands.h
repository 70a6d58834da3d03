// Settles what a job's counts of devices mean together.
#pragma once

#include "engine/placement/demand.h"

namespace trestle::engine {

// Fills in the demand's devices and its tasks for each GPU. Adds to `asked` the counts that they imply.
Result<> demand_devices(Demand& demand, Resources& asked, const Cluster& cluster);

}  // namespace trestle::engine
