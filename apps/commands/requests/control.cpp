// `scontrol`'s options and verbs. The keys of `update` come from the table of job options.
#include "apps/commands/requests/control.h"

#include "apps/commands/requests/job_filters.h"
#include "apps/commands/requests/job_options.h"
#include "apps/commands/syntax/compose.h"
#include "trestle/quantities.h"

namespace trestle::commands {
namespace {

// Nothing is hidden, and nothing is printed that --quiet would hold back.
constexpr Option<ControlLine> table[] = {
    {"details", 'd', {}, {}, set_flag<&ControlLine::details>, "show each job's CPUs and devices"},
    {"json", 0, "[]", {}, set_flag<&ControlLine::json>, "show records as JSON"},
    {"oneliner", 'o', {}, {}, set_flag<&ControlLine::one_line>, "print one line for each record"},
    {"clusters", 'M', "LIST", {}, set_names<&ControlLine::clusters>, "this cluster's name, or all"},
    {"help", 'h', {}, {}, ask_for_help, "show this text"},
    {"usage", 0, {}, {}, ask_for_help},
    {"version", 'V', {}, {}, ask_for_version, "show the version"},
    {"all", 'a', {}, {}, already_so},
    {"hide", 0, {}, {}, already_so},
    {"local", 0, {}, {}, already_so},
    {"quiet", 'Q', {}, {}, already_so},
    {"verbose", 'v', {}, {}, report_unused},
    {"federation"},
    {"future", 'F'},
    {"sibling"},
    {"uid", 'u', "USER"},
    {"yaml", 0, "[PARSER]"},
};

// All of Slurm's. The first that a word abbreviates is meant.
constexpr Verb verbs[] = {
    {"update", 1, Verb::Entity::AmongKeys},
    {"create", 2, Verb::Entity::AmongKeys},
    {"delete", 3, Verb::Entity::AmongKeys},
    {"show", 3, Verb::Entity::Next},
    {"write", 5, Verb::Entity::Next},
    {"cancel_reboot", 3},
    {"completing", 2},
    {"fsdampeningfactor", 3},
    {"getaddrs", 8},
    {"hold", 4},
    {"listjobs", 5},
    {"listpids", 1},
    {"liststeps", 5},
    {"notify", 1},
    {"pidinfo", 3},
    {"ping", 3},
    {"power", 3},
    {"reboot", 3},
    {"reconfigure", 3},
    {"release", 3},
    {"requeue", 3},
    {"requeuehold", 8},
    {"resume", 3},
    {"schedloglevel", 3},
    {"setdebug", 4},
    {"setdebugflags", 9},
    {"shutdown", 8},
    {"suspend", 2},
    {"takeover", 8},
    {"token", 3},
    {"top", 3},
    {"uhold", 3},
    {"wait_job", 2},
};

constexpr std::string_view invalid_id = "Invalid job id specified for job";

Result<Verb> find_verb(std::string_view word) {
  for (const Verb& known : verbs) {
    if (abbreviates(word, known.name, known.shortest)) return known;
  }
  if (is_one_of(word, "help")) return stop_for(stop::help);
  if (is_one_of(word, "version")) return stop_for(stop::version);
  return fail_plainly(compose("invalid keyword: {}", word));
}

/// The option with this key, or the only one whose key it abbreviates.
const JobOption* find_key(std::string_view key) {
  if (key.empty()) return nullptr;
  for (const JobOption& option : job_options()) {
    if (is_one_of(key, option.keys)) return &option;
  }
  const JobOption* found = nullptr;
  for (const JobOption& option : job_options()) {
    if (!abbreviates(key, option.keys, 2)) continue;
    if (found != nullptr) return nullptr;
    found = &option;
  }
  return found;
}

/// Reads the value of `TimeLimit+=30` or `TimeLimit=+30`, and their negatives.
Result<> shift_time_limit(UpdateJobs& changes, const Given& given, bool shortens) {
  const auto amount = parse_time_limit(given.value);
  if (!amount || *amount == unlimited_time) return given.invalid("a time to add or take away");
  changes.time_limit_change = shortens ? -*amount : *amount;
  return {};
}

Result<> apply_key(JobDraft& draft, Setting setting, std::string_view word) {
  const JobOption* option = find_key(setting.key);
  if (option == nullptr || setting.operation == Operator::None) {
    return fail_plainly(compose("Update of this parameter is not supported: {}\nRequest aborted", word));
  }
  Given given{option->keys.substr(0, option->keys.find(' ')), setting.value, true};
  if (option->name == "time") {
    if (setting.operation != Operator::Assign) {
      return shift_time_limit(draft.changes, given, setting.operation == Operator::Remove);
    }
    if (setting.value.starts_with('+') || setting.value.starts_with('-')) {
      given.value.remove_prefix(1);
      return shift_time_limit(draft.changes, given, setting.value.front() == '-');
    }
  }
  if (setting.operation != Operator::Assign) return fail(compose("{} takes =, and not += or -=", given.name));
  return apply_option(*option, draft, given);
}

Result<UpdateJobs> parse_update(std::span<const std::string_view> words) {
  JobDraft draft;
  UpdateJobs& changes = draft.changes;
  std::size_t settings = 0;
  for (std::size_t at = 0; at < words.size(); ++at) {
    Setting setting = Setting::of(words[at]);
    if (abbreviates(setting.key, "JobId", 3)) {
      if (setting.operation == Operator::None && at + 1 < words.size()) setting.value = words[++at];
      TRESTLE_TRY(append_jobs(changes.jobs, setting.value, invalid_id));
    } else {
      TRESTLE_TRY(apply_key(draft, setting, words[at]));
      ++settings;
    }
  }
  // Beside an id, a name is the new name. Alone, it picks the jobs.
  if (changes.jobs.empty()) {
    if (!changes.name || changes.name->empty())
      return fail_plainly("No valid entity in update command\nName the jobs with JobId= or JobName=");
    changes.named = std::move(*changes.name);
    changes.name.reset();
    --settings;
  }
  if (settings == 0) return fail_plainly("No changes specified");
  return to_update(std::move(draft));
}

Result<UpdateJobs> parse_hold(std::span<const std::string_view> words, Hold hold) {
  UpdateJobs changes{.hold = hold};
  for (const std::string_view word : words) {
    const Setting setting = Setting::of(word);
    if (is_one_of(setting.key, "JobName Name")) {
      if (words.size() > 1) return fail(compose("{} cannot be given with other jobs", word));
      changes.named = setting.value;
    } else {
      TRESTLE_TRY(append_jobs(changes.jobs, abbreviates(setting.key, "JobId", 3) ? setting.value : word, invalid_id));
    }
  }
  if (changes.jobs.empty() && changes.named.empty()) return fail("No job identification provided");
  return changes;
}

}  // namespace

std::span<const Option<ControlLine>> control_options() { return table; }

Result<ControlLine> parse_control_line(Words words) {
  ControlLine line;
  auto operands = read_options(control_options(), words, {}, line);
  TRESTLE_TRY(operands);
  if (operands->empty()) return stop_for(stop::usage, "a command is needed, such as show or update");
  const auto verb = find_verb(operands->front());
  TRESTLE_TRY(verb);
  line.verb = *verb;
  line.arguments = std::move(*operands);
  line.arguments.erase(line.arguments.begin());
  return line;
}

Result<UpdateJobs> parse_job_change(const ControlLine& line) {
  const std::string_view verb = line.verb.name;
  if (verb == "update") return parse_update(line.arguments);
  if (verb == "hold") return parse_hold(line.arguments, Hold::Administrator);
  if (verb == "uhold") return parse_hold(line.arguments, Hold::User);
  if (verb == "release") return parse_hold(line.arguments, Hold::None);
  return fail("This scontrol command changes no job");
}

}  // namespace trestle::commands
