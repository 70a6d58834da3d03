#include "engine/placement/node_index.h"

#include <algorithm>
#include <limits>

namespace trestle::engine {
namespace {

std::int32_t clamped(std::int64_t amount) {
  return static_cast<std::int32_t>(std::min<std::int64_t>(amount, std::numeric_limits<std::int32_t>::max()));
}

}  // namespace

NodeNeed NodeNeed::of(std::int64_t cpus, Mebibytes memory, std::int64_t devices) {
  return {clamped(cpus), clamped(memory), clamped(devices)};
}

NodeIndex::NodeIndex(std::size_t nodes) : leaves_(std::bit_ceil(nodes)), tree_(2 * leaves_) {}

void NodeIndex::open(std::uint32_t position, const NodeLedger& ledger, const Hardware& make) {
  const NodeNeed free =
      NodeNeed::of(ledger.free_cpus(make), ledger.free_memory(make), std::popcount(ledger.free_devices(make)));
  Summary leaf;
  if (free.cpus > 0) {
    std::fill_n(leaf.lanes.begin(), class_of(free.cpus) + 1, free.memory);
    leaf.lanes[MostCpus] = free.cpus;
    leaf.lanes[MostDevices] = free.devices;
    leaf.lanes[CpusBesideDevice] = free.devices > 0 ? free.cpus : 0;
    leaf.lanes[MemoryBesideDevice] = free.devices > 0 ? free.memory : 0;
  }
  set(position, leaf);
}

void NodeIndex::close(std::uint32_t position) { set(position, {}); }

void NodeIndex::set(std::uint32_t position, const Summary& leaf) {
  std::size_t at = leaves_ + position;
  free_cpus_ += leaf.lanes[MostCpus] - tree_[at].lanes[MostCpus];
  Summary summary = leaf;
  for (; at > 0 && tree_[at].lanes != summary.lanes; at /= 2) {
    tree_[at] = summary;
    const Summary& sibling = tree_[at ^ 1U];
    for (std::size_t lane = 0; lane < LaneCount; ++lane) {
      summary.lanes[lane] = std::max(summary.lanes[lane], sibling.lanes[lane]);
    }
  }
}

std::optional<std::uint32_t> NodeIndex::find(std::uint32_t from, const NodeNeed& need) const {
  if (from >= leaves_) return std::nullopt;
  std::size_t at = leaves_ + from;
  at >>= std::countr_zero(at);  // The largest subtree that begins at `from`.
  while (true) {
    if (may_hold(tree_[at], need)) {
      if (at >= leaves_) return static_cast<std::uint32_t>(at - leaves_);
      at *= 2;
    } else {
      ++at;
      at >>= std::countr_zero(at);
      if (at == 1) return std::nullopt;  // It has passed the right edge.
    }
  }
}

}  // namespace trestle::engine
