#include "engine/queries/privacy.h"

#include <set>

namespace trestle::engine {

void Privacy::redact(PolicyInfo& info) const {
  if (!hidden_.usage && !hidden_.users && !hidden_.accounts) return;
  std::set<std::string> own_accounts;
  std::set<std::string> known_users;
  for (const AssociationInfo& each : info.associations) {
    if (!is_own(each.own.user, each.own.account)) continue;
    own_accounts.insert(each.own.account);
    known_users.insert(each.own.user);
  }
  const bool hides_people = hidden_.users || hidden_.accounts;
  info.is_redacted = hides_people;
  const auto is_foreign_user = [&](const auto& each) { return !known_users.contains(each.holder); };
  const auto is_foreign_account = [&](const auto& each) { return !own_accounts.contains(each.holder); };
  const Usage nothing{.tres = std::vector<std::int64_t>(info.tres.size())};

  std::erase_if(info.associations, [&](const AssociationInfo& each) {
    if (each.own.user.empty()) return hidden_.accounts && !own_accounts.contains(each.own.account);
    return !shows_association(each.own.user, each.own.account);
  });
  for (AssociationInfo& each : info.associations) {
    if (!shows_usage_of(each.own.user, each.own.account)) each.usage = nothing;
    if (hides_people && !rights_.coordinates(each.own.account))
      each.own.coordinators = each.effective.coordinators = {};
  }
  if (hides_people) std::erase_if(info.users, [&](const User& user) { return !known_users.contains(user.name); });
  for (QosInfo& each : info.qos) {
    std::erase_if(each.users, is_foreign_user);
    std::erase_if(each.accounts, is_foreign_account);
    if (!hides_people) continue;
    std::erase_if(each.qos.user_limits, is_foreign_user);
    std::erase_if(each.qos.account_limits, is_foreign_account);
  }
}

}  // namespace trestle::engine
