#include "engine/placement/demand.h"

#include <algorithm>

#include "engine/base/arithmetic.h"

namespace trestle::engine {
namespace {

// More than any node or request has. It keeps the products of counts from overflowing.
std::int64_t bounded(std::int64_t count) { return std::min(count, std::int64_t{max_request_count} + 1); }

}  // namespace

std::int64_t Demand::least_gpus() const {
  std::int64_t gpus = 0;
  for (const DeviceDemand& wanted : devices) {
    if (!wanted.is_gpu) continue;
    if (wanted.per == Per::Job) {
      gpus += wanted.count;
    } else if (wanted.per == Per::Task) {
      gpus += std::int64_t{wanted.count} * (tasks > 0 ? tasks : min_nodes * min_tasks_per_node);
    } else {
      gpus += bounded(devices_on_node(wanted, 0, 0)) * min_nodes;
    }
  }
  return bounded(gpus);
}

std::int64_t Demand::least_cpus() const {
  return std::max({std::int64_t{least_tasks()} * cpus_per_task, std::int64_t{min_nodes} * min_cpus_per_node,
                   least_gpus() * refinements.cpus_per_gpu});
}

// A cap on the tasks of a core matters only if more of them would fit there, or two would share one.
bool Demand::spaces_tasks_on(const Hardware& make) const {
  const std::uint32_t most = refinements.tasks_per_core;
  return most > 0 && make.cpus_per_core > 1 && (most == 1 || std::int64_t{most} * cpus_per_task < threads_on(make));
}

std::int64_t Demand::spread_over_cores(const Hardware& make, std::int64_t cpus, std::uint32_t task_count) const {
  if (!needs_whole_cores(make)) return cpus;
  std::int64_t cores = divide_up(bounded(cpus), threads_on(make));
  if (spaces_tasks_on(make)) {
    const std::int64_t groups = divide_up(task_count, refinements.tasks_per_core);
    cores = std::max(cores, bounded(groups * divide_up(cpus_per_task, threads_on(make))));
  }
  return cores * make.cpus_per_core;
}

std::int64_t Demand::cpus_on_socket(const Hardware& make, std::uint32_t task_count) const {
  const std::int64_t cpus = spread_over_cores(make, std::int64_t{task_count} * cpus_per_task, task_count);
  return bounded(divide_up(cpus, make.cpus_per_unit) * make.cpus_per_unit);
}

std::int64_t Demand::refined_cpus(const Hardware& make, std::int64_t asked, std::uint32_t task_count,
                                  std::int64_t gpus) const {
  asked = std::max(asked, bounded(gpus) * refinements.cpus_per_gpu);
  std::int64_t cpus = spread_over_cores(make, asked, task_count);
  if (refinements.max_memory_per_cpu > 0) {
    const std::int64_t paying = divide_up(make.memory, refinements.max_memory_per_cpu);
    const std::int64_t step = needs_whole_cores(make) ? make.cpus_per_core : 1;
    cpus = std::max(cpus, divide_up(paying, step) * step);
  }
  if (const std::uint32_t most = refinements.tasks_per_socket; most > 0) {
    if (divide_up(task_count, most) > make.sockets) return std::max(cpus, std::int64_t{make.cpus} + 1);
    cpus = std::max(cpus, task_count / most * cpus_on_socket(make, most) + cpus_on_socket(make, task_count % most));
  }
  return cpus;
}

Mebibytes Demand::refined_memory(const Hardware& make, std::int64_t cpus, std::int64_t gpus) const {
  if (refinements.memory_per_gpu > 0) return refinements.memory_per_gpu * (exclusive ? make.gpus : bounded(gpus));
  if (memory.per_cpu) return *memory.per_cpu * usable_cpus(make, bounded(cpus));
  return memory.per_node == 0 ? most_memory_on(make) : memory.per_node.value_or(0);
}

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

}  // namespace trestle::engine
