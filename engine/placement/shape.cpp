#include "engine/placement/shape.h"

#include <fmt/core.h>

#include <algorithm>

#include "engine/base/lists.h"
#include "trestle/host_list.h"

namespace trestle::engine {
namespace {

constexpr std::size_t max_named_resources = 64;

std::uint32_t divide_up(std::uint32_t total, std::uint32_t each) { return (total + each - 1) / each; }

Result<> check_sizes(const Resources& asked) {
  for (const std::uint32_t count : {asked.min_nodes, asked.max_nodes, asked.tasks, asked.tasks_per_node,
                                    asked.cpus_per_task, asked.min_cpus, asked.min_cpus_per_node}) {
    if (count > max_request_count) {
      return fail(fmt::format("a count of nodes, tasks or CPUs may be at most {}, not {}", max_request_count, count));
    }
  }
  for (const auto& memory : {asked.memory_per_node, asked.memory_per_cpu}) {
    if (memory && (*memory < 0 || *memory > max_memory_per_node)) {
      return fail(ErrorCode::NodeConfiguration, "memory may be at most " + format_memory(max_memory_per_node),
                  "Memory specification can not be satisfied");
    }
  }
  if (asked.memory_per_node && asked.memory_per_cpu) return fail("memory is given both per node and per CPU");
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

Result<> name_devices(Demand& demand, const Resources& asked, const Cluster& cluster) {
  for (const bool typed : {true, false}) {
    for (const GresRequest& wanted : asked.gres) {
      if (wanted.type.empty() == typed) continue;
      if (!cluster.tres().find(TresCatalog::gres_name(wanted.name, {}))) {
        return fail(ErrorCode::InvalidGres, "there is no GRES " + wanted.name,
                    std::string(standard_text(ErrorCode::InvalidGres)));
      }
      if (wanted.count > max_request_count || wanted.per < Per::Node || wanted.per > Per::Task) {
        return fail(ErrorCode::InvalidGres, fmt::format("a count of devices may be at most {}", max_request_count));
      }
      if (wanted.count == 0) continue;
      const auto tres = cluster.tres().find(TresCatalog::gres_name(wanted.name, wanted.type));
      if (!tres)
        return fail(ErrorCode::NodeConfiguration, fmt::format("no node has a {} of type {}", wanted.name, wanted.type));
      const auto same = [&](const DeviceDemand& other) { return other.tres == *tres && other.per == wanted.per; };
      std::erase_if(demand.devices, same);  // The last word holds.
      demand.devices.push_back({*tres, wanted.count, wanted.per});
    }
  }
  return {};
}

// Two counts of one device, as in `--gpus=8 --gpus-per-node=4`, name the same devices and imply a third count.
Result<> reconcile_devices(Demand& demand, Resources& asked) {
  struct Implication {
    Per whole;
    Per part;
    std::uint32_t Resources::* implied;
  };
  for (const Implication& rule :
       {Implication{Per::Job, Per::Node, &Resources::min_nodes}, Implication{Per::Job, Per::Task, &Resources::tasks},
        Implication{Per::Node, Per::Task, &Resources::tasks_per_node}}) {
    for (std::size_t at = demand.devices.size(); at-- > 0;) {
      const DeviceDemand outer = demand.devices[at];
      const auto inner = std::ranges::find_if(demand.devices, [&](const DeviceDemand& other) {
        return other.tres == outer.tres && other.per == rule.part;
      });
      if (outer.per != rule.whole || inner == demand.devices.end()) continue;
      const std::uint32_t count = outer.count / inner->count;
      if (outer.count % inner->count != 0 || (asked.*rule.implied != 0 && asked.*rule.implied != count)) {
        return fail(ErrorCode::InvalidGres, "the counts of devices per job, node and task do not agree");
      }
      asked.*rule.implied = count;
      demand.devices.erase(demand.devices.begin() + static_cast<std::ptrdiff_t>(at));
    }
  }
  return {};
}

Result<> count_nodes_and_tasks(Demand& demand, const Resources& asked, const Partition& partition) {
  const auto available = static_cast<std::uint32_t>(partition.nodes.size());
  const auto required = static_cast<std::uint32_t>(demand.required_nodes.size());
  const bool nodes_given = asked.min_nodes > 0;
  if (asked.max_nodes > 0 && asked.max_nodes < asked.min_nodes) {
    return fail(ErrorCode::InvalidNodeCount, "the range of nodes falls");
  }
  demand.tasks = asked.tasks;
  demand.min_nodes = std::max({asked.min_nodes, required, 1U});
  demand.max_nodes = nodes_given ? std::max(asked.min_nodes, asked.max_nodes) : max_request_count;
  demand.min_tasks_per_node = asked.tasks > 0 ? 1 : std::max(asked.tasks_per_node, 1U);
  demand.max_tasks_per_node = asked.tasks_per_node > 0 ? asked.tasks_per_node : std::max(asked.tasks, 1U);

  // A task is never spread over nodes, and each node has a task and one of each device that is counted by the job.
  std::uint32_t most = asked.tasks > 0 ? asked.tasks : max_request_count;
  demand.min_nodes = std::max(std::min(demand.min_nodes, most), required);
  for (const DeviceDemand& wanted : demand.devices) {
    if (wanted.per == Per::Job) most = std::min(most, wanted.count);
  }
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
  if (std::uint64_t{demand.max_nodes} * demand.min_tasks_per_node > max_request_count) {
    return fail(ErrorCode::TooManyCpus, fmt::format("a job may have at most {} tasks", max_request_count));
  }
  demand.cpus_per_task = std::max({asked.cpus_per_task, divide_up(asked.min_cpus, demand.least_tasks()), 1U});
  demand.min_cpus_per_node = asked.min_cpus_per_node;
  return {};
}

MemoryDefault settle_memory(const Resources& asked, const Partition& partition, const Config& config) {
  MemoryDefault memory = partition.default_memory;
  if (asked.memory_per_cpu || asked.memory_per_node) memory = {asked.memory_per_cpu, asked.memory_per_node};
  if (memory.per_cpu > 0) return {.per_cpu = memory.per_cpu};
  if (memory.per_cpu || memory.per_node || config.memory_is_consumable)
    return {.per_node = memory.per_node.value_or(0)};
  return {};
}

}  // namespace

Result<Demand> shape_demand(const Resources& asked, PartitionId id, const Cluster& cluster) {
  const Partition& partition = cluster.partition(id);
  Demand demand{.partition = id, .binding = asked.binding, .exclusive = asked.exclusive || partition.config->exclusive};
  demand.exclusive_to_user = asked.exclusive_to_user || partition.config->exclusive_to_user;
  TRESTLE_TRY(check_sizes(asked));
  TRESTLE_TRY(name_nodes(demand, asked, cluster));
  TRESTLE_TRY(name_licenses(demand, asked, cluster));
  TRESTLE_TRY(name_devices(demand, asked, cluster));
  Resources implied = asked;
  TRESTLE_TRY(reconcile_devices(demand, implied));
  TRESTLE_TRY(count_nodes_and_tasks(demand, implied, partition));
  demand.memory = settle_memory(asked, partition, cluster.config());
  return demand;
}

}  // namespace trestle::engine
