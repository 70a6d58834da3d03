// Options are rows of a table. This reads them as getopt_long does (clusters of letters, abbreviations, optional
// values), but keeps no global state, and also takes them from the environment and lists them for --help.
#pragma once

#include <cstddef>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "apps/commands/syntax/words.h"
#include "trestle/result.h"

namespace trestle::commands {

/// Reading a command line can stop for causes that a command reports in ways of their own. They go in `Error::reason`.
namespace stop {
inline constexpr std::string_view usage = "usage";  ///< An unknown option, or a value that is missing or surplus.
inline constexpr std::string_view bad_value = "bad value";
inline constexpr std::string_view plainly = "plainly";  ///< Slurm prints it with no `NAME: error:` before it.
inline constexpr std::string_view help = "help";
inline constexpr std::string_view version = "version";
}  // namespace stop

tl::unexpected<Error> stop_for(std::string_view cause, std::string detail = {});

tl::unexpected<Error> fail_plainly(std::string message);

/// Adds where the mistake was made, such as a script's line.
tl::unexpected<Error> fail_at(Error error, std::string_view place);

/// One use of an option.
struct Given {
  std::string_view name;
  std::string_view value;  ///< Empty if none was given.
  bool is_key = false;     ///< Written as `Key=Value`.

  /// Tells `--jobs=` from `--jobs`.
  bool has_value() const { return value.data() != nullptr; }

  /// What a message calls it: `--time` or `TimeLimit`.
  std::string label() const;

  /// Slurm's "Invalid --time specification" or "Invalid TimeLimit value", and what would have been right.
  tl::unexpected<Error> invalid(std::string_view expected) const;
};

template <class Target>
struct Option {
  std::string_view name;
  char letter = 0;
  std::string_view value;     ///< What --help calls it: empty for a flag, and in brackets if optional (`[]` hides it).
  std::string_view variable;  ///< The environment variables that set it too, with blanks between them.
  Result<> (*apply)(Target&, const Given&) = nullptr;  ///< Null for what is refused as not supported yet.
  std::string_view help;                               ///< Empty keeps it out of --help.
  std::string_view difference;                         ///< How it differs from Slurm's, for the manual.

  bool is_flag() const { return value.empty(); }
  bool needs_value() const { return !value.empty() && value.front() != '['; }
};

/// What every command's options fill in.
struct CommonOptions {
  std::vector<std::string> clusters;
  std::vector<std::string> warnings;
};

// Ways to apply an option. `Path` is a chain of pointers to members, from the target down.

template <auto... Path>
inline constexpr auto set_flag = [](auto& target, const Given&) -> Result<> {
  (target.*....*Path) = true;
  return {};
};

template <auto... Path>
inline constexpr auto set_text = [](auto& target, const Given& given) -> Result<> {
  (target.*....*Path) = std::string(given.value);
  return {};
};

/// `Parse` turns a `Given` into a `Result` of the member's type.
template <auto Parse, auto... Path>
inline constexpr auto set_parsed = [](auto& target, const Given& given) -> Result<> {
  auto parsed = Parse(given);
  TRESTLE_TRY(parsed);
  (target.*....*Path) = std::move(*parsed);
  return {};
};

Result<std::vector<std::string>> names_of(const Given& given);

template <auto... Path>
inline constexpr auto set_names = set_parsed<names_of, Path...>;

/// For a hint that changes nothing here.
inline constexpr auto report_unused = [](auto& target, const Given& given) -> Result<> {
  target.warnings.push_back(given.label() + " is not used");
  return {};
};

/// For an option that asks for what Trestle does anyway.
inline constexpr auto already_so = [](auto&, const Given&) -> Result<> { return {}; };

inline constexpr auto ask_for_help = [](auto&, const Given&) -> Result<> { return stop_for(stop::help); };
inline constexpr auto ask_for_version = [](auto&, const Given&) -> Result<> { return stop_for(stop::version); };

enum class Operands { Anywhere, EndOptions };

/// The options and operands of one command line. `Row` is an `Option`, or derived from one.
template <class Row>
class CommandLine {
 public:
  /// The result points into `words`.
  static Result<CommandLine> read(std::span<const Row> table, Words words, Operands order = Operands::Anywhere) {
    CommandLine line(table, words);
    bool in_options = true;
    while (!line.unread_.empty()) {
      const std::string_view word = line.take();
      if (!in_options || word.size() < 2 || word.front() != '-') {
        line.operands_.push_back(word);
        in_options = in_options && order == Operands::Anywhere;
      } else if (word == "--") {
        in_options = false;
      } else {
        TRESTLE_TRY(word[1] == '-' ? line.read_long(word) : line.read_letters(word.substr(1)));
      }
    }
    return line;
  }

  std::span<const std::string_view> operands() const { return operands_; }

  /// Applies the options in the order given, so that the last one counts.
  template <class Target>
  Result<> apply(Target& target) const {
    for (const Use& use : uses_) TRESTLE_TRY(apply_option(*use.option, target, {use.option->name, use.value}));
    return {};
  }

 private:
  struct Use {
    const Row* option;
    std::string_view value;
  };

  CommandLine(std::span<const Row> table, Words words) : table_(table), unread_(words) { uses_.reserve(words.size()); }

  std::string_view take() {
    const std::string_view word = unread_.front();
    unread_ = unread_.subspan(1);
    return word;
  }

  Result<const Row*> find_long(std::string_view name, std::string_view word) const {
    if (name.empty()) return misuse("unrecognized option '", word, "'");
    for (const Row& row : table_) {
      if (row.name == name) return &row;
    }
    const Row* found = nullptr;
    bool is_ambiguous = false;
    std::string candidates = "' is ambiguous; possibilities:";
    for (const Row& row : table_) {
      if (!row.name.starts_with(name)) continue;
      // Rows with one letter are spellings of one option.
      is_ambiguous = is_ambiguous || (found != nullptr && (row.letter == 0 || row.letter != found->letter));
      if (found == nullptr) found = &row;
      candidates.append(" '--").append(row.name).append("'");
    }
    if (found == nullptr) return misuse("unrecognized option '", word, "'");
    if (is_ambiguous) return misuse("option '", word, candidates);
    return found;
  }

  Result<> read_long(std::string_view word) {
    const std::size_t equals = word.find('=');
    const Result<const Row*> found = find_long(word.substr(0, equals).substr(2), word);
    TRESTLE_TRY(found);
    const Row& option = **found;
    std::string_view value;
    if (equals != std::string_view::npos) {
      if (option.is_flag()) return misuse("option '--", option.name, "' doesn't allow an argument");
      value = word.substr(equals + 1);
    } else if (option.needs_value()) {
      if (unread_.empty()) return misuse("option '--", option.name, "' requires an argument");
      value = take();
    }
    uses_.push_back({&option, value});
    return {};
  }

  const Row* find_letter(char letter) const {
    for (const Row& row : table_) {
      if (row.letter == letter && letter != 0) return &row;
    }
    return nullptr;
  }

  Result<> read_letters(std::string_view letters) {
    for (; !letters.empty(); letters.remove_prefix(1)) {
      const Row* option = find_letter(letters.front());
      if (option == nullptr) return unknown_letter(letters);
      if (option->is_flag()) {
        uses_.push_back({option, {}});
        continue;
      }
      std::string_view value = letters.size() > 1 ? letters.substr(1) : std::string_view();
      if (value.empty() && option->needs_value()) {
        if (unread_.empty()) return misuse("option requires an argument -- '", letters, "'");
        value = take();
      }
      uses_.push_back({option, value});
      break;
    }
    return {};
  }

  static tl::unexpected<Error> unknown_letter(std::string_view letters) {
    // One byte of a longer character, such as a typographic dash, would not print.
    const bool is_ascii = static_cast<unsigned char>(letters.front()) < 0x80;
    return misuse("invalid option -- '", is_ascii ? letters.substr(0, 1) : letters, "'");
  }

  static tl::unexpected<Error> misuse(std::string_view before, std::string_view subject, std::string_view after) {
    return stop_for(stop::usage, std::string(before).append(subject).append(after));
  }

  std::span<const Row> table_;
  Words unread_;
  std::vector<Use> uses_;
  std::vector<std::string_view> operands_;
};

template <class Target>
Result<> apply_option(const Option<Target>& option, Target& target, const Given& given) {
  if (option.apply == nullptr) return not_supported(given.label());
  return option.apply(target, given);
}

/// The first of the blank-separated `names` that is set, and its value.
std::optional<Setting> find_any_variable(Environment environment, std::string_view names);

/// Applies each option whose variable is set. An empty variable sets only an option that needs no value, and `0`, `no`
/// or `false` leaves such an option off.
template <class Row, class Target>
Result<> apply_environment(std::span<const Row> table, Environment environment, Target& target) {
  for (const Row& row : table) {
    const std::optional<Setting> variable = find_any_variable(environment, row.variable);
    if (!variable || (row.needs_value() ? variable->value.empty() : is_one_of(variable->value, "0 no f false"))) {
      continue;
    }
    const Given given{row.name.empty() ? variable->key : row.name, row.is_flag() ? std::string_view() : variable->value,
                      row.name.empty()};
    if (auto applied = apply_option(row, target, given); !applied) return fail_at(applied.error(), variable->key);
  }
  return {};
}

/// Applies the environment and then the command line to `target`, and returns the operands.
template <class Target>
Result<std::vector<std::string_view>> read_options(std::span<const Option<Target>> table, Words words,
                                                   Environment environment, Target& target) {
  const auto line = CommandLine<Option<Target>>::read(table, words);
  TRESTLE_TRY(line);
  TRESTLE_TRY(apply_environment(table, environment, target));
  TRESTLE_TRY(line->apply(target));
  return std::vector(line->operands().begin(), line->operands().end());
}

enum class Support { Works, Unused, Refused };

/// What --help, the manual and the shell's completion are told of an option.
struct OptionInfo {
  std::string_view name;
  char letter = 0;
  std::string_view value;
  std::string_view variable;
  std::string_view help;
  std::string_view difference;
  Support support = Support::Works;

  /// `-t, --time=TIME`
  std::string spelling() const;
};

template <class Target>
Support support_of(const Option<Target>& option) {
  if (option.apply == nullptr) return Support::Refused;
  return option.apply == static_cast<decltype(option.apply)>(report_unused) ? Support::Unused : Support::Works;
}

template <class Row>
std::vector<OptionInfo> describe_options(std::span<const Row> table) {
  std::vector<OptionInfo> options;
  for (const Row& row : table) {
    if (row.name.empty()) continue;
    options.push_back({row.name, row.letter, row.value, row.variable, row.help, row.difference, support_of(row)});
  }
  return options;
}

}  // namespace trestle::commands
