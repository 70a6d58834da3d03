// A set of a node's allocation units: its CPUs, cores or sockets, as the cluster is configured.
#pragma once

#include <absl/container/inlined_vector.h>

#include <bit>
#include <cstdint>

namespace trestle::engine {

struct UnitSet {
  absl::InlinedVector<std::uint64_t, 2> words;

  static UnitSet first(std::uint32_t count) {
    UnitSet set;
    set.words.assign(count / 64, ~std::uint64_t{0});
    if (count % 64 != 0) set.words.push_back((std::uint64_t{1} << count % 64) - 1);
    return set;
  }

  std::uint64_t word(std::size_t at) const { return at < words.size() ? words[at] : 0; }

  bool contains(std::uint32_t unit) const { return (word(unit / 64) >> unit % 64 & 1U) != 0; }

  std::uint32_t count() const {
    int count = 0;
    for (const std::uint64_t each : words) count += std::popcount(each);
    return static_cast<std::uint32_t>(count);
  }

  void insert(std::uint32_t unit) {
    if (words.size() <= unit / 64) words.resize(unit / 64 + 1);
    words[unit / 64] |= std::uint64_t{1} << unit % 64;
  }

  void add(const UnitSet& other) {
    if (words.size() < other.words.size()) words.resize(other.words.size());
    for (std::size_t at = 0; at < other.words.size(); ++at) words[at] |= other.words[at];
  }

  void remove(const UnitSet& other) {
    for (std::size_t at = 0; at < words.size(); ++at) words[at] &= ~other.word(at);
  }

  bool intersects(const UnitSet& other) const {
    for (std::size_t at = 0; at < words.size(); ++at) {
      if ((words[at] & other.word(at)) != 0) return true;
    }
    return false;
  }

  // Adds up to `count` of the lowest units of `from` that are neither here nor in `busy`. Returns how many are missing.
  std::uint32_t draw(const UnitSet& from, const UnitSet& busy, std::uint32_t count) {
    for (std::size_t at = 0; at < from.words.size() && count > 0; ++at) {
      const std::uint64_t free = from.words[at] & ~busy.word(at) & ~word(at);
      std::uint64_t left = free;
      for (; left != 0 && count > 0; --count) left &= left - 1;
      if (words.size() <= at) words.push_back(0);
      words[at] |= free & ~left;
    }
    return count;
  }

  template <class Visit>
  void for_each(Visit visit) const {
    for (std::uint32_t at = 0; at < words.size(); ++at) {
      for (std::uint64_t left = words[at]; left != 0; left &= left - 1) {
        visit(at * 64 + static_cast<std::uint32_t>(std::countr_zero(left)));
      }
    }
  }

  bool operator==(const UnitSet& other) const {
    for (std::size_t at = 0; at < std::max(words.size(), other.words.size()); ++at) {
      if (word(at) != other.word(at)) return false;
    }
    return true;
  }
};

}  // namespace trestle::engine
