// Reads one setting of `sacctmgr`, or one condition on a setting.
#include <charconv>
#include <limits>
#include <memory>
#include <utility>

#include "apps/commands/requests/accounting.h"
#include "apps/commands/requests/limit_names.h"
#include "apps/commands/syntax/compose.h"
#include "trestle/quantities.h"
#include "trestle/text.h"
#include "trestle/units.h"

namespace trestle::commands {
namespace {

constexpr std::string_view clear_value = "-1";
constexpr std::string_view usage_settings = "TRESMinsUsed WallUsed";

// Labels and hints. No job is held back or ended by them, so a site's dump loads without them.
constexpr std::string_view unused_settings = "Classification Comment DefaultWCKey Features UsageThreshold WCKeys";
constexpr std::string_view unused_flags = "UsageFactorSafe";

// These restrict jobs.
constexpr std::string_view refused_flags = "EnforceUsageThreshold Relative RequiresReservation";

/// `-1` gives `Default` again.
template <std::uint32_t Default>
Result<std::uint32_t> weight_of(const Given& given) {
  constexpr std::uint32_t largest = std::numeric_limits<std::uint32_t>::max();
  if (given.value == clear_value) return Default;
  const auto number = parse_integer(given.value);
  if (!number || *number < 0 || *number > largest) return given.invalid(compose("a number from 0 to {}", largest));
  return static_cast<std::uint32_t>(*number);
}

Result<std::uint32_t> shares_of(const Given& given) {
  if (is_one_of(given.value, "parent")) return shares_of_parent;
  return weight_of<1>(given);
}

/// `-1` gives `Default` again.
template <int Default>
Result<double> factor_of(const Given& given) {
  double factor = 0;
  const char* end = std::to_address(given.value.end());
  const auto [stop, error] = std::from_chars(std::to_address(given.value.begin()), end, factor);
  if (error != std::errc() || stop != end) return given.invalid("a number such as 0.5");
  return factor == no_limit ? Default : factor;
}

Result<bool> reset_of(const Given& given) {
  if (given.value != "0") return given.invalid("0");
  return true;
}

Result<std::string> default_qos_of(const Given& given) {
  return std::string(given.value == clear_value ? "" : given.value);
}

Result<AdminLevel> admin_level_of(const Given& given) {
  if (abbreviates(given.value, "None")) return AdminLevel::None;
  if (abbreviates(given.value, "Operator")) return AdminLevel::Operator;
  if (abbreviates(given.value, "Administrator SuperUser")) return AdminLevel::Administrator;
  return given.invalid("None, Operator or Administrator");
}

Result<> set_priority(EditPolicy& edit, const Given& given) {
  edit.clears_priority = given.value == clear_value;
  edit.priority.reset();
  return edit.clears_priority ? Result<>() : set_parsed<weight_of<0>, &EditPolicy::priority>(edit, given);
}

Result<std::int64_t> threshold_of(const Given& given) {
  if (given.value.empty() || given.value == clear_value) return no_limit;
  return weight_of<0>(given);
}

/// In seconds, or as `sacctmgr show` prints it.
Result<Seconds> grace_time_of(const Given& given) {
  if (const auto time = given.value.find(':') != std::string_view::npos ? parse_seconds(given.value) : std::nullopt)
    return *time;
  const auto seconds = weight_of<0>(given);
  if (!seconds) return given.invalid("a number of seconds");
  return Seconds(*seconds);
}

Result<Seconds> exempt_time_of(const Given& given) {
  if (given.value.empty() || is_one_of(given.value, "-1 INFINITE UNLIMITED")) return Seconds(no_limit);
  if (const auto time = parse_seconds(given.value)) return *time;
  return given.invalid("a time such as 5, 0:30 or 2:00:00, or -1");
}

/// As in Slurm, `off` is another word for `cluster`: a QOS that no other lists is never preempted.
Result<> set_preempt_mode(EditPolicy& edit, const Given& given) {
  edit.preempt_mode.reset();
  for (const std::string& word : split_list(given.value)) {
    if (is_one_of(word, "within priority")) return not_supported(compose("PreemptMode={}", word));
    if (is_one_of(word, "gang")) edit.unused.emplace_back("Time slicing (PreemptMode=gang)");
    if (is_one_of(word, "gang cluster off -1")) continue;
    const auto mode = find_preempt_mode(word);
    if (!mode || edit.preempt_mode) return given.invalid("one of cluster, cancel, requeue and suspend");
    edit.preempt_mode = mode;
  }
  edit.clears_preempt_mode = !edit.preempt_mode;
  return {};
}

struct PlainSetting {
  std::string_view names;
  std::size_t shortest;
  Result<> (*apply)(EditPolicy&, const Given&);
};

constexpr PlainSetting plain_settings[] = {
    {"AdminLevel", 2, set_parsed<admin_level_of, &EditPolicy::admin_level>},
    {"DefaultAccount", 8, set_text<&EditPolicy::default_account>},
    {"DefaultQOS", 8, set_parsed<default_qos_of, &EditPolicy::default_qos>},
    {"Description", 3, set_text<&EditPolicy::description>},
    {"Fairshare Shares", 2, set_parsed<shares_of, &EditPolicy::shares>},
    {"LimitFactor", 6, set_parsed<factor_of<-1>, &EditPolicy::limit_factor>},
    {"UsageFactor", 6, set_parsed<factor_of<1>, &EditPolicy::usage_factor>},
    {"RawUsage", 4, set_parsed<reset_of, &EditPolicy::resets_usage>},
    {"NewName", 4, set_text<&EditPolicy::new_name>},
    {"Organization", 1, set_text<&EditPolicy::organization>},
    {"Parent", 4, set_text<&EditPolicy::parent>},
    {"Priority", 3, set_priority},
    {"MinPrioThreshold", 4, set_parsed<threshold_of, &EditPolicy::min_priority_to_reserve>},
    {"GraceTime", 3, set_parsed<grace_time_of, &EditPolicy::grace_time>},
    {"PreemptExemptTime", 8, set_parsed<exempt_time_of, &EditPolicy::preempt_exempt_time>},
    {"PreemptMode", 8, set_preempt_mode},
};

struct ListCondition {
  std::string_view names;
  std::size_t shortest;
  std::vector<std::string> Conditions::* member;
};

constexpr ListCondition list_conditions[] = {
    {"DefaultAccount", 8, &Conditions::default_accounts},
    {"DefaultQOS", 8, &Conditions::default_qos},
    {"Descriptions", 3, &Conditions::descriptions},
    {"Organizations", 1, &Conditions::organizations},
    {"Parents", 4, &Conditions::parents},
    {"QosLevel", 1, &Conditions::qos},
};

Result<QosFlag> parse_flag(std::string_view name) {
  if (const auto flag = find_flag(name)) return *flag;
  if (is_one_of(name, refused_flags)) return not_supported(compose("The flag {}", name));
  return fail(compose("Unknown QOS flag: {}", name));
}

/// Reads `=a,b`, `+=a`, `-=b` and `=+a,-b`. An empty list or `-1` assigns nothing.
void change_list(ListChange<std::string>& change, const Setting& setting) {
  if (setting.operation == Operator::Assign && (setting.value.empty() || setting.value == clear_value)) {
    change.assign.emplace();
    return;
  }
  Operator operation = setting.operation;
  for (std::string_view name : split(setting.value, ',')) {
    if (name.starts_with('+') || name.starts_with('-')) {
      operation = name.front() == '+' ? Operator::Add : Operator::Remove;
      name.remove_prefix(1);
    }
    if (operation == Operator::Assign && !change.assign) change.assign.emplace();
    std::vector<std::string>& items = operation == Operator::Assign ? *change.assign
                                      : operation == Operator::Add  ? change.add
                                                                    : change.remove;
    items.emplace_back(trim(name));
  }
}

Result<> change_limit(EditPolicy& edit, const LimitName& name, std::string_view value) {
  const auto values =
      parse_limit(*name.rule, name.tres.empty() ? std::string(value) : compose("{}={}", name.tres, value));
  TRESTLE_TRY(values);
  edit.limits.insert(edit.limits.end(), values->begin(), values->end());
  return {};
}

Result<> change_flags(EditPolicy& edit, const Setting& setting) {
  ListChange<std::string> names;
  change_list(names, setting);
  const auto convert = [&](const std::vector<std::string>& from, std::vector<QosFlag>& to) -> Result<> {
    for (const std::string& name : from) {
      if (is_one_of(name, unused_flags)) {
        edit.unused.push_back("The flag " + name);
        continue;
      }
      const auto flag = parse_flag(name);
      TRESTLE_TRY(flag);
      to.push_back(*flag);
    }
    return {};
  };
  if (names.assign) TRESTLE_TRY(convert(*names.assign, edit.flags.assign.emplace()));
  TRESTLE_TRY(convert(names.add, edit.flags.add));
  return convert(names.remove, edit.flags.remove);
}

/// `+=` and `-=` on a budget, or on the minutes spent of it. The amounts are written as the budget is.
Result<> change_minutes(EditPolicy& edit, const Setting& setting, std::string_view word) {
  const bool is_usage = is_one_of(setting.key, usage_settings);
  std::optional<LimitName> name = find_limit_name(setting.key, Spelling::Whole);
  if (is_usage) name = LimitName{&rule_of(is_one_of(setting.key, "WallUsed") ? Limit::GrpWall : Limit::GrpTresMins)};
  if (!name || (name->rule->limit != Limit::GrpWall && name->rule->limit != Limit::GrpTresMins)) {
    return fail(
        compose("Only QOS, Flags, Preempt, GrpTRESMins, GrpWall, TRESMinsUsed and WallUsed take += and -=: {}", word));
  }
  if (setting.operation == Operator::Assign)
    return fail(compose("{} takes += or -=; RawUsage=0 resets it", setting.key));
  EditPolicy amounts;
  TRESTLE_TRY(change_limit(amounts, *name, setting.value));
  for (const LimitValue& amount : amounts.limits) {
    if (amount.value == no_limit) return fail(compose("{} needs a number of minutes", word));
    (is_usage ? edit.usage_changes : edit.budget_changes)
        .push_back({amount.tres, setting.operation == Operator::Add ? amount.value : -amount.value});
  }
  return {};
}

bool is_unused(const EditPolicy& edit, const Setting& setting) {
  if (edit.entity != PolicyEntity::Qos && is_one_of(setting.key, "Flags")) return true;
  return abbreviates(setting.key, unused_settings, 6) || is_one_of(setting.key, "WCKey");
}

}  // namespace

Result<> apply_setting(EditPolicy& edit, const Setting& setting, std::string_view word) {
  const auto unknown = [&] { return fail_plainly(compose(" Unknown option: {}", word)); };
  if (setting.operation == Operator::None) return unknown();
  if (is_unused(edit, setting)) {
    edit.unused.emplace_back(setting.key);
    return {};
  }
  if (is_one_of(setting.key, "Preempt")) {
    change_list(edit.preempts, setting);
    return {};
  }
  if (abbreviates(setting.key, "Flags", 2)) return change_flags(edit, setting);
  if (abbreviates(setting.key, "QosLevel")) {
    change_list(edit.qos, setting);
    return {};
  }
  if (setting.operation != Operator::Assign || is_one_of(setting.key, usage_settings))
    return change_minutes(edit, setting, word);

  if (const auto limit = find_limit_name(setting.key, Spelling::Whole)) {
    return change_limit(edit, *limit, setting.value);
  }
  for (const PlainSetting& plain : plain_settings) {
    if (abbreviates(setting.key, plain.names, plain.shortest)) {
      return plain.apply(edit, {setting.key, setting.value, true});
    }
  }
  if (const auto limit = find_limit_name(setting.key, Spelling::Abbreviated)) {
    return change_limit(edit, *limit, setting.value);
  }
  return unknown();
}

Result<bool> read_condition(Conditions& conditions, const Setting& setting) {
  if (setting.operation != Operator::Assign) return false;
  for (const ListCondition& known : list_conditions) {
    if (!abbreviates(setting.key, known.names, known.shortest)) continue;
    // A description may hold commas.
    const auto values = known.member == &Conditions::descriptions ? std::vector{std::string(setting.value)}
                                                                  : parse_names(setting.key, setting.value);
    TRESTLE_TRY(values);
    (conditions.*known.member).insert((conditions.*known.member).end(), values->begin(), values->end());
    return true;
  }
  if (!abbreviates(setting.key, "AdminLevel Fairshare Shares", 2) &&
      !find_limit_name(setting.key, Spelling::Abbreviated) && !find_limit_name(setting.key, Spelling::Whole)) {
    return false;
  }
  EditPolicy wanted;
  TRESTLE_TRY(apply_setting(wanted, setting, setting.key));
  if (wanted.admin_level) conditions.admin_level = wanted.admin_level;
  if (wanted.shares) conditions.shares = wanted.shares;
  conditions.limits.insert(conditions.limits.end(), wanted.limits.begin(), wanted.limits.end());
  return true;
}

}  // namespace trestle::commands
