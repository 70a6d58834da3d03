// Builds a limit's short names from its scope and measure.
#include "apps/commands/requests/limit_names.h"

#include "apps/commands/syntax/compose.h"
#include "apps/commands/syntax/words.h"
#include "trestle/text.h"

namespace trestle::commands {
namespace {

/// `Grp`, `Max` and `Min` are equally long.
constexpr std::size_t bound_length = 3;

std::string_view bound_word(const LimitRule& rule) {
  if (rule.is_minimum) return "Min";
  return rule.scope == Scope::Group ? "Grp" : "Max";
}

std::string_view measure_word(Measure measure) {
  switch (measure) {
    case Measure::RunningJobs: return "Jobs";
    case Measure::SubmittedJobs: return "Submit";
    case Measure::AccruingJobs: return "JobsAccrue";
    case Measure::WallMinutes:
    case Measure::SpentWall: return "Wall";
    case Measure::Tres: return "TRES";
    case Measure::TresMinutes:
    case Measure::SpentMinutes: return "TRESMins";
    case Measure::BookedMinutes: return "TRESRunMins";
  }
  return {};
}

/// An association belongs to one user, so its limits do not say "per user".
std::string_view holder_suffix(Scope scope, Owner owner) {
  if (scope == Scope::Account) return "PA";
  return scope == Scope::User && owner == Owner::Qos ? "PU" : "";
}

/// Of several that an abbreviation fits, the one with the shortest header: `MaxJ` is `MaxJobs`, not `MaxJobsPA`.
const LimitRule* find_rule(std::string_view word, Spelling spelling) {
  if (spelling == Spelling::Whole) return find_limit(word);
  const auto length = [](const LimitRule* rule) { return limit_header({rule}, Owner::Association).size(); };
  const LimitRule* found = nullptr;
  for (const LimitRule& rule : limit_rules()) {
    const bool fits = abbreviates(word, rule.name) || abbreviates(word, rule.spellings);
    if (fits && (found == nullptr || length(&rule) < length(found))) found = &rule;
  }
  return found;
}

/// A word that stands in place of `TRES` in an older name. Longer ones come first.
struct TresWord {
  std::string_view written;
  std::string_view tres;
  std::string_view shown;
};

constexpr TresWord tres_words[] = {
    {"CPUs", "cpu", "CPUs"},   {"CPU", "cpu", "CPUs"},   {"Nodes", "node", "Nodes"},
    {"Node", "node", "Nodes"}, {"Memory", "mem", "Mem"}, {"Mem", "mem", "Mem"},
};

}  // namespace

std::string limit_header(const LimitName& name, Owner owner) {
  const LimitRule& rule = *name.rule;
  std::string measure(measure_word(rule.measure));
  if (!name.tres.empty()) {
    // `MaxCPUs`, but `MaxCPUMins`.
    const bool is_singular = rule.measure != Measure::Tres && name.tres_word.ends_with('s');
    measure.replace(0, std::string_view("TRES").size(), name.tres_word, 0,
                    name.tres_word.size() - (is_singular ? 1 : 0));
  }
  return compose("{}{}{}", bound_word(rule), measure,
                 rule.scope == Scope::Node ? "PerNode" : holder_suffix(rule.scope, owner));
}

std::string limit_key(const LimitRule& rule, Owner owner) {
  std::string_view suffix = holder_suffix(rule.scope, owner);
  if (rule.scope == Scope::Job) suffix = "PJ";
  if (rule.scope == Scope::Node) suffix = "PN";
  return compose("{}{}{}{}", bound_word(rule), measure_word(rule.measure),
                 rule.measure == Measure::SubmittedJobs ? "Jobs" : "", suffix);
}

std::optional<LimitName> find_limit_name(std::string_view word, Spelling spelling) {
  if (word.size() <= bound_length) return std::nullopt;
  if (const LimitRule* rule = find_rule(word, spelling)) return LimitName{rule};
  const std::string_view rest = word.substr(bound_length);
  for (const TresWord& older : tres_words) {
    if (!starts_with_ignoring_case(rest, older.written)) continue;
    const std::string modern = compose("{}TRES{}", word.substr(0, bound_length), rest.substr(older.written.size()));
    if (const LimitRule* rule = find_rule(modern, spelling)) return LimitName{rule, older.tres, older.shown};
  }
  return std::nullopt;
}

}  // namespace trestle::commands
