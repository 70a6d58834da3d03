#include "engine/cluster/cluster.h"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "engine/base/lists.h"

namespace trestle::engine {
namespace {

std::uint32_t count_units(const NodeConfig& node, AllocationUnit unit) {
  if (unit == AllocationUnit::Socket) return node.sockets;
  if (unit == AllocationUnit::Core) return std::min(node.cpus, node.sockets * node.cores_per_socket);
  return node.cpus;
}

// A device is near every core of the sockets that its cores lie on.
UnitSet units_near(const DeviceConfig& device, const NodeConfig& node, std::uint32_t units) {
  if (device.cores.empty()) return UnitSet::first(units);
  UnitSet near;
  const std::uint32_t units_per_socket = units / node.sockets;
  for (const std::uint32_t core : device.cores) {
    const std::uint32_t first = core / node.cores_per_socket * units_per_socket;
    for (std::uint32_t unit = first; unit < first + units_per_socket; ++unit) near.insert(unit);
  }
  return near;
}

// Equal for nodes that the scheduler cannot tell apart.
std::string fingerprint(const NodeConfig& node) {
  std::string text = fmt::format("{} {} {} {}", node.cpus, node.sockets, node.cores_per_socket, node.memory);
  for (const DeviceConfig& device : node.devices) {
    text += fmt::format("\n{}:{}", device.name, device.type);
    for (const std::uint32_t core : device.cores) text += fmt::format(" {}", core);
  }
  return text;
}

}  // namespace

std::int64_t Partition::billing(const Amounts& tres) const {
  if (config->billing_weights.empty()) return tres[cpu_tres];
  double sum = 0;
  for (const auto& [id, weight] : peak_billing_weights) sum = std::max(sum, weight * static_cast<double>(tres[id]));
  for (const auto& [id, weight] : billing_weights) sum += weight * static_cast<double>(tres[id]);
  constexpr double rounding_error = 1e-9;  // Ten times a weight of 0.1 must bill 1.
  return static_cast<std::int64_t>(std::min(std::floor(sum + rounding_error), 1e12));
}

Cluster::Cluster(Config config) : config_(std::move(config)), tres_(config_), topology_(config_) {
  for (const NodeConfig& node : config_.nodes) {
    for (const std::string& feature : node.features) nodes_by_feature_[feature].push_back(next_id<NodeId>(nodes_));
    nodes_by_name_.push_back(next_id<NodeId>(nodes_));
    nodes_.push_back({&find_or_add_make(node)});
  }
  std::ranges::sort(nodes_by_name_, {}, [&](NodeId id) -> const std::string& { return node(id).name; });
  const std::vector<std::uint8_t> cap_slots = *cpu_cap_slots(config_);
  for (const PartitionConfig& partition : config_.partitions) add_partition(partition, cap_slots[partitions_.size()]);
}

const Hardware& Cluster::find_or_add_make(const NodeConfig& node) {
  const auto [place, is_new] = makes_.try_emplace(fingerprint(node));
  Hardware& make = place->second;
  if (!is_new) return make;
  const std::uint32_t units = count_units(node, config_.allocation_unit);
  make.cpus = node.cpus;
  make.cpus_per_unit = node.cpus / units;
  make.units = UnitSet::first(units);
  make.sockets = node.sockets;
  make.cpus_per_core = std::max(node.cpus / (node.sockets * node.cores_per_socket), 1U);
  make.memory = node.memory;
  make.shared_memory = config_.memory_is_consumable ? node.memory : max_amount;
  make.devices_by_tres.resize(tres_.size());
  for (const DeviceConfig& device : node.devices) {
    const DeviceMask bit = DeviceMask{1} << make.devices.size();
    const TresId untyped = *tres_.find(TresCatalog::gres_name(device.name, {}));
    const TresId typed = *tres_.find(TresCatalog::gres_name(device.name, device.type));
    make.devices.push_back({untyped, typed, units_near(device, node, units)});
    make.all_devices |= bit;
    if (device.name == "gpu") ++make.gpus;
    make.devices_by_tres[untyped] |= bit;
    make.devices_by_tres[typed] |= bit;
  }
  return make;
}

// Of nodes that weigh the same, those with devices fill last, and stay free for the jobs that need them. In a band,
// the leaf switches fill one by one from the smallest, so that the large ones stay free for wide jobs.
void Cluster::order_nodes(Partition& partition) const {
  const auto band = [&](NodeId id) { return std::pair(node(id).weight, !node(id).devices.empty()); };
  const auto leaf = [&](NodeId id) {
    if (topology_.empty()) return std::pair(0U, SwitchId{});
    return std::pair(topology_.node_count(topology_.leaf_of(id)), topology_.leaf_of(id));
  };
  std::vector<NodeId>& nodes = partition.nodes;
  std::ranges::sort(nodes, {}, [&](NodeId id) { return std::tuple(band(id), leaf(id), id); });
  for (std::uint32_t end = 1; end <= nodes.size(); ++end) {
    if (end == nodes.size() || band(nodes[end]) != band(nodes[end - 1])) partition.band_ends.push_back(end);
  }
}

void Cluster::add_partition(const PartitionConfig& config, std::uint8_t cap_slot) {
  const auto id = next_id<PartitionId>(partitions_);
  Partition& partition = partitions_.emplace_back(Partition{&config, config.nodes});
  partitions_by_name_[config.name] = id;
  if (config.is_default) default_partition_ = &config;

  order_nodes(partition);
  for (std::uint32_t position = 0; position < partition.nodes.size(); ++position) {
    Node& member = nodes_[raw(partition.nodes[position])];
    member.memberships.push_back({id, position});
    partition.makes.push_back(member.hardware);
    partition.cpus += member.hardware->cpus;
  }
  sort_and_deduplicate(partition.makes);

  const auto own_or = [](const MemoryDefault& own, const MemoryDefault& clusters) {
    return own.per_cpu || own.per_node ? own : clusters;
  };
  partition.default_memory = own_or(config.default_memory, config_.default_memory);
  partition.max_memory = own_or(config.max_memory, config_.max_memory);
  partition.gpu_defaults = config.gpu_defaults;
  if (!config.gpu_defaults.cpus) partition.gpu_defaults.cpus = config_.gpu_defaults.cpus;
  if (!config.gpu_defaults.memory && config.default_memory == MemoryDefault())
    partition.gpu_defaults.memory = config_.gpu_defaults.memory;
  partition.cpu_cap = {cap_slot, config.max_cpus_per_node.value_or(0)};
  for (const BillingWeight& billing : config.billing_weights) {
    const auto tres = tres_.find(billing.tres);
    if (!tres) continue;
    const bool counts_at_peak = config_.priority.has_flag("MAX_TRES_GRES")
                                    ? *tres < first_named_tres
                                    : config_.priority.has_flag("MAX_TRES") && !billing.tres.starts_with("license/");
    (counts_at_peak ? partition.peak_billing_weights : partition.billing_weights).emplace_back(*tres, billing.weight);
  }
}

std::optional<std::uint32_t> Cluster::position(NodeId id, PartitionId partition) const {
  for (const Membership& membership : memberships(id)) {
    if (membership.partition == partition) return membership.position;
  }
  return std::nullopt;
}

std::optional<NodeId> Cluster::find_node(std::string_view name) const {
  const auto name_of = [&](NodeId id) { return std::string_view(node(id).name); };
  const auto place = std::ranges::lower_bound(nodes_by_name_, name, {}, name_of);
  if (place == nodes_by_name_.end() || name_of(*place) != name) return std::nullopt;
  return *place;
}

std::span<const NodeId> Cluster::nodes_with(std::string_view feature) const {
  const auto place = nodes_by_feature_.find(feature);
  return place == nodes_by_feature_.end() ? std::span<const NodeId>() : place->second;
}

std::optional<PartitionId> Cluster::find_partition(std::string_view name) const {
  const auto place = partitions_by_name_.find(name);
  if (place == partitions_by_name_.end()) return std::nullopt;
  return place->second;
}

}  // namespace trestle::engine
