// Accounts, users and QOS: who may use the cluster, and within which limits.
// These records are stored, with each member numbered by its position: add members at the end.
#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "trestle/limits.h"
#include "trestle/units.h"

namespace trestle {

/// The numbers are stored: add at the end.
enum class QosFlag {
  DenyOnLimit,
  OverPartQos,
  PartitionTimeLimit,
  PartitionMinNodes,
  PartitionMaxNodes,
  NoDecay,
  NoReserve
};

std::string_view flag_name(QosFlag flag);
std::optional<QosFlag> find_flag(std::string_view name);

/// `OFF`, `CANCEL`, `REQUEUE` or `SUSPEND`.
std::string_view preempt_mode_name(PreemptMode mode);
std::optional<PreemptMode> find_preempt_mode(std::string_view name);

/// One account's or one user's own values for a QOS's per-account or per-user limits.
struct OwnLimits {
  std::string holder;
  Limits limits;
};

struct Qos {
  std::string name;
  std::string description;
  std::uint32_t priority = 0;
  std::vector<QosFlag> flags;
  Limits limits;
  std::vector<OwnLimits> account_limits;
  std::vector<OwnLimits> user_limits;
  std::optional<double> limit_factor;       ///< Multiplies the associations' limits on TRES for this QOS's jobs.
  double usage_factor = 1;                  ///< Weighs its jobs in the limits that count minutes.
  std::vector<std::string> preempts;        ///< The QOS whose jobs its own may preempt. Sorted.
  std::optional<PreemptMode> preempt_mode;  ///< What becomes of its own jobs. The cluster's unless given.
  Seconds grace_time{0};
  std::optional<Seconds> preempt_exempt_time;  ///< The cluster's unless given.
  std::uint32_t min_priority_to_reserve = 0;   ///< MinPrioThreshold: the plan protects no job of a lower priority.
};

/// `Fairshare=parent`, as a number of shares.
inline constexpr std::uint32_t shares_of_parent = 0x7fffffff;

/// A place in the account tree: an account, or a user in an account, perhaps for one partition only.
struct Association {
  std::string account;
  std::string user;  ///< Empty for the account itself.
  std::string partition;
  std::string parent;        ///< An account's parent account. Empty for `root` and for users.
  std::string description;   ///< Of an account.
  std::string organization;  ///< Of an account.
  std::uint32_t shares = 1;
  std::optional<std::vector<std::string>> qos;  ///< The QOS that it may use, sorted. Inherited unless set.
  std::string default_qos;                      ///< Inherited unless set.
  Limits limits;  ///< Group limits bind everything below. The others are inherited unless set lower down.
  std::vector<std::string> coordinators;  ///< Of an account: users who manage it, and all below it. Sorted.
  std::optional<std::uint32_t> priority;  ///< Inherited unless set, as is the next.
  std::optional<std::uint32_t> min_priority_to_reserve;
};

enum class AdminLevel { None, Operator, Administrator };

std::string_view admin_level_name(AdminLevel level);

struct User {
  std::string name;
  std::string default_account;
  AdminLevel admin_level = AdminLevel::None;
};

/// `Key=a,b`, `Key+=a` and `Key-=b`, in that order.
template <class Item>
struct ListChange {
  std::optional<std::vector<Item>> assign;
  std::vector<Item> add;
  std::vector<Item> remove;

  bool empty() const { return !assign && add.empty() && remove.empty(); }
};

/// `where Key=a,b`: picks the records whose own settings have one of the values given for each key.
struct Conditions {
  std::vector<std::string> descriptions;
  std::vector<std::string> organizations;
  std::vector<std::string> parents;
  std::vector<std::string> qos;
  std::vector<std::string> default_qos;
  std::vector<std::string> default_accounts;
  std::optional<AdminLevel> admin_level;
  std::optional<std::uint32_t> shares;
  std::vector<LimitValue> limits;  ///< `no_limit` picks the records that do not set it.

  bool operator==(const Conditions&) const = default;
  bool empty() const { return *this == Conditions(); }

  bool admit(const Qos& record) const;
  /// `user` is the association's, or null for an account.
  bool admit(const Association& record, const User* user) const;
};

/// Minutes to add to a budget, or to what has been spent of it. A negative number takes them off.
struct MinutesChange {
  std::string tres;  ///< Empty for wall time.
  std::int64_t minutes = 0;

  Limit budget() const { return tres.empty() ? Limit::GrpWall : Limit::GrpTresMins; }
};

enum class PolicyVerb { Add, Modify, Delete };
enum class PolicyEntity { Qos, Account, User };

/// One `sacctmgr` command. It takes effect whole or not at all, and is in force when it is answered.
/// A setting that does not belong to the entity is refused by name. Account and QOS names are put in lower case.
struct EditPolicy {
  PolicyVerb verb = PolicyVerb::Add;
  PolicyEntity entity = PolicyEntity::Qos;
  /// What to add, or what to pick. With none, Modify and Delete pick by the lists below, of which one must be given.
  std::vector<std::string> names;
  /// For a user: the accounts to join, or the associations to pick. For a QOS: the accounts that get limits of their
  /// own.
  std::vector<std::string> accounts;
  std::vector<std::string> users;       ///< For a QOS: the users who get limits of their own.
  std::vector<std::string> partitions;  ///< For a user, as `accounts`.
  std::vector<std::string> clusters;    ///< If given, must name this cluster.

  std::vector<LimitValue> limits;
  std::optional<std::string> description;      ///< QOS and accounts.
  std::optional<std::uint32_t> priority;       ///< Of a QOS or an association.
  ListChange<QosFlag> flags;                   ///< QOS.
  std::optional<std::string> parent;           ///< Accounts.
  std::optional<std::string> organization;     ///< Accounts.
  std::optional<std::uint32_t> shares;         ///< Accounts and users.
  ListChange<std::string> qos;                 ///< Accounts and users. Assigning an empty list inherits again.
  std::optional<std::string> default_qos;      ///< Accounts and users. Empty inherits again.
  std::optional<std::string> default_account;  ///< Users.
  std::optional<AdminLevel> admin_level;       ///< Users.
  std::optional<double> limit_factor;          ///< QOS. `no_limit` clears it.
  std::optional<double> usage_factor;          ///< QOS.
  ListChange<std::string> coordinators;        ///< Accounts.
  bool resets_usage = false;                   ///< `RawUsage=0`: forgets the minutes spent.
  std::vector<MinutesChange> budget_changes;   ///< To `GrpTRESMins` and `GrpWall`, which must be set.
  /// To the minutes spent, which stop at 0. The accounts above an association change by as much as it does.
  std::vector<MinutesChange> usage_changes;
  std::optional<std::string> new_name;  ///< Users.
  std::vector<std::string> unused;      ///< The names of labels and hints that were given, and that nothing here reads.

  Conditions conditions;  ///< Narrow what Modify and Delete pick.
  bool is_trial = false;  ///< Answers as if it had been carried out, and changes nothing.

  ListChange<std::string> preempts;  ///< QOS, as are the next three.
  std::optional<PreemptMode> preempt_mode;
  std::optional<Seconds> grace_time;
  std::optional<Seconds> preempt_exempt_time;           ///< A negative one clears it.
  bool clears_preempt_mode = false;                     ///< `PreemptMode=cluster`
  std::optional<std::int64_t> min_priority_to_reserve;  ///< `no_limit` clears it.
  bool clears_priority = false;                         ///< `Priority=-1`

  bool changes_usage() const { return resets_usage || !usage_changes.empty(); }
};

/// One setting as `sacctmgr` takes it: `QOS`, `+=`, `long`.
struct WordedSetting {
  std::string_view name;
  std::string_view sign;
  std::string value;
};

/// All that `edit` sets, but for what is unused.
std::vector<WordedSetting> word_settings(const EditPolicy& edit);

/// What one line of a file says of one QOS, account or user.
struct PolicyLine {
  std::uint32_t number = 0;
  EditPolicy edit;  ///< Here `Add` also changes what exists already.
};

/// `sacctmgr load`. Each line sees those before it, and all take effect or none. An error names its line.
struct LoadPolicy {
  std::vector<PolicyLine> lines;
  /// Also deletes the accounts and users that the lines do not name, and clears the settings that they do not give.
  bool is_clean = false;
};

/// One change to the policy or to a partition, as it is kept on record.
struct Transaction {
  std::uint64_t id = 0;  ///< Counts from 1.
  Time time{};
  std::string actor;
  std::string action;                 ///< `Add Users`, `Modify QOS`, `Remove Accounts` and the like.
  std::string where;                  ///< The records. A long list ends with the number left out.
  std::string info;                   ///< The settings.
  std::vector<std::string> accounts;  ///< All that it concerns, sorted, as are the users.
  std::vector<std::string> users;
};

}  // namespace trestle
