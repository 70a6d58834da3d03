// Says what an edit changes: to the one who asked, and on the record.
#include <fmt/core.h>

#include <algorithm>
#include <array>

#include "engine/accounts/policy_editor.h"
#include "engine/base/lists.h"
#include "trestle/text.h"

namespace trestle::engine {
namespace {

constexpr std::size_t max_records_listed = 100;

void name_accounts(PolicyEdited& answer, const EditPolicy& command, const PolicyEdit& edit, const Policy& policy) {
  const bool sets_own_record = command.description || command.organization || !command.coordinators.empty();
  for (const auto& [id, record] : edit.changes.associations) {
    const Association& association = record ? *record : policy[id];
    if (association.user.empty() && (!record || !policy.has(id) || sets_own_record)) {
      answer.names.push_back(association.account);
    }
  }
}

void name_users(PolicyEdited& answer, const EditPolicy& command, const PolicyEdit& edit, const Policy& policy) {
  for (const auto& [name, record] : edit.changes.users) {
    const bool is_new = policy.find_member(name) == nullptr;
    if (is_new == (command.verb == PolicyVerb::Add)) answer.names.push_back(name);
  }
}

// A line of a file adds, or changes what is there already.
PolicyVerb true_verb(const EditPolicy& command, const PolicyEdit& edit, const Policy& policy) {
  const auto is_known = [&](const auto& change) { return policy.has(change.key); };
  const bool adds_nothing =
      std::ranges::all_of(edit.changes.qos, is_known) && std::ranges::all_of(edit.changes.associations, is_known);
  return command.verb == PolicyVerb::Add && adds_nothing ? PolicyVerb::Modify : command.verb;
}

// In Slurm's words, which scripts filter by.
std::string action_of(const EditPolicy& command, PolicyVerb verb, const PolicyEdited& answer) {
  constexpr std::array<std::string_view, 3> verbs = {"Add", "Modify", "Remove"};
  constexpr std::array<std::string_view, 3> entities = {"QOS", "Accounts", "Users"};
  if (!command.coordinators.add.empty()) return "Add Account Coord";
  if (!command.coordinators.remove.empty()) return "Remove Account Coords";
  return fmt::format("{} {}", verbs.at(raw(verb)),
                     answer.names.empty() ? "Associations" : entities.at(raw(command.entity)));
}

std::string list_records(std::span<const std::string> records) {
  if (records.size() <= max_records_listed) return join(records, "; ");
  return fmt::format("{}; and {} more", join(records.first(max_records_listed), "; "),
                     records.size() - max_records_listed);
}

std::string list_settings(const EditPolicy& command) {
  std::vector<std::string> settings;
  if (command.entity == PolicyEntity::Qos) {
    if (!command.accounts.empty()) settings.push_back("Account=" + list_records(command.accounts));
    if (!command.users.empty()) settings.push_back("User=" + list_records(command.users));
  }
  for (const auto& [name, sign, value] : word_settings(command))
    settings.push_back(fmt::format("{}{}{}", name, sign, value));
  return join(settings, " ");
}

}  // namespace

PolicyEdited answer_of(const EditPolicy& command, const PolicyEdit& edit, const Policy& policy) {
  PolicyEdited answer{edit.descriptions};
  if (command.entity == PolicyEntity::Qos) {
    answer.names = edit.descriptions;
    return answer;
  }
  (command.entity == PolicyEntity::Account ? name_accounts : name_users)(answer, command, edit, policy);
  if (command.verb == PolicyVerb::Modify && !sets_association(command) && !command.parent) return answer;
  for (const auto& [id, record] : edit.changes.associations) {
    if (record && command.verb == PolicyVerb::Delete) continue;  // It has only lost a coordinator.
    const Association& association = record ? *record : policy[id];
    answer.associations.push_back({association.account, association.user, association.partition, association.parent});
  }
  return answer;
}

Transaction transaction_of(const EditPolicy& command, const PolicyEdit& edit, const Policy& policy) {
  const PolicyEdited answer = answer_of(command, edit, policy);
  Transaction transaction{.action = action_of(command, true_verb(command, edit, policy), answer),
                          .where = list_records(edit.descriptions),
                          .info = list_settings(command)};
  std::vector<std::string>& accounts = transaction.accounts;
  std::vector<std::string>& users = transaction.users;
  if (command.entity == PolicyEntity::Qos) {
    accounts = command.accounts;
    users = command.users;
  } else {
    (command.entity == PolicyEntity::Account ? accounts : users) = answer.names;
  }
  for (const AssociationName& association : answer.associations) {
    accounts.push_back(association.account);
    if (!association.user.empty()) users.push_back(association.user);
  }
  for (const auto* names : {&command.coordinators.add, &command.coordinators.remove}) {
    users.insert(users.end(), names->begin(), names->end());
  }
  if (command.new_name) users.push_back(*command.new_name);
  sort_and_deduplicate(accounts);
  sort_and_deduplicate(users);
  return transaction;
}

}  // namespace trestle::engine
