// `modify user set NewName`. The associations keep their ids, and with them their usage.
#include <fmt/core.h>

#include <algorithm>

#include "engine/accounts/policy_editor.h"
#include "engine/base/lists.h"

namespace trestle::engine {
namespace {

void rename_in_qos(const std::string& from, const std::string& to, const Policy& policy, PolicyChanges& changes) {
  for (std::uint32_t number = 0; number < policy.all_qos().size(); ++number) {
    const QosId id{number};
    if (!policy.has(id)) continue;
    const std::vector<OwnLimits>& all = policy[id].user_limits;
    const auto own = std::ranges::find(all, from, &OwnLimits::holder);
    if (own == all.end()) continue;
    Qos qos = policy[id];
    std::erase_if(qos.user_limits, [&](const OwnLimits& each) { return each.holder == from || each.holder == to; });
    qos.user_limits.insert(std::ranges::lower_bound(qos.user_limits, to, {}, &OwnLimits::holder), {to, own->limits});
    changes.qos.push_back({id, std::move(qos)});
  }
}

}  // namespace

Result<PolicyEdit> plan_renaming(const EditPolicy& command, const EditContext& context) {
  const Policy& policy = context.policy;
  if (command.verb != PolicyVerb::Modify || command.names.size() != 1 || !command.accounts.empty() ||
      !command.partitions.empty() || !command.conditions.empty() || !command.unused.empty() ||
      word_settings(command).size() != 1) {
    return fail("NewName takes one user, picked by name alone, and no other setting");
  }
  const std::string& from = command.names[0];
  const std::string to = command.new_name.value_or(from);
  const Policy::Member* member = policy.find_member(from);
  if (member == nullptr) return PolicyEdit();
  if (from == root_name) return fail("root cannot be renamed");
  if (policy.find_member(to) != nullptr) return fail(fmt::format("there is a user {} already", to));
  if (std::ranges::any_of(member->associations, context.association_has_jobs)) return fail(from + " still has jobs");

  PolicyEdit edit{.descriptions = {from}};
  for (std::uint32_t number = 0; number < policy.all_associations().size(); ++number) {
    const AssociationId id{number};
    if (!policy.has(id) || (policy[id].user != from && !contains(policy[id].coordinators, from))) continue;
    Association association = policy[id];
    if (association.user == from) association.user = to;
    std::ranges::replace(association.coordinators, from, to);
    std::ranges::sort(association.coordinators);
    edit.changes.associations.push_back({id, std::move(association)});
  }
  rename_in_qos(from, to, policy, edit.changes);
  edit.changes.users = {{from, std::nullopt}, {to, User{to, member->user.default_account, member->user.admin_level}}};
  return edit;
}

}  // namespace trestle::engine
