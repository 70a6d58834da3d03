// Accounts, users and QOS as `sacctmgr show` and `scontrol show assoc_mgr` print them.
#pragma once

#include <map>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "apps/commands/reports/output.h"
#include "apps/commands/reports/table.h"
#include "apps/commands/requests/accounting.h"
#include "trestle/status.h"

namespace trestle::commands {

/// One row of `sacctmgr show`. What does not belong to it is null, and its fields are blank.
struct PolicyRow {
  using Trait = std::size_t;  ///< A field's default width.

  std::string_view cluster;
  const QosInfo* qos = nullptr;
  const AssociationInfo* association = nullptr;
  const Association* account_record = nullptr;
  const User* user_record = nullptr;
  std::string_view account;
  std::string_view user;
  std::string_view tres;
  std::size_t tres_id = 0;
  std::size_t indent = 0;  ///< Of the account's name, in a tree.
  Limits limits;
  std::string coordinators;  ///< Of an account, or the accounts that a user coordinates.
};

/// What the words after `sacctmgr show ENTITY` ask for. An empty list picks all.
struct PolicySelection {
  Entity entity = Entity::Qos;
  std::vector<std::string> names;  ///< Of QOS or TRES.
  std::vector<std::string> accounts;
  std::vector<std::string> users;
  std::vector<std::string> partitions;
  std::vector<std::string> clusters;
  std::string format;
  bool with_associations = false;
  bool with_subaccounts = false;
  bool without_parent_limits = false;
  bool as_tree = false;
  bool with_coordinators = false;
  bool without_limits = false;
  bool only_defaults = false;
  bool with_deleted = false;
  Conditions conditions;
};

Result<PolicySelection> parse_policy_selection(const AccountingLine& line);

/// The rows point into `policy` and `selection`.
std::vector<PolicyRow> policy_rows(const PolicyInfo& policy, const PolicySelection& selection);

/// Answers `sacctmgr show`.
Result<> print_policy_table(Output& output, const PolicyInfo& policy, const PolicySelection& selection,
                            const AccountingLine& line);

Result<> print_transactions(Output& output, const TransactionList& list, const TransactionSelection& selection,
                            const AccountingLine& line);

/// Gives a table of `sacctmgr` the header and the separators that its options ask for.
void apply_style(Layout& layout, const AccountingLine& line);

/// Lists what `add`, `modify` or `delete` changed, or would change.
void print_changes(Output& output, const AccountingLine& line, const EditPolicy& edit, const PolicyEdited& edited);

/// The text of `sacctmgr dump`.
Result<std::string> dump_policy(const PolicyInfo& policy);

/// Answers `scontrol show assoc_mgr`. `policy` must have usage.
Result<> print_usage(Output& output, const PolicyInfo& policy, std::span<const std::string_view> arguments,
                     RecordStyle style);

/// Slurm's fixed TRES in its order, and then the cluster's GRES and licences.
std::vector<std::string_view> listed_tres(std::span<const std::string> known);

/// For each coordinator, the accounts, sorted. The keys point into the policy.
using Coordinations = std::map<std::string_view, std::vector<std::string>>;
enum class Reach { Direct, WithSubaccounts };
Coordinations coordinated_accounts(const PolicyInfo& policy, Reach reach);

std::string flag_list(const Qos& qos);

/// Whether `wanted` is empty or holds `name`, in any letter case.
bool is_picked(std::span<const std::string> wanted, std::string_view name);

}  // namespace trestle::commands
