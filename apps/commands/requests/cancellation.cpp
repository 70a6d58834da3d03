// `scancel`'s options, and the names of signals.
#include "apps/commands/requests/cancellation.h"

#include <csignal>
#include <cstring>

#include "apps/commands/syntax/compose.h"
#include "trestle/text.h"

namespace trestle::commands {
namespace {

/// Reads `10`, `USR1` or `SIGUSR1`.
Result<std::uint32_t> signal_of(const Given& given) {
  const std::string_view name = given.value.substr(starts_with_ignoring_case(given.value, "SIG") ? 3 : 0);
  for (int signal = 1; signal < NSIG; ++signal) {
    const char* known = sigabbrev_np(signal);
    if (parse_integer(given.value) == signal || (known != nullptr && equals_ignoring_case(name, known))) {
      return static_cast<std::uint32_t>(signal);
    }
  }
  return fail_plainly(compose("Unknown job signal: {}", given.value));
}

/// Unlike `squeue`'s, this is one name, commas and all.
Result<> filter_by_name(Cancellation& cancellation, const Given& given) {
  cancellation.filter.names = {std::string(given.value)};
  return {};
}

constexpr Option<Cancellation> table[] = {
    {"account", 'A', "LIST", "SCANCEL_ACCOUNT", filter_by<&JobFilter::accounts>, "only jobs of these accounts"},
    {"me", 0, {}, {}, filter_by_caller, "only your own jobs"},
    {"name", 'n', "NAME", "SCANCEL_NAME", filter_by_name, "only jobs of this name"},
    {"jobname", 'n', "NAME", {}, filter_by_name},
    {"nodelist", 'w', "HOSTS", {}, filter_by_node, "only jobs on these nodes"},
    {"partition", 'p', "LIST", "SCANCEL_PARTITION", filter_by<&JobFilter::partitions>, "only jobs in these partitions"},
    {"qos", 'q', "LIST", "SCANCEL_QOS", filter_by<&JobFilter::qos>, "only jobs under these QOS"},
    {"state", 't', "LIST", "SCANCEL_STATE", filter_by_state, "only jobs in these states"},
    {"user", 'u', "LIST", "SCANCEL_USER", filter_by<&JobFilter::users>, "only jobs of these users"},
    {"signal", 's', "SIGNAL", {}, set_parsed<signal_of, &Cancellation::signal>, "send this in place of cancelling"},
    {"batch", 'b', {}, "SCANCEL_BATCH", set_flag<&Cancellation::script_only>, "signal only the script's own process"},
    {"full", 'f', {}, "SCANCEL_FULL", set_flag<&Cancellation::every_process>, "signal all of the job's processes"},
    {"quiet", 'Q', {}, {}, set_flag<&Cancellation::quiet>, "say nothing of jobs that have ended"},
    {"clusters", 'M', "LIST", {}, set_names<&Cancellation::clusters>, "this cluster's name, or all"},
    {"help", 0, {}, {}, ask_for_help, "show this text"},
    {"usage", 0, {}, {}, ask_for_help},
    {"version", 'V', {}, {}, ask_for_version, "show the version"},
    {"ctld", 0, {}, {}, already_so},
    {"verbose", 'v', {}, {}, report_unused},
    {"cron", 'c'},
    {"hurry", 'H'},
    {"interactive", 'i', {}, "SCANCEL_INTERACTIVE"},
    {"reservation", 'R', "NAME"},
    {"sibling", 0, "CLUSTER"},
    {"wckey", 0, "KEY", "SCANCEL_WCKEY"},
};

bool picks_everything(const JobFilter& filter) {
  return filter.jobs.empty() && filter.users.empty() && filter.accounts.empty() && filter.partitions.empty() &&
         filter.qos.empty() && filter.names.empty() && filter.states.empty() && filter.nodes.empty() && !filter.own;
}

}  // namespace

CancelJobs Cancellation::request() const {
  // As in Slurm, a plain KILL is a cancellation, and so reaches waiting jobs too.
  const bool cancels = signal == SIGKILL && !script_only && !every_process;
  return {filter, cancels ? 0 : signal, script_only && !every_process, every_process};
}

std::span<const Option<Cancellation>> cancel_options() { return table; }

Result<Cancellation> parse_cancellation(Words words, Environment environment) {
  Cancellation cancellation;
  const auto operands = read_options(cancel_options(), words, environment, cancellation);
  TRESTLE_TRY(operands);
  for (const std::string_view list : *operands) {
    TRESTLE_TRY(append_jobs(cancellation.filter.jobs, list, "Invalid job id"));
  }
  if (picks_everything(cancellation.filter) && !cancellation.matches_nothing) {
    return fail("No job identification provided");
  }
  return cancellation;
}

}  // namespace trestle::commands
