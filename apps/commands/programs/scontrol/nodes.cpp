// `scontrol` for nodes and partitions.
#include <map>

#include "apps/commands/programs/scontrol/actions.h"
#include "apps/commands/reports/nodes.h"
#include "trestle/host_list.h"

namespace trestle::commands {
namespace {

Result<Exit> show_nodes(const Order& order) {
  auto names = expand_hosts(order.subject());
  TRESTLE_TRY(names);
  const auto cluster = order.call.ask_for<ClusterInfo>(ClusterQuery{});
  TRESTLE_TRY(cluster);
  std::map<std::string_view, NodeId> ids;
  for (const NodeInfo& node : cluster->nodes) {
    ids.emplace(node.config.name, static_cast<NodeId>(&node - cluster->nodes.data()));
    if (order.arguments.empty()) names->push_back(node.config.name);
  }
  for (const std::string& name : *names) {
    const auto found = ids.find(name);
    if (found == ids.end()) return order.not_found("Node", name);
    print_node_record(order.call.output, *cluster, found->second, order.style());
  }
  return Exit::Success;
}

Result<Exit> show_partitions(const Order& order) {
  const auto cluster = order.call.ask_for<ClusterInfo>(ClusterQuery{});
  TRESTLE_TRY(cluster);
  bool is_found = order.arguments.empty();
  for (const PartitionInfo& partition : cluster->partitions) {
    if (!order.arguments.empty() && partition.config.name != order.subject()) continue;
    print_partition_record(order.call.output, *cluster, partition, order.style());
    is_found = true;
  }
  return is_found ? Exit::Success : order.not_found("Partition", order.subject());
}

Result<Exit> update_partition(const Order& order) {
  UpdatePartition change;
  for (const std::string_view word : order.arguments) {
    const Setting setting = Setting::of(word);
    if (change.name.empty() && abbreviates(setting.key, "PartitionName", 3)) {
      change.name = setting.value;
    } else {
      change.settings.emplace_back(word);
    }
  }
  if (change.settings.empty()) return fail_plainly("No changes specified");
  TRESTLE_TRY(order.call.ask_for<PolicyEdited>(change));
  return Exit::Success;
}

constexpr Action actions[] = {
    {"show", "nodes nodename", 1, show_nodes, "show node [HOSTS]", 1},
    {"show", "partitions partitionname", 1, show_partitions, "show partition [NAME]", 1},
    {"update", "PartitionName", 3, update_partition, "update PartitionName=NAME KEY=VALUE..."},
};

}  // namespace

std::span<const Action> node_actions() { return actions; }

}  // namespace trestle::commands
