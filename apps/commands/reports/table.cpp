// Reads table formats, and pads, cuts and prints cells.
#include "apps/commands/reports/table.h"

#include <algorithm>

#include "apps/commands/syntax/compose.h"
#include "apps/commands/syntax/words.h"
#include "trestle/text.h"

namespace trestle::commands {
namespace {

constexpr std::size_t default_named_width = 20;
constexpr std::size_t least_fitted_width = 9;

bool take(std::string_view& text, char letter) {
  if (!text.starts_with(letter)) return false;
  text.remove_prefix(1);
  return true;
}

/// Takes the digits that open `text`, if any.
Result<> take_width(std::string_view& text, Column& column) {
  const std::string_view digits = text.substr(0, text.find_first_not_of("0123456789"));
  text.remove_prefix(digits.size());
  const auto width = digits.empty() ? 0 : parse_integer(digits);
  if (!width || *width > std::int64_t{max_column_width}) {
    return fail(compose("A column cannot be {} wide: the most is {}", digits, max_column_width));
  }
  column.width = static_cast<std::size_t>(*width);
  return {};
}

/// Takes the text before the next field, in which `%%` is a percent sign.
std::string take_literal(std::string_view& format) {
  std::string literal;
  while (!format.empty() && (format.front() != '%' || format.starts_with("%%"))) {
    literal += format.front();
    format.remove_prefix(format.front() == '%' ? 2 : 1);
  }
  return literal;
}

Result<Layout> unless_empty(Layout layout) {
  if (layout.columns.empty() && layout.prefix.empty()) return fail("The format is empty");
  return layout;
}

bool starts_character(char byte) { return (static_cast<unsigned char>(byte) & 0xC0) != 0x80; }

std::size_t count_characters(std::string_view text) {
  return static_cast<std::size_t>(std::ranges::count_if(text, starts_character));
}

std::string_view first_characters(std::string_view text, std::size_t count) {
  for (std::size_t at = 0; at < text.size(); ++at) {
    if (starts_character(text[at]) && count-- == 0) return text.substr(0, at);
  }
  return text;
}

void append_cell(std::string& line, const Column& column, std::string_view text, bool is_header, bool is_ruled) {
  const bool marks_cut = is_ruled && !is_header;
  const std::size_t length = column.width == 0 ? 0 : count_characters(text);
  if (length > column.width && column.is_never_cut && !is_header) {
    line += text;
  } else if (length > column.width) {
    line += first_characters(text, column.width - (marks_cut ? 1 : 0));
    if (marks_cut) line += '+';
  } else if (column.right_aligned) {
    line.append(column.width - length, ' ').append(text);
  } else {
    line.append(text).append(column.width - length, ' ');
  }
  line += column.suffix;
}

}  // namespace

Result<Layout> parse_letter_format(std::string_view format) {
  Layout layout{.prefix = take_literal(format)};
  while (take(format, '%')) {
    Column& column = layout.columns.emplace_back();
    column.right_aligned = take(format, '.');
    column.fits_cells = take(format, '#');
    TRESTLE_TRY(take_width(format, column));
    if (format.empty()) return fail("The format ends where a field's letter should follow");
    column.field = first_characters(format, 1);
    format.remove_prefix(column.field.size());
    column.suffix = take_literal(format);
  }
  return unless_empty(std::move(layout));
}

Result<Layout> parse_name_format(std::string_view format) {
  Layout layout;
  for (std::string_view item : split(format, ',')) {
    const std::string_view name = item.substr(0, item.find(':'));
    Column& column =
        layout.columns.emplace_back(Column{.field = std::string(trim(name)), .width = default_named_width});
    item.remove_prefix(name.size());
    if (!take(item, ':')) continue;
    column.right_aligned = take(item, '.');
    TRESTLE_TRY(take_width(item, column));
    column.suffix = item;
  }
  return unless_empty(std::move(layout));
}

Result<Layout> parse_accounting_format(std::string_view format) {
  Layout layout;
  for (std::string_view item : split(format, ',')) {
    const std::string_view name = item.substr(0, item.find('%'));
    Column& column = layout.columns.emplace_back(Column{.field = std::string(trim(name)), .right_aligned = true});
    item.remove_prefix(name.size());
    if (!take(item, '%')) continue;
    column.right_aligned = !take(item, '-');
    TRESTLE_TRY(take_width(item, column));
    if (!item.empty()) return fail(compose("The width of {} is not a number", name));
  }
  return unless_empty(std::move(layout));
}

void AccountingStyle::apply(Layout& layout) const {
  const bool is_parsable = parsable || parsable_without_end;
  layout.has_header = !no_header;
  layout.is_ruled = !is_parsable;
  for (Column& column : layout.columns) {
    column.suffix = is_parsable ? delimiter : " ";
    if (is_parsable) column.width = 0;
  }
  if (parsable_without_end) layout.columns.back().suffix.clear();
}

void print_table(Output& output, Layout layout, std::size_t rows, const CellText& cell) {
  std::vector<Column>& columns = layout.columns;
  for (std::size_t at = 0; at < columns.size(); ++at) {
    if (!columns[at].fits_cells) continue;
    columns[at].width = std::max(least_fitted_width, columns[at].header.size());
    for (std::size_t row = 0; row < rows; ++row) {
      columns[at].width = std::max(columns[at].width, count_characters(cell(row, at)));
    }
  }

  std::string line;
  const auto print_line = [&](const auto& text_of, bool is_header) {
    line = layout.prefix;
    for (std::size_t at = 0; at < columns.size(); ++at)
      append_cell(line, columns[at], text_of(at), is_header, layout.is_ruled);
    output.line(line);
  };
  if (layout.has_header) {
    print_line([&](std::size_t at) { return columns[at].header; }, true);
    if (layout.is_ruled) print_line([&](std::size_t at) { return std::string(columns[at].width, '-'); }, true);
  }
  for (std::size_t row = 0; row < rows; ++row) {
    print_line([&](std::size_t at) { return printable(cell(row, at)); }, false);
  }
}

}  // namespace trestle::commands
