// Words the devices of a node, and the records of `scontrol show node`, `show partition` and `show topology`.
#include <algorithm>
#include <array>

#include "apps/commands/reports/job_text.h"
#include "apps/commands/reports/nodes.h"
#include "apps/commands/syntax/compose.h"
#include "trestle/host_list.h"
#include "trestle/switches.h"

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

std::string all_if_empty(std::span<const std::string> names) { return names.empty() ? "ALL" : join(names); }

/// A list of those allowed wins over a list of those denied.
std::string access_text(std::string_view subject, std::span<const std::string> allowed,
                        std::span<const std::string> denied) {
  if (allowed.empty() && !denied.empty()) return compose("Deny{}={}", subject, join(denied));
  return compose("Allow{}={}", subject, all_if_empty(allowed));
}

std::string_view yes_or_no(bool flag) { return flag ? "YES" : "NO"; }

template <class Number>
std::string or_unlimited(std::optional<Number> limit) {
  return limit ? std::to_string(*limit) : "UNLIMITED";
}

/// `kind` is `Def` or `Max`.
std::string memory_text(std::string_view kind, const MemoryDefault& memory) {
  return compose("{}MemPer{}={}", kind, memory.per_cpu ? "CPU" : "Node",
                 or_unlimited(memory.per_cpu ? memory.per_cpu : memory.per_node));
}

std::string gpu_defaults_text(const GpuDefaults& defaults) {
  std::vector<std::string> items;
  if (defaults.cpus) items.push_back(compose("DefCpuPerGPU={}", *defaults.cpus));
  if (defaults.memory) items.push_back(compose("DefMemPerGPU={}", *defaults.memory));
  return or_null(join(items));
}

/// A weight for memory is kept for one MiB, and written for one GiB.
std::string billing_weights_text(std::span<const BillingWeight> weights) {
  std::vector<std::string> items;
  items.reserve(weights.size());
  for (const auto& [tres, weight] : weights)
    items.push_back(tres == "mem" ? compose("mem={}G", weight * 1024) : compose("{}={}", tres, weight));
  return join(items);
}

/// All the nodes below each switch, ascending.
std::vector<std::vector<NodeId>> nodes_below(std::span<const SwitchConfig> switches,
                                             std::span<const std::uint32_t> levels) {
  std::vector<std::vector<NodeId>> below(switches.size());
  for (std::uint32_t level = 0; level <= max_switch_level; ++level) {
    for (std::size_t at = 0; at < switches.size(); ++at) {
      if (levels[at] != level) continue;
      std::vector<NodeId>& nodes = below[at] = switches[at].nodes;
      for (const std::uint32_t child : switches[at].switches)
        std::ranges::copy(below[child], std::back_inserter(nodes));
      std::ranges::sort(nodes);
      nodes.erase(std::unique(nodes.begin(), nodes.end()), nodes.end());
    }
  }
  return below;
}

}  // namespace

std::vector<std::string> ClusterView::partitions_of(const NodeInfo& node) const {
  const auto id = static_cast<NodeId>(&node - cluster.nodes.data());
  std::vector<std::string> names;
  for (const PartitionInfo& partition : cluster.partitions) {
    if (lists(partition) && std::ranges::binary_search(partition.config.nodes, id))
      names.push_back(partition.config.name);
  }
  return names;
}

std::string ClusterView::node_list(std::span<const NodeId> nodes) const {
  std::vector<std::string> names;
  names.reserve(nodes.size());
  for (const NodeId node : nodes) names.push_back(cluster.nodes[raw(node)].config.name);
  std::ranges::sort(names, host_precedes);
  return fold_hosts(names);
}

std::uint64_t ClusterView::cpus_of(const PartitionInfo& partition) const {
  std::uint64_t cpus = 0;
  for (const NodeId node : partition.config.nodes) cpus += cluster.nodes[raw(node)].config.cpus;
  return cpus;
}

std::string_view ClusterView::preempt_mode(const PartitionInfo& partition) const {
  constexpr std::array<std::string_view, 4> names = {"OFF", "CANCEL", "REQUEUE", "SUSPEND"};
  return names.at(raw(partition.config.preempt_mode.value_or(cluster.preemption.mode)));
}

std::string node_gres_text(const NodeInfo& node) {
  std::vector<std::string> items;
  for (const DeviceKind& kind : device_kinds(node)) {
    items.push_back(compose("{}:{}", kind.label, kind.count));
    if (!kind.sockets.empty()) items.back() += compose("(S:{})", ranges_text(kind.sockets));
  }
  return join(items);
}

std::string used_gres_text(const NodeInfo& node) {
  std::vector<std::string> items;
  for (const DeviceKind& kind : device_kinds(node)) {
    items.push_back(
        compose("{}:{}(IDX:{})", kind.label, kind.used.size(), kind.used.empty() ? "N/A" : ranges_text(kind.used)));
  }
  return join(items);
}

std::vector<std::string> node_record(const ClusterView& view, const NodeInfo& node, bool details) {
  const NodeConfig& config = node.config;
  const NodeNote& note = node.note;
  std::vector<std::string> lines = {
      compose("NodeName={} CoresPerSocket={}", config.name, config.cores_per_socket),
      compose("CPUAlloc={} CPUEfctv={} CPUTot={} CPULoad=N/A", node.allocated_cpus, config.cpus, config.cpus),
      compose("AvailableFeatures={}", or_null(join(config.features))),
      compose("ActiveFeatures={}", or_null(join(config.features))),
      compose("Gres={}", or_null(node_gres_text(node))),
  };
  if (details && !config.devices.empty()) lines.push_back(compose("GresUsed={}", used_gres_text(node)));
  lines.insert(lines.end(), {compose("NodeAddr={0} NodeHostName={0}", config.host),
                             compose("RealMemory={} AllocMem={} FreeMem=N/A Sockets={} Boards=1", config.memory,
                                     node.allocated_memory, config.sockets),
                             compose("State={} ThreadsPerCore={} TmpDisk={} Weight={}", join(state_words(node), "+"),
                                     config.threads_per_core, config.tmp_disk, config.weight),
                             compose("Partitions={}", join(view.partitions_of(node))),
                             compose("CfgTRES={}", format_tres(node.configured_tres)),
                             compose("AllocTRES={}", format_tres(node.allocated_tres))});
  if (!note.reason.empty()) lines.push_back("Reason=" + note.reason);
  if (!note.reason_by.empty()) lines.back() += compose(" [{}@{}]", note.reason_by, view.time_text(note.reason_time));
  if (!note.comment.empty()) lines.push_back("Comment=" + note.comment);
  if (!node.reservation.empty()) lines.push_back("ReservationName=" + node.reservation);
  return lines;
}

std::vector<std::string> partition_record(const ClusterView& view, const PartitionInfo& partition) {
  const PartitionConfig& config = partition.config;
  std::vector<std::string> lines = {
      compose("PartitionName={}", config.name),
      compose("AllowGroups={} {} {}", all_if_empty(config.allow_groups),
              access_text("Accounts", config.allow_accounts, config.deny_accounts),
              access_text("Qos", config.allow_qos, config.deny_qos)),
      compose("AllocNodes=ALL Default={} QoS={}", yes_or_no(config.is_default),
              config.qos.empty() ? "N/A" : config.qos),
      compose("DefaultTime={} DisableRootJobs=NO ExclusiveUser={} GraceTime={} Hidden={}",
              config.default_time ? limit_text(*config.default_time, format_long_duration) : "NONE",
              yes_or_no(config.exclusive_to_user), config.grace_time.count(), yes_or_no(config.is_hidden)),
      compose("MaxNodes={} MaxTime={} MinNodes={} LLN=NO MaxCPUsPerNode={}", or_unlimited(config.max_nodes),
              limit_text(config.max_time, format_long_duration), config.min_nodes,
              or_unlimited(config.max_cpus_per_node)),
      compose("Nodes={}", or_null(view.node_list(config.nodes))),
      compose("PriorityJobFactor={} PriorityTier={} RootOnly={} ReqResv={} OverSubscribe={}", config.priority_factor,
              config.priority_tier, yes_or_no(config.root_only), yes_or_no(config.requires_reservation),
              config.exclusive ? "EXCLUSIVE" : "NO"),
      compose("OverTimeLimit=NONE PreemptMode={}", view.preempt_mode(partition)),
      compose("State={} TotalCPUs={} TotalNodes={} SelectTypeParameters=NONE", partition_state_name(config.state),
              view.cpus_of(partition), config.nodes.size()),
      compose("JobDefaults={}", gpu_defaults_text(config.gpu_defaults)),
      compose("{} {}", memory_text("Def", config.default_memory), memory_text("Max", config.max_memory)),
      compose("TRES={}", or_null(format_tres(partition.tres))),
  };
  if (!config.billing_weights.empty())
    lines.push_back("TRESBillingWeights=" + billing_weights_text(config.billing_weights));
  return lines;
}

std::vector<std::string> topology_lines(const ClusterView& view, std::string_view name) {
  const std::vector<SwitchConfig>& switches = view.cluster.switches;
  const auto levels = switch_levels(switches);
  if (!levels) return {};
  const std::vector<std::vector<NodeId>> nodes = nodes_below(switches, *levels);
  const bool names_a_switch = std::ranges::find(switches, name, &SwitchConfig::name) != switches.end();
  const auto is_named = [&](NodeId node) { return view.cluster.nodes[raw(node)].config.name == name; };
  std::vector<std::string> lines;
  for (std::size_t at = 0; at < switches.size(); ++at) {
    const SwitchConfig& each = switches[at];
    if (!name.empty() && (names_a_switch ? each.name != name : std::ranges::none_of(nodes[at], is_named))) continue;
    lines.push_back(compose("SwitchName={} Level={} LinkSpeed={} Nodes={}", each.name, (*levels)[at], each.link_speed,
                            or_null(view.node_list(nodes[at]))));
    std::vector<std::string> below(each.switches.size());
    std::ranges::transform(each.switches, below.begin(), [&](std::uint32_t child) { return switches[child].name; });
    if (!below.empty()) lines.back() += " Switches=" + fold_hosts(below);
  }
  return lines;
}

}  // namespace trestle::commands
