// Cuts one job's share out of one node: which cores and which devices.
#pragma once

#include <absl/container/inlined_vector.h>

#include <optional>

#include "engine/placement/demand.h"

namespace trestle::engine {

struct Share {
  std::uint32_t tasks = 0;
  // For each of the demand's devices that is counted by the job, how many are on this node. By position in the demand.
  absl::InlinedVector<std::uint32_t, 2> job_devices;

  bool operator==(const Share&) const = default;
};

// Nothing if the share does not fit. With `room`, it also takes no more of any TRES than that.
std::optional<Grant> carve(const Demand& demand, const Share& share, NodeId node, const Hardware& make,
                           const NodeLedger& ledger, const Amounts* room);

}  // namespace trestle::engine
