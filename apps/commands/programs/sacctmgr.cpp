// `sacctmgr`: shows and changes accounts, users and QOS.
#include <fcntl.h>
#include <poll.h>
#include <unistd.h>

#include <algorithm>
#include <array>

#include "apps/commands/programs/session.h"
#include "apps/commands/reports/policy.h"
#include "apps/commands/requests/accounting.h"
#include "apps/commands/requests/policy_file.h"
#include "apps/commands/syntax/compose.h"
#include "apps/wire/system.h"
#include "trestle/text.h"

namespace trestle::commands {
namespace {

constexpr Seconds time_to_decide{30};

/// For each `PolicyVerb`. Tools look for the words that say that there was nothing to do.
constexpr std::array<std::string_view, 3> nothing_done = {" Nothing new added.", " Nothing modified",
                                                          " Nothing deleted"};

bool is_confirmed(const Call& call) {
  call.output.line(
      compose("Would you like to commit changes? (You have {} seconds to decide)", time_to_decide.count()));
  call.output.write("(N/y): ");
  call.output.flush();
  pollfd input{.fd = STDIN_FILENO, .events = POLLIN};
  if (poll(&input, 1, static_cast<int>(std::chrono::milliseconds(time_to_decide).count())) <= 0) return false;
  return abbreviates(trim(read_line().value_or(std::nullopt).value_or("")), "yes");
}

Result<> ask_for_consent(const Call& call) {
  if (is_confirmed(call)) return {};
  call.output.line("\n Changes Discarded");
  return fail("the change was not confirmed; -i makes it without asking");
}

/// Lists the changes first, and so shows a refusal before the question.
Result<PolicyEdited> edit_with_consent(const Call& call, const AccountingLine& line, const EditPolicy& edit) {
  if (!line.immediate) {
    EditPolicy trial = edit;
    trial.is_trial = true;
    auto preview = call.ask_for<PolicyEdited>(trial);
    if (!preview || preview->records.empty()) return preview;
    print_changes(call.output, line, edit, *preview);
    TRESTLE_TRY(ask_for_consent(call));
  }
  return call.ask_for<PolicyEdited>(edit);
}

Result<Exit> change(const Call& call, const AccountingLine& line) {
  const auto edit = parse_policy_edit(line);
  TRESTLE_TRY(edit);
  const auto edited = edit_with_consent(call, line, *edit);
  TRESTLE_TRY(edited);
  if (edited->records.empty()) {
    call.output.line(nothing_done.at(raw(line.verb.value_or(edit->verb))));
    return Exit::Failure;
  }
  for (const std::string& name : edit->unused) call.warn(name + " is not used");
  if (line.immediate && !line.quiet) print_changes(call.output, line, *edit, *edited);
  return Exit::Success;
}

Result<Exit> show_transactions(const Call& call, const AccountingLine& line) {
  const Time now = std::chrono::time_point_cast<Time::duration>(std::chrono::system_clock::now());
  const auto selection = parse_transaction_selection(line, now);
  TRESTLE_TRY(selection);
  const auto list = call.ask_for<TransactionList>(selection->query);
  TRESTLE_TRY(list);
  TRESTLE_TRY(print_transactions(call.output, *list, *selection, line));
  if (list->is_cut)
    call.warn(compose("these are the latest {} that match; End= shows earlier ones", list->transactions.size()));
  return Exit::Success;
}

Result<Exit> show(const Call& call, const AccountingLine& line) {
  if (line.entity == Entity::Transaction) return show_transactions(call, line);
  const auto selection = parse_policy_selection(line);
  TRESTLE_TRY(selection);
  const auto policy = call.ask_for<PolicyInfo>(PolicyQuery{});
  TRESTLE_TRY(policy);
  TRESTLE_TRY(print_policy_table(call.output, *policy, *selection, line));
  if (selection->with_deleted) call.warn("deleted records are not kept; show transactions lists the deletions");
  return Exit::Success;
}

Result<Exit> dump(const Call& call, const AccountingLine& line) {
  const auto arguments = parse_file_arguments(line);
  TRESTLE_TRY(arguments);
  const auto policy = call.ask_for<PolicyInfo>(PolicyQuery{});
  TRESTLE_TRY(policy);
  if (!equals_ignoring_case(arguments->cluster, policy->cluster)) {
    return fail(compose("this cluster is {}, not {}", policy->cluster, arguments->cluster));
  }
  if (policy->is_redacted) return fail("PrivateData hides part of the tree from you, so a dump would be incomplete");
  const auto text = dump_policy(*policy);
  TRESTLE_TRY(text);
  const std::string path = arguments->path.empty() ? compose("./{}.cfg", policy->cluster) : arguments->path;
  if (arguments->path.empty()) call.say(compose(" No filename given, using {}.", path));
  const wire::Descriptor file(open(path.c_str(), O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0666));
  if (!file || !wire::write_all(file.get(), *text)) return wire::fail_with_errno("cannot write ", path);
  return Exit::Success;
}

Result<Exit> load(const Call& call, const AccountingLine& line) {
  const auto arguments = parse_file_arguments(line);
  TRESTLE_TRY(arguments);
  const auto found = wire::read_file(arguments->path);
  TRESTLE_TRY(found);
  const std::optional<std::string>& text = *found;
  if (!text) return fail(compose("there is no file {}", arguments->path));
  auto file = parse_policy_file(*text, arguments->cluster);
  TRESTLE_TRY(file);
  if (file->lines.empty()) return fail(compose("{} holds nothing to load", arguments->path));
  file->is_clean = arguments->is_clean;
  if (!line.immediate) {
    call.output.line(printable(compose(" Loading {}", arguments->path)));
    if (file->is_clean) call.output.line(" Deleting the accounts, users and settings that it does not name");
    TRESTLE_TRY(ask_for_consent(call));
  }
  TRESTLE_TRY(call.ask_for<PolicyEdited>(*file));
  for (const std::string& warning : unused_settings(*file)) call.warn(warning);
  if (!line.quiet) call.output.line(printable(compose(" Loaded {}", arguments->path)));
  return Exit::Success;
}

Result<Exit> manage(const Call& call) {
  const auto line = parse_accounting_line(call.words);
  TRESTLE_TRY(line);
  TRESTLE_TRY(call.accept(*line));
  if (line->read_only && (line->action == AccountingAction::Change || line->action == AccountingAction::Load)) {
    return fail_plainly("Can't run this command in readonly mode.");
  }
  switch (line->action) {
    case AccountingAction::Change: return change(call, *line);
    case AccountingAction::Dump: return dump(call, *line);
    case AccountingAction::Load: return load(call, *line);
    case AccountingAction::ReadCommands: return read_commands(sacctmgr, call);
    case AccountingAction::Show: break;
  }
  return show(call, *line);
}

constexpr std::string_view command_usages = R"(
add qos | account | user NAMES [KEY=VALUE...]
modify qos | account | user NAMES [where KEY=LIST...] set KEY=VALUE...
delete qos | account | user NAMES [where KEY=LIST...]
add | delete coordinator Account=ACCOUNTS Names=USERS
modify cluster NAME set KEY=VALUE...
dump CLUSTER [File=PATH]
load PATH [Cluster=NAME] [clean]
show transactions [Actor= Action= Accounts= Users= ID= Start= End=] [format=FIELDS]
show qos | account | user | association | cluster | tres [NAMES] [KEY=LIST...] [format=FIELDS]
)";

}  // namespace

constinit const Program sacctmgr{
    .name = "sacctmgr",
    .summary = "manage accounts, users, QOS and their limits",
    .usage = "[OPTIONS] [COMMAND]\n\nWith no command, each line of standard input is one.",
    .describe_options = [] { return describe_options(accounting_options()); },
    .run = manage,
    .examples = R"(
sacctmgr -i add user alice Account=lab # let a user charge an account
sacctmgr -i modify qos normal set MaxTRESPerUser=gres/gpu=4 # give each user four GPUs at most
sacctmgr show association format=Account,User,QOS # list who may use what
)",
    .describe_commands = [] { return split(command_usages, '\n'); },
};

}  // namespace trestle::commands
