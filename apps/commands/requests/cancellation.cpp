// `scancel`'s options.
#include "apps/commands/requests/cancellation.h"

#include <csignal>

#include "apps/commands/requests/job_values.h"
#include "apps/commands/syntax/compose.h"

namespace trestle::commands {
namespace {

Result<std::uint32_t> signal_of(const Given& given) {
  if (const auto signal = parse_signal(given.value)) return *signal;
  return fail_plainly(compose("Unknown job signal: {}", given.value));
}

/// Unlike `squeue`'s, this is one name, commas and all.
Result<> filter_by_name(Cancellation& cancellation, const Given& given) {
  cancellation.filter.names = {std::string(given.value)};
  return {};
}

Result<> filter_by_nodes_or_file(Cancellation& cancellation, const Given& given) {
  const bool is_file = given.value.find('/') != std::string_view::npos;
  cancellation.node_file = is_file ? given.value : "";
  return is_file ? Result<>() : filter_by_node(cancellation, given);
}

constexpr Option<Cancellation> table[] = {
    {"account", 'A', "LIST", "SCANCEL_ACCOUNT", filter_by<&JobFilter::accounts>, "only jobs of these accounts"},
    {"me", 0, {}, {}, filter_by_caller, "only your own jobs"},
    {"name", 'n', "NAME", "SCANCEL_NAME", filter_by_name, "only jobs of this name"},
    {"jobname", 'n', "NAME", {}, filter_by_name},
    {"nodelist", 'w', "HOSTS", {}, filter_by_nodes_or_file, "only jobs on these nodes, or those in ./FILE"},
    {"partition", 'p', "LIST", "SCANCEL_PARTITION", filter_by<&JobFilter::partitions>, "only jobs in these partitions"},
    {"qos", 'q', "LIST", "SCANCEL_QOS", filter_by<&JobFilter::qos>, "only jobs under these QOS"},
    {"reservation", 'R', "LIST", {}, filter_by<&JobFilter::reservations>, "only jobs in these reservations"},
    {"state", 't', "LIST", "SCANCEL_STATE", filter_by_state, "only jobs in these states"},
    {"user", 'u', "LIST", "SCANCEL_USER", filter_by<&JobFilter::users>, "only jobs of these users"},
    {"wckey", 0, "LIST", "SCANCEL_WCKEY", filter_by<&JobFilter::wckeys>, "only jobs with these keys"},
    {"signal",
     's',
     "SIGNAL",
     {},
     set_parsed<signal_of, &Cancellation::signal>,
     "with -b or -f, send this and do not cancel",
     "Without `-b` or `-f` the signal is for job steps, and there are none. STOP leaves the state RUNNING"},
    {"batch", 'b', {}, "SCANCEL_BATCH", set_flag<&Cancellation::script_only>, "signal only the script's own process"},
    {"full", 'f', {}, "SCANCEL_FULL", set_flag<&Cancellation::every_process>, "signal all of the job's processes"},
    {"interactive", 'i', {}, "SCANCEL_INTERACTIVE", set_flag<&Cancellation::interactive>, "ask about each job"},
    {"verbose", 'v', {}, "SCANCEL_VERBOSE", set_flag<&Cancellation::verbose>, "name each job"},
    {"quiet", 'Q', {}, {}, set_flag<&Cancellation::quiet>, "say nothing of jobs that have ended"},
    {"clusters", 'M', "LIST", "SLURM_CLUSTERS", set_names<&Cancellation::clusters>, "this cluster's name, or all"},
    {"help", 0, {}, {}, ask_for_help, "show this text"},
    {"usage", 0, {}, {}, ask_for_help},
    {"version", 'V', {}, {}, ask_for_version, "show the version"},
    {"cluster", 'M', "LIST", {}, set_names<&Cancellation::clusters>},
    {"ctld", 0, {}, {}, already_so},
    {"hurry", 'H', {}, {}, already_so},
    {"cron", 'c'},
    {"sibling", 0, "CLUSTER"},
};

bool picks_everything(const JobFilter& filter) {
  return filter.jobs.empty() && filter.users.empty() && filter.accounts.empty() && filter.partitions.empty() &&
         filter.qos.empty() && filter.names.empty() && filter.states.empty() && filter.nodes.empty() && !filter.own &&
         filter.reservations.empty() && filter.wckeys.empty();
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
  if (picks_everything(cancellation.filter) && !cancellation.matches_nothing && cancellation.node_file.empty()) {
    return fail("No job identification provided");
  }
  return cancellation;
}

}  // namespace trestle::commands
