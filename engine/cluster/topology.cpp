#include "engine/cluster/topology.h"

#include <algorithm>

#include "trestle/switches.h"

namespace trestle::engine {

Topology::Topology(const Config& config) {
  if (config.switches.empty()) return;
  const auto unlisted = static_cast<SwitchId>(config.switches.size());
  const std::vector<std::uint32_t> levels = *switch_levels(config.switches);
  switches_.resize(unlisted + 1);
  leaves_.assign(config.nodes.size(), unlisted);
  std::vector<std::vector<SwitchId>> parents(switches_.size());
  for (SwitchId id = 0; id < unlisted; ++id) {
    switches_[id].level = levels[id];
    for (const NodeId node : config.switches[id].nodes) leaves_[raw(node)] = std::min(leaves_[raw(node)], id);
    for (const SwitchId child : config.switches[id].switches) parents[child].push_back(id);
  }
  for (const SwitchId leaf : leaves_) ++switches_[leaf].node_count;

  std::vector<SwitchId> reached_from(switches_.size(), unlisted + 1);
  for (SwitchId leaf = 0; leaf < switches_.size(); ++leaf) {
    if (switches_[leaf].node_count == 0) continue;
    std::vector<SwitchId>& reach = switches_[leaf].reach = {leaf};
    for (std::size_t at = 0; at < reach.size(); ++at) {
      for (const SwitchId parent : parents[reach[at]]) {
        if (reached_from[parent] != leaf) reach.push_back(parent);
        reached_from[parent] = leaf;
      }
    }
    std::ranges::sort(reach);
  }
}

bool Topology::connects(std::span<const SwitchId> leaves) const {
  return std::ranges::any_of(reach(leaves.front()), [&](SwitchId above) {
    return std::ranges::all_of(leaves, [&](SwitchId leaf) { return std::ranges::binary_search(reach(leaf), above); });
  });
}

}  // namespace trestle::engine
