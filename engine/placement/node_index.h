// A partition's nodes, indexed by what they have free, so that placement does not scan the cluster.
//
// A tournament tree over the nodes in filling order. Plain maxima of CPUs and of memory would lead into every subtree
// that has CPUs free on one node and memory on another. So each entry holds, for each power of two, the most memory
// free on a node with at least that many CPUs free.
#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <vector>

#include "engine/placement/node_ledger.h"

namespace trestle::engine {

// The least that a job needs on each of its nodes.
struct NodeNeed {
  std::int32_t cpus = 0;
  std::int32_t memory = 0;
  std::int32_t devices = 0;

  static NodeNeed of(std::int64_t cpus, Mebibytes memory, std::int64_t devices);
  bool operator==(const NodeNeed&) const = default;
};

class NodeIndex {
 public:
  // All nodes start out closed.
  explicit NodeIndex(std::size_t nodes = 0);

  void open(std::uint32_t position, const NodeLedger& ledger, const Hardware& make);
  void close(std::uint32_t position);

  void prefetch(std::uint32_t position) const {
    for (std::size_t at = leaves_ + position; at >= leaves_ / 4 && at > 1; at /= 2)
      prefetch_bytes(&tree_[at & ~std::size_t{1}], 2 * sizeof(Summary));
  }

  std::int64_t free_cpus() const { return free_cpus_; }

  // The most memory free on a node that may have the CPUs and devices of `need`, or -1.
  std::int64_t most_memory(const NodeNeed& need) const {
    if (!any_may_hold({need.cpus, 0, need.devices})) return -1;
    const auto& lanes = tree_[1].lanes;
    return std::min(lanes[class_of(need.cpus)], need.devices > 0 ? lanes[MemoryBesideDevice] : lanes[0]);
  }

  // These three never overlook a node that has room. They may name one that has not: the ledger has the details.
  bool any_may_hold(const NodeNeed& need) const { return may_hold(tree_[1], need); }
  bool may_hold(std::uint32_t position, const NodeNeed& need) const {
    return may_hold(tree_[leaves_ + position], need);
  }
  std::optional<std::uint32_t> find(std::uint32_t from, const NodeNeed& need) const;

 private:
  static constexpr std::size_t cpu_classes = 12;
  enum Lane { MostCpus = cpu_classes, MostDevices, CpusBesideDevice, MemoryBesideDevice, LaneCount };

  struct alignas(64) Summary {
    std::array<std::int32_t, LaneCount> lanes{};
  };

  static std::size_t class_of(std::int32_t cpus) {
    return std::min<std::size_t>(std::bit_width(static_cast<std::uint32_t>(cpus) | 1U), cpu_classes) - 1;
  }

  static bool may_hold(const Summary& summary, const NodeNeed& need) {
    const auto& lanes = summary.lanes;
    return lanes[MostCpus] >= need.cpus && lanes[class_of(need.cpus)] >= need.memory &&
           (need.devices == 0 || (lanes[MostDevices] >= need.devices && lanes[CpusBesideDevice] >= need.cpus &&
                                  lanes[MemoryBesideDevice] >= need.memory));
  }

  void set(std::uint32_t position, const Summary& leaf);

  std::size_t leaves_;
  std::vector<Summary> tree_;  // The children of entry i are 2i and 2i + 1.
  std::int64_t free_cpus_ = 0;
};

}  // namespace trestle::engine
