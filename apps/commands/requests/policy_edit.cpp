// Reads the names, conditions and settings of `sacctmgr add`, `modify` and `delete`.
#include <array>
#include <charconv>
#include <limits>
#include <memory>
#include <utility>

#include "apps/commands/requests/accounting.h"
#include "apps/commands/requests/limit_names.h"
#include "apps/commands/syntax/compose.h"
#include "trestle/text.h"
#include "trestle/units.h"

namespace trestle::commands {
namespace {

constexpr std::string_view clear_value = "-1";

/// For each `PolicyEntity`.
constexpr std::array<std::string_view, 3> entity_words = {"qos", "account", "user"};

constexpr std::string_view refused_settings =
    "Comment DefaultWCKey GraceTime MinPrioThreshold NewName Preempt PreemptExemptTime PreemptMode UsageThreshold "
    "WCKeys";

constexpr std::string_view refused_flags =
    "EnforceUsageThreshold NoReserve Relative RequiresReservation UsageFactorSafe";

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
    {"Organization", 1, set_text<&EditPolicy::organization>},
    {"Parent", 4, set_text<&EditPolicy::parent>},
    {"Priority", 3, set_parsed<weight_of<0>, &EditPolicy::priority>},
};

Result<QosFlag> parse_flag(std::string_view name) {
  if (const auto flag = find_flag(name)) return *flag;
  if (is_one_of(name, refused_flags)) return not_supported(compose("The flag {}", name));
  return fail(compose("Unknown QOS flag: {}", name));
}

Result<std::string> parse_qos_name(std::string_view name) { return std::string(name); }

/// Reads `=a,b`, `+=a`, `-=b` and `=+a,-b`. An empty list or `-1` assigns nothing.
template <class Item>
Result<> change_list(ListChange<Item>& change, const Setting& setting, Result<Item> (*parse)(std::string_view)) {
  if (setting.operation == Operator::Assign && (setting.value.empty() || setting.value == clear_value)) {
    change.assign.emplace();
    return {};
  }
  Operator operation = setting.operation;
  for (std::string_view name : split(setting.value, ',')) {
    if (name.starts_with('+') || name.starts_with('-')) {
      operation = name.front() == '+' ? Operator::Add : Operator::Remove;
      name.remove_prefix(1);
    }
    auto item = parse(trim(name));
    TRESTLE_TRY(item);
    if (operation == Operator::Assign && !change.assign) change.assign.emplace();
    std::vector<Item>& items = operation == Operator::Assign ? *change.assign
                               : operation == Operator::Add  ? change.add
                                                             : change.remove;
    items.push_back(std::move(*item));
  }
  return {};
}

Result<> change_limit(EditPolicy& edit, const LimitName& name, std::string_view value) {
  const auto values =
      parse_limit(*name.rule, name.tres.empty() ? std::string(value) : compose("{}={}", name.tres, value));
  TRESTLE_TRY(values);
  edit.limits.insert(edit.limits.end(), values->begin(), values->end());
  return {};
}

std::vector<std::string>& list_for(EditPolicy& edit, Condition condition) {
  switch (condition) {
    case Condition::Account: return edit.accounts;
    case Condition::User: return edit.users;
    case Condition::Partition: return edit.partitions;
    case Condition::Cluster: return edit.clusters;
    case Condition::Name: break;
  }
  return edit.names;
}

PolicyEntity policy_entity(Entity entity) {
  if (entity == Entity::Qos) return PolicyEntity::Qos;
  return entity == Entity::User ? PolicyEntity::User : PolicyEntity::Account;
}

/// Coordinators are a setting of their accounts.
Result<EditPolicy> as_coordinator_edit(EditPolicy edit) {
  edit.names.insert(edit.names.end(), edit.users.begin(), edit.users.end());
  edit.users.clear();
  if (edit.names.empty()) return fail_plainly(" You need to specify a user list here.");
  if (edit.accounts.empty()) return fail_plainly(" You need to specify an account list here.");
  (edit.verb == PolicyVerb::Add ? edit.coordinators.add : edit.coordinators.remove) =
      std::exchange(edit.names, std::exchange(edit.accounts, {}));
  edit.verb = PolicyVerb::Modify;
  return edit;
}

/// A cluster's settings are those of the root of its tree.
EditPolicy as_cluster_edit(EditPolicy edit) {
  edit.clusters.insert(edit.clusters.end(), edit.names.begin(), edit.names.end());
  edit.names = {"root"};
  return edit;
}

}  // namespace

Result<> apply_setting(EditPolicy& edit, const Setting& setting, std::string_view word) {
  const auto unknown = [&] { return fail_plainly(compose(" Unknown option: {}", word)); };
  if (setting.operation == Operator::None) return unknown();
  if (abbreviates(setting.key, "Flags", 2)) return change_list(edit.flags, setting, parse_flag);
  if (abbreviates(setting.key, "QosLevel")) return change_list(edit.qos, setting, parse_qos_name);
  if (setting.operation != Operator::Assign) return fail(compose("Only QOS and Flags take += and -=: {}", word));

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
  if (abbreviates(setting.key, refused_settings, 4)) return not_supported(setting.key);
  return unknown();
}

Result<EditPolicy> parse_policy_edit(const AccountingLine& line) {
  if (!line.verb) return fail("This sacctmgr command changes nothing");
  EditPolicy edit{.verb = *line.verb, .entity = policy_entity(line.entity)};
  const bool is_addition = edit.verb == PolicyVerb::Add;
  bool after_set = false;
  bool has_settings = false;
  for (const std::string_view word : line.arguments) {
    if (is_one_of(word, "where set")) {
      after_set = is_one_of(word, "set");
      continue;
    }
    const Setting setting = unquoted_setting(word);
    const auto condition = after_set && !is_addition ? std::nullopt : find_condition(setting, line.entity);
    if (condition) {
      const auto names = parse_names(word, setting.operation == Operator::None ? word : setting.value);
      TRESTLE_TRY(names);
      std::vector<std::string>& list = list_for(edit, *condition);
      list.insert(list.end(), names->begin(), names->end());
    } else if (is_addition || (after_set && edit.verb == PolicyVerb::Modify)) {
      TRESTLE_TRY(apply_setting(edit, setting, word));
      has_settings = true;
    } else {
      return fail_plainly(
          compose(" Unknown condition: {}. What is to change goes after 'set' in a modify command.", word));
    }
  }
  if (line.entity == Entity::Coordinator) return as_coordinator_edit(std::move(edit));
  if (is_addition && edit.names.empty())
    return fail_plainly(compose(" Need name of {} to add.",
                                line.entity == Entity::Cluster ? "cluster" : entity_words.at(raw(edit.entity))));
  if (edit.verb == PolicyVerb::Modify && !has_settings) return fail_plainly(" You didn't give me anything to set");
  if (line.entity != Entity::Cluster) return edit;
  if (has_settings) edit.verb = PolicyVerb::Modify;  // The cluster exists from the start.
  return as_cluster_edit(std::move(edit));
}

}  // namespace trestle::commands
