// Adding, changing and deleting a QOS.
#include <fmt/core.h>

#include <algorithm>
#include <map>
#include <set>

#include "engine/accounts/policy_editor.h"
#include "engine/base/lists.h"

namespace trestle::engine {
namespace {

void set_own_limits(std::vector<OwnLimits>& all, const std::vector<std::string>& holders, const Limits& changes) {
  for (const std::string& holder : holders) {
    auto own = std::ranges::lower_bound(all, holder, {}, &OwnLimits::holder);
    if (own == all.end() || own->holder != holder) own = all.insert(own, {holder});
    apply_changes(own->limits, changes);
    if (own->limits.empty()) all.erase(own);
  }
}

// Naming accounts or users narrows the change to them, which makes sense for their own limits only.
Result<> narrow_to_holders(Qos& qos, const EditPolicy& command) {
  const bool for_accounts = !command.accounts.empty();
  const auto is_own = [&](const LimitValue& value) {
    return rule_of(value.limit).scope == (for_accounts ? Scope::Account : Scope::User);
  };
  if (for_accounts && !command.users.empty()) return fail("name either accounts or users, not both");
  EditPolicy rest = command;
  std::erase_if(rest.limits, is_own);
  if (!word_settings(rest).empty()) {
    return fail(for_accounts ? "only a per-account limit, such as MaxTRESPerAccount, can be set for one account"
                             : "only a per-user limit, such as MaxTRESPerUser, can be set for one user");
  }
  set_own_limits(qos.account_limits, command.accounts, command.limits);
  set_own_limits(qos.user_limits, command.users, command.limits);
  return {};
}

Result<> apply_settings(Qos& qos, const EditPolicy& command) {
  if (!command.accounts.empty() || !command.users.empty()) return narrow_to_holders(qos, command);
  if (command.description) qos.description = *command.description;
  if (command.priority || command.clears_priority) qos.priority = command.priority.value_or(0);
  if (const auto least = command.min_priority_to_reserve)
    qos.min_priority_to_reserve = *least == no_limit ? 0 : static_cast<std::uint32_t>(*least);
  if (command.preempt_mode || command.clears_preempt_mode) qos.preempt_mode = command.preempt_mode;
  if (command.grace_time) qos.grace_time = *command.grace_time;
  if (const auto time = command.preempt_exempt_time) qos.preempt_exempt_time = *time < Seconds(0) ? std::nullopt : time;
  apply_list_change(qos.preempts, command.preempts);
  if (command.limit_factor) qos.limit_factor = *command.limit_factor == no_limit ? std::nullopt : command.limit_factor;
  if (command.usage_factor) qos.usage_factor = *command.usage_factor;
  apply_list_change(qos.flags, command.flags);
  return change_limits(qos.limits, command, "QOS " + qos.name);
}

Result<> check_deletable(QosId id, const EditPolicy& command, const EditContext& context) {
  const std::string& name = context.policy[id].name;
  if (!command.accounts.empty() || !command.users.empty()) {
    return fail("to clear an account's or a user's own limit, set it to -1");
  }
  if (context.qos_has_jobs(id)) return fail(fmt::format("QOS {} still has jobs", name));
  for (const auto& association : context.policy.all_associations()) {
    if (association && association->default_qos == name) {
      return fail(fmt::format("QOS {} is the default of {} {}", name, association->user.empty() ? "account" : "user",
                              association->user.empty() ? association->account : association->user));
    }
  }
  return {};
}

void drop_from_lists(const std::vector<std::string>& names, const Policy& policy, PolicyChanges& changes) {
  const auto is_deleted = [&](const std::string& name) { return contains(names, name); };
  for (std::uint32_t id = 0; id < policy.all_associations().size(); ++id) {
    const auto& association = policy.all_associations()[id];
    if (!association || !association->qos || std::ranges::none_of(*association->qos, is_deleted)) continue;
    changes.associations.push_back({AssociationId{id}, association});
    std::erase_if(*changes.associations.back().record->qos, is_deleted);
  }
  for (std::uint32_t id = 0; id < policy.all_qos().size(); ++id) {
    const auto& qos = policy.all_qos()[id];
    if (!qos || is_deleted(qos->name) || std::ranges::none_of(qos->preempts, is_deleted)) continue;
    changes.qos.push_back({QosId{id}, qos});
    std::erase_if(changes.qos.back().record->preempts, is_deleted);
  }
}

// In a loop, jobs would take each other's places for ever. The policy has none, so a new one runs through a change.
Result<> check_for_loops(const PolicyChanges& changes, const Policy& policy) {
  std::map<std::string_view, const Qos*> changed;
  for (const auto& change : changes.qos) changed[change.record->name] = &*change.record;
  for (const auto& [name, qos] : changed) {
    if (!policy.find_qos(name)) continue;  // No list names it yet.
    std::set<std::string_view> reached;
    for (std::vector<const Qos*> open{qos}; !open.empty();) {
      const Qos& preemptor = *open.back();
      open.pop_back();
      for (const std::string& victim : preemptor.preempts) {
        if (victim == name)
          return fail(fmt::format("QOS Preemption loop detected: {} would preempt itself{}", name,
                                  &preemptor == qos ? "" : " by way of " + preemptor.name));
        if (!reached.insert(victim).second) continue;
        open.push_back(changed.contains(victim) ? changed.at(victim) : &policy[*policy.find_qos(victim)]);
      }
    }
  }
  return {};
}

}  // namespace

Result<PolicyEdit> plan_qos_edit(const EditPolicy& command, const EditContext& context) {
  const Policy& policy = context.policy;
  PolicyEdit edit;
  for (const std::string& name : command.names) {
    const auto existing = policy.find_qos(name);
    if (passes_over(existing.has_value(), command, context)) continue;
    const QosId id = existing.value_or(static_cast<QosId>(policy.all_qos().size() + edit.changes.qos.size()));
    std::optional<Qos> record;
    if (command.verb == PolicyVerb::Delete) {
      TRESTLE_TRY(check_deletable(id, command, context));
    } else {
      record = existing ? policy[id] : Qos{name, name};
      TRESTLE_TRY(apply_settings(*record, command));
    }
    edit.changes.qos.push_back({id, std::move(record)});
    edit.descriptions.push_back(name);
  }
  if (command.verb == PolicyVerb::Delete) drop_from_lists(command.names, policy, edit.changes);
  if (!command.preempts.empty()) TRESTLE_TRY(check_for_loops(edit.changes, policy));
  return edit;
}

}  // namespace trestle::engine
