// `sacctmgr`: shows and changes accounts, users and QOS.
#include <poll.h>
#include <unistd.h>

#include <array>

#include "apps/commands/programs/program.h"
#include "apps/commands/reports/policy.h"
#include "apps/commands/requests/accounting.h"
#include "apps/commands/syntax/compose.h"
#include "trestle/text.h"

namespace trestle::commands {
namespace {

constexpr Seconds time_to_decide{30};

/// For each `PolicyVerb`. Tools look for the words that say that there was nothing to do.
struct Wording {
  std::array<std::string_view, 3> done;  ///< For each `PolicyEntity`.
  std::string_view nothing_done;
};
constexpr std::array<Wording, 3> wordings = {{
    {{" Adding QOS(s)", " Adding Account(s)", " Adding User(s)"}, " Nothing new added."},
    {{" Modified qos...", " Modified account associations...", " Modified user associations..."}, " Nothing modified"},
    {{" Deleting QOS(s)...", " Deleting accounts...", " Deleting users..."}, " Nothing deleted"},
}};

bool is_confirmed(const Call& call) {
  call.output.line(printable(" " + join(call.words, " ")));
  call.output.line(
      compose("Would you like to commit changes? (You have {} seconds to decide)", time_to_decide.count()));
  call.output.write("(N/y): ");
  call.output.flush();
  pollfd input{.fd = STDIN_FILENO, .events = POLLIN};
  if (poll(&input, 1, static_cast<int>(std::chrono::milliseconds(time_to_decide).count())) <= 0) return false;
  std::array<char, 256> answer{};
  const ssize_t length = read(STDIN_FILENO, answer.data(), answer.size());
  if (length <= 0) return false;
  const std::string_view text(answer.data(), static_cast<std::size_t>(length));
  return abbreviates(trim(text.substr(0, text.find('\n'))), "yes");
}

Result<Exit> change(const Call& call, const AccountingLine& line) {
  const auto edit = parse_policy_edit(line);
  TRESTLE_TRY(edit);
  if (!line.immediate && !is_confirmed(call)) {
    call.output.line("\n Changes Discarded");
    return Exit::Failure;
  }
  const auto edited = call.ask_for<PolicyEdited>(*edit);
  TRESTLE_TRY(edited);
  const Wording& wording = wordings.at(raw(edit->verb));
  if (edited->records.empty()) {
    call.output.line(wording.nothing_done);
    return Exit::Failure;
  }
  if (line.quiet) return Exit::Success;
  call.output.line(wording.done.at(raw(edit->entity)));
  for (const std::string& record : edited->records) call.output.line(printable("  " + record));
  return Exit::Success;
}

Result<Exit> manage(const Call& call) {
  const auto line = parse_accounting_line(call.words);
  TRESTLE_TRY(line);
  TRESTLE_TRY(call.accept(*line));
  if (line->verb) return change(call, *line);
  const auto policy = call.ask_for<PolicyInfo>(PolicyQuery{});
  TRESTLE_TRY(policy);
  TRESTLE_TRY(print_policy_table(call.output, *policy, *line));
  return Exit::Success;
}

}  // namespace

constinit const Program sacctmgr{
    .name = "sacctmgr",
    .summary = "manage accounts, users, QOS and their limits",
    .usage = R"([OPTIONS] COMMAND

Commands:
  add qos | account | user NAMES [KEY=VALUE...]
  modify qos | account | user NAMES [where KEY=LIST...] set KEY=VALUE...
  delete qos | account | user NAMES [where KEY=LIST...]
  show qos | account | user | association | cluster | tres [NAMES] [KEY=LIST...] [format=FIELDS])",
    .describe_options = [] { return describe_options(accounting_options()); },
    .run = manage,
};

}  // namespace trestle::commands
