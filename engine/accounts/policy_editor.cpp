// The checks that all policy commands share.
#include "engine/accounts/policy_editor.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <set>

#include "trestle/job.h"
#include "trestle/text.h"

namespace trestle::engine {
namespace {

constexpr std::size_t max_name_bytes = 255;
constexpr std::size_t max_records_per_edit = 1'000'000;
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
  for (auto* names : {&command.accounts, &command.qos.add, &command.qos.remove}) normalise(*names, true);
  if (command.qos.assign) normalise(*command.qos.assign, true);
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
      {"Priority", command.priority.has_value(), {true, false, false}},
      {"Flags", !command.flags.empty(), {true, false, false}},
      {"LimitFactor", command.limit_factor.has_value(), {true, false, false}},
      {"UsageFactor", command.usage_factor.has_value(), {true, false, false}},
      {"RawUsage", command.resets_usage, {true, true, true}},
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
  if (command.names.empty() && !picks_users) return fail(fmt::format("name {}", entity_names[entity]));
  return {};
}

Result<> check_limit(const LimitValue& value, PolicyEntity entity, const TresCatalog& tres) {
  const auto rule = std::ranges::find(limit_rules(), value.limit, &LimitRule::limit);
  if (rule == limit_rules().end()) return fail("unknown limit");
  if (entity != PolicyEntity::Qos && !rule->for_associations()) {
    return fail(fmt::format("{} applies only to a QOS", rule->name));
  }
  const std::int64_t most = rule->is_duration() ? unlimited_time.count() - 1 : max_amount;
  if (value.value < no_limit || value.value > most || rule->per_tres() == value.tres.empty()) {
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

  TRESTLE_TRY(check_factors(command));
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

}  // namespace

Result<PolicyEdit> plan_edit(EditPolicy command, const EditContext& context) {
  normalise(command);
  TRESTLE_TRY(check_settings_belong(command));
  TRESTLE_TRY(check_values(command, context));
  if (command.entity == PolicyEntity::Qos) return plan_qos_edit(command, context);
  if (command.entity == PolicyEntity::Account) return plan_account_edit(command, context);
  return plan_user_edit(command, context);
}

Result<PolicyEdit> plan_load(LoadPolicy file, const EditContext& context) {
  Policy draft = context.policy;
  const EditContext drafting{draft, context.cluster, context.qos_has_jobs, context.association_has_jobs, true};
  PolicyEdit whole;
  for (PolicyLine& line : file.lines) {
    const auto refuse = [&](std::string_view cause) { return fail(fmt::format("line {}: {}", line.number, cause)); };
    if (line.edit.verb == PolicyVerb::Delete) return refuse("a file cannot delete");
    if (line.edit.resets_usage) return refuse("a file cannot set RawUsage");
    auto edit = plan_edit(std::move(line.edit), drafting);
    if (!edit) return refuse(edit.error().detail);
    if (edit->descriptions.empty()) return refuse("it names an account or a user that does not exist");
    draft.apply(edit->changes);
    whole.changes.append(edit->changes);
    std::ranges::move(edit->descriptions, std::back_inserter(whole.descriptions));
    if (whole.descriptions.size() > max_records_per_edit) {
      return refuse(fmt::format("a file may hold {} records", max_records_per_edit));
    }
  }
  return whole;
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
