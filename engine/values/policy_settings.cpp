// Words the settings of a policy command, and matches records against its conditions.
#include <algorithm>
#include <cstdlib>

#include "trestle/detail/concat.h"
#include "trestle/policy.h"
#include "trestle/quantities.h"
#include "trestle/text.h"

namespace trestle {
namespace {

using Settings = std::vector<WordedSetting>;

bool is_among(std::span<const std::string> wanted, std::string_view value) {
  return wanted.empty() ||
         std::ranges::any_of(wanted, [&](const auto& one) { return equals_ignoring_case(one, value); });
}

bool has_limits(const Limits& limits, std::span<const LimitValue> wanted) {
  return std::ranges::all_of(wanted, [&](const LimitValue& one) {
    return find_value(limits, one.limit, one.tres).value_or(no_limit) == one.value;
  });
}

std::string word(const std::string& text) { return text; }
std::string word(QosFlag flag) { return std::string(flag_name(flag)); }
std::string word(AdminLevel level) { return std::string(admin_level_name(level)); }
std::string word(PreemptMode mode) { return std::string(preempt_mode_name(mode)); }
std::string word(std::int64_t number) { return std::to_string(number); }
std::string word(Seconds time) { return time < Seconds(0) ? "-1" : format_long_duration(time); }
std::string word(std::uint32_t number) { return std::to_string(number); }

std::string word(double factor) {
  std::string text = std::to_string(factor);
  text.resize(text.size() - 2);  // Four decimals, as in Slurm.
  return text;
}

template <class Value>
void add(Settings& settings, std::string_view name, const std::optional<Value>& value) {
  if (value) settings.push_back({name, "=", word(*value)});
}

template <class Item>
void add(Settings& settings, std::string_view name, const ListChange<Item>& change) {
  const auto add_list = [&](std::string_view sign, const std::vector<Item>& items) {
    std::vector<std::string> words(items.size());
    std::ranges::transform(items, words.begin(), [](const Item& item) { return word(item); });
    std::ranges::sort(words);
    settings.push_back({name, sign, join(words)});
  };
  if (change.assign) add_list("=", *change.assign);
  if (!change.add.empty()) add_list("+=", change.add);
  if (!change.remove.empty()) add_list("-=", change.remove);
}

// An association belongs to one user, so its limits do not say "per user".
std::string_view limit_name(const LimitRule& rule, PolicyEntity entity) {
  return entity == PolicyEntity::Qos ? rule.name : rule.name.substr(0, rule.name.find("PerUser"));
}

void add_limits(Settings& settings, const EditPolicy& edit) {
  for (const LimitRule& rule : limit_rules()) {
    std::vector<std::string> values;
    for (const LimitValue& value : edit.limits) {
      if (value.limit != rule.limit) continue;
      values.push_back(value.value == no_limit ? concat(value.tres, value.tres.empty() ? "" : "=", no_limit)
                                               : format_limit({value}, rule));
    }
    if (!values.empty()) settings.push_back({limit_name(rule, edit.entity), "=", join(values)});
  }
}

void add_minutes(Settings& settings, std::span<const MinutesChange> changes, std::string_view tres_name,
                 std::string_view wall_name) {
  for (const MinutesChange& change : changes) {
    const std::int64_t minutes = std::abs(change.minutes);
    const bool is_wall = change.tres.empty();
    settings.push_back({is_wall ? wall_name : tres_name, change.minutes < 0 ? "-=" : "+=",
                        is_wall ? format_long_duration(Minutes(minutes)) : concat(change.tres, "=", minutes)});
  }
}

}  // namespace

std::string_view admin_level_name(AdminLevel level) {
  if (level == AdminLevel::None) return "None";
  return level == AdminLevel::Operator ? "Operator" : "Administrator";
}

bool Conditions::admit(const Qos& record) const {
  const Conditions of_qos{.descriptions = descriptions, .limits = limits};
  return *this == of_qos && is_among(descriptions, record.description) && has_limits(record.limits, limits);
}

bool Conditions::admit(const Association& record, const User* user) const {
  const auto is_wanted_qos = [&](const std::string& name) { return is_among(qos, name); };
  const bool admits_user = user != nullptr ? is_among(default_accounts, user->default_account) &&
                                                 admin_level.value_or(user->admin_level) == user->admin_level
                                           : default_accounts.empty() && !admin_level;
  return admits_user && is_among(descriptions, record.description) && is_among(organizations, record.organization) &&
         is_among(parents, record.parent) && is_among(default_qos, record.default_qos) &&
         (qos.empty() || (record.qos && std::ranges::any_of(*record.qos, is_wanted_qos))) &&
         shares.value_or(record.shares) == record.shares && has_limits(record.limits, limits);
}

std::vector<WordedSetting> word_settings(const EditPolicy& edit) {
  Settings settings;
  add(settings, "NewName", edit.new_name);
  add(settings, "Description", edit.description);
  add(settings, "Organization", edit.organization);
  add(settings, "DefaultAccount", edit.default_account);
  add(settings, "AdminLevel", edit.admin_level);
  add(settings, "Coordinators", edit.coordinators);
  add(settings, "Flags", edit.flags);
  if (edit.shares)
    settings.push_back({"Fairshare", "=", edit.shares == shares_of_parent ? "parent" : word(*edit.shares)});
  add_limits(settings, edit);
  add_minutes(settings, edit.budget_changes, "GrpTRESMins", "GrpWall");
  add(settings, "Parent", edit.parent);
  add(settings, "Priority", edit.priority);
  if (edit.clears_priority) settings.push_back({"Priority", "=", "-1"});
  add(settings, "MinPrioThresh", edit.min_priority_to_reserve);
  add(settings, "Preempt", edit.preempts);
  add(settings, "PreemptMode", edit.preempt_mode);
  if (edit.clears_preempt_mode) settings.push_back({"PreemptMode", "=", "cluster"});
  add(settings, "PreemptExemptTime", edit.preempt_exempt_time);
  if (edit.grace_time) settings.push_back({"GraceTime", "=", word(edit.grace_time->count())});
  add(settings, "QOS", edit.qos);
  add(settings, "DefaultQOS", edit.default_qos);
  add(settings, "UsageFactor", edit.usage_factor);
  add(settings, "LimitFactor", edit.limit_factor);
  if (edit.resets_usage) settings.push_back({"RawUsage", "=", "0"});
  add_minutes(settings, edit.usage_changes, "TRESMinsUsed", "WallUsed");
  return settings;
}

}  // namespace trestle
