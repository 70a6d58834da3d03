// Picks the rows of `sacctmgr show`.
#include <algorithm>
#include <map>

#include "apps/commands/reports/policy.h"
#include "apps/commands/syntax/compose.h"
#include "trestle/text.h"

namespace trestle::commands {
namespace {

constexpr std::string_view fixed_tres[] = {"cpu", "mem", "energy", "node", "billing", "fs/disk", "vmem", "pages"};

struct Switch {
  std::string_view name;
  std::size_t shortest;
  bool PolicySelection::* member;  ///< Null if it is refused.
};

constexpr Switch switches[] = {
    {"WithAssoc", 5, &PolicySelection::with_associations},
    {"WithSubAccounts", 5, &PolicySelection::with_subaccounts},
    {"WOPLimits", 4, &PolicySelection::without_parent_limits},
    {"Tree", 4, &PolicySelection::as_tree},
    {"WithCoordinators", 5, &PolicySelection::with_coordinators},
    {"WOLimits", 3, &PolicySelection::without_limits},
    {"OnlyDefaults", 5, &PolicySelection::only_defaults},
    {"WithDeleted", 5, &PolicySelection::with_deleted},
    {"WithRawQOSLevel WOPInfo", 5, nullptr},
};

std::vector<std::string>& list_for(PolicySelection& selection, Condition condition) {
  const auto is = [&](Condition other, Entity entity) {
    return condition == other || (condition == Condition::Name && selection.entity == entity);
  };
  if (is(Condition::Account, Entity::Account)) return selection.accounts;
  if (is(Condition::User, Entity::User)) return selection.users;
  if (is(Condition::Cluster, Entity::Cluster)) return selection.clusters;
  return condition == Condition::Partition ? selection.partitions : selection.names;
}

Result<> read_argument(PolicySelection& selection, std::string_view word) {
  if (is_one_of(word, "where")) return {};
  for (const Switch& known : switches) {
    if (!abbreviates(word, known.name, known.shortest)) continue;
    if (known.member == nullptr) return not_supported(word);
    selection.*known.member = true;
    return {};
  }
  const Setting setting = unquoted_setting(word);
  if (setting.operation == Operator::Assign && abbreviates(setting.key, "Format")) {
    selection.format.append(",").append(setting.value);
    return {};
  }
  const auto condition = find_condition(setting, selection.entity);
  if (!condition) {
    const auto is_condition = read_condition(selection.conditions, setting);
    TRESTLE_TRY(is_condition);
    if (*is_condition) return {};
  }
  if (!condition || (condition == Condition::Name && selection.entity == Entity::Association)) {
    return fail_plainly(compose(" Unknown condition: {}", word));
  }
  std::vector<std::string> names = split_list(setting.operation == Operator::None ? word : setting.value);
  if (names.empty()) names.emplace_back();  // `User=` picks the associations that have no user.
  std::vector<std::string>& list = list_for(selection, *condition);
  list.insert(list.end(), names.begin(), names.end());
  return {};
}

/// A row for the QOS, or one for each account and user that was named, with the limits that hold for it.
void add_qos_rows(std::vector<PolicyRow>& rows, const PolicyRow& common, const PolicySelection& selection) {
  const auto add_holders = [&](std::span<const std::string> holders, std::span<const OwnLimits> own_limits,
                               std::string_view PolicyRow::* name) {
    for (const std::string& holder : holders) {
      PolicyRow& row = rows.emplace_back(common);
      row.*name = holder;
      for (const OwnLimits& own : own_limits) {
        if (equals_ignoring_case(own.holder, holder)) apply_changes(row.limits, own.limits);
      }
    }
  };
  if (selection.accounts.empty() && selection.users.empty()) rows.push_back(common);
  add_holders(selection.accounts, common.qos->qos.account_limits, &PolicyRow::account);
  add_holders(selection.users, common.qos->qos.user_limits, &PolicyRow::user);
}

/// A group limit shows only where it is set. The others show where they are inherited too.
Limits shown_limits(const AssociationInfo& association, const PolicySelection& selection) {
  Limits limits = selection.without_parent_limits ? Limits{} : association.effective.limits;
  std::erase_if(limits, [](const LimitValue& value) { return rule_of(value.limit).scope == Scope::Group; });
  apply_changes(limits, association.own.limits);
  return limits;
}

/// The associations that meet the conditions, in the tree's order.
std::vector<PolicyRow> association_rows(const PolicyInfo& policy, const PolicySelection& selection) {
  struct AccountEntry {
    const Association* record;
    bool is_picked;
  };
  std::map<std::string_view, AccountEntry> accounts;
  std::vector<PolicyRow> rows;
  for (const AssociationInfo& association : policy.associations) {
    const Association& own = association.own;
    if (own.user.empty()) {
      const auto parent = accounts.find(own.parent);
      const bool follows_parent = selection.with_subaccounts && parent != accounts.end() && parent->second.is_picked;
      accounts[own.account] = {&own, follows_parent || is_picked(selection.accounts, own.account)};
    }
    const AccountEntry& account = accounts[own.account];
    if (!account.is_picked || !is_picked(selection.users, own.user) ||
        !is_picked(selection.partitions, own.partition)) {
      continue;
    }
    const auto user = std::ranges::lower_bound(policy.users, own.user, {}, &User::name);
    const User* record = user != policy.users.end() && user->name == own.user ? &*user : nullptr;
    if (selection.only_defaults && (record == nullptr || record->default_account != own.account)) continue;
    if (!selection.conditions.admit(own, record)) continue;
    rows.push_back({.cluster = policy.cluster,
                    .association = &association,
                    .account_record = account.record,
                    .user_record = record,
                    .account = own.account,
                    .user = own.user,
                    .indent = selection.as_tree ? association.depth : 0,
                    .limits = shown_limits(association, selection)});
  }
  return rows;
}

/// Sorts by `name`, and then in the tree's order.
/// Without associations, leaves one row for each name, with nothing of an association in it.
void list_by(std::vector<PolicyRow>& rows, std::string_view PolicyRow::* name, bool with_associations) {
  std::erase_if(rows, [&](const PolicyRow& row) { return (row.*name).empty(); });
  std::ranges::sort(rows, {}, [&](const PolicyRow& row) { return std::pair(row.*name, row.association); });
  if (with_associations) return;
  rows.erase(std::ranges::unique(rows, {}, name).begin(), rows.end());
  for (PolicyRow& row : rows) {
    row = name == &PolicyRow::user ? PolicyRow{.user_record = row.user_record, .user = row.user}
                                   : PolicyRow{.account_record = row.account_record, .account = row.account};
  }
}

void add_coordinators(std::vector<PolicyRow>& rows, const PolicyInfo& policy, Entity entity) {
  Coordinations lists = coordinated_accounts(policy, Reach::WithSubaccounts);
  std::map<std::string, std::vector<std::string>, std::less<>> by_account;
  for (const auto& [user, accounts] : lists) {
    for (const std::string& account : accounts) by_account[account].emplace_back(user);
  }
  for (PolicyRow& row : rows)
    row.coordinators = join(entity == Entity::User ? lists[row.user] : by_account[std::string(row.account)]);
}

}  // namespace

Coordinations coordinated_accounts(const PolicyInfo& policy, Reach reach) {
  Coordinations lists;
  std::vector<const Association*> lineage;
  for (const AssociationInfo& association : policy.associations) {
    if (!association.own.user.empty()) continue;
    lineage.resize(reach == Reach::Direct ? 0 : std::min<std::size_t>(association.depth, lineage.size()));
    lineage.push_back(&association.own);
    for (const Association* level : lineage) {
      for (const std::string& user : level->coordinators) lists[user].push_back(association.own.account);
    }
  }
  for (auto& [user, accounts] : lists) {
    std::ranges::sort(accounts);
    accounts.erase(std::ranges::unique(accounts).begin(), accounts.end());
  }
  return lists;
}

std::string flag_list(const Qos& qos) {
  std::vector<std::string> names;
  names.reserve(qos.flags.size());
  for (const QosFlag flag : qos.flags) names.emplace_back(flag_name(flag));
  return join(names);
}

bool is_picked(std::span<const std::string> wanted, std::string_view name) {
  return wanted.empty() ||
         std::ranges::any_of(wanted, [&](const auto& one) { return equals_ignoring_case(one, name); });
}

std::vector<std::string_view> listed_tres(std::span<const std::string> known) {
  std::vector<std::string_view> names(std::begin(fixed_tres), std::end(fixed_tres));
  for (const std::string& name : known) {
    if (std::ranges::count(fixed_tres, name) == 0) names.emplace_back(name);
  }
  return names;
}

Result<PolicySelection> parse_policy_selection(const AccountingLine& line) {
  PolicySelection selection{.entity = line.entity, .with_associations = line.with_associations};
  for (const std::string_view word : line.arguments) TRESTLE_TRY(read_argument(selection, word));
  return selection;
}

std::vector<PolicyRow> policy_rows(const PolicyInfo& policy, const PolicySelection& selection) {
  std::vector<PolicyRow> rows;
  if (!is_picked(selection.clusters, policy.cluster)) return rows;
  if (selection.entity == Entity::Qos) {
    for (const QosInfo& qos : policy.qos) {
      if (!is_picked(selection.names, qos.qos.name) || !selection.conditions.admit(qos.qos)) continue;
      add_qos_rows(rows, {.cluster = policy.cluster, .qos = &qos, .limits = qos.qos.limits}, selection);
    }
  } else if (selection.entity == Entity::Tres) {
    constexpr std::size_t first_added_id = 1001;
    const std::vector<std::string_view> names = listed_tres(policy.tres);
    for (std::size_t at = 0; at < names.size(); ++at) {
      const std::size_t id = at < std::size(fixed_tres) ? at + 1 : first_added_id + at - std::size(fixed_tres);
      if (is_picked(selection.names, names[at])) rows.push_back({.tres = names[at], .tres_id = id});
    }
  } else {
    rows = association_rows(policy, selection);
    if (selection.entity == Entity::Account) list_by(rows, &PolicyRow::account, selection.with_associations);
    if (selection.entity == Entity::User) list_by(rows, &PolicyRow::user, selection.with_associations);
    if (selection.with_coordinators) add_coordinators(rows, policy, selection.entity);
    // A cluster's limits are those of the root of its tree.
    if (selection.entity == Entity::Cluster) {
      std::erase_if(rows, [](const PolicyRow& row) { return row.association->depth > 0; });
    }
  }
  return rows;
}

}  // namespace trestle::commands
