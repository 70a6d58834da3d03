// Turns one `sacctmgr` command into the records that it changes. Nothing is changed here, so a refusal leaves no trace.
#pragma once

#include <functional>
#include <set>

#include "engine/accounts/policy.h"
#include "engine/cluster/cluster.h"
#include "trestle/requests.h"

namespace trestle::engine {

inline constexpr std::size_t max_records_per_edit = 1'000'000;

struct PolicyEdit {
  PolicyChanges changes;
  std::vector<std::string> descriptions;  // A line for each record.
  std::vector<Transaction> transactions;  // With no id, time or actor yet.
};

struct EditContext {
  const Policy& policy;
  const Cluster& cluster;
  std::function<bool(QosId)> qos_has_jobs;
  std::function<bool(AssociationId)> association_has_jobs;
  bool adding_changes_existing = false;
};

Result<PolicyEdit> plan_edit(EditPolicy command, const EditContext& context);

Result<PolicyEdit> plan_load(LoadPolicy file, const EditContext& context);

// Enrols a user who has no association in the account `default`, which is added if need be.
Result<PolicyChanges> plan_enrolment(const std::string& user, const Policy& policy);

// What to put on record for a command that `edit` carries out. `policy` is as it was before.
Transaction transaction_of(const EditPolicy& command, const PolicyEdit& edit, const Policy& policy);

// The names in an answer. `policy` is as it was before.
PolicyEdited answer_of(const EditPolicy& command, const PolicyEdit& edit, const Policy& policy);

// Deletes associations, and with a user's last one the user.
Result<PolicyEdit> plan_removal(const std::set<AssociationId>& doomed, const EditContext& context);

// Sets the command's limits, and then raises or lowers the budgets among them.
Result<> change_limits(Limits& limits, const EditPolicy& command, std::string_view owner);

// Whether a command sets something that each of a user's associations has for itself.
bool sets_association(const EditPolicy& command);

// Whether a command has nothing to do with a record: it adds one that exists, or changes one that does not.
inline bool passes_over(bool exists, const EditPolicy& command, const EditContext& context) {
  return command.verb == PolicyVerb::Add ? exists && !context.adding_changes_existing : !exists;
}

// The four below take a command that `plan_edit` has checked and put in lower case.
Result<PolicyEdit> plan_qos_edit(const EditPolicy& command, const EditContext& context);
Result<PolicyEdit> plan_account_edit(const EditPolicy& command, const EditContext& context);
Result<PolicyEdit> plan_user_edit(const EditPolicy& command, const EditContext& context);
Result<PolicyEdit> plan_renaming(const EditPolicy& command, const EditContext& context);

template <class Item>
void apply_list_change(std::vector<Item>& list, const ListChange<Item>& change) {
  if (change.assign) list = *change.assign;
  list.insert(list.end(), change.add.begin(), change.add.end());
  for (const Item& item : change.remove) std::erase(list, item);
  std::ranges::sort(list);
  list.erase(std::unique(list.begin(), list.end()), list.end());
}

}  // namespace trestle::engine
