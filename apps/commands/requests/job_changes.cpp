// The keys of `scontrol update` are those of the table of job options, and a few that no option says.
#include "apps/commands/requests/job_changes.h"

#include <array>

#include "apps/commands/requests/job_filters.h"
#include "apps/commands/requests/job_options.h"
#include "apps/commands/requests/job_values.h"
#include "apps/commands/syntax/compose.h"
#include "trestle/quantities.h"
#include "trestle/text.h"

namespace trestle::commands {
namespace {

constexpr std::string_view invalid_id = "Invalid job id specified for job";

Result<bool> exclusive_of(const Given& given) {
  return is_one_of(given.value, "ok") ? false : yes_or_no_of(given).map([](bool shares) { return !shares; });
}

Result<> set_end(JobDraft& draft, const Given& given) {
  return date_of(given, draft.now).map([&](Time end) { draft.changes.end_time = end; });
}

Result<Seconds> seconds_of(const Given& given) {
  const auto seconds = parse_integer(given.value);
  if (!seconds || *seconds < 0 || *seconds > UINT32_MAX) return given.invalid("a number of seconds");
  return Seconds{*seconds};
}

template <auto Parse, auto Member>
constexpr Option<JobDraft> changing = {.apply = set_parsed<Parse, &JobDraft::changes, Member>};

constexpr JobOption own_keys[] = {
    {{.apply = set_text<&JobDraft::changes, &UpdateJobs::admin_comment>}, "AdminComment"},
    {changing<yes_or_no_of, &UpdateJobs::contiguous>, "Contiguous"},
    {{.apply = set_end}, "EndTime"},
    {changing<exclusive_of, &UpdateJobs::exclusive>, "OverSubscribe Shared"},
    {changing<yes_or_no_of, &UpdateJobs::requeue>, "Requeue"},
    {changing<seconds_of, &UpdateJobs::switch_wait>, "wait-for-switch"},
};

/// The option with this key, or the only one whose key it abbreviates.
const JobOption* find_key(std::string_view key) {
  if (key.empty()) return nullptr;
  const JobOption* found = nullptr;
  std::size_t abbreviated = 0;
  for (const std::span<const JobOption> options : std::array{std::span<const JobOption>(own_keys), job_options()}) {
    for (const JobOption& option : options) {
      if (is_one_of(key, option.keys)) return &option;
      if (!abbreviates(key, option.keys, 2)) continue;
      found = &option;
      ++abbreviated;
    }
  }
  return abbreviated == 1 ? found : nullptr;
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
  // As `--nice`, it may stand alone.
  if (setting.operation == Operator::None && is_one_of(setting.key, "Nice")) setting.operation = Operator::Assign;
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

Result<JobChange> parse_update(std::span<const std::string_view> words, Time now) {
  JobDraft draft{.now = now};
  std::vector<std::string> users;
  std::size_t settings = 0;
  for (std::size_t at = 0; at < words.size(); ++at) {
    Setting setting = Setting::of(words[at]);
    if (abbreviates(setting.key, "JobId", 3)) {
      if (setting.operation == Operator::None && at + 1 < words.size()) setting.value = words[++at];
      TRESTLE_TRY(append_jobs(draft.changes.jobs, setting.value, invalid_id));
    } else if (abbreviates(setting.key, "UserID", 3)) {
      auto names = parse_names("UserID", setting.value);
      TRESTLE_TRY(names);
      users = std::move(*names);
    } else {
      TRESTLE_TRY(apply_key(draft, setting, words[at]));
      ++settings;
    }
  }
  auto changes = to_update(std::move(draft));
  TRESTLE_TRY(changes);
  // Beside an id, a name is the new name. Alone, it picks the jobs.
  if (changes->jobs.empty()) {
    changes->named = std::exchange(changes->name, std::nullopt).value_or("");
    if (changes->named.empty()) {
      return fail_plainly("No valid entity in update command\nName the jobs with JobId= or JobName=");
    }
    --settings;
  }
  if (settings == 0) return fail_plainly("No changes specified");
  if (changes->priority == 0U) {
    changes->priority.reset();
    changes->hold = Hold::Administrator;
  }
  if (users.empty()) return JobChange{std::move(*changes)};
  JobFilter picks{.jobs = changes->jobs, .users = std::move(users)};
  if (picks.jobs.empty()) picks.names = {std::exchange(changes->named, {})};
  return JobChange{std::move(*changes), std::move(picks)};
}

/// Takes `7,8` and `JobId=7,8`.
Result<> append_named_jobs(std::vector<JobRef>& jobs, std::string_view word) {
  const Setting setting = Setting::of(word);
  return append_jobs(jobs, abbreviates(setting.key, "JobId", 3) ? setting.value : word, invalid_id);
}

Result<JobChange> parse_hold(std::span<const std::string_view> words, Hold hold) {
  UpdateJobs changes{.hold = hold};
  for (const std::string_view word : words) {
    const Setting setting = Setting::of(word);
    if (is_one_of(setting.key, "JobName Name")) {
      if (words.size() > 1) return fail(compose("{} cannot be given with other jobs", word));
      changes.named = setting.value;
    } else {
      TRESTLE_TRY(append_named_jobs(changes.jobs, word));
    }
  }
  if (changes.jobs.empty() && changes.named.empty()) return fail("No job identification provided");
  return JobChange{std::move(changes)};
}

Result<JobChange> parse_control(const ControlLine& line, ControlJobs::Action action) {
  const bool requeues = action == ControlJobs::Action::Requeue || action == ControlJobs::Action::RequeueAndHold;
  ControlJobs control{action};
  bool only_incomplete = false;
  for (const std::string_view word : line.arguments) {
    if (requeues && abbreviates(word, "Incomplete", 4)) {
      only_incomplete = true;
    } else if (requeues && is_one_of(Setting::of(word).key, "State")) {
      return not_supported(word);
    } else {
      TRESTLE_TRY(append_named_jobs(control.jobs, word));
    }
  }
  if (control.jobs.empty()) return fail_plainly(compose("too few arguments for keyword:{}", line.verb.name));
  if (!only_incomplete) return JobChange{std::move(control)};
  JobFilter picks{.jobs = control.jobs, .states = {JobState::Running, JobState::Suspended}};
  return JobChange{std::move(control), std::move(picks)};
}

}  // namespace

Command JobChange::command() && {
  return std::visit([](auto& held) { return Command(std::move(held)); }, request);
}

Result<JobChange> parse_job_change(const ControlLine& line, Time now) {
  const std::string_view verb = line.verb.name;
  if (verb == "update") return parse_update(line.arguments, now);
  if (verb == "hold") return parse_hold(line.arguments, Hold::Administrator);
  if (verb == "uhold") return parse_hold(line.arguments, Hold::User);
  if (verb == "release") return parse_hold(line.arguments, Hold::None);
  if (verb == "requeue") return parse_control(line, ControlJobs::Action::Requeue);
  if (verb == "requeuehold") return parse_control(line, ControlJobs::Action::RequeueAndHold);
  if (verb == "suspend") return parse_control(line, ControlJobs::Action::Suspend);
  if (verb == "resume") return parse_control(line, ControlJobs::Action::Resume);
  return fail("This scontrol command changes no job");
}

}  // namespace trestle::commands
