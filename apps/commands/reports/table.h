// The one table printer, and the three ways in which users lay out a table: `-o`, `-O` and `format=`.
#pragma once

#include <cstddef>
#include <functional>
#include <string>
#include <string_view>
#include <vector>

#include "apps/commands/reports/output.h"
#include "trestle/result.h"

namespace trestle::commands {

inline constexpr std::size_t max_column_width = 10'000;

struct Column {
  std::string field;  ///< The letter or name that the user wrote.
  std::string header;
  std::size_t width = 0;    ///< In characters. 0 neither pads nor cuts.
  bool fits_cells = false;  ///< Grows to hold the header and every cell.
  bool right_aligned = false;
  std::string suffix;
  bool is_never_cut = false;  ///< For durations, which would read as others. The header still is.
};

struct Layout {
  std::string prefix;  ///< Opens every line.
  std::vector<Column> columns;
  bool has_header = true;
  bool is_ruled = false;  ///< Dashes underline the header, and `+` marks a cell that was cut.
};

/// Reads `%.18i %9P %j`. A width of `#` fits the cells.
Result<Layout> parse_letter_format(std::string_view format);

/// Reads `JobID:.10,Name:|,State`.
Result<Layout> parse_name_format(std::string_view format);

/// Reads `Account%20,User%-8,QOS`. A column with no width gets 0.
Result<Layout> parse_accounting_format(std::string_view format);

/// How `sacct` and `sacctmgr` print a table.
struct AccountingStyle {
  bool no_header = false;
  bool parsable = false;
  bool parsable_without_end = false;
  std::string_view delimiter = "|";

  void apply(Layout& layout) const;
};

using CellText = std::function<std::string(std::size_t row, std::size_t column)>;

void print_table(Output& output, Layout layout, std::size_t rows, const CellText& cell);

}  // namespace trestle::commands
