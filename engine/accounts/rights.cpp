#include "engine/accounts/rights.h"

#include <fmt/core.h>

#include <algorithm>
#include <tuple>

#include "engine/base/lists.h"

namespace trestle::engine {
namespace {

auto deny(std::string cause) { return fail(ErrorCode::AccessDenied, std::move(cause)); }

auto settings_of(const Association& account) {
  return std::tie(account.parent, account.description, account.organization, account.shares, account.qos,
                  account.default_qos, account.limits, account.priority, account.min_priority_to_reserve);
}

// Whether `after` has the advantage over `other`, each with what it inherits.
bool has_higher_priority(const Association& after, const Association& other, const Policy& policy) {
  return policy.inherited(after, &Association::priority) > policy.inherited(other, &Association::priority);
}

bool has_lower_threshold(const Association& after, const Association& other, const Policy& policy) {
  return policy.inherited(after, &Association::min_priority_to_reserve) <
         policy.inherited(other, &Association::min_priority_to_reserve);
}

// A coordinator hands out no more than the account above has. What an operator granted beyond that may stay.
Result<> check_within_parent(const Association* before, const Association& after, const Policy& policy) {
  const Association parent = policy.effective(policy[policy.ancestors(after).front()]);
  if (before != nullptr && before->parent != after.parent) {
    return deny("only an operator may move an account, which frees it from the limits above it");
  }
  for (const LimitValue& value : after.limits) {
    const auto bound = find_value(parent.limits, value.limit, value.tres);
    const auto held = before != nullptr ? find_value(before->limits, value.limit, value.tres) : std::nullopt;
    if (bound && value.value > std::max(*bound, held.value_or(0))) {
      const LimitRule& rule = rule_of(value.limit);
      return deny(fmt::format("a coordinator cannot raise {} above the {} of account {}", rule.name,
                              format_limit(parent.limits, rule), parent.account));
    }
  }
  if (has_higher_priority(after, parent, policy) && (before == nullptr || has_higher_priority(after, *before, policy)))
    return deny(fmt::format("a coordinator cannot raise Priority above that of account {}", parent.account));
  if (has_lower_threshold(after, parent, policy) && (before == nullptr || has_lower_threshold(after, *before, policy)))
    return deny(fmt::format("a coordinator cannot lower MinPrioThreshold below that of account {}", parent.account));
  if (!after.qos) return {};
  for (const std::string& qos : *after.qos) {
    if (!policy.allows_qos(parent, qos) && (before == nullptr || !policy.allows_qos(*before, qos))) {
      return deny(fmt::format("a coordinator cannot grant QOS {}, which account {} lacks", qos, parent.account));
    }
  }
  return {};
}

}  // namespace

Rights::Rights(const Caller& caller, const Policy& policy, const Config& config) : caller_(caller), policy_(policy) {
  if (caller.uid == 0 || caller.uid == config.administrator) {
    level_ = AdminLevel::Administrator;
  } else if (const Policy::Member* member = caller.user == root_name ? nullptr : policy.find_member(caller.user)) {
    level_ = member->user.admin_level;
  }
}

bool Rights::coordinates(std::string_view account) const {
  for (auto id = policy_.find_account(account); id; id = policy_.find_account(policy_[*id].parent)) {
    if (contains(policy_[*id].coordinators, caller_.user)) return true;
  }
  return false;
}

Result<> Rights::permit_editing() const {
  const auto is_coordinated = [&](const auto& account) {
    return account && contains(account->coordinators, caller_.user);
  };
  if (is_operator() || std::ranges::any_of(policy_.all_associations(), is_coordinated)) return {};
  return deny("only an operator or a coordinator may change accounts and users");
}

Result<> Rights::require_coordinator(std::string_view account) const {
  if (coordinates(account)) return {};
  if (account.empty()) return deny("only an operator may change the account root");
  return deny(fmt::format("{} does not coordinate account {}", caller_.user, account));
}

// What binds a coordinator's own jobs was decided by somebody else. She may only tighten it.
Result<> Rights::check_own_bounds_hold(const Association* before, const Association* after) const {
  if (before == nullptr || after == nullptr) {
    if ((before != nullptr ? before : after)->user != caller_.user) return {};
    return deny("a coordinator cannot add or delete an association of her own, which could free her from a limit");
  }
  const auto lies_below = [&](AssociationId own) {
    return std::ranges::any_of(policy_.ancestors(policy_[own]),
                               [&](AssociationId id) { return &policy_[id] == before; });
  };
  const Policy::Member* member = policy_.find_member(caller_.user);
  if (before->user != caller_.user && (member == nullptr || std::ranges::none_of(member->associations, lies_below)))
    return {};
  for (const LimitValue& value : before->limits) {
    const auto now = find_value(after->limits, value.limit, value.tres);
    if (!now || *now > value.value)
      return deny(fmt::format("a coordinator cannot lift a {} that binds her", rule_of(value.limit).name));
  }
  if (after->shares > before->shares) return deny("a coordinator cannot raise her own Fairshare");
  if (has_higher_priority(*after, *before, policy_)) return deny("a coordinator cannot raise her own Priority");
  if (has_lower_threshold(*after, *before, policy_)) return deny("a coordinator cannot lower her own MinPrioThreshold");
  for (const std::string& qos : policy_.effective(*after).qos.value_or(std::vector<std::string>())) {
    if (!policy_.allows_qos(*before, qos)) return deny(fmt::format("a coordinator cannot grant herself QOS {}", qos));
  }
  return {};
}

Result<> Rights::permit_coordinator(const Association* before, const Association* after) const {
  if (before != nullptr && after != nullptr && before->user != after->user)
    return deny("only an operator may rename a user");
  if (before != nullptr && after != nullptr && after->user.empty() && settings_of(*before) == settings_of(*after)) {
    return require_coordinator(after->account);  // Only its coordinators change.
  }
  // An account's own settings belong to whoever is above it.
  for (const Association* record : {before, after}) {
    if (record != nullptr) TRESTLE_TRY(require_coordinator(record->user.empty() ? record->parent : record->account));
  }
  if (after != nullptr) TRESTLE_TRY(check_within_parent(before, *after, policy_));
  return check_own_bounds_hold(before, after);
}

Result<> Rights::permit(const PolicyChanges& changes) const {
  if (is_administrator()) return {};
  if (!changes.qos.empty()) return deny("only an administrator may change a QOS");
  for (const auto& [name, after] : changes.users) {
    const Policy::Member* before = policy_.find_member(name);
    if ((before != nullptr ? before->user.admin_level : AdminLevel::None) !=
        (after ? after->admin_level : AdminLevel::None)) {
      return deny("only an administrator may change an AdminLevel, or delete a user who has one");
    }
    if (!is_operator() && before != nullptr && after && before->user.default_account != after->default_account) {
      TRESTLE_TRY(require_coordinator(before->user.default_account));
      TRESTLE_TRY(require_coordinator(after->default_account));
    }
  }
  if (is_operator()) return {};
  for (const auto& [id, after] : changes.associations) {
    TRESTLE_TRY(permit_coordinator(policy_.has(id) ? &policy_[id] : nullptr, after ? &*after : nullptr));
  }
  return {};
}

}  // namespace trestle::engine
