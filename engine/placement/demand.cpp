#include "engine/placement/demand.h"

#include <absl/container/flat_hash_map.h>
#include <fmt/core.h>

#include <algorithm>

#include "engine/base/lists.h"
#include "engine/placement/placer.h"
#include "engine/placement/shape.h"

namespace trestle::engine {
namespace {

constexpr std::size_t max_remembered_demands = 65'536;

struct ResourcesHash {
  std::size_t operator()(const Resources& asked) const {
    std::size_t hash = absl::HashOf(asked.min_nodes, asked.max_nodes, asked.tasks, asked.tasks_per_node,
                                    asked.cpus_per_task, asked.min_cpus, asked.min_cpus_per_node, asked.memory_per_node,
                                    asked.memory_per_cpu, asked.required_nodes, asked.excluded_nodes);
    for (const GresRequest& gres : asked.gres) hash = absl::HashOf(hash, gres.type, gres.count);
    for (const LicenseRequest& license : asked.licenses) hash = absl::HashOf(hash, license.name, license.count);
    return hash;
  }
};

tl::unexpected<Error> no_such_nodes(const Partition& partition, std::string_view what, std::string reason = {}) {
  return fail(ErrorCode::NodeConfiguration, fmt::format("no node in partition {} has {}", partition.config->name, what),
              std::move(reason));
}

// The least TRES that the smallest share takes of a node of this make, or nothing if it cannot hold one.
std::optional<Amounts> least_share(const Demand& demand, const Hardware& make, std::uint32_t tasks) {
  Amounts share;
  share.at(cpu_tres) = demand.cpus_on(make, tasks);
  share.at(memory_tres) = demand.memory_on(make, share[cpu_tres]);
  share.at(node_tres) = 1;
  if (share[cpu_tres] > make.cpus || share[memory_tres] > make.memory) return std::nullopt;
  for (const DeviceDemand& wanted : demand.devices) {
    const std::int64_t count = wanted.per == Per::Task  ? std::int64_t{wanted.count} * tasks
                               : wanted.per == Per::Job ? (demand.max_nodes == 1 ? wanted.count : 1)
                                                        : wanted.count;
    const DeviceMask matching = make.devices_by_tres[wanted.tres];
    if (std::popcount(matching) < count) return std::nullopt;
    // Of each TRES it takes what the matching devices outside that TRES cannot supply.
    for (TresId tres = first_named_tres; tres < make.devices_by_tres.size(); ++tres) {
      const std::int64_t unavoidable = count - std::popcount(matching & ~make.devices_by_tres[tres]);
      if (unavoidable > 0) share.at(tres) += unavoidable;
    }
  }
  if (demand.exclusive) share.raise_to(tres_of({.devices = make.all_devices}, make));
  return share;
}

Error explain_misfit(const Demand& demand, const Partition& partition, std::uint32_t tasks) {
  const auto has_cpus = [&](const Hardware* make) { return demand.cpus_on(*make, tasks) <= make->cpus; };
  const auto has_memory = [&](const Hardware* make) {
    return has_cpus(make) && demand.memory_on(*make, demand.cpus_on(*make, tasks)) <= make->memory;
  };
  const auto cpus = std::max<std::int64_t>(std::int64_t{tasks} * demand.cpus_per_task, demand.min_cpus_per_node);
  if (std::ranges::none_of(partition.makes, has_cpus)) {
    return no_such_nodes(partition, fmt::format("{} CPUs", cpus), "CPU count per node can not be satisfied").value();
  }
  if (std::ranges::none_of(partition.makes, has_memory)) {
    const std::string memory = format_memory(demand.memory_on(*partition.makes[0], cpus));
    return no_such_nodes(partition, fmt::format("{} of memory beside the CPUs", memory),
                         "Memory specification can not be satisfied")
        .value();
  }
  return no_such_nodes(partition, "these devices beside the CPUs and memory").value();
}

// Raises the least node count to what the largest node makes necessary.
void count_necessary_nodes(Demand& demand, const Partition& partition) {
  const auto require = [&](std::int64_t total, auto&& capacity_of) {
    std::int64_t most = 1;
    for (const Hardware* make : partition.makes) most = std::max<std::int64_t>(most, capacity_of(*make));
    const auto nodes = static_cast<std::uint32_t>((total + most - 1) / most);
    demand.min_nodes = std::clamp(nodes, demand.min_nodes, demand.max_nodes);
  };
  require(demand.tasks, [&](const Hardware& make) { return task_capacity(demand, make, {}, nullptr); });
  for (const DeviceDemand& wanted : demand.devices) {
    if (wanted.per != Per::Job) continue;
    require(wanted.count, [&](const Hardware& make) { return std::popcount(make.devices_by_tres[wanted.tres]); });
  }
}

Result<> bound_from_below(Demand& demand, const Partition& partition) {
  const std::uint32_t tasks = demand.max_nodes == 1 ? demand.least_tasks() : demand.min_tasks_per_node;
  std::optional<Amounts> least;
  std::int64_t least_devices = max_devices_per_node;
  for (const Hardware* make : partition.makes) {
    const auto share = least_share(demand, *make, tasks);
    if (!share) continue;
    if (!least) least = share;
    least->lower_to(*share);
    least_devices = std::min<std::int64_t>(least_devices, std::popcount(make->all_devices));
  }
  if (!least) return fail(explain_misfit(demand, partition, tasks));

  std::int64_t devices = 0;
  for (const DeviceDemand& wanted : demand.devices) devices = std::max(devices, (*least)[wanted.tres]);
  demand.node_need =
      NodeNeed::of((*least)[cpu_tres], (*least)[memory_tres], demand.exclusive ? least_devices : devices);

  Amounts& total = demand.least.total;
  total.add(*least, demand.min_nodes);
  Amounts asked;
  asked.at(cpu_tres) = std::int64_t{demand.least_tasks()} * demand.cpus_per_task;
  asked.at(memory_tres) = asked[cpu_tres] * demand.memory.per_cpu.value_or(0);
  for (const DeviceDemand& wanted : demand.devices) {
    if (wanted.per == Per::Node) continue;
    const std::int64_t count = std::int64_t{wanted.count} * (wanted.per == Per::Task ? demand.least_tasks() : 1);
    // A TRES that covers every matching device of the partition counts them all.
    for (TresId tres = first_named_tres; tres < least->size(); ++tres) {
      const auto covers = [&](const Hardware* make) {
        return (make->devices_by_tres[wanted.tres] & ~make->devices_by_tres[tres]) == 0;
      };
      if (std::ranges::all_of(partition.makes, covers)) asked.at(tres) += count;
    }
  }
  total.raise_to(asked);
  demand.least.per_node = *least;
  for (TresId tres = 0; tres < total.size(); ++tres) {  // Some node has at least the average.
    const std::int64_t average = (asked[tres] + demand.max_nodes - 1) / demand.max_nodes;
    if (average > (*least)[tres]) demand.least.per_node.at(tres) = average;
  }
  total.add(demand.licenses);
  total.at(billing_tres) = partition.billing(total);
  demand.least.per_node.at(billing_tres) = partition.billing(*least);
  return {};
}

}  // namespace

Footprint footprint_of(const Grants& grants, const Demand& demand, const Cluster& cluster) {
  const Partition& partition = cluster.partition(demand.partition);
  Footprint footprint{demand.licenses};
  for (const Grant& grant : grants) {
    Amounts share = tres_of(grant, cluster.hardware(grant.node));
    footprint.total.add(share);
    share.at(billing_tres) = partition.billing(share);
    if (grants.size() == 1) {
      footprint.per_node = std::move(share);
    } else {
      footprint.per_node.raise_to(share);
    }
  }
  footprint.total.at(billing_tres) = partition.billing(footprint.total);
  return footprint;
}

struct DemandBook::Memory {
  struct Shelf {
    std::optional<NodeIndex> idle_index;
    absl::flat_hash_map<Resources, std::shared_ptr<const Demand>, ResourcesHash> demands;
  };
  NodeLedgers idle_nodes;
  std::vector<Shelf> shelves;  // By partition.
};

DemandBook::DemandBook(const Cluster& cluster)
    : cluster_(cluster), memory_(std::make_unique<Memory>(Memory{NodeLedgers(cluster.node_count())})) {
  memory_->shelves.resize(cluster.partition_count());
}

DemandBook::~DemandBook() = default;

Result<std::shared_ptr<const Demand>> DemandBook::derive(const Resources& resources, PartitionId id) {
  Memory::Shelf& shelf = memory_->shelves[raw(id)];
  if (const auto known = shelf.demands.find(resources); known != shelf.demands.end()) return known->second;

  const Partition& partition = cluster_.partition(id);
  auto demand = shape_demand(resources, id, cluster_);
  TRESTLE_TRY(demand);
  count_necessary_nodes(*demand, partition);
  // A job that names neither nodes nor tasks has a task on each node, so it takes no more nodes than it must.
  const bool follows_devices = resources.min_nodes == 0 && demand->tasks == 0;
  if (follows_devices && demand->min_nodes == 1) demand->max_nodes = 1;
  TRESTLE_TRY(bound_from_below(*demand, partition));
  if (demand->least.total[cpu_tres] > partition.cpus) {
    return fail(ErrorCode::TooManyCpus,
                fmt::format("the job needs {} CPUs, and partition {} has {}", demand->least.total[cpu_tres],
                            partition.config->name, partition.cpus));
  }

  if (!shelf.idle_index) {
    shelf.idle_index.emplace(partition.nodes.size());
    for (std::uint32_t at = 0; at < partition.nodes.size(); ++at) {
      shelf.idle_index->open(at, {}, cluster_.hardware(partition.nodes[at]));
    }
  }
  const Grants grants = place(*demand, {cluster_, memory_->idle_nodes, *shelf.idle_index});
  if (grants.empty()) {
    return fail(ErrorCode::NodeConfiguration,
                fmt::format("partition {} has too few nodes that could hold the job", partition.config->name));
  }
  if (follows_devices) demand->max_nodes = static_cast<std::uint32_t>(grants.size());
  demand->on_idle_nodes = footprint_of(grants, *demand, cluster_);
  // Which type an untyped request gets is chance, and a minimum must not be met by chance.
  Amounts& expected = demand->on_idle_nodes.total;
  for (TresId tres = first_named_tres; tres < expected.size(); ++tres) {
    if (cluster_.tres().names()[tres].find(':') != std::string::npos) expected.at(tres) = demand->least.total[tres];
  }

  if (shelf.demands.size() >= max_remembered_demands) shelf.demands.clear();
  return shelf.demands[resources] = std::make_shared<const Demand>(std::move(*demand));
}

}  // namespace trestle::engine
