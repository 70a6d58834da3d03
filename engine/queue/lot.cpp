#include "engine/queue/lot.h"

#include <algorithm>

#include "engine/base/invariant.h"

namespace trestle::engine {
namespace {

constexpr std::size_t max_block_size = 64;

}  // namespace

void Lot::Block::find_least_need() { least_need = std::ranges::min_element(parked, {}, &Parked::need)->need; }

Lot::Block* Lot::first_block_reaching(const Rank& rank) {
  return std::partition_point(blocks_.begin(), blocks_.end() - 1,
                              [&](const Block& block) { return block.parked.back().rank < rank; });
}

void Lot::insert(const Parked& parked) {
  if (blocks_.empty()) blocks_.emplace_back();
  Block* block = first_block_reaching(parked.rank);
  block->parked.insert(std::ranges::upper_bound(block->parked, parked.rank, {}, &Parked::rank), parked);
  block->least_need = std::min(block->least_need, parked.need);
  if (block->parked.size() < max_block_size) return;

  Block upper{.parked = {block->parked.begin() + max_block_size / 2, block->parked.end()}};
  block->parked.resize(max_block_size / 2);
  block->find_least_need();
  upper.find_least_need();
  blocks_.insert(block + 1, std::move(upper));
}

void Lot::erase(const Rank& rank, const QueueClass* queue_class) {
  // Segments of one array share a rank, so the search may have to go on into later blocks.
  for (Block* block = first_block_reaching(rank);; ++block) {
    TRESTLE_INVARIANT(block != blocks_.end());
    const auto first = std::ranges::lower_bound(block->parked, rank, {}, &Parked::rank);
    const auto place = std::ranges::find(first, block->parked.end(), queue_class, &Parked::queue_class);
    if (place == block->parked.end()) continue;
    const bool was_least = place->need == block->least_need;
    block->parked.erase(place);
    if (block->parked.empty()) {
      blocks_.erase(block);
    } else if (was_least) {
      block->find_least_need();
    }
    return;
  }
}

void Lot::list(std::vector<Parked*>& all) {
  for (Block& block : blocks_) {
    for (Parked& parked : block.parked) all.push_back(&parked);
  }
}

void Lot::restore_order() {
  if (blocks_.size() == 1) {
    std::ranges::sort(blocks_.front().parked, {}, &Parked::rank);
    return;
  }
  std::vector<Parked> all;
  for (const Block& block : blocks_) all.insert(all.end(), block.parked.begin(), block.parked.end());
  if (std::ranges::is_sorted(all, {}, &Parked::rank)) return;
  std::ranges::sort(all, {}, &Parked::rank);
  auto next = all.begin();
  for (Block& block : blocks_) {
    for (Parked& parked : block.parked) parked = *next++;
    block.find_least_need();
  }
}

Lot::Position Lot::position_of(const Rank& rank) const {
  const auto* block =
      std::ranges::partition_point(blocks_, [&](const Block& each) { return each.parked.back().rank < rank; });
  const auto offset = block == blocks_.end()
                          ? 0
                          : std::ranges::lower_bound(block->parked, rank, {}, &Parked::rank) - block->parked.begin();
  return {static_cast<std::uint32_t>(block - blocks_.begin()), static_cast<std::uint32_t>(offset)};
}

const Lot::Parked* Lot::seek(Position& position, std::int64_t room) const {
  for (; position.block < blocks_.size(); position = {position.block + 1, 0}) {
    const Block& block = blocks_[position.block];
    if (block.least_need > room) continue;
    for (; position.offset < block.parked.size(); ++position.offset) {
      if (block.parked[position.offset].need <= room) return &block.parked[position.offset];
    }
  }
  return nullptr;
}

}  // namespace trestle::engine
