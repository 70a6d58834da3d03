// Reads the names, conditions and settings of `sacctmgr add`, `modify` and `delete`.
#include <array>
#include <utility>

#include "apps/commands/requests/accounting.h"
#include "apps/commands/syntax/compose.h"
#include "trestle/text.h"
#include "trestle/units.h"

namespace trestle::commands {
namespace {

/// For each `PolicyEntity`.
constexpr std::array<std::string_view, 3> entity_words = {"qos", "account", "user"};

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

Result<> add_condition(EditPolicy& edit, const Setting& setting, std::string_view word) {
  const auto is_condition = read_condition(edit.conditions, setting);
  TRESTLE_TRY(is_condition);
  if (*is_condition) return {};
  return fail_plainly(compose(" Unknown condition: {}. What is to change goes after 'set' in a modify command.", word));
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
      TRESTLE_TRY(add_condition(edit, setting, word));
    }
  }
  if (line.entity == Entity::Coordinator) return as_coordinator_edit(std::move(edit));
  if (is_addition && edit.names.empty())
    return fail_plainly(compose(" Need name of {} to add.",
                                line.entity == Entity::Cluster ? "cluster" : entity_words.at(raw(edit.entity))));
  if (edit.verb == PolicyVerb::Modify && !has_settings)
    return fail_plainly(edit.conditions.empty()
                            ? " You didn't give me anything to set"
                            : " You didn't give me anything to set. What is to change goes after 'set'.");
  if (line.entity != Entity::Cluster) return edit;
  if (has_settings) edit.verb = PolicyVerb::Modify;  // The cluster exists from the start.
  return as_cluster_edit(std::move(edit));
}

}  // namespace trestle::commands
