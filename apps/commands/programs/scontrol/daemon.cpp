// `scontrol` for the controller itself.
#include "apps/commands/programs/scontrol/actions.h"
#include "apps/commands/syntax/compose.h"
#include "apps/wire/client.h"

namespace trestle::commands {
namespace {

Result<Exit> ping(const Order& order) {
  const auto answer = wire::ping();
  TRESTLE_TRY(answer);
  order.call.output.line(compose("Slurmctld(primary) at {} is {}", answer->host, answer->is_up ? "UP" : "DOWN"));
  return answer->is_up ? Exit::Success : Exit::Failure;
}

constexpr Action actions[] = {
    {"ping", {}, 0, ping, "ping", 0},
};

}  // namespace

std::span<const Action> daemon_actions() { return actions; }

}  // namespace trestle::commands
