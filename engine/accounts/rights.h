// Who may do what.
#pragma once

#include "engine/accounts/policy.h"
#include "trestle/config.h"
#include "trestle/status.h"

namespace trestle::engine {

class Rights {
 public:
  Rights(const Caller& caller, const Policy& policy, const Config& config);

  bool is_administrator() const { return level_ == AdminLevel::Administrator; }
  bool is_operator() const { return level_ >= AdminLevel::Operator; }

  // Whether the caller coordinates the account, or one above it.
  bool coordinates(std::string_view account) const;

  // Whether the caller may hold, change and cancel other people's jobs in the account.
  bool oversees(std::string_view account) const { return is_operator() || coordinates(account); }

  // Refuses a caller who may change nothing, before any work is done on the command.
  Result<> permit_editing() const;

  // Judges the records that a command would change, so no spelling of a command gets round it.
  Result<> permit(const PolicyChanges& changes) const;

 private:
  Result<> permit_coordinator(const Association* before, const Association* after) const;
  Result<> check_own_bounds_hold(const Association* before, const Association* after) const;
  Result<> require_coordinator(std::string_view account) const;

  const Caller& caller_;
  const Policy& policy_;
  AdminLevel level_ = AdminLevel::None;
};

}  // namespace trestle::engine
