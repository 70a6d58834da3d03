// What the accounts allow a user, for the requests that the controller judges without its scheduler.
#pragma once

#include <functional>
#include <set>
#include <string>

#include "trestle/status.h"

namespace trestle::daemons {

struct Clearance {
  AdminLevel level = AdminLevel::None;
  std::set<std::string, std::less<>> accounts;  ///< Those that the user coordinates, and all below them.

  static Clearance of(const Caller& caller, const PolicyInfo& policy);

  bool oversees(std::string_view account) const { return level >= AdminLevel::Operator || accounts.contains(account); }
};

}  // namespace trestle::daemons
