// The checks that all policy commands share.
#include "engine/accounts/policy_editor.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <limits>
#include <set>

#include "trestle/job.h"
#include "trestle/text.h"

namespace trestle::engine {
namespace {

constexpr std::size_t max_name_bytes = 255;
constexpr std::size_t max_minutes_changes = 1000;
constexpr double max_factor = 1000;

Result<> check_name(const std::string& name) {
  const auto is_odd = [](unsigned char letter) { return letter <= ' ' || letter == 0x7f; };
  if (name.empty() || name.size() > max_name_bytes || name.find_first_of(",|='\"") != std::string::npos ||
      std::ranges::any_of(name, is_odd)) {
    return fail(fmt::format("'{:.80}' is not a name: use 1 to {} bytes, without blanks, quotes or any of , | =", name,
                            max_name_bytes));
  }
  return {};
}

// Keeps the order, as a new user's first account becomes the default.
void normalise(std::vector<std::string>& names, bool ignore_case) {
  std::set<std::string> seen;
  if (ignore_case) std::ranges::transform(names, names.begin(), lower_case);
  std::erase_if(names, [&](const std::string& name) { return !seen.insert(name).second; });
}

void normalise(EditPolicy& command) {
  normalise(command.names, command.entity != PolicyEntity::User);
  normalise(command.users, false);
  normalise(command.partitions, false);
  normalise(command.accounts, true);
  for (auto* change : {&command.qos, &command.preempts}) {
    for (auto* names : {&change->add, &change->remove}) normalise(*names, true);
    if (change->assign) normalise(*change->assign, true);
  }
  for (auto* name : {&command.parent, &command.default_qos, &command.default_account}) {
    if (*name) *name = lower_case(**name);
  }
}

Result<> check_settings_belong(const EditPolicy& command) {
  struct Setting {
    std::string_view name;
    bool is_given;
    std::array<bool, 3> belongs;  // To a QOS, an account, a user.
    bool picks = false;
  };
  const auto settings = std::to_array<Setting>({
      {"Account", !command.accounts.empty(), {true, false, true}, true},
      {"User", !command.users.empty(), {true, false, false}, true},
      {"Partition", !command.partitions.empty(), {false, false, true}, true},
      {"A limit", !command.limits.empty(), {true, true, true}},
      {"Description", command.description.has_value(), {true, true, false}},
      {"Priority", command.priority || command.clears_priority, {true, true, true}},
      {"MinPrioThreshold", command.min_priority_to_reserve.has_value(), {true, true, true}},
      {"Preempt", !command.preempts.empty(), {true, false, false}},
      {"PreemptMode", command.preempt_mode || command.clears_preempt_mode, {true, false, false}},
      {"PreemptExemptTime", command.preempt_exempt_time.has_value(), {true, false, false}},
      {"GraceTime", command.grace_time.has_value(), {true, false, false}},
      {"Flags", !command.flags.empty(), {true, false, false}},
      {"LimitFactor", command.limit_factor.has_value(), {true, false, false}},
      {"UsageFactor", command.usage_factor.has_value(), {true, false, false}},
      {"RawUsage", command.resets_usage, {true, true, true}},
      {"A change to a budget", !command.budget_changes.empty() || !command.usage_changes.empty(), {true, true, true}},
      {"An unused setting", !command.unused.empty(), {true, true, true}},
      {"NewName", command.new_name.has_value(), {false, false, true}},
      {"Coordinator", !command.coordinators.empty(), {false, true, false}},
      {"Parent", command.parent.has_value(), {false, true, false}},
      {"Organization", command.organization.has_value(), {false, true, false}},
      {"Fairshare", command.shares.has_value(), {false, true, true}},
      {"QOS", !command.qos.empty(), {false, true, true}},
      {"DefaultQOS", command.default_qos.has_value(), {false, true, true}},
      {"DefaultAccount", command.default_account.has_value(), {false, false, true}},
      {"AdminLevel", command.admin_level.has_value(), {false, false, true}},
  });
  const auto entity = static_cast<std::size_t>(command.entity);
  constexpr std::array<std::string_view, 3> entity_names = {"a QOS", "an account", "a user"};
  if (entity >= entity_names.size() || command.verb < PolicyVerb::Add || command.verb > PolicyVerb::Delete) {
    return fail("unknown policy command");
  }
  bool sets_something = false;
  for (const Setting& setting : settings) {
    if (!setting.is_given) continue;
    if (!setting.belongs[entity])
      return fail(fmt::format("{} does not apply to {}", setting.name, entity_names[entity]));
    if (setting.picks) continue;
    if (command.verb == PolicyVerb::Delete) return fail(fmt::format("{} does not apply to a deletion", setting.name));
    sets_something = true;
  }
  if (command.verb == PolicyVerb::Modify && !sets_something) return fail("there is nothing to set");
  const bool picks_users = command.entity == PolicyEntity::User && command.verb != PolicyVerb::Add &&
                           !(command.accounts.empty() && command.partitions.empty());
  const bool has_conditions = !command.conditions.empty();
  if (has_conditions && command.verb == PolicyVerb::Add) return fail("an addition takes no conditions");
  if (command.names.empty() && !picks_users && !has_conditions)
    return fail(fmt::format("name {}", entity_names[entity]));
  return {};
}

std::int64_t largest_value(const LimitRule& rule) {
  return rule.is_duration() ? unlimited_time.count() - 1 : max_amount;
}

Result<> check_limit(const LimitValue& value, PolicyEntity entity, const TresCatalog& tres) {
  const auto rule = std::ranges::find(limit_rules(), value.limit, &LimitRule::limit);
  if (rule == limit_rules().end()) return fail("unknown limit");
  if (entity != PolicyEntity::Qos && !rule->for_associations()) {
    return fail(fmt::format("{} applies only to a QOS", rule->name));
  }
  if (value.value < no_limit || value.value > largest_value(*rule) || rule->per_tres() == value.tres.empty()) {
    return fail(fmt::format("bad value for {}", rule->name));
  }
  if (!rule->per_tres() || value.value == no_limit) return {};
  if (!tres.find(value.tres)) {
    return fail(fmt::format("no TRES known by type {}; this cluster has {}", value.tres, join(tres.names(), ", ")));
  }
  if (rule->qos_reasons[static_cast<std::size_t>(kind_of_tres(value.tres))].empty()) {
    return fail(fmt::format("{} cannot limit {}", rule->name, value.tres));
  }
  return {};
}

Result<> check_minutes(std::span<const MinutesChange> changes, PolicyEntity entity, const TresCatalog& tres) {
  if (changes.size() > max_minutes_changes)
    return fail(fmt::format("a command may change {} budgets", max_minutes_changes));
  for (const MinutesChange& change : changes) {
    if (change.minutes < -max_amount) return fail("too many minutes");
    TRESTLE_TRY(check_limit({change.budget(), change.tres, std::abs(change.minutes)}, entity, tres));
  }
  return {};
}

Result<> check_factors(const EditPolicy& command) {
  const auto is_in_range = [](double factor) { return factor >= 0 && factor <= max_factor; };
  if (const auto factor = command.limit_factor;
      factor && *factor != no_limit && (!is_in_range(*factor) || *factor == 0)) {
    return fail(fmt::format("LimitFactor must be above 0 and at most {}; -1 clears it", max_factor));
  }
  // Usage is counted in whole thousandths.
  if (const auto factor = command.usage_factor;
      factor && (!is_in_range(*factor) || std::abs(std::remainder(*factor * 1000, 1)) > 1e-6)) {
    return fail(fmt::format("UsageFactor must be from 0 to {}, in steps of 0.001", max_factor));
  }
  return {};
}

Result<> check_preemption(const EditPolicy& command) {
  constexpr std::int64_t largest = std::numeric_limits<std::uint32_t>::max();
  if (command.preempt_mode && preempt_mode_name(*command.preempt_mode).empty()) return fail("unknown PreemptMode");
  if (const auto grace = command.grace_time; grace && (grace->count() < 0 || grace->count() > largest))
    return fail(fmt::format("GraceTime must be from 0 to {} seconds", largest));
  if (command.preempt_exempt_time > Seconds(largest))
    return fail(fmt::format("PreemptExemptTime must be at most {} seconds", largest));
  if (const auto least = command.min_priority_to_reserve; least && (*least < no_limit || *least > largest))
    return fail(fmt::format("MinPrioThreshold must be from 0 to {}; -1 clears it", largest));
  return {};
}

Result<> check_values(const EditPolicy& command, const EditContext& context) {
  for (const std::string& cluster : command.clusters) {
    const std::string& own = context.cluster.config().cluster_name;
    if (!equals_ignoring_case(cluster, own)) return fail(fmt::format("this cluster is {}, not {}", own, cluster));
  }
  std::size_t records = 1;
  for (const auto* names : {&command.names, &command.accounts, &command.users, &command.partitions}) {
    records *= std::max<std::size_t>(names->size(), 1);
    if (records > max_records_per_edit) return fail(fmt::format("a command may name {} records", max_records_per_edit));
    for (const std::string& name : *names) TRESTLE_TRY(check_name(name));
  }
  for (const auto* text : {&command.description, &command.organization}) {
    if (*text && (*text)->size() > max_text_bytes) return fail(fmt::format("a text may have {} bytes", max_text_bytes));
  }
  for (const LimitValue& value : command.limits)
    TRESTLE_TRY(check_limit(value, command.entity, context.cluster.tres()));
  for (const auto* changes : {&command.budget_changes, &command.usage_changes}) {
    TRESTLE_TRY(check_minutes(*changes, command.entity, context.cluster.tres()));
  }
  if (command.new_name) TRESTLE_TRY(check_name(*command.new_name));

  TRESTLE_TRY(check_factors(command));
  TRESTLE_TRY(check_preemption(command));
  std::vector<std::string> coordinators;
  apply_list_change(coordinators, command.coordinators);
  for (const std::string& name : coordinators) {
    if (context.policy.find_member(name) == nullptr) return fail(fmt::format("there is no user {:.80}", name));
  }

  std::vector<QosFlag> flags;
  apply_list_change(flags, command.flags);
  if (std::ranges::any_of(flags, [](QosFlag flag) { return flag_name(flag).empty(); })) return fail("unknown QOS flag");
  if (command.admin_level &&
      (*command.admin_level < AdminLevel::None || *command.admin_level > AdminLevel::Administrator)) {
    return fail("unknown AdminLevel");
  }

  std::vector<std::string> qos_names;
  apply_list_change(qos_names, command.qos);
  std::vector<std::string> victims;
  apply_list_change(victims, command.preempts);
  qos_names.insert(qos_names.end(), victims.begin(), victims.end());
  if (command.default_qos && !command.default_qos->empty()) qos_names.push_back(*command.default_qos);
  for (const std::string& name : qos_names) {
    if (!context.policy.find_qos(name)) return fail("there is no QOS " + name);
  }
  if (command.verb != PolicyVerb::Delete) {
    for (const std::string& name : command.accounts) {
      if (!context.policy.find_account(name)) return fail("there is no account " + name);
    }
  }
  return {};
}

// Leaves the names of the QOS or accounts that meet the conditions.
void pick_by_conditions(EditPolicy& command, const Policy& policy) {
  const std::set<std::string> named(command.names.begin(), command.names.end());
  command.names.clear();
  const auto pick = [&](const std::string& name) {
    if (named.empty() || named.contains(name)) command.names.push_back(name);
  };
  if (command.entity == PolicyEntity::Qos) {
    for (const auto& qos : policy.all_qos()) {
      if (qos && command.conditions.admit(*qos)) pick(qos->name);
    }
    return;
  }
  for (const auto& account : policy.all_associations()) {
    if (account && account->user.empty() && command.conditions.admit(*account, nullptr)) pick(account->account);
  }
}

Result<PolicyEdit> plan_for_entity(const EditPolicy& command, const EditContext& context) {
  if (command.entity == PolicyEntity::Qos) return plan_qos_edit(command, context);
  if (command.entity == PolicyEntity::Account) return plan_account_edit(command, context);
  return command.new_name ? plan_renaming(command, context) : plan_user_edit(command, context);
}

}  // namespace

Result<> change_limits(Limits& limits, const EditPolicy& command, std::string_view owner) {
  apply_changes(limits, command.limits);
  for (const MinutesChange& change : command.budget_changes) {
    const std::string name =
        fmt::format("{}{}{}", rule_of(change.budget()).name, change.tres.empty() ? "" : " for ", change.tres);
    const auto budget = find_value(limits, change.budget(), change.tres);
    if (!budget) return fail(fmt::format("{} has no {} to change: set one with =", owner, name));
    const LimitValue changed{change.budget(), change.tres, *budget + change.minutes};
    if (changed.value < 0 || changed.value > largest_value(rule_of(changed.limit))) {
      return fail(fmt::format("the {} of {} is {} minutes, and cannot become {}", name, owner, *budget, changed.value));
    }
    apply_changes(limits, {&changed, 1});
  }
  return {};
}

Result<PolicyEdit> plan_edit(EditPolicy command, const EditContext& context) {
  normalise(command);
  TRESTLE_TRY(check_settings_belong(command));
  TRESTLE_TRY(check_values(command, context));
  if (command.entity != PolicyEntity::User && !command.conditions.empty()) pick_by_conditions(command, context.policy);
  auto edit = plan_for_entity(command, context);
  if (edit && !edit->descriptions.empty()) edit->transactions.push_back(transaction_of(command, *edit, context.policy));
  return edit;
}

Result<PolicyChanges> plan_enrolment(const std::string& user, const Policy& policy) {
  if (const auto named = check_name(user); !named) return fail(ErrorCode::InvalidUser, named.error().detail);
  const std::string account(enrolment_account);
  PolicyChanges changes;
  const auto add = [&](Association association) {
    const auto id = static_cast<AssociationId>(policy.all_associations().size() + changes.associations.size());
    changes.associations.push_back({id, std::move(association)});
  };
  if (!policy.find_account(account)) {
    add({.account = account,
         .parent = std::string(root_name),
         .description = "users enrolled at first use",
         .organization = account});
  }
  add({account, user});
  changes.users.push_back({user, User{user, account}});
  return changes;
}

}  // namespace trestle::engine
