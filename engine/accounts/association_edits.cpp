// Adding, changing and deleting accounts and users.
#include <fmt/core.h>

#include <algorithm>
#include <set>

#include "engine/accounts/policy_editor.h"
#include "engine/base/lists.h"

namespace trestle::engine {
namespace {

std::string describe(const Association& association) {
  if (association.user.empty()) return association.account;
  return fmt::format("{} in account {}{}{}", association.user, association.account,
                     association.partition.empty() ? "" : ", partition ", association.partition);
}

// Applies the settings and records the result. Without `id`, the association is new.
Result<> put(PolicyEdit& edit, std::optional<AssociationId> id, Association association, const EditPolicy& command,
             const Policy& policy) {
  if (command.description) association.description = *command.description;
  if (command.organization) association.organization = *command.organization;
  if (command.shares) association.shares = *command.shares;
  if (command.priority || command.clears_priority) association.priority = command.priority;
  if (const auto least = command.min_priority_to_reserve)
    association.min_priority_to_reserve =
        *least == no_limit ? std::nullopt : std::optional(static_cast<std::uint32_t>(*least));
  if (command.default_qos) association.default_qos = *command.default_qos;
  if (command.qos.assign && command.qos.assign->empty() && command.qos.add.empty()) {
    association.qos.reset();
  } else if (!command.qos.empty()) {
    association.qos = policy.effective(association).qos.value_or(std::vector<std::string>());
    apply_list_change(*association.qos, command.qos);
  }
  apply_list_change(association.coordinators, command.coordinators);
  TRESTLE_TRY(change_limits(association.limits, command, describe(association)));
  if (!association.default_qos.empty() && !policy.allows_qos(association, association.default_qos)) {
    return fail(
        fmt::format("{} would not be allowed its default QOS, {}", describe(association), association.default_qos));
  }
  const auto new_id = static_cast<AssociationId>(policy.all_associations().size() + edit.changes.associations.size());
  edit.descriptions.push_back(describe(association));
  edit.changes.associations.push_back({id.value_or(new_id), std::move(association)});
  return {};
}

// A later user of the same name must not inherit a deleted one's rights.
void dismiss_coordinators(PolicyChanges& changes, const std::set<AssociationId>& doomed, const Policy& policy) {
  std::set<std::string> deleted;
  for (const auto& user : changes.users) deleted.insert(user.key);
  const auto is_deleted = [&](const std::string& name) { return deleted.contains(name); };
  for (std::uint32_t number = 0; number < policy.all_associations().size(); ++number) {
    const AssociationId id{number};
    if (!policy.has(id) || doomed.contains(id) || std::ranges::none_of(policy[id].coordinators, is_deleted)) continue;
    Association account = policy[id];
    std::erase_if(account.coordinators, is_deleted);
    changes.associations.push_back({id, std::move(account)});
  }
}

// Calls `visit` with each association in or below the account, and how many levels below it lies.
template <class Visit>
void for_each_below(AssociationId account, const Policy& policy, Visit visit) {
  visit(account, std::size_t{0});
  for (std::uint32_t id = 0; id < policy.all_associations().size(); ++id) {
    if (!policy.has(AssociationId{id})) continue;
    const auto chain = policy.ancestors(policy[AssociationId{id}]);
    const auto place = std::ranges::find(chain, account);
    if (place != chain.end()) visit(AssociationId{id}, static_cast<std::size_t>(place - chain.begin()) + 1);
  }
}

Result<> set_parent(Association& account, std::optional<AssociationId> id, const std::string& parent,
                    const Policy& policy) {
  if (!policy.find_account(parent)) return fail("there is no account " + parent);
  account.parent = parent;
  const auto chain = policy.ancestors(account);
  if (id && contains(chain, *id)) return fail(fmt::format("account {} cannot lie below itself", account.account));
  std::size_t levels_below = 0;
  if (id)
    for_each_below(*id, policy,
                   [&](AssociationId, std::size_t level) { levels_below = std::max(levels_below, level); });
  if (chain.size() + levels_below >= max_account_depth) {
    return fail(fmt::format("the account tree may have {} levels", max_account_depth));
  }
  return {};
}

std::vector<AssociationId> pick_associations(const Policy::Member& member, const EditPolicy& command,
                                             const Policy& policy) {
  std::vector<AssociationId> picked = member.associations;
  std::erase_if(picked, [&](AssociationId id) {
    return (!command.accounts.empty() && !contains(command.accounts, policy[id].account)) ||
           (!command.partitions.empty() && !contains(command.partitions, policy[id].partition)) ||
           !command.conditions.admit(policy[id], &member.user);
  });
  return picked;
}

std::vector<const Policy::Member*> pick_members(const EditPolicy& command, const Policy& policy) {
  std::vector<const Policy::Member*> members;
  if (command.names.empty()) {
    for (const auto& [name, member] : policy.members()) members.push_back(&member);
  }
  for (const std::string& name : command.names) {
    if (const Policy::Member* member = policy.find_member(name)) members.push_back(member);
  }
  return members;
}

// `joining` are the accounts that this command adds the user to.
Result<> put_user(PolicyEdit& edit, const Policy::Member& member, const std::vector<std::string>& joining,
                  const EditPolicy& command, const Policy& policy) {
  User user = member.user;
  if (command.default_account) user.default_account = *command.default_account;
  if (command.admin_level) user.admin_level = *command.admin_level;
  const auto is_default = [&](AssociationId id) { return policy[id].account == user.default_account; };
  if (!contains(joining, user.default_account) && std::ranges::none_of(member.associations, is_default)) {
    return fail(fmt::format("{} is not in account {}, so it cannot be the default", user.name, user.default_account));
  }
  edit.changes.users.push_back({member.user.name, std::move(user)});
  return {};
}

Result<PolicyEdit> add_users(const EditPolicy& command, const EditContext& context) {
  const Policy& policy = context.policy;
  std::vector<std::string> accounts = command.accounts;
  if (accounts.empty() && command.default_account) accounts.push_back(*command.default_account);
  if (accounts.empty()) return fail("name the user's account, as in Account=physics");
  if (!policy.find_account(accounts[0])) return fail("there is no account " + accounts[0]);
  const std::vector<std::string> partitions =
      command.partitions.empty() ? std::vector<std::string>(1) : command.partitions;

  PolicyEdit edit;
  for (const std::string& name : command.names) {
    const Policy::Member newcomer{{name, accounts[0]}};
    const Policy::Member* known = policy.find_member(name);
    const Policy::Member& member = known != nullptr ? *known : newcomer;
    const std::size_t records_before = edit.descriptions.size();
    for (const std::string& account : accounts) {
      for (const std::string& partition : partitions) {
        const auto id = policy.find_association(member, account, partition);
        if (passes_over(id.has_value(), command, context)) continue;
        TRESTLE_TRY(put(edit, id, id ? policy[*id] : Association{account, name, partition}, command, policy));
      }
    }
    if (edit.descriptions.size() > records_before) TRESTLE_TRY(put_user(edit, member, accounts, command, policy));
  }
  return edit;
}

}  // namespace

bool sets_association(const EditPolicy& command) {
  return command.changes_usage() || command.shares || command.default_qos || !command.qos.empty() ||
         !command.limits.empty() || !command.budget_changes.empty() || !command.unused.empty() || command.priority ||
         command.clears_priority || command.min_priority_to_reserve;
}

Result<PolicyEdit> plan_removal(const std::set<AssociationId>& doomed, const EditContext& context) {
  const Policy& policy = context.policy;
  PolicyEdit edit;
  std::set<std::string> users;
  for (const AssociationId id : doomed) {
    const Association& association = policy[id];
    if (association.account == root_name && (association.user.empty() || association.user == root_name)) {
      return fail("root cannot be deleted");
    }
    if (context.association_has_jobs(id)) return fail(describe(association) + " still has jobs");
    if (!association.user.empty()) users.insert(association.user);
    edit.changes.associations.push_back({id, std::nullopt});
    edit.descriptions.push_back(describe(association));
  }
  for (const std::string& name : users) {
    const Policy::Member& member = *policy.find_member(name);
    std::vector<std::string_view> accounts_left;
    for (const AssociationId id : member.associations) {
      if (!doomed.contains(id)) accounts_left.emplace_back(policy[id].account);
    }
    if (accounts_left.empty()) {
      edit.changes.users.push_back({name, std::nullopt});
    } else if (!contains(accounts_left, member.user.default_account)) {
      return fail(fmt::format("{} is the default account of {}: change that first", member.user.default_account, name));
    }
  }
  dismiss_coordinators(edit.changes, doomed, policy);
  return edit;
}

Result<PolicyEdit> plan_account_edit(const EditPolicy& command, const EditContext& context) {
  const Policy& policy = context.policy;
  PolicyEdit edit;
  std::set<AssociationId> doomed;
  for (const std::string& name : command.names) {
    const auto id = policy.find_account(name);
    if (passes_over(id.has_value(), command, context)) continue;
    if (command.verb == PolicyVerb::Delete) {
      for_each_below(*id, policy, [&](AssociationId below, std::size_t) { doomed.insert(below); });
      continue;
    }
    const std::string parent = command.parent.value_or(std::string(root_name));
    Association account =
        id ? policy[*id]
           : Association{.account = name, .description = name, .organization = parent == root_name ? name : parent};
    if (!id || (command.parent && parent != account.parent)) TRESTLE_TRY(set_parent(account, id, parent, policy));
    TRESTLE_TRY(put(edit, id, std::move(account), command, policy));
  }
  return command.verb == PolicyVerb::Delete ? plan_removal(doomed, context) : edit;
}

Result<PolicyEdit> plan_user_edit(const EditPolicy& command, const EditContext& context) {
  const Policy& policy = context.policy;
  if (command.verb == PolicyVerb::Add) return add_users(command, context);
  PolicyEdit edit;
  std::set<AssociationId> doomed;
  for (const Policy::Member* member : pick_members(command, policy)) {
    const std::vector<AssociationId> picked = pick_associations(*member, command, policy);
    if (command.verb == PolicyVerb::Delete) doomed.insert(picked.begin(), picked.end());
    if (sets_association(command)) {
      for (const AssociationId id : picked) TRESTLE_TRY(put(edit, id, policy[id], command, policy));
    }
    if (!picked.empty() && (command.default_account || command.admin_level)) {
      TRESTLE_TRY(put_user(edit, *member, {}, command, policy));
      edit.descriptions.push_back(member->user.name);
    }
  }
  return command.verb == PolicyVerb::Delete ? plan_removal(doomed, context) : edit;
}

}  // namespace trestle::engine
