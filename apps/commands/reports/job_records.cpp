// Prints `scontrol show job`.
#include "apps/commands/reports/job_text.h"
#include "apps/commands/syntax/compose.h"

namespace trestle::commands {
namespace {

using Lines = std::vector<std::string>;

std::string heading(const JobRow& row) {
  const JobInfo& job = *row.job;
  std::string line = compose("JobId={}", raw(job.id));
  if (!job.indices.empty()) line += compose(" ArrayJobId={} ArrayTaskId={}", raw(job.array_id), indices_text(row));
  if (job.throttle != 0) line += compose(" ArrayTaskThrottle={}", job.throttle);
  return line + " JobName=" + job.settings.name;
}

void add_status(Lines& lines, const JobRow& row) {
  const JobInfo& job = *row.job;
  const JobSettings& settings = job.settings;
  lines.push_back(compose("UserId={}({}) GroupId={}({}) MCS_label=N/A", job.user, job.uid, job.group, job.gid));
  lines.push_back(
      compose("Priority={} Nice={} Account={} QOS={}", job.priority, settings.nice, settings.account, settings.qos));
  lines.push_back(compose("JobState={} Reason={} Dependency=(null)", state_name(job.state), job.reason));
  lines.push_back(
      compose("Requeue=0 Restarts=0 BatchFlag=1 Reboot=0 ExitCode={}:{}", job.exit_status, job.exit_signal));
  lines.push_back(compose("RunTime={} TimeLimit={} TimeMin=N/A", format_long_duration(time_used(row)),
                          limit_text(time_limit(job), format_long_duration)));
  lines.push_back(compose("SubmitTime={}", time_text(row, job.submit_time, {})));
  lines.push_back(compose("StartTime={} EndTime={} Deadline=N/A", time_text(row, job.start_time, "Unknown"),
                          time_text(row, end_time(job), "Unknown")));
}

std::string share_line(const NodeShare& share) {
  std::vector<std::string> devices;
  devices.reserve(share.devices.size());
  for (const HeldDevices& held : share.devices) {
    devices.push_back(compose("{}{}{}:{}(IDX:{})", held.name, held.type.empty() ? "" : ":", held.type,
                              held.indices.size(), ranges_text(held.indices)));
  }
  return compose("  Nodes={} CPU_IDs={} Mem={} GRES={}", share.node, share.cpu_ids.to_string(), share.memory,
                 join(devices));
}

void add_resources(Lines& lines, const JobInfo& job, bool with_shares) {
  const Resources& resources = job.settings.resources;
  const bool has_range = !job.start_time && resources.max_nodes > job.nodes;
  lines.push_back(compose("Partition={}", join(job.settings.partitions)));
  lines.push_back(
      compose("ReqNodeList={} ExcNodeList={}", or_null(resources.required_nodes), or_null(resources.excluded_nodes)));
  lines.push_back(compose("NodeList={}", job.node_list));
  if (!job.batch_host.empty()) lines.push_back(compose("BatchHost={}", job.batch_host));
  lines.push_back(compose("NumNodes={}{} NumCPUs={} NumTasks={} CPUs/Task={}", job.nodes,
                          has_range ? compose("-{}", resources.max_nodes) : "", job.cpus, job.tasks,
                          cpus_per_task(job)));
  lines.push_back(compose("{}TRES={}", job.start_time ? "Alloc" : "Req", format_tres(job.tres)));
  if (with_shares) {
    for (const NodeShare& share : job.shares) lines.push_back(share_line(share));
  }
  lines.push_back(compose("MinCPUsNode={} MinMemory{}={} MinTmpDiskNode=0", least_cpus_per_node(job),
                          job.memory.per_cpu ? "CPU" : "Node", format_memory(asked_memory(job))));
  lines.push_back(compose("OverSubscribe={} Contiguous=0 Licenses={}", resources.exclusive ? "NO" : "OK",
                          licenses_text(resources)));
}

void add_if_set(Lines& lines, std::string_view key, std::string_view value) {
  if (!value.empty()) lines.push_back(compose("{}={}", key, value));
}

void add_program(Lines& lines, const JobRow& row) {
  const JobInfo& job = *row.job;
  if (job.program) {
    lines.push_back(compose("Command={}", or_null(job.program->command)));
    lines.push_back(compose("WorkDir={}", job.program->work_dir));
  }
  add_if_set(lines, "Comment", job.settings.comment);
  add_if_set(lines, "SystemComment", job.failure);
  const StreamPaths paths = streams(row);
  add_if_set(lines, "StdErr", paths.error);
  add_if_set(lines, "StdIn", paths.input);
  add_if_set(lines, "StdOut", paths.output);
}

void add_device_requests(Lines& lines, const Resources& resources) {
  add_if_set(lines, "TresPerJob", gres_text(resources, Per::Job));
  add_if_set(lines, "TresPerNode", gres_text(resources, Per::Node));
  add_if_set(lines, "TresPerTask", gres_text(resources, Per::Task));
  if (resources.binding == Binding::Prefer) return;
  lines.push_back(compose("GresEnforceBind={}", resources.binding == Binding::Enforce ? "Yes" : "No"));
}

}  // namespace

void print_job_record(Output& output, const JobRow& row, RecordStyle style, bool with_shares) {
  Lines lines{heading(row)};
  add_status(lines, row);
  add_resources(lines, *row.job, with_shares);
  add_program(lines, row);
  add_device_requests(lines, row.job->settings.resources);
  print_record(output, lines, style);
}

}  // namespace trestle::commands
