// Reads `#SBATCH` lines as people write them, and says how to mend those that cannot be read.
#include "apps/commands/requests/directives.h"

#include <algorithm>
#include <utility>

#include "apps/commands/parsers.h"
#include "apps/commands/syntax/compose.h"
#include "trestle/text.h"

namespace trestle::commands {
namespace {

constexpr std::string_view directive_mark = "#SBATCH";
constexpr std::string_view byte_order_mark = "\xEF\xBB\xBF";
constexpr std::string_view blanks = " \t\r";
constexpr std::size_t max_lines_warned_of = 10;

constexpr std::pair<std::string_view, std::string_view> typographic_marks[] = {
    {"\u2010", "-"},  {"\u2011", "-"}, {"\u2012", "-"}, {"\u2013", "-"},  {"\u2014", "-"},
    {"\u2212", "-"},  {"\u2018", "'"}, {"\u2019", "'"}, {"\u201c", "\""}, {"\u201d", "\""},
    {"\u201e", "\""}, {"\u00a0", " "}, {"\u202f", " "}, {"\u200b", ""},   {"\ufeff", ""}};

std::string_view take_line(std::string_view& text) {
  const std::string_view line = text.substr(0, text.find('\n'));
  text.remove_prefix(std::min(text.size(), line.size() + 1));
  return line;
}

/// The words with their quotes still on. Unlike in a shell, a `#` inside a word begins a comment too.
std::vector<std::string> cut_at_blanks(std::string_view text) {
  std::vector<std::string> words(1);
  char quote = 0;
  for (std::size_t at = 0; at < text.size() && (quote != 0 || text[at] != '#'); ++at) {
    const char letter = text[at];
    if (quote == 0 && blanks.find(letter) != std::string_view::npos) {
      words.emplace_back();
      continue;
    }
    words.back() += letter;
    if (letter == '\\' && quote != '\'') {
      words.back() += text.substr(++at, 1);
    } else if (letter == quote) {
      quote = 0;
    } else if (quote == 0 && (letter == '"' || letter == '\'')) {
      quote = letter;
    }
  }
  std::erase(words, "");
  return words;
}

/// Closes the gaps in `--time = 5`, and puts the names of long options in lower case.
std::vector<std::string> tidy_words(std::string_view text) {
  std::vector<std::string> words;
  for (std::string& word : cut_at_blanks(text)) {
    const std::string_view before = words.empty() ? std::string_view() : words.back();
    const std::size_t equals = before.find('=');
    const bool continues = equals == std::string_view::npos ? word.starts_with('=')
                                                            : equals + 1 == before.size() && !word.starts_with('-');
    if (before.starts_with("--") && continues) {
      words.back() += word;
      continue;
    }
    const std::string name = word.substr(0, word.find_first_of("='\"\\"));
    if (word.starts_with("--")) word.replace(0, name.size(), lower_case(name));
    words.push_back(std::move(word));
  }
  return words;
}

/// `-output=log` would otherwise be read as `-o utput=log`.
bool lacks_a_dash(std::string_view word) {
  return word.starts_with('-') && std::ranges::any_of(job_options(), [&](const JobOption& option) {
           return !option.name.empty() && option.name == word.substr(1, word.find('=') - 1);
         });
}

Result<> apply_words(std::span<const std::string> quoted_words, JobDraft& draft) {
  const auto words = split_words(join(quoted_words, " "));
  TRESTLE_TRY(words);
  if (const auto word = std::ranges::find_if(quoted_words, lacks_a_dash); word != quoted_words.end()) {
    return stop_for(stop::bad_value, compose("Invalid directive found in batch script: {}", *word));
  }
  const auto line = CommandLine<JobOption>::read(job_options(), *words);
  TRESTLE_TRY(line);
  if (!line->operands().empty()) {
    const std::string_view word = line->operands().front();
    if (is_one_of(word, "hetjob packjob :")) return not_supported("A heterogeneous job");
    return stop_for(stop::bad_value, compose("Invalid directive found in batch script: {}", word));
  }
  TRESTLE_TRY(line->apply(draft));
  if (draft.wrap) return fail("--wrap belongs on the command line");
  return {};
}

bool is_readable(std::span<const std::string> quoted_words) {
  JobDraft scratch;
  return apply_words(quoted_words, scratch).has_value();
}

/// What to do about a directive that cannot be read. Empty if there is nothing to add to the error.
std::string advice_on(std::string_view text, const Error& error) {
  std::vector<std::string> words = tidy_words(as_typed(text));
  for (std::string& word : words) {
    if (word.starts_with("---")) word.erase(0, 1);
    if (lacks_a_dash(word) || (&word == words.data() && lacks_a_dash("-" + word))) {
      word.insert(0, word.starts_with('-') ? "-" : "--");
    }
  }
  if (words != tidy_words(text) && is_readable(words)) {
    return compose("With plain dashes, quotes and blanks, write: {} {}", directive_mark, join(words, " "));
  }
  if (!error.detail.starts_with("Invalid directive")) return {};
  return "Put quotes around a value that has blanks, and a # before a remark";
}

/// Gives the word that ends the here-document which `line` opens, or nothing.
std::string here_document_end(std::string_view line) {
  const std::size_t arrows = line.find("<<");
  if (arrows == std::string_view::npos) return {};
  const std::string_view rest = line.substr(std::min(line.size(), line.find_first_not_of("- \t", arrows + 2)));
  std::string word(rest.substr(0, rest.find_first_of(" \t<>|&;)")));
  std::erase_if(word, [](char letter) { return letter == '\'' || letter == '"' || letter == '\\'; });
  return word;
}

class DirectiveReader {
 public:
  DirectiveReader(std::string_view script_name, JobDraft& draft) : script_name_(script_name), draft_(draft) {}

  Result<> read(std::string_view line) {
    ++number_;
    const std::string_view text = trim(line);
    if (!document_end_.empty()) {
      // A here-document may hold another script, with directives of its own.
      if (text == document_end_) document_end_.clear();
    } else if (is_directive(text)) {
      if (!seen_command_ && line.starts_with('#')) return apply(text.substr(directive_mark.size()));
      warn(seen_command_ ? "directives below the first command have no effect" : "an indented directive has no effect");
    } else if (text.starts_with('#')) {
      if (!seen_command_) note_comment(text);
    } else if (!text.empty()) {
      seen_command_ = true;
      document_end_ = here_document_end(text);
    }
    return {};
  }

 private:
  /// In another letter case it may be a remark that shows how to submit the script, and is so unless it is all options.
  static bool is_directive(std::string_view text) {
    if (text.starts_with(directive_mark)) return true;
    if (!starts_with_ignoring_case(text, directive_mark)) return false;
    const std::vector<std::string> words = tidy_words(text.substr(directive_mark.size()));
    return !words.empty() && is_readable(words);
  }

  Result<> apply(std::string_view text) {
    const std::vector<std::string> words = tidy_words(text);
    const Result<> applied = apply_words(words, draft_);
    if (!applied) {
      Error error = fail_at(applied.error(), place()).value();
      error.detail += compose("\n{}", advice_on(text, error));
      error.detail = std::string(trim(error.detail));
      return fail(std::move(error));
    }
    for (const std::string& word : words) {
      const std::string_view value = std::string_view(word).substr(word.find('=') + 1);
      if (value.starts_with("\u201c") || value.starts_with("\u2018")) warn("typographic quotes stay in the value");
    }
    return {};
  }

  void note_comment(std::string_view text) {
    const std::string_view mark = text.substr(0, text.find_first_of(blanks));
    const bool is_of_pbs = mark == "#PBS" || mark == "#BSUB";
    const bool is_of_burst_buffer = mark == "#BB" || mark == "#BB_LUA" || mark == "#DW";
    if (((is_of_pbs && !draft_.ignores_pbs) || is_of_burst_buffer) && std::exchange(foreign_mark_, mark) != mark) {
      warn(compose("{} lines are not read", mark));
    }
  }

  void warn(std::string_view what) {
    if (++warned_ <= max_lines_warned_of) draft_.warnings.push_back(compose("{}: {}", place(), what));
  }

  std::string place() const { return compose("{}, line {}", script_name_, number_); }

  std::string_view script_name_;
  JobDraft& draft_;
  std::size_t number_ = 0;
  std::size_t warned_ = 0;
  bool seen_command_ = false;
  std::string document_end_;
  std::string_view foreign_mark_;
};

}  // namespace

Result<std::string> clean_script(std::string_view text) {
  if (text.starts_with(byte_order_mark)) text.remove_prefix(byte_order_mark.size());
  if (text.empty()) return fail("Batch script is empty!");
  if (trim(text).empty()) return fail("Batch script contains only whitespace!");
  if (text.starts_with("\xFF\xFE") || text.starts_with("\xFE\xFF")) {
    return fail("The batch script is in UTF-16: save it as UTF-8.");
  }
  if (!text.starts_with("#!")) {
    return fail(compose("This does not look like a batch script. {}",
                        trim(text).starts_with("#!") ? "Remove the blanks and empty lines ahead of its #! line."
                                                     : "Its first line must name an interpreter, as #!/bin/sh does."));
  }
  if (text.find('\0') != std::string_view::npos) return fail("A batch script cannot hold NUL bytes.");
  std::string script;
  script.reserve(text.size());
  for (std::size_t end = text.find("\r\n"); end != std::string_view::npos; end = text.find("\r\n")) {
    script += text.substr(0, end);
    text.remove_prefix(end + 1);
  }
  script += text;
  if (script.find('\n') == std::string::npos) std::ranges::replace(script, '\r', '\n');
  return script;
}

Result<> apply_directives(std::string_view script, std::string_view script_name, JobDraft& draft) {
  DirectiveReader reader(script_name, draft);
  while (!script.empty()) TRESTLE_TRY(reader.read(take_line(script)));
  return {};
}

std::string as_typed(std::string_view text) {
  std::string typed;
  while (!text.empty()) {
    const auto* mark =
        std::ranges::find_if(typographic_marks, [&](const auto& row) { return text.starts_with(row.first); });
    const bool is_mark = mark != std::end(typographic_marks);
    typed += is_mark ? mark->second : text.substr(0, 1);
    text.remove_prefix(is_mark ? mark->first.size() : 1);
  }
  return typed;
}

}  // namespace trestle::commands
