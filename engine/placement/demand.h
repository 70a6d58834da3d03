// What a request comes to in one partition. One function derives it, at submission and after every update.
#pragma once

#include <algorithm>
#include <memory>
#include <vector>

#include "engine/placement/node_index.h"
#include "engine/placement/node_rules.h"
#include "trestle/job.h"

namespace trestle::engine {

// What limits count of a job: its TRES in all, and the most that it has on any one node.
struct Footprint {
  Amounts total;
  Amounts per_node;
};

struct DeviceDemand {
  TresId tres;
  std::uint32_t count;
  Per per;
  bool is_gpu = false;
};

// What few jobs ask for. A count of 0 asks for nothing.
struct Refinements {
  std::uint32_t cpus_per_gpu = 0;
  std::uint32_t tasks_per_gpu = 0;  // The GPUs on a node then decide its tasks, and `Demand::tasks` is 0.
  Mebibytes memory_per_gpu = 0;
  std::uint32_t threads_per_core = 0;
  std::uint32_t tasks_per_core = 0;
  std::uint32_t tasks_per_socket = 0;
  std::uint32_t device_sockets = 0;  // How many sockets have the devices that are counted by the socket.
  Mebibytes max_memory_per_cpu = 0;  // Only for a job that takes all of a node's memory.
  Mebibytes max_memory_per_node = 0;

  bool operator==(const Refinements&) const = default;
};

struct Demand {
  PartitionId partition{};
  std::uint32_t min_nodes = 1;
  std::uint32_t max_nodes = 1;
  bool wants_most_nodes = false;  // A range was asked for. Otherwise fewer nodes are better.
  std::uint32_t tasks = 0;        // 0: `min_tasks_per_node` on each node, however many there are.
  std::uint32_t min_tasks_per_node = 1;
  std::uint32_t max_tasks_per_node = 1;
  std::uint32_t cpus_per_task = 1;
  std::uint32_t min_cpus_per_node = 0;
  MemoryDefault memory;               // `per_node` 0 takes all. With neither, memory is not counted.
  std::vector<DeviceDemand> devices;  // Typed ones first, so that the untyped do not take their devices.
  Binding binding = Binding::Prefer;
  bool exclusive = false;
  bool exclusive_to_user = false;
  std::vector<NodeId> required_nodes;  // Ascending, as are the excluded.
  std::vector<NodeId> excluded_nodes;
  Amounts licenses;

  Footprint least;  // No placement takes less. Where all nodes are alike, it is usually what every placement takes.
  Footprint on_idle_nodes;
  NodeNeed node_need;

  bool is_refined = false;  // Whether `refinements` asks for anything.
  bool contiguous = false;
  std::uint32_t max_switches = 0;  // Leaves. 0: any number.
  CpuCap cpu_cap;
  std::shared_ptr<const NodeRules> rules;   // Null if features and minimums rule out no node.
  std::shared_ptr<const Demand> preferred;  // Tried first. The lower bounds above hold for it too.
  Refinements refinements;

  // False for a node that the job could not use even if it were idle, as far as lists, features and minimums tell.
  bool may_use(NodeId node) const {
    if (required_nodes.size() == max_nodes) return std::ranges::binary_search(required_nodes, node);
    if (std::ranges::binary_search(excluded_nodes, node)) return false;
    return !rules || rules->usable.contains(raw(node)) || (preferred && preferred->may_use(node));
  }

  std::uint32_t least_tasks() const {
    if (refinements.tasks_per_gpu > 0) return static_cast<std::uint32_t>(least_gpus() * refinements.tasks_per_gpu);
    return tasks > 0 ? tasks : min_nodes * min_tasks_per_node;
  }

  // The least that the job asks for in all, before CPUs are rounded up to whole cores.
  std::int64_t least_gpus() const;
  std::int64_t least_cpus() const;

  // How many of a kind go with `task_count` tasks on one node, which has `of_the_job` if they are counted by the job.
  std::int64_t devices_on_node(const DeviceDemand& wanted, std::uint32_t task_count, std::uint32_t of_the_job) const {
    if (wanted.per == Per::Node) return wanted.count;
    if (wanted.per == Per::Job) return of_the_job;
    return std::int64_t{wanted.count} * (wanted.per == Per::Task ? task_count : refinements.device_sockets);
  }

  // What `task_count` tasks and their GPUs take of a node of this make: whole units, or everything.
  std::int64_t cpus_on(const Hardware& make, std::uint32_t task_count, std::int64_t gpus = 0) const {
    auto asked = std::max<std::int64_t>(std::int64_t{task_count} * cpus_per_task, min_cpus_per_node);
    if (is_refined) asked = refined_cpus(make, asked, task_count, gpus);
    if (exclusive) return std::max<std::int64_t>(asked, make.cpus);
    return make.cpus_per_unit == 1 ? asked : (asked + make.cpus_per_unit - 1) / make.cpus_per_unit * make.cpus_per_unit;
  }

  Mebibytes memory_on(const Hardware& make, std::int64_t cpus, std::int64_t gpus = 0) const {
    if (is_refined) return refined_memory(make, cpus, gpus);
    if (memory.per_cpu) return *memory.per_cpu * std::min<std::int64_t>(cpus, max_request_count);
    return memory.per_node == 0 ? make.memory : memory.per_node.value_or(0);
  }

  // The most memory that the job may have on a node of this make.
  Mebibytes most_memory_on(const Hardware& make) const {
    return refinements.max_memory_per_node > 0 ? std::min(make.memory, refinements.max_memory_per_node) : make.memory;
  }

  // How many of a core's CPUs the tasks use, and how many of `cpus`, which are whole cores, that comes to.
  std::uint32_t threads_on(const Hardware& make) const {
    const std::uint32_t threads = refinements.threads_per_core;
    return threads > 0 ? std::min(threads, make.cpus_per_core) : make.cpus_per_core;
  }
  std::int64_t usable_cpus(const Hardware& make, std::int64_t cpus) const {
    return threads_on(make) == make.cpus_per_core ? cpus : cpus / make.cpus_per_core * threads_on(make);
  }
  std::uint32_t idle_cpus(const Hardware& make, std::uint32_t cpus) const {
    return cpus - static_cast<std::uint32_t>(usable_cpus(make, cpus));
  }

  // Whether it takes whole cores even where single threads are handed out.
  bool needs_whole_cores(const Hardware& make) const {
    return threads_on(make) < make.cpus_per_core || spaces_tasks_on(make);
  }

  // The whole units that `task_count` tasks take of one socket, in CPUs.
  std::int64_t cpus_on_socket(const Hardware& make, std::uint32_t task_count) const;

 private:
  bool spaces_tasks_on(const Hardware& make) const;
  std::int64_t spread_over_cores(const Hardware& make, std::int64_t cpus, std::uint32_t task_count) const;
  std::int64_t refined_cpus(const Hardware& make, std::int64_t asked, std::uint32_t task_count,
                            std::int64_t gpus) const;
  Mebibytes refined_memory(const Hardware& make, std::int64_t cpus, std::int64_t gpus) const;
};

Footprint footprint_of(const Grants& grants, const Demand& demand, const Cluster& cluster);

// Derives demands, and remembers the latest: jobs that ask for the same share one, which puts them in one class.
class DemandBook {
 public:
  explicit DemandBook(const Cluster& cluster);
  ~DemandBook();

  // Refuses a request that the partition's nodes could not hold even if all were idle.
  Result<std::shared_ptr<const Demand>> derive(const Resources& resources, PartitionId id);

 private:
  class Shelf;
  struct Memory;
  std::unique_ptr<Memory> memory_;
};

}  // namespace trestle::engine
