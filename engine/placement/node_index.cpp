#include "engine/placement/node_index.h"

#include <algorithm>
#include <limits>

namespace trestle::engine {
namespace {

std::int32_t clamped(std::int64_t amount) {
  return static_cast<std::int32_t>(std::min<std::int64_t>(amount, std::numeric_limits<std::int32_t>::max()));
}

// A summary that stays in four vector registers while it climbs the tree. Loops over its lanes go through memory.
struct Packed {
  using Lanes [[gnu::vector_size(16)]] = std::int32_t;

  Lanes a, b, c, d;

  bool differs_from(const Packed& other) const {
    const Lanes changed = (a ^ other.a) | (b ^ other.b) | (c ^ other.c) | (d ^ other.d);
    const auto halves = std::bit_cast<std::array<std::uint64_t, 2>>(changed);
    return (halves[0] | halves[1]) != 0;
  }

  void raise_to(const Packed& other) {
    const auto larger = [](Lanes left, Lanes right) { return left > right ? left : right; };
    *this = {larger(a, other.a), larger(b, other.b), larger(c, other.c), larger(d, other.d)};
  }
};

}  // namespace

NodeNeed NodeNeed::of(std::int64_t cpus, Mebibytes memory, std::int64_t devices) {
  return {clamped(cpus), clamped(memory), clamped(devices)};
}

NodeIndex::NodeIndex(std::size_t nodes, CpuCap cap)
    : leaves_(std::bit_ceil(nodes)),
      cap_(cap),
      trees_{Tree{std::vector<Summary>(2 * leaves_), NodeMask(nodes)},
             Tree{std::vector<Summary>(2 * leaves_), NodeMask(nodes)}} {}

void NodeIndex::open(std::uint32_t position, const NodeLedger& ledger, const Hardware& make) {
  const NodeNeed free =
      NodeNeed::of(ledger.free_cpus(make, cap_), ledger.free_memory(make), std::popcount(ledger.free_devices(make)));
  if (free.cpus == 0) return close(position);
  Summary leaf;
  std::fill_n(leaf.lanes.begin(), class_of(free.cpus) + 1, free.memory);
  leaf.lanes[MostCpus] = free.cpus;
  leaf.lanes[MostDevices] = free.devices;
  leaf.lanes[CpusBesideDevice] = free.devices > 0 ? free.cpus : 0;
  leaf.lanes[MemoryBesideDevice] = free.devices > 0 ? free.memory : 0;
  const bool is_idle = ledger.cpus == 0;
  remove(trees_[is_idle ? Busy : Idle], position);
  Tree& tree = trees_[is_idle ? Idle : Busy];
  tree.members.insert(position);
  set(tree, position, leaf);
}

void NodeIndex::close(std::uint32_t position) {
  for (Tree& tree : trees_) remove(tree, position);
}

void NodeIndex::remove(Tree& tree, std::uint32_t position) {
  if (!tree.members.contains(position)) return;
  tree.members.erase(position);
  set(tree, position, {});
}

void NodeIndex::set(Tree& tree, std::uint32_t position, const Summary& leaf) {
  Summary* entries = tree.entries.data();
  std::size_t at = leaves_ + position;
  free_cpus_ += leaf.lanes[MostCpus] - entries[at].lanes[MostCpus];
  auto summary = std::bit_cast<Packed>(leaf);
  for (; at > 0 && summary.differs_from(std::bit_cast<Packed>(entries[at])); at /= 2) {
    entries[at] = std::bit_cast<Summary>(summary);
    summary.raise_to(std::bit_cast<Packed>(entries[at ^ 1U]));
  }
}

std::optional<std::uint32_t> NodeIndex::find(Use use, std::uint32_t from, const NodeNeed& need) const {
  const Summary* entries = trees_[use].entries.data();
  if (from >= leaves_ || !may_hold(entries[1], need)) return std::nullopt;
  std::size_t at = leaves_ + from;
  at >>= std::countr_zero(at);  // The largest subtree that begins at `from`.
  while (true) {
    if (may_hold(entries[at], need)) {
      if (at >= leaves_) return static_cast<std::uint32_t>(at - leaves_);
      at *= 2;
    } else {
      ++at;
      at >>= std::countr_zero(at);
      if (at == 1) return std::nullopt;  // It has passed the right edge.
    }
  }
}

// The mask skips the nodes that are full or ruled out, 64 at a time, and the tree those with too little room.
std::optional<std::uint32_t> NodeIndex::find(Use use, std::uint32_t from, const NodeNeed& need,
                                             const NodeMask& among) const {
  std::optional<std::uint32_t> at = from;
  while (at) {
    at = trees_[use].members.first_in_both(among, *at);
    if (!at || may_hold(trees_[use].entries[leaves_ + *at], need)) break;
    at = find(use, *at + 1, need);
  }
  return at;
}

std::optional<std::uint32_t> NodeIndex::find(std::uint32_t from, const NodeNeed& need) const {
  const auto busy = find(Busy, from, need);
  const auto idle = find(Idle, from, need);
  return busy && idle ? std::min(busy, idle) : std::max(busy, idle);
}

}  // namespace trestle::engine
