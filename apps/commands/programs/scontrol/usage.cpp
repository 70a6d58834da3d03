// `scontrol` for the counters behind the limits.
#include "apps/commands/programs/scontrol/actions.h"
#include "apps/commands/reports/policy.h"

namespace trestle::commands {
namespace {

Result<Exit> show_usage(const Order& order) {
  const auto policy = order.call.ask_for<PolicyInfo>(PolicyQuery{.with_usage = true});
  TRESTLE_TRY(policy);
  TRESTLE_TRY(print_usage(order.call.output, *policy, order.arguments, order.style()));
  return Exit::Success;
}

constexpr Action actions[] = {
    {"show", "assoc_mgr cache", 2, show_usage,
     "show assoc_mgr [users=LIST] [accounts=LIST] [qos=LIST] [flags=users,assoc,qos]"},
};

}  // namespace

std::span<const Action> usage_actions() { return actions; }

}  // namespace trestle::commands
