// `sacct --json`, with the keys of Slurm's that Trestle has data for.
#include "apps/commands/reports/history.h"
#include "apps/commands/reports/job_text.h"
#include "apps/commands/reports/json.h"
#include "trestle/text.h"

namespace trestle::commands {
namespace {

std::int64_t epoch_seconds(std::optional<Time> time) {
  return std::chrono::floor<Seconds>(time.value_or(Time())).time_since_epoch().count();
}

void write_list_of_one(JsonWriter& json, std::string_view key, std::string_view text) {
  json.open_list(key);
  json.text({}, text);
  json.close();
}

void write_tres(JsonWriter& json, std::string_view key, std::span<const TresAmount> amounts) {
  json.open_list(key);
  for (const auto& [name, amount] : amounts) {
    const std::size_t slash = name.find('/');
    json.open_object();
    json.text("type", name.substr(0, slash));
    json.text("name", slash == std::string::npos ? "" : name.substr(slash + 1));
    json.number("count", amount);
    json.close();
  }
  json.close();
}

void write_exit_code(JsonWriter& json, const HistoryRow& row) {
  const bool is_signalled = row.exit_signal() != 0;
  json.open_object("exit_code");
  write_list_of_one(json, "status", is_signalled ? "SIGNALED" : row.exit_status() != 0 ? "ERROR" : "SUCCESS");
  json.wrapped("return_code", is_signalled ? std::nullopt : std::optional(row.exit_status()));
  json.open_object("signal");
  json.wrapped("id", is_signalled ? std::optional(row.exit_signal()) : std::nullopt);
  json.close();
  json.close();
}

void write_times(JsonWriter& json, const HistoryRow& row) {
  const JobInfo& job = *row.job;
  const bool is_unlimited = time_limit(job) == unlimited_time;
  json.open_object("time");
  json.number("submission", epoch_seconds(job.submit_time));
  json.number("eligible", epoch_seconds(row.eligible()));
  json.number("start", epoch_seconds(job.start_time));
  json.number("end", epoch_seconds(job.end_time));
  json.number("elapsed", row.elapsed().count());
  json.number("suspended", job.suspended_for.count());
  json.wrapped("planned", row.waited().count());
  json.wrapped("limit", is_unlimited ? std::nullopt : std::optional(time_limit(job).count()), is_unlimited);
  json.close();
}

void write_array(JsonWriter& json, const HistoryRow& row) {
  json.open_object("array");
  json.number("job_id", raw(row.job->array_id));
  json.wrapped("task_id", row.index);
  json.text("task", row.index ? "" : row.job->indices.to_string());
  for (const std::string_view key : {"limits", "max", "running"}) json.open_object(key);
  json.number("tasks", row.job->throttle);
  for (int depth = 0; depth < 4; ++depth) json.close();
}

void write_owner(JsonWriter& json, const HistoryRow& row) {
  const JobInfo& job = *row.job;
  json.text("user", job.user);
  json.text("group", job.group);
  json.text("account", job.settings.account);
  json.text("cluster", row.style->cluster);
  json.open_object("association");
  json.text("account", job.settings.account);
  json.text("cluster", row.style->cluster);
  json.text("user", job.user);
  json.close();
  json.open_object("wckey");
  json.text("wckey", job.wckey);
  json.close();
}

void write_request(JsonWriter& json, const HistoryRow& row) {
  const JobInfo& job = *row.job;
  json.text("partition", join(job.settings.partitions));
  json.text("qos", job.settings.qos);
  json.text("constraints", job.settings.resources.constraint);
  json.flag("hold", job.settings.hold != Hold::None);
  json.open_object("reservation");
  json.text("name", job.settings.reservation);
  json.close();
  json.open_object("required");
  json.number("CPUs", row.requested("cpu"));
  json.wrapped("memory_per_cpu", job.memory.per_cpu);
  json.wrapped("memory_per_node", job.memory.per_node);
  json.close();
  json.text("working_directory", job.program ? job.program->work_dir : "");
  const StreamPaths streams = row.streams();
  json.text("stdin", streams.input);
  json.text("stdout", streams.output);
  json.text("stderr", streams.error);
}

void write_step(JsonWriter& json, const HistoryRow& row) {
  json.open_object();
  json.open_object("step");
  json.text("id", std::to_string(raw(row.job->id)) + ".batch");
  json.text("name", "batch");
  json.close();
  write_list_of_one(json, "state", state_name(row.state()));
  write_exit_code(json, row);
  json.open_object("time");
  json.time("start", row.job->start_time);
  json.time("end", row.job->end_time);
  json.number("elapsed", row.elapsed().count());
  json.close();
  json.open_object("nodes");
  json.number("count", row.nodes());
  json.text("range", row.node_list());
  json.close();
  json.open_object("tres");
  write_tres(json, "allocated", row.held_tres());
  json.close();
  json.close();
}

void write_job(JsonWriter& json, const HistoryRow& row, const HistoryRow* step) {
  const JobInfo& job = *row.job;
  json.open_object();
  json.number("job_id", raw(job.id));
  json.text("name", job.settings.name);
  write_array(json, row);
  write_owner(json, row);
  write_request(json, row);
  json.open_object("comment");
  json.text("job", job.settings.comment);
  json.text("administrator", job.settings.admin_comment);
  json.close();
  json.open_object("state");
  write_list_of_one(json, "current", state_name(row.state()));
  json.text("reason", row.reason());
  json.close();
  write_exit_code(json, row);
  write_times(json, row);
  json.wrapped("priority", job.end_time ? std::nullopt : std::optional(job.priority));
  json.number("restart_cnt", job.settings.restarts);
  json.number("allocation_nodes", job.has_started ? job.nodes : 0);
  json.text("nodes", row.node_list());
  json.open_object("tres");
  write_tres(json, "allocated", row.held_tres());
  write_tres(json, "requested", requested_tres(*row.job));
  json.close();
  json.open_list("steps");
  if (step != nullptr) write_step(json, *step);
  json.close();
  json.close();
}

}  // namespace

void print_history_json(Output& output, std::span<const HistoryRow> rows) {
  JsonWriter json(output);
  json.open_list("jobs");
  for (std::size_t at = 0; at < rows.size(); ++at) {
    HistoryRow job = rows[at];
    job.is_step = false;
    if (at + 1 < rows.size() && rows[at + 1].is_step && rows[at + 1].job == job.job) ++at;
    write_job(json, job, rows[at].is_step ? &rows[at] : nullptr);
  }
  json.close();
  json.finish("sacct");
}

}  // namespace trestle::commands
