// Splits lines into words, and words into keys and values.
#include "apps/commands/syntax/words.h"

#include <algorithm>

#include "apps/commands/parsers.h"
#include "apps/commands/syntax/compose.h"
#include "trestle/text.h"

namespace trestle::commands {
namespace {

bool is_blank(char letter) { return letter == ' ' || letter == '\t' || letter == '\r' || letter == '\n'; }

bool is_plain(char letter) { return !is_blank(letter) && letter != '\'' && letter != '"' && letter != '\\'; }

/// Moves the quoted text that opens `line` to `word`, without its quotes.
Result<> take_quoted(std::string_view& line, std::string& word) {
  constexpr std::string_view escaped_in_double_quotes = "\"\\$`";
  const char quote = line.front();
  for (std::size_t at = 1; at < line.size(); ++at) {
    if (line[at] == quote) {
      line.remove_prefix(at + 1);
      return {};
    }
    if (quote == '"' && line[at] == '\\' && at + 1 < line.size() &&
        escaped_in_double_quotes.find(line[at + 1]) != std::string_view::npos) {
      ++at;
    }
    word += line[at];
  }
  return fail(compose("Unmatched {} in {}", quote, line));
}

Result<> take_word(std::string_view& line, std::string& word) {
  while (!line.empty() && !is_blank(line.front())) {
    if (is_plain(line.front())) {
      const auto length = static_cast<std::size_t>(std::ranges::find_if_not(line, is_plain) - line.begin());
      word += line.substr(0, length);
      line.remove_prefix(length);
    } else if (line.front() == '\\') {
      if (line.size() == 1) return fail("A backslash cannot end the line");
      word += line[1];
      line.remove_prefix(2);
    } else {
      TRESTLE_TRY(take_quoted(line, word));
    }
  }
  return {};
}

template <class Test>
bool any_name(std::string_view names, Test test) {
  while (!names.empty()) {
    const std::string_view name = names.substr(0, names.find(' '));
    if (test(name)) return true;
    names.remove_prefix(std::min(names.size(), name.size() + 1));
  }
  return false;
}

}  // namespace

Result<std::vector<std::string>> split_words(std::string_view line) {
  std::vector<std::string> words;
  words.reserve(static_cast<std::size_t>(std::ranges::count(line, ' ')) + 1);
  while (true) {
    while (!line.empty() && is_blank(line.front())) line.remove_prefix(1);
    if (line.empty() || line.front() == '#') return words;
    TRESTLE_TRY(take_word(line, words.emplace_back()));
  }
}

std::optional<std::string_view> find_variable(Environment environment, std::string_view name) {
  for (const std::string_view entry : environment) {
    if (entry.size() > name.size() && entry[name.size()] == '=' && entry.starts_with(name)) {
      return entry.substr(name.size() + 1);
    }
  }
  return std::nullopt;
}

bool is_one_of(std::string_view word, std::string_view names) {
  return names.size() >= word.size() && any_name(names, [&](std::string_view name) {
           return name.size() == word.size() && equals_ignoring_case(name, word);
         });
}

bool abbreviates(std::string_view word, std::string_view names, std::size_t shortest) {
  return word.size() >= shortest &&
         any_name(names, [&](std::string_view name) { return starts_with_ignoring_case(name, word); });
}

Setting Setting::of(std::string_view word) {
  const std::size_t equals = word.find('=');
  if (equals == std::string_view::npos) return {word};
  Setting setting{word.substr(0, equals), Operator::Assign, word.substr(equals + 1)};
  if (setting.key.ends_with('+') || setting.key.ends_with('-')) {
    setting.operation = setting.key.back() == '+' ? Operator::Add : Operator::Remove;
    setting.key.remove_suffix(1);
  }
  return setting;
}

Result<std::vector<std::string>> parse_names(std::string_view label, std::string_view list) {
  std::vector<std::string> names = split_list(list);
  if (names.empty()) return fail(compose("{} needs at least one name", label));
  return names;
}

tl::unexpected<Error> not_supported(std::string_view what) { return fail(compose("{} is not supported yet", what)); }

}  // namespace trestle::commands
