// Describes nodes, partitions, licences and reservations.
#include "engine/accounts/rights.h"
#include "engine/jobs/node_note.h"
#include "engine/plan/plan.h"
#include "engine/queries/privacy.h"
#include "engine/queries/queries.h"
#include "engine/reservations/access.h"

namespace trestle::engine {
namespace {

Amounts configured_tres(const Hardware& make) {
  return tres_of({.cpus = make.cpus, .memory = make.memory, .devices = make.all_devices}, make);
}

// It has runs, and all are being ended.
bool is_completing(const State& state, NodeId node) {
  bool has_runs = false;
  for (const RunId id : state.node_runs[node]) {
    const Run* run = state.runs.find(id);
    if (run != nullptr && !run->ending) return false;
    has_runs |= run != nullptr;
  }
  return has_runs;
}

NodeInfo describe_node(const State& state, NodeId id) {
  const Cluster& cluster = *state.cluster;
  const NodeLedger& ledger = state.nodes[id];
  const Hardware& make = cluster.hardware(id);
  Amounts configured = configured_tres(make);
  Amounts allocated = tres_of({.cpus = ledger.cpus, .memory = ledger.memory, .devices = ledger.devices}, make);
  configured.at(node_tres) = allocated.at(node_tres) = 0;
  std::int64_t billing = cluster.memberships(id).empty() ? make.cpus : 0;
  for (const Membership& membership : cluster.memberships(id)) {
    billing = std::max(billing, cluster.partition(membership.partition).billing(configured));
  }
  configured.at(billing_tres) = billing;
  return {.config = cluster.node(id),
          .responding = state.node_status[id].responding,
          .allocated_cpus = ledger.cpus,
          .allocated_memory = ledger.memory,
          .allocated_devices = ledger.devices,
          .configured_tres = cluster.tres().describe(configured),
          .allocated_tres = cluster.tres().describe(allocated),
          .note = note_on(state, id),
          .is_completing = is_completing(state, id)};
}

PartitionInfo describe_partition(const Cluster& cluster, const Partition& partition) {
  Amounts total;
  for (const NodeId node : partition.nodes) total.add(configured_tres(cluster.hardware(node)));
  total.at(billing_tres) = partition.billing(total);
  PartitionInfo info{*partition.config, cluster.tres().describe(total)};
  info.config.default_memory = partition.default_memory;
  if (info.config.max_memory == MemoryDefault()) info.config.max_memory = cluster.config().max_memory;
  return info;
}

// Every job is charged to the root account.
std::vector<LicenseInfo> describe_licenses(const State& state) {
  const Cluster& cluster = *state.cluster;
  std::vector<LicenseInfo> licenses;
  if (cluster.config().licenses.empty()) return licenses;
  const CounterKey everyone{Source::of(*state.policy->find_account("root"))};
  Amounts used;
  state.counters.for_each([&](CounterId id, const Counter& counter) {
    if (counter.key == everyone) used = state.tallies[id].load.tres;
  });
  Amounts reserved;
  for (const Reserved& each : *state.reservations) {
    if (each.is_active(state.head.time)) reserved.add(each.licenses);
  }
  for (const auto& [name, total] : cluster.config().licenses) {
    const TresId tres = *cluster.tres().find(TresCatalog::license_name(name));
    licenses.push_back({name, total, used[tres], reserved[tres]});
  }
  return licenses;
}

}  // namespace

ClusterInfo describe_cluster(const State& state, const Caller& caller) {
  const Cluster& cluster = *state.cluster;
  const Config& config = cluster.config();
  const bool is_operator = Rights(caller, *state.policy, config).is_operator();
  ClusterInfo info{.name = config.cluster_name,
                   .now = state.head.time,
                   .licenses = describe_licenses(state),
                   .switches = config.switches,
                   .preemption = config.preemption};
  info.nodes.reserve(cluster.node_count());
  for (std::uint32_t id = 0; id < cluster.node_count(); ++id) info.nodes.push_back(describe_node(state, NodeId{id}));
  for (std::uint32_t id = 0; id < cluster.partition_count(); ++id) {
    PartitionInfo& added =
        info.partitions.emplace_back(describe_partition(cluster, cluster.partition(PartitionId{id})));
    added.is_unlisted = !is_operator && !is_listed_for(added.config, caller);
  }
  for (const SharedSlot& slot : state.plan ? std::span(state.plan->slots) : std::span<const SharedSlot>()) {
    for (const Grant& grant : slot->grants) info.nodes[raw(grant.node)].is_planned = state.nodes[grant.node].cpus == 0;
  }
  for (const Reserved& reserved : *state.reservations) {
    const bool is_shown =
        is_operator || !config.private_data.reservations || is_open_to(state, reserved.record, caller);
    if (is_shown) info.reservations.push_back(reserved.record);
    if (!reserved.is_active(info.now)) continue;
    for (const NodeId id : reserved.nodes) {
      NodeInfo& node = info.nodes[raw(id)];
      if (is_shown || node.reservation.empty()) node.reservation = is_shown ? reserved.record.name : "(private)";
      node.is_in_maintenance |= reserved.has(ReservationFlag::Maintenance);
    }
  }
  return info;
}

}  // namespace trestle::engine
