// `scontrol`'s options and verbs.
#include "apps/commands/requests/control.h"

#include "apps/commands/syntax/compose.h"

namespace trestle::commands {
namespace {

constexpr Option<ControlLine> table[] = {
    {"details", 'd', {}, {}, set_flag<&ControlLine::details>, "show each job's CPUs and devices"},
    {"json", 0, "[]", {}, set_flag<&ControlLine::json>, "show records as JSON"},
    {"oneliner", 'o', {}, {}, set_flag<&ControlLine::one_line>, "print one line for each record"},
    {"quiet", 'Q', {}, {}, set_flag<&ControlLine::quiet>, "print no notes"},
    {"clusters", 'M', "LIST", "SLURM_CLUSTERS", set_names<&ControlLine::clusters>, "this cluster's name, or all"},
    {"help", 'h', {}, {}, ask_for_help, "show this text"},
    {"usage", 0, {}, {}, ask_for_help},
    {"version", 'V', {}, {}, ask_for_version, "show the version"},
    {"all", 'a', {}, {}, set_flag<&ControlLine::all>, "show hidden partitions too"},
    {"hide", 0, {}, {}, already_so},
    {"local", 0, {}, {}, already_so},
    {"verbose", 'v', {}, {}, report_unused},
    {"federation", 0, {}, {}, already_so},
    {"future", 'F', {}, {}, already_so},
    {"sibling", 0, {}, {}, already_so},
    {"uid", 'u', "USER"},
    {"yaml", 0, "[PARSER]"},
};

// All of Slurm's. The first that a word abbreviates is meant.
constexpr Verb verbs[] = {
    {"update", 1, Verb::Entity::AmongKeys},
    {"create", 2, Verb::Entity::AmongKeys},
    {"delete", 3, Verb::Entity::AmongKeys},
    {"show", 3, Verb::Entity::Next},
    {"write", 5, Verb::Entity::Next},
    {"abort", 5},
    {"cancel_reboot", 3},
    {"completing", 2},
    {"errnumstr", 3},
    {"fsdampeningfactor", 3},
    {"getaddrs", 8},
    {"hold", 4},
    {"listjobs", 5},
    {"listpids", 1},
    {"liststeps", 5},
    {"notify", 1},
    {"pidinfo", 3},
    {"ping", 3},
    {"power", 3},
    {"reboot", 3},
    {"reconfigure", 3},
    {"release", 3},
    {"requeue", 3},
    {"requeuehold", 8},
    {"resume", 3},
    {"schedloglevel", 3},
    {"setdebug", 4},
    {"setdebugflags", 9},
    {"shutdown", 8},
    {"suspend", 2},
    {"takeover", 8},
    {"token", 3},
    {"top", 3},
    {"uhold", 3},
    {"wait_job", 2},
};

Result<Verb> find_verb(std::string_view word) {
  for (const Verb& known : verbs) {
    if (abbreviates(word, known.name, known.shortest)) return known;
  }
  if (is_one_of(word, "holdu")) return find_verb("uhold");
  if (is_one_of(word, "help")) return stop_for(stop::help);
  if (is_one_of(word, "version")) return stop_for(stop::version);
  return fail_plainly(compose("invalid keyword: {}", word));
}

}  // namespace

std::span<const Option<ControlLine>> control_options() { return table; }

Result<ControlLine> parse_control_line(Words words, Environment environment) {
  ControlLine line;
  auto operands = read_options(control_options(), words, environment, line);
  TRESTLE_TRY(operands);
  if (operands->empty()) return line;
  const auto verb = find_verb(operands->front());
  TRESTLE_TRY(verb);
  line.verb = *verb;
  line.arguments = std::move(*operands);
  line.arguments.erase(line.arguments.begin());
  return line;
}

}  // namespace trestle::commands
