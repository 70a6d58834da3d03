#include "trestle/cpu_caps.h"

#include <algorithm>
#include <bit>

#include "trestle/detail/concat.h"

namespace trestle {

Result<std::vector<std::uint8_t>> cpu_cap_slots(const Config& config) {
  std::vector<std::uint8_t> slots;
  std::vector<std::uint32_t> taken(config.nodes.size());  // A bit for each slot.
  for (const PartitionConfig& partition : config.partitions) {
    const auto passes_cap = [&](NodeId node) { return config.nodes[raw(node)].cpus > *partition.max_cpus_per_node; };
    if (!partition.max_cpus_per_node || std::ranges::none_of(partition.nodes, passes_cap)) {
      slots.push_back(0);
      continue;
    }
    std::uint32_t nearby = 0;
    for (const NodeId node : partition.nodes) nearby |= taken[raw(node)];
    const auto free = static_cast<std::uint32_t>(std::countr_one(nearby));
    if (free >= max_cpu_caps) {
      return fail(concat("partition ", partition.name, ": with MaxCPUsPerNode, it may share nodes with at most ",
                         max_cpu_caps - 1, " other partitions that have one"));
    }
    for (const NodeId node : partition.nodes) taken[raw(node)] |= 1U << free;
    slots.push_back(static_cast<std::uint8_t>(free + 1));
  }
  return slots;
}

}  // namespace trestle
