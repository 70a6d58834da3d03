#include "apps/daemons/controller/clearance.h"

#include <algorithm>

namespace trestle::daemons {

Clearance Clearance::of(const Caller& caller, const PolicyInfo& policy) {
  Clearance clearance;
  // Root is known by its number alone.
  const auto user = std::ranges::find(policy.users, caller.user, &User::name);
  if (user != policy.users.end() && caller.user != "root") clearance.level = user->admin_level;
  for (const AssociationInfo& info : policy.associations) {  // Parents come first.
    const Association& own = info.own;
    if (!own.user.empty()) continue;
    if (clearance.accounts.contains(own.parent) || std::ranges::binary_search(own.coordinators, caller.user)) {
      clearance.accounts.insert(own.account);
    }
  }
  return clearance;
}

}  // namespace trestle::daemons
