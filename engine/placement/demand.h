// What a request comes to in one partition. One function derives it, at submission and after every update.
#pragma once

#include <memory>
#include <vector>

#include <algorithm>
#include "engine/placement/node_index.h"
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

  // False for a node that the job could not use even if it were idle, as far as lists and features tell.
  bool may_use(NodeId node) const { return !std::ranges::binary_search(excluded_nodes, node); }

  std::uint32_t least_tasks() const { return tasks > 0 ? tasks : min_nodes * min_tasks_per_node; }

  // What `task_count` tasks take of a node of this make: whole units, or everything.
  std::int64_t cpus_on(const Hardware& make, std::uint32_t task_count) const {
    const auto asked = std::max<std::int64_t>(std::int64_t{task_count} * cpus_per_task, min_cpus_per_node);
    if (exclusive) return std::max<std::int64_t>(asked, make.cpus);
    return make.cpus_per_unit == 1 ? asked : (asked + make.cpus_per_unit - 1) / make.cpus_per_unit * make.cpus_per_unit;
  }

  Mebibytes memory_on(const Hardware& make, std::int64_t cpus) const {
    if (memory.per_cpu) return *memory.per_cpu * std::min<std::int64_t>(cpus, max_request_count);
    return memory.per_node == 0 ? make.memory : memory.per_node.value_or(0);
  }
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
  struct Memory;
  const Cluster& cluster_;
  std::unique_ptr<Memory> memory_;
};

}  // namespace trestle::engine
