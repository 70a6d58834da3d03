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

// The share of each node if the job is spread evenly over `nodes`; with 0, the smallest share that a node can have.
Share even_share(const Demand& demand, std::uint32_t nodes);

// The smallest share that any node of the job has.
inline Share least_share(const Demand& demand) { return even_share(demand, demand.max_nodes == 1 ? 1 : 0); }

// What a share comes to on a node of one make.
struct Portion {
  std::uint32_t tasks;
  std::int64_t cpus;
  Mebibytes memory;
};
Portion portion_of(const Demand& demand, const Share& share, const Hardware& make);

// Nothing if the share does not fit. With `room`, it also takes no more of any TRES than that.
std::optional<Grant> carve(const Demand& demand, const Share& share, NodeId node, const Hardware& make,
                           const NodeLedger& ledger, const Amounts* room);

// The most tasks that a node has room for, going by counts alone, and within an allowance's `cap` for each node.
std::uint32_t task_capacity(const Demand& demand, const Hardware& make, const NodeLedger& ledger, const Amounts* cap);

// The most of the job that the node could hold, if it holds the smallest share.
Share largest_share(const Demand& demand, const Hardware& make, const NodeLedger& ledger, const Amounts* room);

}  // namespace trestle::engine
