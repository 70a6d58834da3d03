// `scontrol`: finds the action that a command names. The actions are in scontrol/.
#include <algorithm>

#include "apps/commands/programs/scontrol/actions.h"
#include "apps/commands/programs/session.h"
#include "apps/commands/syntax/compose.h"

namespace trestle::commands {
namespace {

constexpr std::span<const Action> (*subjects[])() = {
    job_actions, node_actions, usage_actions, host_actions, daemon_actions,
};

/// Those that no action takes are refused by name.
constexpr std::string_view slurm_entities =
    "aliases batch_script bbstat burstbuffer config daemons dwstat federation frontend frontendname licenses nodename "
    "partitionname reservationname reservations slurmd stepid steps topology";

/// The words that may name the entity.
std::span<const std::string_view> entity_words(const ControlLine& line) {
  const std::span<const std::string_view> words = line.arguments;
  return line.verb.entity == Verb::Entity::Next ? words.first(1) : words;
}

const Action* find_action(const ControlLine& line) {
  for (const auto subject : subjects) {
    for (const Action& action : subject()) {
      const auto names_entity = [&](std::string_view word) {
        return abbreviates(Setting::of(word).key, action.entity, action.shortest);
      };
      if (action.verb != line.verb.name) continue;
      if (action.entity.empty() || std::ranges::any_of(entity_words(line), names_entity)) return &action;
    }
  }
  return nullptr;
}

tl::unexpected<Error> refuse(const ControlLine& line) {
  const std::string_view verb = line.verb.name;
  if (line.verb.entity == Verb::Entity::None) return not_supported(compose("scontrol {}", verb));
  const std::string_view entity = Setting::of(line.arguments.front()).key;
  if (abbreviates(entity, slurm_entities)) return not_supported(compose("scontrol {} {}", verb, entity));
  if (line.verb.entity == Verb::Entity::Next) {
    return fail_plainly(compose("invalid entity:{} for keyword:{}", entity, verb));
  }
  return fail_plainly(compose(
      "No valid entity in {} command\nName one with JobId=, JobName=, NodeName=, PartitionName= or ReservationName=",
      verb));
}

Result<Exit> carry_out(const Call& call, const ControlLine& line) {
  const std::string_view verb = line.verb.name;
  if (line.verb.entity != Verb::Entity::None && line.arguments.empty()) {
    return fail_plainly(compose("too few arguments for keyword:{}", verb));
  }
  const Action* action = find_action(line);
  if (action == nullptr) return refuse(line);
  Order order{call, line, line.arguments};
  if (line.verb.entity == Verb::Entity::Next) {
    const Setting entity = Setting::of(line.arguments.front());
    order.arguments.front() = entity.value;
    if (entity.operation == Operator::None) order.arguments.erase(order.arguments.begin());
  }
  if (order.arguments.size() > action->most_arguments) {
    return fail_plainly(compose("too many arguments for keyword:{}", verb));
  }
  if (line.json && !action->prints_json) return not_supported("--json for this command");
  return action->run(order);
}

Result<Exit> control(const Call& call) {
  const auto line = parse_control_line(call.words, call.environment);
  TRESTLE_TRY(line);
  if (line->verb.name.empty()) return read_commands(scontrol, call, "all details hide oneliner quiet verbose");
  TRESTLE_TRY(call.accept(*line));
  return carry_out(call, *line);
}

std::vector<std::string_view> describe_commands() {
  std::vector<std::string_view> usages;
  for (const auto subject : subjects) {
    for (const Action& action : subject()) {
      if (!action.usage.empty()) usages.push_back(action.usage);
    }
  }
  return usages;
}

}  // namespace

Exit Order::not_found(std::string_view kind, std::string_view name) const {
  call.output.line(printable(compose("{} {} not found", kind, name)));
  return Exit::Failure;
}

constinit const Program scontrol{
    .name = "scontrol",
    .summary = "show records in full, and change jobs",
    .usage = "[OPTIONS] [COMMAND]\n\nWith no command, each line of standard input is one.",
    .describe_options = [] { return describe_options(control_options()); },
    .run = control,
    .examples = R"(
scontrol show job 7 # show all that is known of a job
scontrol update JobId=9_[50-99] TimeLimit=2:00:00 # change some tasks of an array
scontrol update NodeName=n1 State=DRAIN Reason=disk # start no more jobs on a node
)",
    .describe_commands = describe_commands,
};

}  // namespace trestle::commands
