// A field is described once, and that description serves formats, headers and sorting.
#pragma once

#include <algorithm>
#include <cstdint>
#include <functional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "apps/commands/reports/sheet.h"
#include "apps/commands/reports/table.h"
#include "apps/commands/syntax/options.h"
#include "trestle/text.h"

namespace trestle::commands {

template <class Row>
struct Field {
  std::string_view names;  ///< Separated by blanks.
  char letter = 0;
  std::string_view header;
  std::string (*text)(const Row&) = nullptr;     ///< Null shows `number`.
  std::int64_t (*number)(const Row&) = nullptr;  ///< What it sorts by. Null sorts by `text`.
  typename Row::Trait trait{};                   ///< What else one kind of table needs to know.
  bool is_never_cut = false;
  TextOrder precedes = nullptr;                       ///< How `text` sorts. Null is alphabetical.
  std::int64_t (*next_number)(const Row&) = nullptr;  ///< What it sorts by where `number` ties.

  std::string show(const Row& row) const { return text != nullptr ? text(row) : std::to_string(number(row)); }
};

/// For a field of Slurm's that has one value for everything here.
template <const std::string_view& Text>
inline constexpr auto always = [](const auto&) { return std::string(Text); };

/// How the user wants a table of `squeue` or `sinfo`.
struct TableOptions {
  std::string format;  ///< Empty for the command's default.
  bool format_has_names = false;
  std::string sort;
  bool no_header = false;
};

/// Applies `-o`, or with `HasNames`, `-O`.
template <bool HasNames>
inline constexpr auto set_format = [](auto& target, const Given& given) -> Result<> {
  if (given.value.empty()) return given.invalid("a format");
  target.format = given.value;
  target.format_has_names = HasNames;
  return {};
};

/// A format and a sort order, with their fields looked up once.
template <class Row>
class Listing {
 public:
  using Fields = std::span<const Field<Row>>;

  /// `subject` names the rows in an error.
  static Result<Listing> of(Fields known, const TableOptions& options, std::string_view subject) {
    Listing listing;
    const std::string format = equals_ignoring_case(options.format, "%all") ? every_letter(known) : options.format;
    auto layout = options.format_has_names ? parse_name_format(options.format) : parse_letter_format(format);
    TRESTLE_TRY(layout);
    listing.layout_ = std::move(*layout);
    listing.layout_.has_header = !options.no_header;
    for (Column& column : listing.layout_.columns) {
      const Field<Row>* field = find(known, column.field);
      if (field == nullptr) return fail("Invalid " + std::string(subject) + " format specification: " + column.field);
      column.header = field->header;
      column.is_never_cut = field->is_never_cut;
      listing.shown_.push_back(field);
    }
    for (const std::string_view keys : split(options.sort, ',')) TRESTLE_TRY(listing.sort_by(known, keys));
    return listing;
  }

  std::span<const Field<Row>* const> shown() const { return shown_; }

  /// Whether a field with this trait is shown or sorted by.
  bool uses(typename Row::Trait trait) const {
    return std::ranges::any_of(shown_, [&](const Field<Row>* field) { return field->trait == trait; }) ||
           std::ranges::any_of(sorted_by_, [&](const SortKey& key) { return key.field->trait == trait; });
  }

  /// Keeps what `print` needs of some rows, so that they can be freed.
  Result<> set_aside(Sheet& sheet, std::span<const Row> rows) const {
    add_keys(sheet, rows);
    for (const Row& row : rows) {
      for (const Field<Row>* field : shown_) {
        if (sheet.add_cell(field->show(row))) continue;
        return fail("The table is over " + std::to_string(Sheet::max_bytes >> 20) + " MiB: ask for less");
      }
    }
    sheet.rows += rows.size();
    return {};
  }

  /// Prints `rows` among those that were set aside. Rows that tie are printed in the order given.
  void print(Output& output, std::span<const Row> rows, Sheet sheet = {}) const {
    add_keys(sheet, rows);
    const std::vector<std::uint32_t> order = sheet.sort(sheet.rows + rows.size());
    print_table(output, layout_, order.size(), [&](std::size_t place, std::size_t column) {
      const std::size_t row = order[place];
      return row < sheet.rows ? std::string(sheet.cell(row * shown_.size() + column))
                              : shown_[column]->show(rows[row - sheet.rows]);
    });
  }

 private:
  struct SortKey {
    const Field<Row>* field;
    std::int64_t (*number)(const Row&);  ///< Null sorts by the field's text.
    bool descends;
  };

  void add_keys(Sheet& sheet, std::span<const Row> rows) const {
    for (std::size_t at = 0; at < sorted_by_.size(); ++at) {
      const SortKey& key = sorted_by_[at];
      if (at == sheet.keys.size()) sheet.keys.emplace_back(key.descends, key.field->precedes);
      for (const Row& row : rows) {
        key.number != nullptr ? sheet.keys[at].add(key.number(row)) : sheet.keys[at].add(key.field->text(row));
      }
    }
  }

  /// `keys` is a field's name or a run of letters, each perhaps after a sign.
  Result<> sort_by(Fields known, std::string_view keys) {
    for (std::string_view rest = keys; !rest.empty();) {
      const bool descends = rest.starts_with('-');
      if (descends || rest.starts_with('+')) rest.remove_prefix(1);
      const std::string_view key = find(known, rest) != nullptr ? rest : rest.substr(0, 1);
      const Field<Row>* field = find(known, key);
      if (field == nullptr) return fail("Invalid sort specification: " + std::string(keys));
      sorted_by_.push_back({field, field->number, descends});
      if (field->next_number != nullptr) sorted_by_.push_back({field, field->next_number, descends});
      rest.remove_prefix(key.size());
    }
    return {};
  }

  static std::string every_letter(Fields known) {
    std::string format;
    for (const char letter : std::string_view("abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ")) {
      if (find(known, {&letter, 1}) != nullptr) format.append(format.empty() ? "%" : "|%").push_back(letter);
    }
    return format;
  }

  static const Field<Row>* find(Fields known, std::string_view word) {
    const auto found = std::ranges::find_if(known, [&](const Field<Row>& field) {
      return word.size() == 1 ? field.letter == word.front() : is_one_of(word, field.names);
    });
    return found == known.end() ? nullptr : &*found;
  }

  Layout layout_;
  std::vector<const Field<Row>*> shown_;
  std::vector<SortKey> sorted_by_;
};

}  // namespace trestle::commands
