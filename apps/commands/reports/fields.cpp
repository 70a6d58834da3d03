// Sorts rows on keys that are worked out beforehand.
#include "apps/commands/reports/fields.h"

#include <map>
#include <numeric>

namespace trestle::commands {

std::vector<std::int64_t> rank_texts(std::size_t count, const std::function<std::string(std::size_t)>& text_of,
                                     TextOrder precedes) {
  if (precedes == nullptr) precedes = [](std::string_view left, std::string_view right) { return left < right; };
  std::map<std::string, std::int64_t, TextOrder> ranks(precedes);
  std::vector<const std::int64_t*> rank_of_row(count);
  auto latest = ranks.end();
  for (std::size_t row = 0; row < count; ++row) {
    // Neighbours are mostly alike.
    std::string text = text_of(row);
    if (latest == ranks.end() || latest->first != text) latest = ranks.try_emplace(std::move(text)).first;
    rank_of_row[row] = &latest->second;
  }
  std::int64_t next = 0;
  for (auto& [text, rank] : ranks) rank = next++;
  std::vector<std::int64_t> result(count);
  std::ranges::transform(rank_of_row, result.begin(), [](const std::int64_t* rank) { return *rank; });
  return result;
}

std::vector<std::uint32_t> order_by(std::size_t count, std::span<const std::vector<std::int64_t>> keys) {
  std::vector<std::uint32_t> order(count);
  std::iota(order.begin(), order.end(), 0U);
  // A key that is the same in all rows, as the partition often is, need not be read again.
  std::vector<const std::int64_t*> telling;
  for (const std::vector<std::int64_t>& key : keys) {
    if (std::ranges::adjacent_find(key, std::not_equal_to{}) != key.end()) telling.push_back(key.data());
  }
  std::ranges::stable_sort(order, [&](std::uint32_t left, std::uint32_t right) {
    for (const std::int64_t* key : telling) {
      if (key[left] != key[right]) return key[left] < key[right];
    }
    return false;
  });
  return order;
}

}  // namespace trestle::commands
