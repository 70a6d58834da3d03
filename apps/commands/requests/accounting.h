// Reads `sacctmgr`'s command line, and the changes to the policy that it can ask for.
#pragma once

#include <optional>
#include <span>
#include <string_view>
#include <vector>

#include "apps/commands/syntax/options.h"
#include "trestle/requests.h"

namespace trestle::commands {

enum class Entity { Qos, Account, User, Association, Cluster, Tres, Coordinator, Transaction };

enum class AccountingAction { Show, Change, Dump, Load, ReadCommands };

struct AccountingLine : CommonOptions {
  AccountingAction action = AccountingAction::Show;
  std::optional<PolicyVerb> verb;  ///< Of a change.
  Entity entity = Entity::Qos;
  std::vector<std::string_view> arguments;  ///< Names, conditions and settings. Points into the words that were read.
  bool immediate = false;
  bool quiet = false;
  bool read_only = false;
  bool no_header = false;
  bool parsable = false;
  bool parsable_without_end = false;
  bool with_associations = false;
};

std::span<const Option<AccountingLine>> accounting_options();

Result<AccountingLine> parse_accounting_line(Words words);

/// What a word such as `alice`, `Names=alice` or `Account=lab` picks by.
enum class Condition { Name, Account, User, Partition, Cluster };

std::optional<Condition> find_condition(const Setting& setting, Entity entity);

/// As `Setting::of`, but without quotes around the value, which tools that use no shell pass on.
Setting unquoted_setting(std::string_view word);

/// Reads one `Key=Value` into `edit`. `word` is the setting as it was written.
Result<> apply_setting(EditPolicy& edit, const Setting& setting, std::string_view word);

/// Reads a `where` condition on a setting. Gives whether `setting` is one.
Result<bool> read_condition(Conditions& conditions, const Setting& setting);

/// For `show transactions`.
struct TransactionSelection {
  TransactionsQuery query;
  std::vector<std::string> clusters;
  std::string format;
  bool with_associations = false;
};

Result<TransactionSelection> parse_transaction_selection(const AccountingLine& line, Time now);

/// For `add`, `modify` and `delete`.
Result<EditPolicy> parse_policy_edit(const AccountingLine& line);

}  // namespace trestle::commands
