// Describes nodes and partitions.
#include "engine/queries/queries.h"

namespace trestle::engine {
namespace {

Amounts configured_tres(const Hardware& make) {
  return tres_of({.cpus = make.cpus, .memory = make.memory, .devices = make.all_devices}, make);
}

}  // namespace

ClusterInfo describe_cluster(const State& state) {
  const Cluster& cluster = *state.cluster;
  ClusterInfo info{cluster.config().cluster_name};
  info.nodes.reserve(cluster.node_count());
  state.nodes.for_each([&](NodeId id, const NodeLedger& ledger) {
    const Hardware& make = cluster.hardware(id);
    Amounts configured = configured_tres(make);
    Amounts allocated = tres_of({.cpus = ledger.cpus, .memory = ledger.memory, .devices = ledger.devices}, make);
    configured.at(node_tres) = allocated.at(node_tres) = 0;
    std::int64_t billing = cluster.memberships(id).empty() ? make.cpus : 0;
    for (const Membership& membership : cluster.memberships(id)) {
      billing = std::max(billing, cluster.partition(membership.partition).billing(configured));
    }
    configured.at(billing_tres) = billing;
    info.nodes.push_back({cluster.node(id), state.node_status[id].responding, ledger.cpus, ledger.memory,
                          ledger.devices, cluster.tres().describe(configured), cluster.tres().describe(allocated)});
  });
  for (std::uint32_t id = 0; id < cluster.partition_count(); ++id) {
    const Partition& partition = cluster.partition(PartitionId{id});
    Amounts total;
    for (const NodeId node : partition.nodes) total.add(configured_tres(cluster.hardware(node)));
    total.at(billing_tres) = partition.billing(total);
    info.partitions.push_back({*partition.config, cluster.tres().describe(total)});
    info.partitions.back().config.default_memory = partition.default_memory;
  }
  return info;
}

}  // namespace trestle::engine
