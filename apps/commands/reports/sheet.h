// What is kept of a table's rows until all have come: what they sort by, and their cells. That is a tenth of the size
// of a job's record, so a long queue is read a part at a time into the same memory.
#pragma once

#include <cstddef>
#include <cstdint>
#include <map>
#include <string>
#include <string_view>
#include <vector>

namespace trestle::commands {

using TextOrder = bool (*)(std::string_view left, std::string_view right);

/// Each row's value for one sort key. They are all numbers or all texts.
class SortColumn {
 public:
  /// With no `precedes`, texts sort alphabetically.
  SortColumn(bool descends, TextOrder precedes);

  void add(std::int64_t number) { numbers_.push_back(number); }
  void add(std::string text);

  /// A number for each row, lowest for the first to be printed, so that a comparison reads no text.
  std::vector<std::int64_t> ranks() &&;

 private:
  bool descends_;
  std::vector<std::int64_t> numbers_;  ///< For a text, its value in `texts_`.
  std::map<std::string, std::int64_t, TextOrder> texts_;
};

class Sheet {
 public:
  static constexpr std::size_t max_bytes = std::size_t{2} << 30;

  std::vector<SortColumn> keys;
  std::size_t rows = 0;  ///< Those whose cells are here.

  /// False if the cells would pass `max_bytes`.
  [[nodiscard]] bool add_cell(std::string_view text);
  std::string_view cell(std::size_t position) const;

  /// The order of `count` rows by each key in turn, which uses the keys up. Rows that tie keep their order.
  std::vector<std::uint32_t> sort(std::size_t count);

 private:
  std::string text_;
  std::vector<std::uint32_t> bounds_{0};
};

}  // namespace trestle::commands
