// The fields of `squeue -o` and `-O`.
#include <limits>

#include "apps/commands/reports/job_text.h"
#include "apps/commands/syntax/compose.h"

namespace trestle::commands {
namespace {

constexpr auto needs_details = JobRow::Trait::NeedsDetails;

constexpr std::string_view null = "(null)";
constexpr std::string_view not_applicable = "N/A";
constexpr std::string_view zero = "0";
constexpr std::string_view one = "1";
constexpr std::string_view any = "*";
constexpr std::string_view any_shape = "*:*:*";

// `Path` is a chain of pointers to members, from the job down.
template <auto... Path>
std::string text(const JobRow& row) {
  return (*row.job.*....*Path);
}

template <auto... Path>
std::int64_t number(const JobRow& row) {
  return static_cast<std::int64_t>((*row.job.*....*Path));
}

template <auto Function>
std::int64_t number_from(const JobRow& row) {
  return static_cast<std::int64_t>(Function(*row.job));
}

template <auto Member>
constexpr auto setting = text<&JobInfo::settings, Member>;

template <auto Member>
constexpr auto resource = text<&JobInfo::settings, &JobSettings::resources, Member>;

template <auto Member>
constexpr auto resource_count = number<&JobInfo::settings, &JobSettings::resources, Member>;

/// `When` is a member of the job or a function of it.
template <auto When>
std::string moment(const JobRow& row) {
  return time_text(row, std::invoke(When, *row.job), not_applicable);
}

/// What has no time yet sorts last.
template <auto When>
std::int64_t moment_order(const JobRow& row) {
  return std::optional<Time>(std::invoke(When, *row.job)).value_or(Time::max()).time_since_epoch().count();
}

template <auto Member>
std::string program_text(const JobRow& row) {
  return or_null(row.job->program ? *row.job->program.*Member : "");
}

template <auto Member>
std::string stream(const JobRow& row) {
  return streams(row).*Member;
}

template <Per Unit>
std::string devices(const JobRow& row) {
  const std::string requests = gres_text(row.job->settings.resources, Unit);
  return requests.empty() ? std::string(not_applicable) : requests;
}

std::string full_id(const JobRow& row) {
  std::string id = std::to_string(raw(leading_id(*row.job)));
  if (row.job->indices.empty()) return id;
  return row.index ? id.append("_").append(indices_text(row)) : compose("{}_[{}]", id, indices_text(row));
}

std::string task_id(const JobRow& row) {
  return row.job->indices.empty() ? std::string(not_applicable) : indices_text(row);
}

std::int64_t task_order(const JobRow& row) {
  return row.job->indices.empty() ? -1 : std::int64_t{row.index.value_or(row.job->indices.front())};
}

std::string nodes_or_reason(const JobRow& row) {
  const JobState state = row.job->state;
  const bool shows_reason = state == JobState::Pending || state == JobState::Failed || state == JobState::Timeout;
  return shows_reason ? "(" + row.job->reason + ")" : row.job->node_list;
}

std::int64_t seconds_left(const JobRow& row) {
  return std::max(Seconds{0}, time_limit(*row.job) - time_used(row)).count();
}

std::string time_left(const JobRow& row) {
  return time_limit(*row.job) == unlimited_time ? "UNLIMITED" : format_short_duration(Seconds(seconds_left(row)));
}

std::int64_t seconds_waited(const JobRow& row) {
  const JobInfo& job = *row.job;
  return std::chrono::floor<Seconds>(job.start_time.value_or(job.end_time.value_or(row.style->now)) - job.submit_time)
      .count();
}

std::string memory(const JobRow& row) {
  const Mebibytes size = asked_memory(*row.job);
  return row.style->converts_units ? format_memory(size) : compose("{}M", size);
}

std::string priority_fraction(const JobRow& row) {
  return compose("{:.14f}", row.job->priority / double{std::numeric_limits<std::uint32_t>::max()});
}

/// As `wait` gives it.
std::int64_t wait_status(const JobRow& row) { return row.job->exit_status << 8 | row.job->exit_signal; }

using Row = const JobRow&;

// clang-format off
constexpr Field<JobRow> fields[] = {
    {"JobArrayID", 'i', "JOBID", full_id, [](Row row) -> std::int64_t { return row.position; }},
    {"JobID", 'A', "JOBID", nullptr, number<&JobInfo::id>},
    {"ArrayJobID", 'F', "ARRAY_JOB_ID", nullptr, number_from<leading_id>},
    {"ArrayTaskID", 'K', "ARRAY_TASK_ID", task_id, task_order},
    {"Name", 'j', "NAME", setting<&JobSettings::name>},
    {"Comment", 'k', "COMMENT", [](Row row) { return or_null(row.job->settings.comment); }},
    {"UserName", 'u', "USER", text<&JobInfo::user>},
    {"UserID", 'U', "UID", nullptr, number<&JobInfo::uid>},
    {"GroupName", 'g', "GROUP", text<&JobInfo::group>},
    {"GroupID", 'G', "GROUP", nullptr, number<&JobInfo::gid>},
    {"Account", 'a', "ACCOUNT", setting<&JobSettings::account>},
    {"QOS", 'q', "QOS", setting<&JobSettings::qos>},
    {"Partition", 'P', "PARTITION", [](Row row) { return join(row.job->settings.partitions); }},

    {"StateCompact", 't', "ST", [](Row row) { return std::string(state_code(row.job->state)); }},
    {"State", 'T', "STATE", [](Row row) { return std::string(state_name(row.job->state)); }},
    {"Reason", 'r', "REASON", text<&JobInfo::reason>},
    {"ReasonList", 'R', "NODELIST(REASON)", nodes_or_reason},
    {"exit_code", 0, "EXIT_CODE", nullptr, wait_status},
    {"Priority", 'p', "PRIORITY", priority_fraction, number<&JobInfo::priority>},
    {"PriorityLong", 'Q', "PRIORITY", nullptr, number<&JobInfo::priority>},
    {"Nice", 'y', "NICE", nullptr, number<&JobInfo::settings, &JobSettings::nice>},

    {"SubmitTime", 'V', "SUBMIT_TIME", moment<&JobInfo::submit_time>, moment_order<&JobInfo::submit_time>},
    {"StartTime", 'S', "START_TIME", moment<&JobInfo::start_time>, moment_order<&JobInfo::start_time>},
    {"EndTime", 'e', "END_TIME", moment<end_time>, moment_order<end_time>},
    {"TimeLimit", 'l', "TIME_LIMIT", [](Row row) { return limit_text(time_limit(*row.job), format_short_duration); },
     [](Row row) -> std::int64_t { return time_limit(*row.job).count(); }, {}, true},
    {"TimeUsed", 'M', "TIME", [](Row row) { return format_short_duration(time_used(row)); },
     [](Row row) -> std::int64_t { return time_used(row).count(); }, {}, true},
    {"TimeLeft", 'L', "TIME_LEFT", time_left, seconds_left, {}, true},
    {"PendingTime", 0, "PENDING_TIME", nullptr, seconds_waited},

    {"NumNodes", 'D', "NODES", nullptr, number<&JobInfo::nodes>},
    {"MaxNodes", 0, "MAX_NODES", nullptr, resource_count<&Resources::max_nodes>},
    {"NumCPUs", 'C', "CPUS", nullptr, number<&JobInfo::cpus>},
    {"NumTasks", 0, "TASKS", nullptr, number<&JobInfo::tasks>},
    {"NTPerNode", 0, "NTASKS_PER_NODE", nullptr, resource_count<&Resources::tasks_per_node>},
    {"cpus-per-task", 0, "CPUS_PER_TASK", nullptr, number_from<cpus_per_task>},
    {"MinCpus", 'c', "MIN_CPUS", nullptr, number_from<least_cpus_per_node>},
    {"MinMemory", 'm', "MIN_MEMORY", memory, number_from<asked_memory>},
    {"tres-per-node Gres", 'b', "TRES_PER_NODE", devices<Per::Node>},
    {"tres-per-job", 0, "TRES_PER_JOB", devices<Per::Job>},
    {"tres-per-task", 0, "TRES_PER_TASK", devices<Per::Task>},
    {"tres-alloc tres", 0, "TRES_ALLOC", [](Row row) { return format_tres(row.job->tres); }, nullptr, needs_details},
    {"Licenses", 'W', "LICENSES", [](Row row) { return licenses_text(row.job->settings.resources); }},
    {"OverSubscribe", 'h', "OVER_SUBSCRIBE",
     [](Row row) { return std::string(row.job->settings.resources.exclusive ? "NO" : "OK"); }},
    {"NodeList", 'N', "NODELIST", text<&JobInfo::node_list>},
    {"BatchHost", 'B', "EXEC_HOST", [](Row row) { return row.job->batch_host.empty() ? "n/a" : row.job->batch_host; }},
    {"ReqNodes", 'n', "REQ_NODES", resource<&Resources::required_nodes>},
    {"ExcNodes", 'x', "EXC_NODES", resource<&Resources::excluded_nodes>},

    {"Command", 'o', "COMMAND", program_text<&JobProgram::command>, nullptr, needs_details},
    {"WorkDir", 'Z', "WORK_DIR", program_text<&JobProgram::work_dir>, nullptr, needs_details},
    {"StdIn", 0, "STDIN", stream<&StreamPaths::input>, nullptr, needs_details},
    {"StdOut", 0, "STDOUT", stream<&StreamPaths::output>, nullptr, needs_details},
    {"StdErr", 0, "STDERR", stream<&StreamPaths::error>, nullptr, needs_details},

    // No job can ask for these, so each shows what Slurm shows for a job that did not.
    {"BatchFlag", 0, "BATCH_FLAG", always<one>},
    {"Contiguous", 'O', "CONTIGUOUS", always<zero>},
    {"Cores", 'I', "CORES_PER_SOCKET", always<any>},
    {"CoreSpec", 'X', "CORE_SPEC", always<not_applicable>},
    {"Dependency", 'E', "DEPENDENCY", always<null>},
    {"Feature", 'f', "FEATURES", always<null>},
    {"MinTmpDisk", 'd', "MIN_TMP_DISK", always<zero>},
    {"Requeue", 0, "REQUEUE", always<zero>},
    {"Reservation", 'v', "RESERVATION", always<null>},
    {"RestartCnt", 0, "RESTART_COUNT", always<zero>},
    {"SchedNodes", 'Y', "SCHEDNODES", always<null>},
    {"SCT", 'z', "S:C:T", always<any_shape>},
    {"Sockets", 'H', "SOCKETS_PER_NODE", always<any>},
    {"Threads", 'J', "THREADS_PER_CORE", always<any>},
    {"WCKey", 'w', "WCKEY", always<null>},
};
// clang-format on

}  // namespace

std::span<const Field<JobRow>> job_fields() { return fields; }

}  // namespace trestle::commands
