// `scontrol` for the controller itself.
#include <algorithm>

#include "apps/commands/programs/scontrol/actions.h"
#include "apps/commands/syntax/compose.h"
#include "apps/wire/client.h"
#include "apps/wire/control.h"
#include "trestle/text.h"

namespace trestle::commands {
namespace {

using Request = wire::Administer::Action;

Result<Exit> ping(const Order& order) {
  const auto answer = wire::ping();
  TRESTLE_TRY(answer);
  order.call.output.line(compose("Slurmctld(primary) at {} is {}", answer->host, answer->is_up ? "UP" : "DOWN"));
  return answer->is_up ? Exit::Success : Exit::Failure;
}

Result<Exit> show_config(const Order& order) {
  auto running = wire::running_settings();
  TRESTLE_TRY(running);
  const auto time_text = [](Time time) { return local_time_text(time, standard_time_pattern); };
  std::vector<ShownSetting>& settings = running->settings;
  settings.push_back({"BOOT_TIME", time_text(running->boot_time)});
  settings.push_back({"SLURM_VERSION", std::string(slurm_release)});
  std::ranges::sort(settings, {}, [](const ShownSetting& setting) { return lower_case(setting.key); });
  Output& output = order.call.output;
  output.line(compose("Configuration data as of {}", time_text(running->now)));
  for (const auto& [key, value] : settings) output.line(printable(compose("{:<23} = {}", key, value)));
  output.line();
  return ping(order);
}

Exit administer(const Order& order, Request request) {
  const Result<> done = wire::administer(request);
  if (done) return Exit::Success;
  const std::string text = describe(done.error());
  for (const std::string_view line : split(text, '\n')) {
    order.call.say(compose("slurm_{} error: {}", order.line.verb.name, line));
  }
  return Exit::Failure;
}

Result<Exit> reconfigure(const Order& order) { return administer(order, Request::Reconfigure); }

Result<Exit> shut_down(const Order& order) {
  if (order.arguments.empty()) return administer(order, Request::StopAll);
  if (is_one_of(order.subject(), "slurmctld controller")) return administer(order, Request::StopController);
  return fail_plainly(compose("invalid shutdown argument:{}", order.subject()));
}

constexpr Action actions[] = {
    {"show", "config", 1, show_config, "show config", 0},
    {"ping", {}, 0, ping, "ping", 0},
    {"reconfigure", {}, 0, reconfigure, "reconfigure", 0},
    {"shutdown", {}, 0, shut_down, "shutdown [controller]", 1},
};

}  // namespace

std::span<const Action> daemon_actions() { return actions; }

}  // namespace trestle::commands
