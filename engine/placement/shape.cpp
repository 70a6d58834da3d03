#include "engine/placement/shape.h"

#include <fmt/core.h>

#include <algorithm>

#include "engine/base/arithmetic.h"
#include "engine/base/lists.h"
#include "engine/placement/device_demands.h"
#include "trestle/host_list.h"

namespace trestle::engine {
namespace {

constexpr std::size_t max_named_resources = 64;

Result<> check_sizes(const Resources& asked) {
  for (const std::uint32_t count :
       {asked.min_nodes, asked.max_nodes, asked.tasks, asked.tasks_per_node, asked.cpus_per_task, asked.min_cpus,
        asked.min_cpus_per_node, asked.sockets_per_node, asked.cores_per_socket, asked.threads_per_core,
        asked.tasks_per_core, asked.tasks_per_socket, asked.tasks_per_gpu, asked.cpus_per_gpu, asked.switches}) {
    if (count > max_request_count) {
      return fail(fmt::format("a count of nodes, tasks or CPUs may be at most {}, not {}", max_request_count, count));
    }
  }
  for (const auto& memory : {asked.memory_per_node, asked.memory_per_cpu, asked.memory_per_gpu}) {
    if (memory && (*memory < 0 || *memory > max_memory_per_node)) {
      return fail(ErrorCode::NodeConfiguration, "memory may be at most " + format_memory(max_memory_per_node),
                  "Memory specification can not be satisfied");
    }
  }
  if (asked.memory_per_node && asked.memory_per_cpu) return fail("memory is given both per node and per CPU");
  if (asked.memory_per_gpu && (asked.memory_per_node || asked.memory_per_cpu)) {
    return fail("memory per GPU, per node and per CPU are mutually exclusive");
  }
  if (asked.cpus_per_gpu > 0 && asked.cpus_per_task > 0) {
    return fail("CPUs per GPU and CPUs per task are mutually exclusive");
  }
  if (asked.tmp_disk < 0) return fail("temporary disk space cannot be negative");
  if (asked.gres.size() > max_named_resources || asked.licenses.size() > max_named_resources) {
    return fail(fmt::format("a job may name at most {} kinds of GRES, and as many licences", max_named_resources));
  }
  if (asked.binding < Binding::Prefer || asked.binding > Binding::Disable) return fail("unknown GRES binding");
  return {};
}

Result<std::vector<NodeId>> find_nodes(std::string_view list, const Cluster& cluster) {
  const auto names = expand_hosts(list);
  if (!names) return fail(ErrorCode::InvalidNodeName, names.error().detail);
  std::vector<NodeId> nodes;
  for (const std::string& name : *names) {
    const auto node = cluster.find_node(name);
    if (!node) return fail(ErrorCode::InvalidNodeName, "there is no node " + name);
    nodes.push_back(*node);
  }
  sort_and_deduplicate(nodes);
  return nodes;
}

Result<> name_nodes(Demand& demand, const Resources& asked, const Cluster& cluster) {
  auto required = find_nodes(asked.required_nodes, cluster);
  TRESTLE_TRY(required);
  auto excluded = find_nodes(asked.excluded_nodes, cluster);
  TRESTLE_TRY(excluded);
  for (const NodeId node : *required) {
    const std::string& name = cluster.node(node).name;
    if (!cluster.position(node, demand.partition)) {
      return fail(ErrorCode::NodesNotInPartition,
                  fmt::format("{} is not in partition {}", name, cluster.partition(demand.partition).config->name));
    }
    if (std::ranges::binary_search(*excluded, node)) {
      return fail(ErrorCode::InvalidNodeName, name + " is both required and excluded");
    }
  }
  demand.required_nodes = std::move(*required);
  demand.excluded_nodes = std::move(*excluded);
  return {};
}

Result<> name_licenses(Demand& demand, const Resources& asked, const Cluster& cluster) {
  const auto& known = cluster.config().licenses;
  for (const LicenseRequest& wanted : asked.licenses) {
    const auto license = std::ranges::find(known, wanted.name, &LicenseConfig::name);
    if (license == known.end()) return fail(ErrorCode::InvalidLicense, "there is no licence " + wanted.name);
    const TresId tres = *cluster.tres().find(TresCatalog::license_name(wanted.name));
    demand.licenses.at(tres) += wanted.count;
    if (demand.licenses[tres] > license->count) {
      return fail(ErrorCode::InvalidLicense, fmt::format("the cluster has {} of {}", license->count, wanted.name));
    }
  }
  return {};
}

// A task is never spread over nodes, and each node has a task and one of each device that is counted by the job.
std::uint32_t most_nodes(const Demand& demand) {
  std::uint32_t most = demand.tasks > 0 ? demand.tasks : max_request_count;
  for (const DeviceDemand& wanted : demand.devices) {
    if (wanted.per == Per::Job) most = std::min(most, wanted.count);
  }
  return most;
}

// The required nodes, with those between them if the job must be contiguous.
std::uint32_t count_required(const Demand& demand) {
  const std::vector<NodeId>& nodes = demand.required_nodes;
  if (!demand.contiguous || nodes.empty()) return static_cast<std::uint32_t>(nodes.size());
  return raw(nodes.back()) - raw(nodes.front()) + 1;
}

Result<> check_task_count(const Demand& demand) {
  if (std::uint64_t{demand.max_nodes} * demand.min_tasks_per_node > max_request_count ||
      demand.least_gpus() * demand.refinements.tasks_per_gpu > max_request_count) {
    return fail(ErrorCode::TooManyCpus, fmt::format("a job may have at most {} tasks", max_request_count));
  }
  return {};
}

Result<> count_nodes_and_tasks(Demand& demand, const Resources& asked, const Partition& partition) {
  const auto available = static_cast<std::uint32_t>(partition.nodes.size());
  const auto required = count_required(demand);
  const bool nodes_given = asked.min_nodes > 0;
  if (asked.max_nodes > 0 && asked.max_nodes < asked.min_nodes) {
    return fail(ErrorCode::InvalidNodeCount, "the range of nodes falls");
  }
  demand.tasks = asked.tasks;
  demand.min_nodes = std::max({asked.min_nodes, required, 1U});
  demand.max_nodes = nodes_given ? std::max(asked.min_nodes, asked.max_nodes) : max_request_count;
  demand.min_tasks_per_node = asked.tasks > 0 ? 1 : std::max(asked.tasks_per_node, 1U);
  demand.max_tasks_per_node = asked.tasks_per_node > 0 ? asked.tasks_per_node : std::max(asked.tasks, 1U);

  if (asked.tasks > 0) demand.min_nodes = std::max(std::min(demand.min_nodes, asked.tasks), required);
  std::uint32_t most = most_nodes(demand);
  if (asked.tasks > 0 && asked.tasks_per_node > 0) {
    demand.min_nodes = std::max(demand.min_nodes, divide_up(asked.tasks, asked.tasks_per_node));
    if (!nodes_given) most = std::min(most, demand.min_nodes);
  }
  if (!nodes_given && asked.tasks == 0 && most == max_request_count) most = demand.min_nodes;
  demand.max_nodes = std::min(demand.max_nodes, most);
  if (demand.min_nodes > demand.max_nodes) {
    return fail(ErrorCode::InvalidNodeCount, fmt::format("the job needs {} nodes, but its counts allow at most {}",
                                                         demand.min_nodes, demand.max_nodes));
  }
  if (demand.min_nodes > available) {
    return fail(ErrorCode::InvalidNodeCount, fmt::format("the job needs {} nodes, and partition {} has {}",
                                                         demand.min_nodes, partition.config->name, available));
  }
  demand.max_nodes = std::min(demand.max_nodes, available);
  demand.wants_most_nodes = nodes_given && demand.max_nodes > demand.min_nodes;
  if (demand.max_nodes == demand.min_nodes &&
      demand.tasks == std::uint64_t{demand.min_nodes} * demand.max_tasks_per_node) {
    demand.min_tasks_per_node = demand.max_tasks_per_node;
  }
  TRESTLE_TRY(check_task_count(demand));
  demand.cpus_per_task = std::max({asked.cpus_per_task, divide_up(asked.min_cpus, demand.least_tasks()), 1U});
  demand.min_cpus_per_node = asked.min_cpus_per_node;
  return {};
}

bool wants_gpus(const Demand& demand) { return std::ranges::any_of(demand.devices, &DeviceDemand::is_gpu); }

void settle_memory(Demand& demand, const Resources& asked, const Partition& partition, const Config& config) {
  MemoryDefault memory{asked.memory_per_cpu, asked.memory_per_node};
  std::optional<Mebibytes> per_gpu = asked.memory_per_gpu;
  if (memory == MemoryDefault() && !per_gpu) {
    if (wants_gpus(demand)) per_gpu = partition.gpu_defaults.memory;
    memory = partition.default_memory == MemoryDefault() ? partition.max_memory : partition.default_memory;
    if (partition.max_memory.per_node && memory.per_node) {
      // What the site chose never has a job refused.
      memory.per_node = partition.default_memory.per_node <= partition.max_memory.per_node
                            ? partition.default_memory.per_node.value_or(0)
                            : 0;
    }
  }
  if (per_gpu > 0) {
    demand.refinements.memory_per_gpu = *per_gpu;
  } else if (!per_gpu && memory.per_cpu > 0) {
    demand.memory.per_cpu = memory.per_cpu;
  } else if (per_gpu || memory.per_cpu || memory.per_node || config.memory_is_consumable) {
    demand.memory.per_node = per_gpu ? 0 : memory.per_node.value_or(0);
  }
  demand.refinements.max_memory_per_node = partition.max_memory.per_node.value_or(0);
}

// A job pays in CPUs for the memory that it asks for beyond MaxMemPerCPU.
Result<> pay_for_memory(Demand& demand, Mebibytes most) {
  const auto times = [&](Mebibytes memory, std::uint32_t count = 1) {
    return static_cast<std::uint32_t>(std::min<std::int64_t>(divide_up(memory, most) * count, max_request_count));
  };
  Refinements& refinements = demand.refinements;
  if (demand.memory.per_cpu > most) {
    const Mebibytes asked = *demand.memory.per_cpu;
    if (times(asked) == max_request_count) return fail(ErrorCode::InvalidMemory, "it is far beyond MaxMemPerCPU");
    demand.memory.per_cpu = divide_up(asked, times(asked));
    for (std::uint32_t* cpus : {&demand.cpus_per_task, &demand.min_cpus_per_node, &refinements.cpus_per_gpu}) {
      *cpus = times(asked, *cpus);
    }
  }
  if (demand.memory.per_node == 0) refinements.max_memory_per_cpu = most;
  demand.min_cpus_per_node = std::max(demand.min_cpus_per_node, times(demand.memory.per_node.value_or(0)));
  refinements.cpus_per_gpu = std::max(refinements.cpus_per_gpu, times(refinements.memory_per_gpu));
  return {};
}

void lay_out_cpus(Demand& demand, const Resources& asked, const Partition& partition) {
  Refinements& refinements = demand.refinements;
  refinements.threads_per_core = asked.threads_per_core;
  refinements.tasks_per_core = asked.tasks_per_core;
  refinements.tasks_per_socket = asked.tasks_per_socket;
  if (!wants_gpus(demand)) return;
  const bool names_cpus = asked.cpus_per_gpu > 0 || asked.cpus_per_task > 0 || asked.min_cpus > 0;
  refinements.cpus_per_gpu = names_cpus ? asked.cpus_per_gpu : partition.gpu_defaults.cpus.value_or(0);
}

}  // namespace

Result<Shape> shape_demand(const Resources& asked, PartitionId id, const Cluster& cluster) {
  const Partition& partition = cluster.partition(id);
  Demand demand{.partition = id, .binding = asked.binding, .exclusive = asked.exclusive || partition.config->exclusive};
  demand.exclusive_to_user = asked.exclusive_to_user || partition.config->exclusive_to_user;
  demand.contiguous = asked.contiguous;
  demand.cpu_cap = partition.cpu_cap;
  TRESTLE_TRY(check_sizes(asked));
  TRESTLE_TRY(name_nodes(demand, asked, cluster));
  TRESTLE_TRY(name_licenses(demand, asked, cluster));
  Resources implied = asked;
  TRESTLE_TRY(demand_devices(demand, implied, cluster));
  TRESTLE_TRY(count_nodes_and_tasks(demand, implied, partition));
  lay_out_cpus(demand, asked, partition);
  settle_memory(demand, asked, partition, cluster.config());
  if (partition.max_memory.per_cpu > 0) TRESTLE_TRY(pay_for_memory(demand, *partition.max_memory.per_cpu));
  demand.is_refined = demand.refinements != Refinements();
  const bool has_free_width = implied.min_nodes == 0 && demand.tasks == 0;
  return Shape{std::move(demand), has_free_width};
}

Result<> widen_to_rules(Shape& shape, const Cluster& cluster) {
  Demand& demand = shape.demand;
  if (!demand.rules) return {};
  const NodeRules& rules = *demand.rules;
  for (const NodeId node : demand.required_nodes) {
    if (rules.usable.contains(raw(node))) continue;
    return fail(ErrorCode::NodeConfiguration,
                cluster.node(node).name + " is required, but lacks the features or the hardware asked for");
  }
  if (rules.most_counted == 0) return {};
  if (shape.has_free_width && most_nodes(demand) == max_request_count) {
    demand.max_nodes += rules.most_counted;
  }
  if (rules.least_counted > demand.max_nodes) {
    return fail(ErrorCode::InvalidNodeCount, fmt::format("the features need {} nodes, but the job may have at most {}",
                                                         rules.least_counted, demand.max_nodes));
  }
  demand.min_nodes = std::max(demand.min_nodes, rules.least_counted);
  return check_task_count(demand);
}

}  // namespace trestle::engine
