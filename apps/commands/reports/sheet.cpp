// Keeps cells in one string, and sorts rows on keys that are worked out beforehand.
#include "apps/commands/reports/sheet.h"

#include <algorithm>
#include <functional>
#include <numeric>

namespace trestle::commands {
namespace {

bool is_alphabetical(std::string_view left, std::string_view right) { return left < right; }

}  // namespace

SortColumn::SortColumn(bool descends, TextOrder precedes)
    : descends_(descends), texts_(precedes != nullptr ? precedes : is_alphabetical) {}

void SortColumn::add(std::string text) { add(texts_.try_emplace(std::move(text), std::ssize(texts_)).first->second); }

std::vector<std::int64_t> SortColumn::ranks() && {
  if (!texts_.empty()) {
    std::vector<std::int64_t> rank_of(texts_.size());
    std::int64_t rank = 0;
    for (const auto& [text, number] : texts_) rank_of[static_cast<std::size_t>(number)] = rank++;
    for (std::int64_t& number : numbers_) number = rank_of[static_cast<std::size_t>(number)];
  }
  if (descends_) std::ranges::transform(numbers_, numbers_.begin(), std::bit_not{});
  return std::move(numbers_);
}

bool Sheet::add_cell(std::string_view text) {
  if (text_.size() + text.size() + bounds_.size() * sizeof(std::uint32_t) > max_bytes) return false;
  text_ += text;
  bounds_.push_back(static_cast<std::uint32_t>(text_.size()));
  return true;
}

std::string_view Sheet::cell(std::size_t position) const {
  return std::string_view(text_).substr(bounds_[position], bounds_[position + 1] - bounds_[position]);
}

std::vector<std::uint32_t> Sheet::sort(std::size_t count) {
  // A key that is the same in all rows, as the partition often is, need not be read again.
  std::vector<std::vector<std::int64_t>> telling;
  for (SortColumn& key : keys) {
    std::vector<std::int64_t> ranks = std::move(key).ranks();
    if (std::ranges::adjacent_find(ranks, std::not_equal_to{}) != ranks.end()) telling.push_back(std::move(ranks));
  }
  std::vector<std::uint32_t> order(count);
  std::iota(order.begin(), order.end(), 0U);
  std::ranges::sort(order, [&](std::uint32_t left, std::uint32_t right) {
    for (const std::vector<std::int64_t>& ranks : telling) {
      if (ranks[left] != ranks[right]) return ranks[left] < ranks[right];
    }
    return left < right;
  });
  return order;
}

}  // namespace trestle::commands
