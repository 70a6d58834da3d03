#include "engine/accounts/rights.h"

#include "engine/base/lists.h"

namespace trestle::engine {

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

Result<> Rights::permit(const EditPolicy& command) const {
  if (is_administrator()) return {};
  if (command.entity == PolicyEntity::Qos)
    return fail(ErrorCode::AccessDenied, "only an administrator may change a QOS");
  if (command.admin_level) return fail(ErrorCode::AccessDenied, "only an administrator may set an AdminLevel");
  if (!is_operator()) return fail(ErrorCode::AccessDenied, "only an operator may change accounts and users");
  return {};
}

}  // namespace trestle::engine
