#pragma once

#include "engine/placement/placer.h"

namespace trestle::engine {

// A cluster, and what is in use there.
struct Floor {
  explicit Floor(Config config) : cluster(std::move(config)) {}

  NodeIndex index(PartitionId id = {}) const {
    const Partition& partition = cluster.partition(id);
    NodeIndex index(partition);
    for (std::uint32_t at = 0; at < partition.nodes.size(); ++at) {
      index.open(at, ledgers[partition.nodes[at]], cluster.hardware(partition.nodes[at]));
    }
    return index;
  }

  Grants place(const Demand& demand) const {
    return engine::place(demand, {cluster, ledgers, index(demand.partition)});
  }

  Grants start(const Resources& asked, PartitionId id = {}) {
    const auto demand = demands.derive(asked, id);
    Grants grants = demand ? place(**demand) : Grants();
    for (const Grant& grant : grants) ledgers.edit(grant.node).take(grant);
    return grants;
  }

  Cluster cluster;
  DemandBook demands{cluster};
  NodeLedgers ledgers = NodeLedgers(cluster.node_count());
};

}  // namespace trestle::engine
