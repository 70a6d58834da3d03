// Sorts rows on keys that are worked out beforehand.
#include "apps/commands/reports/fields.h"

#include <map>
#include <numeric>

namespace trestle::commands {

std::vector<std::int64_t> rank_texts(std::size_t count, const std::function<std::string(std::size_t)>& text_of) {
  std::map<std::string, std::int64_t> ranks;
  std::vector<const std::int64_t*> rank_of_row(count);
  for (std::size_t row = 0; row < count; ++row) rank_of_row[row] = &ranks[text_of(row)];
  std::int64_t next = 0;
  for (auto& [text, rank] : ranks) rank = next++;
  std::vector<std::int64_t> result(count);
  std::ranges::transform(rank_of_row, result.begin(), [](const std::int64_t* rank) { return *rank; });
  return result;
}

std::vector<std::uint32_t> order_by(std::size_t count, std::span<const std::vector<std::int64_t>> keys) {
  std::vector<std::uint32_t> order(count);
  std::iota(order.begin(), order.end(), 0U);
  std::ranges::sort(order, [&](std::uint32_t left, std::uint32_t right) {
    for (const std::vector<std::int64_t>& key : keys) {
      if (key[left] != key[right]) return key[left] < key[right];
    }
    return left < right;
  });
  return order;
}

}  // namespace trestle::commands
