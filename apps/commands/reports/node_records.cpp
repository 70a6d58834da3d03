// Words the state and devices of a node, and prints `scontrol show node` and `show partition`.
#include <algorithm>
#include <array>

#include "apps/commands/reports/job_text.h"
#include "apps/commands/reports/nodes.h"
#include "apps/commands/syntax/compose.h"
#include "trestle/host_list.h"

namespace trestle::commands {
namespace {

/// A node's devices of one name and type.
struct DeviceKind {
  std::string label;  ///< `gpu:a100`
  std::uint32_t count = 0;
  std::vector<std::uint32_t> sockets;
  std::vector<std::uint32_t> used;  ///< Indices among the node's devices of this name.
};

std::vector<DeviceKind> device_kinds(const NodeInfo& node) {
  const std::span<const DeviceConfig> devices = node.config.devices;
  std::vector<DeviceKind> kinds;
  for (std::size_t at = 0; at < devices.size(); ++at) {
    const DeviceConfig& device = devices[at];
    const std::string label = device.type.empty() ? device.name : compose("{}:{}", device.name, device.type);
    auto kind = std::ranges::find(kinds, label, &DeviceKind::label);
    if (kind == kinds.end()) kind = kinds.insert(kind, {label});
    ++kind->count;
    for (const std::uint32_t core : device.cores) kind->sockets.push_back(core / node.config.cores_per_socket);
    if ((node.allocated_devices >> at & 1) != 0) {
      const auto index = std::ranges::count(devices.first(at), device.name, &DeviceConfig::name);
      kind->used.push_back(static_cast<std::uint32_t>(index));
    }
  }
  return kinds;
}

std::string node_state_text(const NodeInfo& node) {
  std::string text = "MIXED";
  if (node.allocated_cpus == 0) text = "IDLE";
  if (node.allocated_cpus >= node.config.cpus) text = "ALLOCATED";
  if (!node.config.drain_reason.empty()) text += "+DRAIN";
  if (!node.responding) text += "+NOT_RESPONDING";
  return text;
}

std::string all_if_empty(std::span<const std::string> names) { return names.empty() ? "ALL" : join(names); }

/// A list of those allowed wins over a list of those denied.
std::string access_text(std::string_view subject, std::span<const std::string> allowed,
                        std::span<const std::string> denied) {
  if (allowed.empty() && !denied.empty()) return compose("Deny{}={}", subject, join(denied));
  return compose("Allow{}={}", subject, all_if_empty(allowed));
}

std::string default_memory_text(const MemoryDefault& memory) {
  if (memory.per_cpu) return compose("DefMemPerCPU={}", *memory.per_cpu);
  return compose("DefMemPerNode={}", memory.per_node ? std::to_string(*memory.per_node) : "UNLIMITED");
}

}  // namespace

NodeState state_of(const NodeInfo& node) {
  if (!node.config.drain_reason.empty()) return node.allocated_cpus == 0 ? NodeState::Drained : NodeState::Draining;
  if (node.allocated_cpus == 0) return NodeState::Idle;
  return node.allocated_cpus < node.config.cpus ? NodeState::Mixed : NodeState::Allocated;
}

std::string_view partition_state_name(PartitionState state) {
  constexpr std::array<std::string_view, 4> names = {"UP", "DOWN", "DRAIN", "INACTIVE"};
  return names.at(raw(state));
}

std::string node_gres_text(const NodeInfo& node) {
  std::vector<std::string> items;
  for (const DeviceKind& kind : device_kinds(node)) {
    items.push_back(compose("{}:{}", kind.label, kind.count));
    if (!kind.sockets.empty()) items.back() += compose("(S:{})", ranges_text(kind.sockets));
  }
  return or_null(join(items));
}

std::string used_gres_text(const NodeInfo& node) {
  std::vector<std::string> items;
  for (const DeviceKind& kind : device_kinds(node)) {
    items.push_back(
        compose("{}:{}(IDX:{})", kind.label, kind.used.size(), kind.used.empty() ? "N/A" : ranges_text(kind.used)));
  }
  return or_null(join(items));
}

void print_node_record(Output& output, const ClusterInfo& cluster, NodeId id, RecordStyle style) {
  const NodeInfo& node = cluster.nodes[raw(id)];
  const NodeConfig& config = node.config;
  std::vector<std::string> partitions;
  for (const PartitionInfo& partition : cluster.partitions) {
    if (std::ranges::binary_search(partition.config.nodes, id)) partitions.push_back(partition.config.name);
  }
  std::vector<std::string> lines = {
      compose("NodeName={} CoresPerSocket={}", config.name, config.cores_per_socket),
      compose("CPUAlloc={} CPUEfctv={} CPUTot={}", node.allocated_cpus, config.cpus, config.cpus),
      compose("AvailableFeatures={}", or_null(join(config.features))),
      compose("ActiveFeatures={}", or_null(join(config.features))),
      compose("Gres={}", node_gres_text(node)),
      compose("NodeHostName={}", config.host),
      compose("RealMemory={} AllocMem={} Sockets={} Boards=1", config.memory, node.allocated_memory, config.sockets),
      compose("State={} ThreadsPerCore={} TmpDisk={} Weight={}", node_state_text(node), config.threads_per_core,
              config.tmp_disk, config.weight),
      compose("Partitions={}", join(partitions)),
      compose("CfgTRES={}", format_tres(node.configured_tres)),
      compose("AllocTRES={}", format_tres(node.allocated_tres)),
  };
  if (!config.drain_reason.empty()) lines.push_back(compose("Reason={}", config.drain_reason));
  print_record(output, lines, style);
}

void print_partition_record(Output& output, const ClusterInfo& cluster, const PartitionInfo& partition,
                            RecordStyle style) {
  const PartitionConfig& config = partition.config;
  std::vector<std::string> names;
  std::uint64_t cpus = 0;
  for (const NodeId node : config.nodes) {
    names.push_back(cluster.nodes[raw(node)].config.name);
    cpus += cluster.nodes[raw(node)].config.cpus;
  }
  std::ranges::sort(names, host_precedes);
  const std::array lines = {
      compose("PartitionName={}", config.name),
      compose("AllowGroups={} {} {}", all_if_empty(config.allow_groups),
              access_text("Accounts", config.allow_accounts, config.deny_accounts),
              access_text("Qos", config.allow_qos, config.deny_qos)),
      compose("AllocNodes=ALL Default={} QoS={}", config.is_default ? "YES" : "NO",
              config.qos.empty() ? "N/A" : config.qos),
      compose("DefaultTime={} Hidden=NO",
              config.default_time ? limit_text(*config.default_time, format_long_duration) : "NONE"),
      compose("MaxNodes={} MaxTime={} MinNodes={}", config.max_nodes ? std::to_string(*config.max_nodes) : "UNLIMITED",
              limit_text(config.max_time, format_long_duration), config.min_nodes),
      compose("Nodes={}", or_null(fold_hosts(names))),
      compose("PriorityJobFactor={} PriorityTier={} RootOnly=NO OverSubscribe={}", config.priority_factor,
              config.priority_tier, config.exclusive ? "EXCLUSIVE" : "NO"),
      compose("State={} TotalCPUs={} TotalNodes={}", partition_state_name(config.state), cpus, config.nodes.size()),
      compose("{} MaxMemPerNode=UNLIMITED", default_memory_text(config.default_memory)),
      compose("TRES={}", or_null(format_tres(partition.tres))),
  };
  print_record(output, lines, style);
}

}  // namespace trestle::commands
