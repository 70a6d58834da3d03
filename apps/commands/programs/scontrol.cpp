// `scontrol`: shows records in full, and changes jobs.
#include <map>

#include "apps/commands/programs/program.h"
#include "apps/commands/reports/jobs.h"
#include "apps/commands/reports/nodes.h"
#include "apps/commands/reports/policy.h"
#include "apps/commands/requests/control.h"
#include "apps/commands/requests/job_filters.h"
#include "apps/commands/syntax/compose.h"
#include "apps/wire/client.h"
#include "trestle/host_list.h"

namespace trestle::commands {
namespace {

/// What follows `show ENTITY`.
struct Showing {
  const Call& call;
  std::vector<std::string_view> arguments;
  RecordStyle style;
  bool details;

  std::string_view subject() const { return arguments.empty() ? "" : arguments.front(); }

  /// Slurm prints this on standard output.
  Exit not_found(std::string_view kind, std::string_view name) const {
    call.output.line(printable(compose("{} {} not found", kind, name)));
    return Exit::Failure;
  }
};

Result<Exit> show_jobs(const Showing& showing) {
  JobsQuery query{{.states = all_states()}, true};
  const bool is_named = !showing.arguments.empty();
  if (is_named) TRESTLE_TRY(append_jobs(query.filter.jobs, showing.subject(), "Invalid job id specified:"));
  const auto list = showing.call.ask_for<JobList>(query);
  TRESTLE_TRY(list);
  if (list->jobs.empty() && !is_named) showing.call.output.line("No jobs in the system");
  const JobStyle job_style{.now = list->now, .time_pattern = showing.call.time_pattern()};
  const auto rows = job_rows(list->jobs, job_style);
  TRESTLE_TRY(rows);
  for (const JobRow& row : *rows) print_job_record(showing.call.output, row, showing.style, showing.details);
  return is_named && (list->jobs.empty() || !list->unknown.empty()) ? report_unknown_job(showing.call) : Exit::Success;
}

Result<Exit> show_nodes(const Showing& showing) {
  auto names = expand_hosts(showing.subject());
  TRESTLE_TRY(names);
  const auto cluster = showing.call.ask_for<ClusterInfo>(ClusterQuery{});
  TRESTLE_TRY(cluster);
  std::map<std::string_view, NodeId> ids;
  for (const NodeInfo& node : cluster->nodes) {
    ids.emplace(node.config.name, static_cast<NodeId>(&node - cluster->nodes.data()));
    if (showing.arguments.empty()) names->push_back(node.config.name);
  }
  for (const std::string& name : *names) {
    const auto found = ids.find(name);
    if (found == ids.end()) return showing.not_found("Node", name);
    print_node_record(showing.call.output, *cluster, found->second, showing.style);
  }
  return Exit::Success;
}

Result<Exit> show_partitions(const Showing& showing) {
  const auto cluster = showing.call.ask_for<ClusterInfo>(ClusterQuery{});
  TRESTLE_TRY(cluster);
  bool is_found = showing.arguments.empty();
  for (const PartitionInfo& partition : cluster->partitions) {
    if (!showing.arguments.empty() && partition.config.name != showing.subject()) continue;
    print_partition_record(showing.call.output, *cluster, partition, showing.style);
    is_found = true;
  }
  return is_found ? Exit::Success : showing.not_found("Partition", showing.subject());
}

Result<Exit> show_usage(const Showing& showing) {
  const auto policy = showing.call.ask_for<PolicyInfo>(PolicyQuery{.with_usage = true});
  TRESTLE_TRY(policy);
  TRESTLE_TRY(print_usage(showing.call.output, *policy, showing.arguments, showing.style));
  return Exit::Success;
}

/// The hosts named, or else those of the job that this runs in.
Result<std::vector<std::string>> named_hosts(const Showing& showing) {
  std::string_view list = showing.subject();
  for (const std::string_view variable : {"SLURM_JOB_NODELIST", "SLURM_NODELIST"}) {
    if (list.empty()) list = find_variable(showing.call.environment, variable).value_or("");
  }
  if (list.empty()) return fail("host list is empty");
  if (list.starts_with('/')) return not_supported("A host list in a file");
  return expand_hosts(list);
}

Result<Exit> show_host_names(const Showing& showing) {
  const auto names = named_hosts(showing);
  TRESTLE_TRY(names);
  for (const std::string& name : *names) showing.call.output.line(name);
  return Exit::Success;
}

template <bool IsSorted>
Result<Exit> show_host_list(const Showing& showing) {
  auto names = named_hosts(showing);
  TRESTLE_TRY(names);
  if (IsSorted) std::ranges::sort(*names, host_precedes);
  showing.call.output.line(fold_hosts(*names));
  return Exit::Success;
}

struct Shown {
  std::string_view names;
  std::size_t shortest;
  Result<Exit> (*show)(const Showing&);
};

constexpr Shown entities[] = {
    {"jobs jobid", 1, show_jobs},
    {"nodes nodename", 1, show_nodes},
    {"partitions partitionname", 1, show_partitions},
    {"assoc_mgr cache", 2, show_usage},
    {"hostnames", 5, show_host_names},
    {"hostlist", 5, show_host_list<false>},
    {"hostlistsorted", 9, show_host_list<true>},
};

constexpr std::string_view refused_entities =
    "aliases bbstat burstbuffer config daemons dwstat federation frontend licenses reservations slurmd steps topology";

Result<Exit> show(const Call& call, const ControlLine& line) {
  if (line.arguments.empty()) return fail_plainly("too few arguments for keyword:show");
  const Setting entity = Setting::of(line.arguments.front());
  Showing showing{call, line.arguments, line.one_line ? RecordStyle::OneLine : RecordStyle::Block, line.details};
  showing.arguments.front() = entity.value;
  if (entity.operation == Operator::None) showing.arguments.erase(showing.arguments.begin());
  for (const Shown& known : entities) {
    if (!abbreviates(entity.key, known.names, known.shortest)) continue;
    if (showing.arguments.size() > 1 && known.show != show_usage)
      return fail_plainly("too many arguments for keyword:show");
    return known.show(showing);
  }
  if (abbreviates(entity.key, refused_entities)) return not_supported(compose("scontrol show {}", entity.key));
  return fail_plainly(compose("invalid entity:{} for keyword:show", entity.key));
}

Result<Exit> ping(const Call& call) {
  const auto answer = wire::ping();
  TRESTLE_TRY(answer);
  call.output.line(compose("Slurmctld(primary) at {} is {}", answer->host, answer->is_up ? "UP" : "DOWN"));
  return answer->is_up ? Exit::Success : Exit::Failure;
}

Result<Exit> change_jobs(const Call& call, const ControlLine& line) {
  auto changes = parse_job_change(line);
  TRESTLE_TRY(changes);
  const auto outcomes = call.ask_for<JobOutcomes>(std::move(*changes));
  TRESTLE_TRY(outcomes);
  for (const auto& [job, error] : outcomes->failures) {
    const std::string_view standard = standard_text(error.code);
    call.say(compose("{} for job {}", standard.empty() ? error.detail : standard, job));
    if (!standard.empty() && !error.detail.empty()) call.complain(error.detail);
  }
  return outcomes->failures.empty() ? Exit::Success : Exit::Failure;
}

Result<Exit> control(const Call& call) {
  const auto line = parse_control_line(call.words);
  TRESTLE_TRY(line);
  TRESTLE_TRY(call.accept(*line));
  if (line->verb == ControlVerb::Show) return show(call, *line);
  if (const auto change = parse_partition_change(*line)) {
    if (change->settings.empty()) return fail_plainly("No changes specified");
    return call.ask_for<PolicyEdited>(*change).map([](const PolicyEdited&) { return Exit::Success; });
  }
  return line->verb == ControlVerb::Ping ? ping(call) : change_jobs(call, *line);
}

}  // namespace

constinit const Program scontrol{
    .name = "scontrol",
    .summary = "show records in full, and change jobs",
    .usage = R"([OPTIONS] COMMAND

Commands:
  show job [JOB] | node [HOSTS] | partition [NAME]
  show assoc_mgr [users=LIST] [accounts=LIST] [qos=LIST] [flags=users,assoc,qos]
  show hostnames | hostlist | hostlistsorted [HOSTS]
  update JobId=JOBS | JobName=NAME KEY=VALUE...
  update PartitionName=NAME KEY=VALUE...
  hold | uhold | release JOBS
  ping)",
    .describe_options = [] { return describe_options(control_options()); },
    .run = control,
};

}  // namespace trestle::commands
