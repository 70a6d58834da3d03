// Checks a batch script, reads its directives, and chooses the job's environment.
#include "apps/commands/requests/submission.h"

#include <algorithm>

#include "apps/commands/parsers.h"
#include "apps/commands/requests/job_options.h"
#include "apps/commands/syntax/compose.h"
#include "trestle/text.h"

namespace trestle::commands {
namespace {

using JobLine = CommandLine<JobOption>;

constexpr std::string_view directive_mark = "#SBATCH";
constexpr std::string_view byte_order_mark = "\xEF\xBB\xBF";

/// Drops what editors on Windows add, and refuses what no node could run.
Result<std::string> clean_script(std::string_view text) {
  if (text.starts_with(byte_order_mark)) text.remove_prefix(byte_order_mark.size());
  if (text.empty()) return fail("Batch script is empty!");
  if (trim(text).empty()) return fail("Batch script contains only whitespace!");
  if (!text.starts_with("#!")) {
    return fail("This does not look like a batch script. Its first line must name an interpreter, as #!/bin/sh does.");
  }
  if (text.find('\0') != std::string_view::npos) return fail("A batch script cannot hold NUL bytes.");
  std::string script;
  script.reserve(text.size());
  for (std::size_t end = text.find("\r\n"); end != std::string_view::npos; end = text.find("\r\n")) {
    script += text.substr(0, end);
    text.remove_prefix(end + 1);
  }
  script += text;
  return script;
}

/// Unlike in a shell, a `#` inside a word begins a comment too, as in `--time=5#minutes`.
std::string_view without_comment(std::string_view text) {
  char quote = 0;
  for (std::size_t at = 0; at < text.size(); ++at) {
    const char letter = text[at];
    if (letter == '\\' && quote != '\'') {
      ++at;
    } else if (letter == quote) {
      quote = 0;
    } else if (quote == 0 && (letter == '"' || letter == '\'')) {
      quote = letter;
    } else if (quote == 0 && letter == '#') {
      return text.substr(0, at);
    }
  }
  return text;
}

Result<> apply_directive(std::string_view text, JobDraft& draft) {
  const auto words = split_words(without_comment(text));
  TRESTLE_TRY(words);
  const auto line = JobLine::read(job_options(), *words);
  TRESTLE_TRY(line);
  if (!line->operands().empty()) {
    return stop_for(stop::bad_value, compose("Invalid directive found in batch script: {}", line->operands().front()));
  }
  TRESTLE_TRY(line->apply(draft));
  if (draft.wrap) return fail("--wrap belongs on the command line");
  return {};
}

/// Directives start at the margin, and end at the script's first command.
Result<> apply_directives(std::string_view script, std::string_view script_name, JobDraft& draft) {
  bool seen_command = false;
  for (std::size_t number = 1; !script.empty(); ++number) {
    const std::string_view line = script.substr(0, script.find('\n'));
    script.remove_prefix(std::min(script.size(), line.size() + 1));
    const std::string_view text = trim(line);
    const auto place = [&] { return compose("{}, line {}", script_name, number); };
    if (!text.starts_with(directive_mark)) {
      if (text.empty() || text.front() == '#') continue;
      // A here-document may hold another script, with directives of its own.
      if (text.find("<<") != std::string_view::npos) break;
      seen_command = true;
    } else if (seen_command) {
      draft.warnings.push_back(place() + ": directives below the first command have no effect");
      break;
    } else if (!line.starts_with(directive_mark)) {
      draft.warnings.push_back(place() + ": an indented directive has no effect");
    } else if (auto applied = apply_directive(text.substr(directive_mark.size()), draft); !applied) {
      return fail_at(applied.error(), place());
    }
  }
  return {};
}

std::string_view variable_name(std::string_view entry) { return entry.substr(0, entry.find('=')); }

/// Splits `--export` at commas outside quotes, and drops the quotes.
std::vector<std::string> split_exports(std::string_view list) {
  std::vector<std::string> items(1);
  char quote = 0;
  for (const char letter : list) {
    if (quote == 0 && letter == ',') {
      items.emplace_back();
    } else if (quote == 0 && (letter == '"' || letter == '\'')) {
      quote = letter;
    } else if (letter == quote) {
      quote = 0;
    } else {
      items.back() += letter;
    }
  }
  std::erase(items, "");
  return items;
}

/// `SLURM_*` variables go to the job whatever the list says.
Result<std::string> choose_environment(std::string_view list, Environment environment) {
  std::vector<std::string> items = split_exports(list);
  const bool wants_all = std::erase_if(items, [](const auto& item) { return is_one_of(item, "ALL"); }) > 0;
  const bool wants_none = std::erase_if(items, [](const auto& item) { return is_one_of(item, "NONE NIL"); }) > 0;
  if (wants_none && (wants_all || !items.empty())) return Given{"export", list}.invalid("allowed: NONE stands alone");

  std::string chosen;
  for (const std::string_view entry : environment) {
    const std::string_view name = variable_name(entry);
    const auto named = std::ranges::find(items, name, variable_name);
    if (named != items.end() ? *named == name : wants_all || name.starts_with("SLURM_")) {
      chosen.append(entry).push_back('\0');
    }
  }
  for (const std::string& item : items) {
    if (item.starts_with('=')) return Given{"export", item}.invalid("NAME or NAME=VALUE");
    if (variable_name(item) != item) chosen.append(item).push_back('\0');
  }
  if (chosen.size() > max_environment_bytes) {
    return fail(compose("The environment is larger than {} bytes", max_environment_bytes));
  }
  return chosen;
}

/// Takes the script's path and arguments from the operands, and names the job if no option has.
Result<SubmitJob> finish(JobDraft&& draft, std::span<const std::string_view> operands) {
  if (draft.wrap && !operands.empty()) return fail("Script arguments not permitted with --wrap option");
  std::string_view default_name = draft.wrap ? "wrap" : "sbatch";
  if (draft.wrap) draft.submission.script = compose("#!/bin/sh\n{}\n", *draft.wrap);
  if (!operands.empty()) {
    const std::string_view path = operands.front();
    draft.submission.program.command = path;
    draft.submission.program.arguments.assign(operands.begin() + 1, operands.end());
    default_name = path.substr(path.rfind('/') + 1);
  }
  if (!draft.changes.name) draft.changes.name = default_name;
  return to_submission(std::move(draft));
}

}  // namespace

Result<Submission> parse_submission(Words words, Environment environment, const ScriptReader& read_script) {
  const auto line = JobLine::read(job_options(), words, Operands::EndOptions);
  TRESTLE_TRY(line);
  // The command line is tried first by itself: it says whether there is a script, and --help must not wait for one.
  JobDraft trial;
  TRESTLE_TRY(line->apply(trial));

  JobDraft draft;
  if (!trial.wrap) {
    const std::string path(line->operands().empty() ? "" : line->operands().front());
    auto script = read_script(path).and_then(clean_script);
    TRESTLE_TRY(script);
    draft.source = Source::Script;
    TRESTLE_TRY(apply_directives(*script, path.empty() ? "standard input" : path, draft));
    draft.submission.script = std::move(*script);
  }
  draft.source = Source::Variables;
  TRESTLE_TRY(apply_environment(job_options(), environment, draft));
  draft.source = Source::CommandLine;
  TRESTLE_TRY(line->apply(draft));

  auto variables = choose_environment(draft.exported, environment);
  TRESTLE_TRY(variables);
  draft.submission.environment = std::move(*variables);
  Submission submission{{draft.clusters, draft.warnings}, {}, draft.parsable, draft.quiet};
  auto job = finish(std::move(draft), line->operands());
  TRESTLE_TRY(job);
  submission.job = std::move(*job);
  return submission;
}

Result<SubmitJob> parse_bare_submission(Words words) {
  const auto line = JobLine::read(job_options(), words, Operands::EndOptions);
  TRESTLE_TRY(line);
  JobDraft draft;
  TRESTLE_TRY(line->apply(draft));
  return finish(std::move(draft), line->operands());
}

}  // namespace trestle::commands
