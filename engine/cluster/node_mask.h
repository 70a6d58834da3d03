// A set of a cluster's nodes, by their ids or by their positions in a partition.
#pragma once

#include <algorithm>
#include <bit>
#include <cstdint>
#include <optional>
#include <vector>

namespace trestle::engine {

// Masks that meet in one operation have the same size.
class NodeMask {
 public:
  explicit NodeMask(std::size_t size = 0) : words_((size + 63) / 64) {}

  bool contains(std::uint32_t at) const { return (words_[at / 64] >> at % 64 & 1U) != 0; }
  void insert(std::uint32_t at) { words_[at / 64] |= std::uint64_t{1} << at % 64; }
  void erase(std::uint32_t at) { words_[at / 64] &= ~(std::uint64_t{1} << at % 64); }

  bool empty() const {
    return std::ranges::all_of(words_, [](std::uint64_t word) { return word == 0; });
  }

  void add(const NodeMask& other) {
    for (std::size_t at = 0; at < words_.size(); ++at) words_[at] |= other.words_[at];
  }

  void keep(const NodeMask& other) {
    for (std::size_t at = 0; at < words_.size(); ++at) words_[at] &= other.words_[at];
  }

  std::optional<std::uint32_t> first_in_both(const NodeMask& other, std::uint32_t from) const {
    std::uint64_t wanted = ~std::uint64_t{0} << from % 64;
    for (std::uint32_t at = from / 64; at < words_.size(); ++at, wanted = ~std::uint64_t{0}) {
      const std::uint64_t both = words_[at] & other.words_[at] & wanted;
      if (both != 0) return at * 64 + static_cast<std::uint32_t>(std::countr_zero(both));
    }
    return std::nullopt;
  }

 private:
  std::vector<std::uint64_t> words_;
};

}  // namespace trestle::engine
