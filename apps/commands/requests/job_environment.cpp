// `--export`, `--export-file`, and the variables that tell a job its options.
#include "apps/commands/requests/job_environment.h"

#include <algorithm>
#include <set>

#include "apps/commands/syntax/compose.h"
#include "apps/wire/resource_limits.h"
#include "trestle/text.h"

namespace trestle::commands {
namespace {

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

/// What an enclosing job was told of its own options says nothing of the new job.
bool tells_of_an_option(std::string_view name) {
  return name.starts_with("SLURM_") && std::ranges::count(job_options(), name, &JobOption::job_variable) > 0;
}

/// Of several entries with one name, the last counts.
std::string without_repeats(std::span<const std::string_view> entries) {
  std::set<std::string_view> names;
  std::vector<std::string_view> kept;
  for (auto entry = entries.rbegin(); entry != entries.rend(); ++entry) {
    if (names.insert(variable_name(*entry)).second) kept.push_back(*entry);
  }
  std::string text;
  for (auto entry = kept.rbegin(); entry != kept.rend(); ++entry) text.append(*entry).push_back('\0');
  return text;
}

}  // namespace

Result<> choose_environment(JobDraft& draft, Environment environment, std::string_view from_file) {
  std::vector<std::string> items = split_exports(draft.exported);
  const auto take = [&](std::string_view word) {
    return std::erase_if(items, [&](const std::string& item) { return is_one_of(item, word); }) > 0;
  };
  const bool wants_all = take("ALL");
  const bool wants_nil = take("NIL");
  if ((take("NONE") || wants_nil) && (wants_all || !items.empty())) {
    return Given{"export", draft.exported}.invalid("allowed: NONE and NIL stand alone");
  }
  const bool passes_all = wants_all && (draft.export_file.empty() || draft.last_use("export") != nullptr);
  // Without the submitter's variables a job would have no HOME and no PATH.
  if (!wants_all && !wants_nil) draft.submission.program.uses_login_environment = true;

  std::vector<std::string_view> entries;
  const bool is_inside_job = find_variable(environment, "SLURM_JOB_ID").has_value();
  for (const std::string_view entry : environment) {
    const std::string_view name = variable_name(entry);
    if ((is_inside_job && tells_of_an_option(name)) || name.starts_with(wire::limit_variable_prefix)) continue;
    if (passes_all || name.starts_with("SLURM_") || std::ranges::count(items, name) > 0) entries.push_back(entry);
  }
  for (const std::string_view entry : split(from_file, '\0')) {
    if (entry.starts_with('=') || variable_name(entry) == entry) {
      return fail(compose("\"{:.100}\" in {} is not NAME=VALUE", entry, draft.export_file));
    }
    entries.push_back(entry);
  }
  for (const JobDraft::Use& use : draft.uses) {
    if (!use.option->job_variable.empty()) items.push_back(compose("{}={}", use.option->job_variable, use.value));
  }
  for (const std::string& item : items) {
    if (item.starts_with('=')) return Given{"export", item}.invalid("NAME or NAME=VALUE");
    if (variable_name(item) != item) entries.emplace_back(item);
  }
  draft.submission.environment = without_repeats(entries);
  if (draft.submission.environment.size() > max_environment_bytes) {
    return fail(compose("The environment is larger than {} bytes", max_environment_bytes));
  }
  return {};
}

}  // namespace trestle::commands
