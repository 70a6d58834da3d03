// A field is described once, and that description serves formats, headers and sorting.
#pragma once

#include <algorithm>
#include <cstdint>
#include <functional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "apps/commands/reports/table.h"
#include "apps/commands/syntax/options.h"
#include "trestle/text.h"

namespace trestle::commands {

using TextOrder = bool (*)(std::string_view left, std::string_view right);

template <class Row>
struct Field {
  std::string_view names;  ///< Separated by blanks.
  char letter = 0;
  std::string_view header;
  std::string (*text)(const Row&) = nullptr;     ///< Null shows `number`.
  std::int64_t (*number)(const Row&) = nullptr;  ///< What it sorts by. Null sorts by `text`.
  typename Row::Trait trait{};                   ///< What else one kind of table needs to know.
  bool is_never_cut = false;
  TextOrder precedes = nullptr;  ///< How `text` sorts. Null is alphabetical.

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

/// The rank of each of `count` texts, by default alphabetical. Equal texts have equal ranks.
std::vector<std::int64_t> rank_texts(std::size_t count, const std::function<std::string(std::size_t)>& text_of,
                                     TextOrder precedes = nullptr);

/// The order of `count` rows by each key in turn. Rows that tie keep their order.
std::vector<std::uint32_t> order_by(std::size_t count, std::span<const std::vector<std::int64_t>> keys);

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

  /// Rows that tie are printed in the order given.
  void print(Output& output, std::span<const Row> rows) const {
    std::vector<std::vector<std::int64_t>> keys;
    keys.reserve(sorted_by_.size());
    for (const SortKey& key : sorted_by_) keys.push_back(key.values(rows));
    const std::vector<std::uint32_t> order = order_by(rows.size(), keys);
    print_table(output, layout_, rows.size(),
                [&](std::size_t row, std::size_t column) { return shown_[column]->show(rows[order[row]]); });
  }

 private:
  struct SortKey {
    const Field<Row>* field;
    bool descends;

    /// Worked out once, so that a comparison reads only numbers.
    std::vector<std::int64_t> values(std::span<const Row> rows) const {
      std::vector<std::int64_t> numbers;
      if (field->number != nullptr) {
        numbers.resize(rows.size());
        std::ranges::transform(rows, numbers.begin(), field->number);
      } else {
        numbers = rank_texts(rows.size(), [&](std::size_t row) { return field->text(rows[row]); }, field->precedes);
      }
      if (descends) std::ranges::transform(numbers, numbers.begin(), std::negate{});
      return numbers;
    }
  };

  /// `keys` is a field's name or a run of letters, each perhaps after a sign.
  Result<> sort_by(Fields known, std::string_view keys) {
    for (std::string_view rest = keys; !rest.empty();) {
      const bool descends = rest.starts_with('-');
      if (descends || rest.starts_with('+')) rest.remove_prefix(1);
      const std::string_view key = find(known, rest) != nullptr ? rest : rest.substr(0, 1);
      const Field<Row>* field = find(known, key);
      if (field == nullptr) return fail("Invalid sort specification: " + std::string(keys));
      sorted_by_.push_back({field, descends});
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
