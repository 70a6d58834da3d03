// What the engine takes for granted about a configuration, whoever built it.
#include "trestle/config.h"

#include <algorithm>
#include <functional>
#include <string_view>

#include "trestle/cpu_caps.h"
#include "trestle/host_list.h"
#include "trestle/index_set.h"
#include "trestle/quantities.h"
#include "trestle/switches.h"

namespace trestle {
namespace {

template <class Record>
Result<> require_unique_names(const std::vector<Record>& records, const std::string& what) {
  std::vector<std::string_view> names;
  names.reserve(records.size());
  for (const Record& record : records) names.emplace_back(record.name);
  std::ranges::sort(names);
  if (!names.empty() && names.front().empty()) return fail("a " + what + " has no name");
  const auto repeated = std::ranges::adjacent_find(names);
  if (repeated != names.end()) return fail(what + " " + std::string(*repeated) + " is defined twice");
  return {};
}

Result<> validate(const NodeConfig& node) {
  const auto refuse = [&](const std::string& cause) { return fail("node " + node.name + ": " + cause); };
  for (const std::uint32_t count : {node.cpus, node.sockets, node.cores_per_socket, node.threads_per_core}) {
    if (count < 1 || count > max_cpus_per_node) {
      return refuse("CPUs, sockets, cores and threads must be from 1 to " + std::to_string(max_cpus_per_node));
    }
  }
  const std::uint64_t cores = std::uint64_t{node.sockets} * node.cores_per_socket;
  if (node.cpus != node.sockets && node.cpus != cores && node.cpus != cores * node.threads_per_core) {
    return refuse("its CPUs are not the number of its threads, cores or sockets");
  }
  if (node.memory < 1 || node.memory > max_memory_per_node) {
    return refuse("memory must be from 1M to " + format_memory(max_memory_per_node));
  }
  if (node.devices.size() > max_devices_per_node) {
    return refuse("it has more than " + std::to_string(max_devices_per_node) + " devices");
  }
  for (const DeviceConfig& device : node.devices) {
    if (device.name.empty()) return refuse("a device has no name");
    if (std::ranges::any_of(device.cores, [&](std::uint32_t core) { return core >= cores; })) {
      return refuse("a " + device.name + " is bound to a core that it does not have");
    }
  }
  return {};
}

// Of the cluster or a partition.
Result<> validate_sizes(const auto& config) {
  for (const auto& size : {config.default_memory.per_cpu, config.default_memory.per_node, config.max_memory.per_cpu,
                           config.max_memory.per_node, config.gpu_defaults.memory}) {
    if (size && (*size < 0 || *size > max_memory_per_node)) {
      return fail("a default or maximum of memory must be at most " + format_memory(max_memory_per_node));
    }
  }
  if (config.gpu_defaults.cpus > max_cpus_per_node) {
    return fail("DefCpuPerGPU must be at most " + std::to_string(max_cpus_per_node));
  }
  return {};
}

Result<> validate(const std::vector<SwitchConfig>& switches, std::size_t node_count) {
  if (switches.size() > max_switches) return fail("there are more than " + std::to_string(max_switches) + " switches");
  TRESTLE_TRY(require_unique_names(switches, "switch"));
  for (const SwitchConfig& each : switches) {
    if (each.nodes.empty() == each.switches.empty()) {
      return fail("switch " + each.name + ": it needs either nodes or switches below it");
    }
    if (std::ranges::any_of(each.nodes, [&](NodeId node) { return raw(node) >= node_count; }) ||
        std::ranges::any_of(each.switches, [&](std::uint32_t below) { return below >= switches.size(); })) {
      return fail("switch " + each.name + ": it names a node or a switch that does not exist");
    }
  }
  const auto levels = switch_levels(switches);
  if (!levels)
    return fail("switch " + switches[levels.error()].name + ": it lies below itself, or too far above a leaf");
  return {};
}

Result<> validate(const PartitionConfig& partition, std::size_t node_count) {
  const auto refuse = [&](const std::string& cause) { return fail("partition " + partition.name + ": " + cause); };
  const auto& nodes = partition.nodes;
  if (std::ranges::adjacent_find(nodes, std::greater_equal()) != nodes.end())
    return refuse("its node ids do not ascend");
  if (!nodes.empty() && raw(nodes.back()) >= node_count) return refuse("it names a node that does not exist");
  for (const Minutes time : {partition.max_time, partition.default_time.value_or(unlimited_time)}) {
    if (time < Minutes(0) || time > unlimited_time) return refuse("a time limit is out of range");
  }
  for (const BillingWeight& billing : partition.billing_weights) {
    const bool is_in_range = billing.weight >= 0 && billing.weight <= 1e9;  // Not so for a NaN.
    if (!is_in_range) return refuse("a billing weight must be from 0 to 1e9");
  }
  return validate_sizes(partition);
}

}  // namespace

bool PriorityConfig::has_flag(std::string_view flag) const { return std::ranges::find(flags, flag) != flags.end(); }

Result<> validate(const Config& config) {
  if (config.nodes.size() > max_hosts) return fail("there are more than " + std::to_string(max_hosts) + " nodes");
  TRESTLE_TRY(require_unique_names(config.nodes, "node"));
  TRESTLE_TRY(require_unique_names(config.partitions, "partition"));
  TRESTLE_TRY(require_unique_names(config.licenses, "licence"));
  for (const NodeConfig& node : config.nodes) TRESTLE_TRY(validate(node));
  for (const PartitionConfig& partition : config.partitions) TRESTLE_TRY(validate(partition, config.nodes.size()));
  if (config.max_array_size > max_task_index + 1) {
    return fail("MaxArraySize must be at most " + std::to_string(max_task_index + 1));
  }
  if (config.first_job_id < 1 || config.first_job_id > max_amount) return fail("FirstJobId is out of range");
  if (config.priority.period < Minutes(1)) return fail("PriorityCalcPeriod must be a minute or more");
  if (config.priority.dampening < 1) return fail("FairShareDampeningFactor must be 1 or more");
  for (const BillingWeight& each : config.priority.tres_weights) {
    const bool is_in_range = each.weight >= -1e10 && each.weight <= 1e10;  // Not so for a NaN.
    if (!is_in_range) return fail("a weight in PriorityWeightTRES is out of range");
  }
  TRESTLE_TRY(validate(config.switches, config.nodes.size()));
  TRESTLE_TRY(cpu_cap_slots(config));
  return validate_sizes(config);
}

}  // namespace trestle
