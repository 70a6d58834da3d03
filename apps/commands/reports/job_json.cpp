// Prints jobs as JSON, under the keys of Slurm's data parser v0.0.42.
#include <algorithm>
#include <cstring>

#include "apps/commands/reports/job_text.h"
#include "apps/commands/reports/json.h"

namespace trestle::commands {
namespace {

std::optional<std::int64_t> if_asked(std::uint32_t count) {
  return count == 0 ? std::nullopt : std::optional<std::int64_t>(count);
}

void add_identity(JsonWriter& json, const JobRow& row) {
  const JobInfo& job = *row.job;
  const JobSettings& settings = job.settings;
  json.number("job_id", raw(job.id));
  json.wrapped("array_job_id", raw(job.array_id));
  json.wrapped("array_task_id", row.index);
  json.wrapped("array_max_tasks", job.throttle);
  json.text("array_task_string", job.indices.empty() || row.index ? "" : indices_text(row));
  json.wrapped("het_job_id", 0);
  json.wrapped("het_job_offset", 0);
  json.text("name", settings.name);
  json.text("cluster", row.style->cluster->name);
  json.number("user_id", job.uid);
  json.text("user_name", job.user);
  json.number("group_id", job.gid);
  json.text("group_name", job.group);
  json.text("account", settings.account);
  json.text("qos", settings.qos);
  json.text("partition", partition_text(row));
  json.text("resv_name", settings.reservation);
  json.text("wckey", job.wckey);
  json.text("comment", settings.comment);
  json.text("admin_comment", settings.admin_comment);
  json.text("system_comment", job.failure);
  json.texts("mail_type", mail_event_names(settings.mail));
  json.text("mail_user", settings.mail.user.empty() ? job.user : settings.mail.user);
}

void add_exit_code(JsonWriter& json, const JobInfo& job) {
  const char* status = job.exit_status == 0 ? "SUCCESS" : "ERROR";
  const char* signal = sigabbrev_np(static_cast<int>(job.exit_signal));
  json.open_object("exit_code");
  json.texts("status", {{std::string(job.exit_signal != 0 ? "SIGNALED" : status)}});
  json.wrapped("return_code", job.exit_signal != 0 ? std::nullopt : std::optional(job.exit_status));
  json.open_object("signal");
  json.wrapped("id", if_asked(job.exit_signal));
  json.text("name", signal != nullptr && job.exit_signal != 0 ? signal : "");
  json.close();
  json.close();
}

void add_status(JsonWriter& json, const JobRow& row) {
  const JobInfo& job = *row.job;
  json.texts("job_state", {{std::string(state_name(job.state))}});
  json.text("state_reason", job.reason);
  json.text("state_description", job.failure);
  json.text("dependency", job.settings.dependencies.to_string());
  json.flag("hold", job.settings.hold != Hold::None);
  json.wrapped("priority", priority(row));
  json.number("nice", job.settings.nice);
  json.flag("requeue", job.may_requeue);
  json.number("restart_cnt", job.settings.restarts);
  add_exit_code(json, job);
}

void add_times(JsonWriter& json, const JobRow& row) {
  const JobInfo& job = *row.job;
  json.time("submit_time", job.submit_time);
  json.time("eligible_time", eligible_time(row));
  json.time("accrue_time", job.accrue_time);
  json.time("last_sched_evaluation", considered_time(row));
  json.time("start_time", start_time(row));
  json.time("end_time", end_time(row));
  json.time("deadline", job.settings.deadline);
  json.time("preempt_time", job.preempt_time);
  json.time("suspend_time", job.suspend_time);
  json.wrapped("pre_sus_time", job.suspend_time ? time_used(row).count() : 0);
  json.wrapped("time_limit", time_limit(job).count(), time_limit(job) == unlimited_time);
}

void add_request(JsonWriter& json, const JobInfo& job) {
  const Resources& resources = job.settings.resources;
  json.wrapped("node_count", job.nodes);
  json.wrapped("max_nodes", resources.max_nodes);
  json.wrapped("cpus", job.cpus);
  json.wrapped("tasks", job.tasks);
  json.wrapped("cpus_per_task", cpus_per_task(job));
  json.wrapped("tasks_per_node", resources.tasks_per_node);
  json.wrapped("tasks_per_socket", if_asked(resources.tasks_per_socket));
  json.wrapped("tasks_per_core", if_asked(resources.tasks_per_core));
  json.wrapped("tasks_per_tres", resources.tasks_per_gpu);
  json.wrapped("sockets_per_node", if_asked(resources.sockets_per_node));
  json.wrapped("cores_per_socket", if_asked(resources.cores_per_socket));
  json.wrapped("threads_per_core", if_asked(resources.threads_per_core));
  json.wrapped("minimum_cpus_per_node", least_cpus_per_node(job));
  json.wrapped("memory_per_cpu", job.memory.per_cpu);
  json.wrapped("memory_per_node", job.memory.per_node);
  json.wrapped("minimum_tmp_disk_per_node", resources.tmp_disk);
  json.text("tres_per_job", gres_text(resources, Per::Job));
  json.text("tres_per_node", gres_text(resources, Per::Node));
  json.text("tres_per_socket", gres_text(resources, Per::Socket));
  json.text("tres_per_task", gres_text(resources, Per::Task));
  json.text("cpus_per_tres", per_gpu_text(resources.cpus_per_gpu));
  json.text("memory_per_tres", per_gpu_text(resources.memory_per_gpu.value_or(0)));
  json.text("tres_req_str", format_tres(requested_tres(job)));
  json.text("licenses", resources.licenses.empty() ? "" : licenses_text(resources));
  json.text("features", resources.constraint);
  json.text("prefer", resources.prefer);
  json.text("required_nodes", resources.required_nodes);
  json.text("excluded_nodes", resources.excluded_nodes);
  json.flag("contiguous", resources.contiguous);
  json.number("required_switches", resources.switches);
  json.number("maximum_switch_wait_time", job.settings.switch_wait.value_or(Seconds{0}).count());
  json.open_list("shared");
  if (resources.exclusive || resources.exclusive_to_user) json.text({}, resources.exclusive ? "none" : "user");
  json.close();
}

void add_share(JsonWriter& json, const NodeShare& share, std::size_t index) {
  json.open_object();
  json.number("index", index);
  json.text("name", share.node);
  json.open_object("cpus");
  json.number("count", share.cpus);
  json.close();
  json.open_object("memory");
  json.number("allocated", share.memory);
  json.close();
  json.close();
}

void add_allocation(JsonWriter& json, const JobInfo& job) {
  json.text("nodes", job.node_list);
  json.text("scheduled_nodes", job.expected_nodes);
  json.text("batch_host", job.batch_host);
  json.text("tres_alloc_str", job.start_time ? format_tres(job.tres) : "");
  json.open_list("gres_detail");
  if (std::ranges::any_of(job.shares, [](const NodeShare& share) { return !share.devices.empty(); })) {
    for (const NodeShare& share : job.shares) json.text({}, held_devices_text(share));
  }
  json.close();
  json.open_object("job_resources");
  if (!job.shares.empty()) {
    json.number("cpus", job.cpus);
    json.open_object("nodes");
    json.number("count", job.nodes);
    json.text("list", job.node_list);
    json.flag("whole", job.settings.resources.exclusive);
    json.open_list("allocation");
    for (std::size_t at = 0; at < job.shares.size(); ++at) add_share(json, job.shares[at], at);
    json.close();
    json.close();
  }
  json.close();
}

void add_program(JsonWriter& json, const JobRow& row) {
  const JobProgram program = row.job->program.value_or(JobProgram{});
  const StreamPaths paths = streams(row);
  json.flag("batch_flag", true);
  json.text("allocating_node", program.submit_host);
  json.text("command", program.command);
  json.text("current_working_directory", program.work_dir);
  json.text("standard_input", paths.input);
  json.text("standard_output", paths.output);
  json.text("standard_error", paths.error);
}

}  // namespace

void print_jobs_as_json(Output& output, std::span<const JobRow> rows, Time now, std::string_view program) {
  JsonWriter json(output);
  json.open_list("jobs");
  for (const JobRow& row : rows) {
    json.open_object();
    add_identity(json, row);
    add_status(json, row);
    add_times(json, row);
    add_request(json, *row.job);
    add_allocation(json, *row.job);
    add_program(json, row);
    json.close();
  }
  json.close();
  json.time("last_backfill", now);
  json.time("last_update", now);
  json.finish(program);
}

}  // namespace trestle::commands
