// A partition's nodes, indexed by what they have free, so that placement does not scan the cluster.
//
// A tournament tree over the nodes in filling order. Plain maxima of CPUs and of memory would lead into every subtree
// that has CPUs free on one node and memory on another. So each entry holds, for each power of two, the most memory
// free on a node with at least that many CPUs free. Idle nodes have a tree of their own, so that a small job finds
// a place beside other jobs without looking at them.
#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <vector>

#include "engine/cluster/node_mask.h"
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
  enum Use { Busy, Idle };

  // All nodes start out closed.
  explicit NodeIndex(std::size_t nodes = 0, CpuCap cap = {});
  explicit NodeIndex(const Partition& partition) : NodeIndex(partition.nodes.size(), partition.cpu_cap) {}

  void open(std::uint32_t position, const NodeLedger& ledger, const Hardware& make);
  void close(std::uint32_t position);

  void prefetch(std::uint32_t position) const {
    const Tree& tree = trees_[use_of(position)];
    for (std::size_t at = leaves_ + position; at >= leaves_ / 4 && at > 1; at /= 2)
      prefetch_bytes(&tree.entries[at & ~std::size_t{1}], 2 * sizeof(Summary));
  }

  std::int64_t free_cpus() const { return free_cpus_; }

  // The most memory free on a node that may have the CPUs and devices of `need`, or -1.
  std::int64_t most_memory(const NodeNeed& need) const {
    std::int64_t most = -1;
    for (const Tree& tree : trees_) {
      if (!may_hold(tree.entries[1], {need.cpus, 0, need.devices})) continue;
      const auto& lanes = tree.entries[1].lanes;
      const std::int32_t beside_devices = need.devices > 0 ? lanes[MemoryBesideDevice] : lanes[0];
      most = std::max<std::int64_t>(most, std::min(lanes[class_of(need.cpus)], beside_devices));
    }
    return most;
  }

  Use use_of(std::uint32_t position) const { return trees_[Idle].members.contains(position) ? Idle : Busy; }

  // These never overlook a node that has room. They may name one that has not: the ledger has the details.
  bool any_may_hold(const NodeNeed& need) const {
    return may_hold(trees_[Busy].entries[1], need) || may_hold(trees_[Idle].entries[1], need);
  }
  bool may_hold(std::uint32_t position, const NodeNeed& need) const {
    return may_hold(trees_[use_of(position)].entries[leaves_ + position], need);
  }
  std::optional<std::uint32_t> find(std::uint32_t from, const NodeNeed& need) const;
  std::optional<std::uint32_t> find(Use use, std::uint32_t from, const NodeNeed& need) const;
  std::optional<std::uint32_t> find(Use use, std::uint32_t from, const NodeNeed& need, const NodeMask& among) const;

 private:
  static constexpr std::size_t cpu_classes = 12;
  enum Lane { MostCpus = cpu_classes, MostDevices, CpusBesideDevice, MemoryBesideDevice, LaneCount };

  struct alignas(64) Summary {
    std::array<std::int32_t, LaneCount> lanes{};
  };

  struct Tree {
    std::vector<Summary> entries;  // The children of entry i are 2i and 2i + 1.
    NodeMask members;              // Those that are open and have a CPU free.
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

  void set(Tree& tree, std::uint32_t position, const Summary& leaf);
  void remove(Tree& tree, std::uint32_t position);

  std::size_t leaves_;
  CpuCap cap_;
  std::array<Tree, 2> trees_;  // By use.
  std::int64_t free_cpus_ = 0;
};

}  // namespace trestle::engine
