// `sacctmgr load`: plays a file's lines on a draft of the policy, and gives the sum of their changes.
#include <fmt/core.h>

#include <algorithm>

#include "engine/accounts/policy_editor.h"

namespace trestle::engine {
namespace {

// Keeps the tree and its labels. The root's QOS list stays too, as there is none above it to inherit.
PolicyChanges clear_settings(const Policy& policy) {
  PolicyChanges changes;
  for (std::uint32_t number = 0; number < policy.all_associations().size(); ++number) {
    const AssociationId id{number};
    if (!policy.has(id)) continue;
    const Association& old = policy[id];
    Association bare{old.account, old.user, old.partition, old.parent, old.description, old.organization};
    if (old.account == root_name && old.user.empty()) bare.qos = old.qos;
    changes.associations.push_back({id, std::move(bare)});
  }
  for (const auto& [name, member] : policy.members()) {
    if (name != root_name) changes.users.push_back({name, User{name, member.user.default_account}});
  }
  return changes;
}

// All but root's, those that were named, and the accounts above them.
std::set<AssociationId> unnamed_associations(const std::set<AssociationId>& named, const Policy& policy) {
  const auto is_founding = [&](AssociationId id) {
    return policy[id].account == root_name && (policy[id].user.empty() || policy[id].user == root_name);
  };
  std::set<AssociationId> unnamed;
  for (std::uint32_t number = 0; number < policy.all_associations().size(); ++number) {
    const AssociationId id{number};
    if (policy.has(id) && !named.contains(id) && !is_founding(id)) unnamed.insert(id);
  }
  for (const AssociationId id : named) {
    for (const AssociationId above : policy.ancestors(policy[id])) unnamed.erase(above);
  }
  return unnamed;
}

Result<PolicyEdit> plan_line(EditPolicy command, const EditContext& context) {
  if (command.verb == PolicyVerb::Delete) return fail("a file cannot delete");
  if (command.changes_usage()) return fail("a file cannot change usage");
  if (command.new_name) return fail("a file cannot rename");
  auto edit = plan_edit(std::move(command), context);
  if (edit && edit->descriptions.empty()) return fail("it names an account or a user that does not exist");
  return edit;
}

}  // namespace

Result<PolicyEdit> plan_load(LoadPolicy file, const EditContext& context) {
  Policy draft = context.policy;
  const EditContext drafting{draft, context.cluster, context.qos_has_jobs, context.association_has_jobs, true};
  PolicyEdit whole;
  const auto take = [&](PolicyEdit edit) {
    draft.apply(edit.changes);
    whole.changes.append(edit.changes);
    std::ranges::move(edit.descriptions, std::back_inserter(whole.descriptions));
    std::ranges::move(edit.transactions, std::back_inserter(whole.transactions));
  };
  if (file.is_clean) {
    take({.changes = clear_settings(draft),
          .transactions = {{.action = "Modify Associations", .where = "all", .info = "cleared by load clean"}}});
  }
  std::set<AssociationId> named;
  for (PolicyLine& line : file.lines) {
    const auto refuse = [&](std::string_view cause) { return fail(fmt::format("line {}: {}", line.number, cause)); };
    auto edit = plan_line(std::move(line.edit), drafting);
    if (!edit) return refuse(edit.error().detail);
    for (const auto& change : edit->changes.associations) named.insert(change.key);
    take(std::move(*edit));
    if (whole.descriptions.size() > max_records_per_edit) {
      return refuse(fmt::format("a file may hold {} records", max_records_per_edit));
    }
  }
  if (!file.is_clean) return whole;
  auto removal = plan_removal(unnamed_associations(named, draft), drafting);
  if (!removal) return fail("clean would delete what the file does not name, but " + removal.error().detail);
  if (!removal->descriptions.empty()) {
    Transaction transaction = transaction_of({PolicyVerb::Delete, PolicyEntity::Account}, *removal, draft);
    removal->transactions.push_back(std::move(transaction));
  }
  take(std::move(*removal));
  return whole;
}

}  // namespace trestle::engine
