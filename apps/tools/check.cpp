// `trestle check`: reads a configuration and a policy, starts no job, and says what is wrong, unused or a trap.
#include <cstdlib>
#include <filesystem>

#include "apps/commands/reports/output.h"
#include "apps/support/arguments.h"
#include "apps/support/subcommand.h"
#include "apps/tools/simulator/workload.h"
#include "apps/tools/tools.h"
#include "apps/wire/client.h"
#include "apps/wire/site.h"
#include "trestle/scheduler.h"
#include "trestle/text.h"
#include "trestle/traps.h"

namespace trestle::tools {
namespace {

struct Report {
  std::vector<std::string> errors;
  std::vector<std::string> unused;
  std::vector<std::string> traps;
  std::vector<std::string> notes;

  void add_errors(std::string_view lines) {
    for (const std::string_view line : split(lines, '\n')) errors.emplace_back(line);
  }
};

struct NoNodes final : Executor {
  void dispatch(const Orders& /*orders*/) override {}
  void halt(const Error& /*error*/) override {}  // Every answer then carries the error.
};

// The commands go through a real scheduler, so they are judged as the controller would judge them.
Result<PolicyInfo> try_out(const Config& config, Batch accounts, const std::string& folder, Report& report) {
  NoNodes nodes;
  const auto scheduler = Scheduler::open({.config = config, .state_dir = folder, .clock = Clock::Manual}, nodes);
  TRESTLE_TRY(scheduler);
  (*scheduler)->send(std::move(accounts.requests), [&](const std::vector<Reply>& replies) {
    for (std::size_t at = 0; at < replies.size(); ++at) {
      const auto placed = [&](std::string_view text) { return with_place(accounts.file, accounts.lines[at], text); };
      if (const auto* error = std::get_if<Error>(&replies[at])) report.add_errors(placed(describe(*error)));
      const auto* edited = std::get_if<PolicyEdited>(&replies[at]);
      if (edited != nullptr && edited->records.empty()) report.unused.push_back(placed("this command changes nothing"));
    }
  });
  return expect<PolicyInfo>((*scheduler)->call({Caller(), PolicyQuery()}));
}

Result<PolicyInfo> policy_from_file(const Config& config, Batch accounts, Report& report) {
  std::error_code ignored;
  std::string folder = std::filesystem::temp_directory_path(ignored) / "trestle-check-XXXXXX";
  if (::mkdtemp(folder.data()) == nullptr) return wire::fail_with_errno("cannot make the folder ", folder);
  auto policy = try_out(config, std::move(accounts), folder, report);
  std::filesystem::remove_all(folder, ignored);
  return policy;
}

// A running cluster's policy says nothing of another cluster's configuration.
Result<PolicyInfo> policy_from_cluster(const Config& config) {
  const auto ping = wire::ping();
  if (!ping || !ping->is_up) return fail("no cluster is running");
  auto policy = wire::ask_for<PolicyInfo>(PolicyQuery());
  TRESTLE_TRY(policy);
  if (policy->cluster != config.cluster_name)
    return fail(concat("the running cluster is ", policy->cluster, ", not ", config.cluster_name));
  if (policy->is_redacted) return fail("PrivateData hides part of it from you");
  return policy;
}

Result<> check_policy(const Config& config, const std::string& accounts_path, Report& report) {
  if (accounts_path.empty()) {
    const auto policy = policy_from_cluster(config);
    if (policy) report.traps = find_traps(config, *policy);
    if (!policy)
      report.notes.push_back(
          concat("the policy was not checked, as ", describe(policy.error()), "; --accounts FILE gives one"));
    return {};
  }
  std::vector<std::string> faults;
  auto accounts = read_accounts(accounts_path, faults);
  TRESTLE_TRY(accounts);
  report.add_errors(join(faults, "\n"));
  report.unused.insert(report.unused.end(), accounts->unused.begin(), accounts->unused.end());
  const auto policy = policy_from_file(config, std::move(*accounts), report);
  TRESTLE_TRY(policy);
  report.traps = find_traps(config, *policy);
  return {};
}

std::string as_text(const Report& report) {
  commands::Output output;
  for (const auto& [kind, lines] : {std::pair("error: ", &report.errors), std::pair("unused: ", &report.unused),
                                    std::pair("trap: ", &report.traps), std::pair("note: ", &report.notes)}) {
    for (const std::string& line : *lines) output.line(commands::printable(kind + line));
  }
  output.line(
      concat("errors: ", report.errors.size(), ", unused: ", report.unused.size(), ", traps: ", report.traps.size()));
  return output.text();
}

}  // namespace

Result<> check(std::span<const std::string> words) {
  std::string accounts;
  const auto operands = read_arguments(words, {{"--accounts", &accounts}});
  TRESTLE_TRY(operands);
  if (operands->size() > 1) return fail("check takes one slurm.conf");
  const auto conf = operands->empty() ? wire::locate_conf() : wire::ConfLocation{operands->front()};
  TRESTLE_TRY(conf);
  auto inspected = inspect_site(conf->path, wire::read_file);
  TRESTLE_TRY(inspected);

  Report report{std::move(inspected->errors), std::move(inspected->site.unused)};
  if (validate(inspected->site.config)) {
    TRESTLE_TRY(check_policy(inspected->site.config, accounts, report));
  } else {
    report.notes.emplace_back("the policy was not checked, as the configuration is not valid");
  }
  TRESTLE_TRY(print(as_text(report)));
  if (!report.errors.empty()) return fail("the check found errors");
  return {};
}

}  // namespace trestle::tools
