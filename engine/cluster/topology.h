// The switches of topology.conf, seen from the nodes.
#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "trestle/config.h"

namespace trestle::engine {

// A position in `Config::switches`. One more leaf, below no switch, has the nodes that no switch lists.
using SwitchId = std::uint32_t;

class Topology {
 public:
  // `config` must be valid.
  explicit Topology(const Config& config);

  bool empty() const { return leaves_.empty(); }

  // The rest need a topology that is not empty. A node that several switches list belongs to the first.
  SwitchId leaf_of(NodeId node) const { return leaves_[raw(node)]; }
  std::uint32_t level(SwitchId id) const { return switches_[id].level; }
  std::uint32_t node_count(SwitchId leaf) const { return switches_[leaf].node_count; }

  // The leaf itself and every switch above it, ascending.
  std::span<const SwitchId> reach(SwitchId leaf) const { return switches_[leaf].reach; }

  // Whether one switch is above all of these leaves, of which there must be one at least.
  bool connects(std::span<const SwitchId> leaves) const;

 private:
  struct Switch {
    std::uint32_t level = 0;
    std::uint32_t node_count = 0;
    std::vector<SwitchId> reach;
  };

  std::vector<SwitchId> leaves_;  // By node.
  std::vector<Switch> switches_;
};

}  // namespace trestle::engine
