// Prints `scontrol show job`.
#include <algorithm>

#include "apps/commands/reports/job_text.h"
#include "apps/commands/syntax/compose.h"
#include "trestle/host_list.h"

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

void add_if_set(Lines& lines, std::string_view key, std::string_view value) {
  if (!value.empty()) lines.push_back(compose("{}={}", key, value));
}

void add_status(Lines& lines, const JobInfo& job, bool with_details) {
  const JobSettings& settings = job.settings;
  lines.push_back(compose("UserId={}({}) GroupId={}({}) MCS_label=N/A", job.user, job.uid, job.group, job.gid));
  lines.push_back(compose("Priority={} Nice={} Account={} QOS={}{}", job.priority, settings.nice, settings.account,
                          settings.qos, job.wckey.empty() ? "" : " WCKey=" + job.wckey));
  std::string reason = job.reason;
  std::ranges::replace(reason, ' ', '_');
  lines.push_back(compose("JobState={} Reason={} Dependency={}", state_name(job.state), reason,
                          or_null(settings.dependencies.to_string())));
  lines.push_back(compose("Requeue={:d} Restarts={} BatchFlag=1 Reboot=0 ExitCode={}:{}", job.may_requeue,
                          settings.restarts, job.exit_status, job.exit_signal));
  // It is the highest of the steps' codes, and a job has no steps.
  if (with_details) lines.emplace_back("DerivedExitCode=0:0");
}

void add_times(Lines& lines, const JobRow& row) {
  const JobInfo& job = *row.job;
  const auto text = [&](std::optional<Time> time, std::string_view absent = "Unknown") {
    return time_text(row, time, absent);
  };
  lines.push_back(compose("RunTime={} TimeLimit={} TimeMin=N/A", format_long_duration(time_used(row)),
                          limit_text(time_limit(job), format_long_duration)));
  lines.push_back(compose("SubmitTime={} EligibleTime={}", text(job.submit_time), text(eligible_time(row))));
  lines.push_back(compose("AccrueTime={}", text(job.accrue_time)));
  lines.push_back(compose("StartTime={} EndTime={} Deadline={}", text(start_time(row)), text(end_time(row)),
                          text(job.settings.deadline, "N/A")));
  if (job.preempt_time) lines.push_back(compose("PreemptTime={}", text(job.preempt_time)));
  lines.push_back(compose("SuspendTime={} SecsPreSuspend={} LastSchedEval={}", text(job.suspend_time, "None"),
                          job.suspend_time ? time_used(row).count() : 0, text(considered_time(row))));
}

void add_place(Lines& lines, const JobInfo& job) {
  const Resources& resources = job.settings.resources;
  lines.push_back(compose("Partition={} AllocNode:Sid={}:0", join(job.settings.partitions),
                          or_null(job.program ? job.program->submit_host : "")));
  lines.push_back(
      compose("ReqNodeList={} ExcNodeList={}", or_null(resources.required_nodes), or_null(resources.excluded_nodes)));
  lines.push_back(compose("NodeList={}{}", job.node_list,
                          job.expected_nodes.empty() ? "" : " SchedNodeList=" + job.expected_nodes));
  add_if_set(lines, "BatchHost", job.batch_host);
}

/// Neighbours that hold the same share a line.
void add_shares(Lines& lines, const JobInfo& job) {
  std::vector<std::string> devices;
  for (const TresAmount& held : job.tres) {
    constexpr std::string_view prefix = "gres/";
    const auto is_subtype = [&](const TresAmount& other) { return other.name.starts_with(held.name + ":"); };
    if (!held.name.starts_with(prefix) || std::ranges::any_of(job.tres, is_subtype)) continue;
    devices.push_back(compose("{}:{}", held.name.substr(prefix.size()), held.amount));
  }
  lines.push_back(compose("JOB_GRES={}", or_null(join(devices))));

  const auto holding = [](const NodeShare& share) {
    return compose("CPU_IDs={} Mem={} GRES={}", share.cpu_ids.to_string(), share.memory, held_devices_text(share));
  };
  std::vector<std::string> nodes;
  for (std::size_t at = 0; at < job.shares.size(); ++at) {
    nodes.push_back(job.shares[at].node);
    const std::string held = holding(job.shares[at]);
    if (at + 1 < job.shares.size() && holding(job.shares[at + 1]) == held) continue;
    lines.push_back(compose("  Nodes={} {}", fold_hosts(nodes), held));
    nodes.clear();
  }
}

void add_resources(Lines& lines, const JobInfo& job, bool with_shares) {
  const Resources& resources = job.settings.resources;
  const bool has_range = !job.start_time && resources.max_nodes != 0;
  lines.push_back(compose("NumNodes={}{} NumCPUs={} NumTasks={} CPUs/Task={} ReqB:S:C:T=0:0:{}:{}", job.nodes,
                          has_range ? compose("-{}", most_nodes(job)) : "", job.cpus, job.tasks, cpus_per_task(job),
                          count_or_any(resources.cores_per_socket), count_or_any(resources.threads_per_core)));
  lines.push_back(compose("ReqTRES={}", format_tres(requested_tres(job))));
  lines.push_back(compose("AllocTRES={}", or_null(job.start_time ? format_tres(job.tres) : "")));
  lines.push_back(compose("Socks/Node={} NtasksPerN:B:S:C={}:0:{}:{} CoreSpec=*",
                          count_or_any(resources.sockets_per_node), resources.tasks_per_node,
                          count_or_any(resources.tasks_per_socket), count_or_any(resources.tasks_per_core)));
  if (with_shares && !job.shares.empty()) add_shares(lines, job);
  lines.push_back(compose("MinCPUsNode={} MinMemory{}={} MinTmpDiskNode={}", least_cpus_per_node(job),
                          job.memory.per_cpu ? "CPU" : "Node", format_memory(asked_memory(job)),
                          format_memory(resources.tmp_disk)));
  lines.push_back(compose("Features={} DelayBoot=00:00:00", or_null(resources.constraint)));
  add_if_set(lines, "Prefer", resources.prefer);
  add_if_set(lines, "Reservation", job.settings.reservation);
  lines.push_back(compose("OverSubscribe={} Contiguous={:d} Licenses={} Network=(null)", sharing_text(resources),
                          resources.contiguous, licenses_text(resources)));
}

void add_program(Lines& lines, const JobRow& row) {
  const JobInfo& job = *row.job;
  if (job.program) {
    lines.push_back(compose("Command={}", or_null(job.program->command)));
    lines.push_back(compose("WorkDir={}", job.program->work_dir));
  }
  add_if_set(lines, "AdminComment", job.settings.admin_comment);
  add_if_set(lines, "SystemComment", job.failure);
  add_if_set(lines, "Comment", job.settings.comment);
  const StreamPaths paths = streams(row);
  add_if_set(lines, "StdErr", paths.error);
  add_if_set(lines, "StdIn", paths.input);
  add_if_set(lines, "StdOut", paths.output);
}

void add_wishes(Lines& lines, const JobInfo& job) {
  const JobSettings& settings = job.settings;
  const Resources& resources = settings.resources;
  if (resources.switches != 0) {
    lines.push_back(
        compose("Switches={}@{}", resources.switches, format_long_duration(settings.switch_wait.value_or(Seconds{0}))));
  }
  if (resources.binding != Binding::Prefer) {
    lines.push_back(compose("GresEnforceBind={}", resources.binding == Binding::Enforce ? "Yes" : "No"));
  }
  if (settings.kill_on_invalid_dependency) {
    // Slurm's spelling.
    lines.push_back(compose("KillOInInvalidDependent={}", *settings.kill_on_invalid_dependency ? "Yes" : "No"));
  }
  add_if_set(lines, "CpusPerTres", per_gpu_text(resources.cpus_per_gpu));
  add_if_set(lines, "MemPerTres", per_gpu_text(resources.memory_per_gpu.value_or(0)));
  add_if_set(lines, "TresPerJob", gres_text(resources, Per::Job));
  add_if_set(lines, "TresPerNode", gres_text(resources, Per::Node));
  add_if_set(lines, "TresPerSocket", gres_text(resources, Per::Socket));
  add_if_set(lines, "TresPerTask", gres_text(resources, Per::Task));
  if (!settings.mail.events.empty()) {
    lines.push_back(compose("MailUser={} MailType={}", settings.mail.user.empty() ? job.user : settings.mail.user,
                            join(mail_event_names(settings.mail))));
  }
  if (resources.tasks_per_gpu != 0) lines.push_back(compose("NtasksPerTRES:{}", resources.tasks_per_gpu));
}

}  // namespace

void print_job_record(Output& output, const JobRow& row, RecordStyle style, bool with_shares) {
  Lines lines{heading(row)};
  add_status(lines, *row.job, with_shares);
  add_times(lines, row);
  add_place(lines, *row.job);
  add_resources(lines, *row.job, with_shares);
  add_program(lines, row);
  add_wishes(lines, *row.job);
  print_record(output, lines, style);
}

}  // namespace trestle::commands
