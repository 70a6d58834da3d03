// The fields of `squeue -o` and `-O`.
#include <limits>

#include "apps/commands/reports/job_text.h"
#include "apps/commands/syntax/compose.h"
#include "trestle/host_list.h"

namespace trestle::commands {
namespace {

constexpr auto needs_details = JobRow::Trait::NeedsDetails;
constexpr auto needs_forecast = JobRow::Trait::NeedsForecast;
constexpr auto needs_cluster = JobRow::Trait::NeedsCluster;

constexpr std::string_view null = "(null)";
constexpr std::string_view not_applicable = "N/A";
constexpr std::string_view zero = "0";
constexpr std::string_view one = "1";
constexpr std::string_view no = "No";
constexpr std::string_view no_time = "0:00";
constexpr std::string_view no_federation = "NA";
constexpr std::string_view not_set = "NotSet";

/// By the first host of each, and then by their text.
bool host_list_precedes(std::string_view left, std::string_view right) {
  const auto first_host = [](std::string_view list) {
    const std::size_t bracket = list.find_first_of(",[");
    if (bracket == std::string_view::npos || list[bracket] == ',') return std::string(list.substr(0, bracket));
    const std::string_view numbers = list.substr(bracket + 1);
    return std::string(list.substr(0, bracket)).append(numbers.substr(0, numbers.find_first_of("-,]")));
  };
  const std::string first_left = first_host(left);
  const std::string first_right = first_host(right);
  if (host_precedes(first_left, first_right)) return true;
  return !host_precedes(first_right, first_left) && left < right;
}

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

template <auto Text>
std::string or_none(const JobRow& row) {
  return or_null(Text(row));
}

template <auto Member>
std::string shape_count(const JobRow& row) {
  return count_or_any(row.job->settings.resources.*Member);
}

std::string if_applicable(std::string text) { return text.empty() ? std::string(not_applicable) : std::move(text); }

template <auto Member>
std::string optional_count(const JobRow& row) {
  const std::uint32_t count = row.job->settings.resources.*Member;
  return if_applicable(count == 0 ? "" : std::to_string(count));
}

template <auto... Path>
std::optional<Time> time_at(const JobRow& row) {
  return (*row.job.*....*Path);
}

/// `When` gives a row's time, if it has one. What has none sorts last.
template <auto When>
constexpr Field<JobRow> moment(std::string_view names, char letter, std::string_view header, JobRow::Trait trait = {}) {
  return {names,
          letter,
          header,
          [](const JobRow& row) { return time_text(row, When(row), not_applicable); },
          [](const JobRow& row) -> std::int64_t {
            return std::optional<Time>(When(row)).value_or(Time::max()).time_since_epoch().count();
          },
          trait};
}

/// `Hosts` gives a row's host list, which sorts as people count: `n2` before `n10`.
template <auto Hosts>
constexpr Field<JobRow> hosts(std::string_view names, char letter, std::string_view header, JobRow::Trait trait = {}) {
  return {names, letter, header, Hosts, nullptr, trait, false, host_list_precedes};
}

template <auto Member>
constexpr Field<JobRow> size(std::string_view names, char letter, std::string_view header) {
  return {names, letter, header,
          [](const JobRow& row) {
            const Mebibytes amount = Member(row);
            return row.style->converts_units || amount == 0 ? format_memory(amount) : compose("{}M", amount);
          },
          Member};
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
  return if_applicable(gres_text(row.job->settings.resources, Unit));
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
  const bool shows_reason = state == JobState::Pending || state == JobState::Failed || state == JobState::Timeout ||
                            state == JobState::Deadline;
  return shows_reason ? "(" + row.job->reason + ")" : row.job->node_list;
}

std::int64_t seconds_left(const JobRow& row) {
  return std::max(Seconds{0}, time_limit(*row.job) - time_used(row)).count();
}

std::string time_left(const JobRow& row) {
  return time_limit(*row.job) == unlimited_time ? "UNLIMITED" : format_short_duration(Seconds(seconds_left(row)));
}

std::int64_t seconds_waited(const JobRow& row) {
  return std::chrono::floor<Seconds>(considered_time(row) - row.job->submit_time).count();
}

std::string priority_fraction(const JobRow& row) {
  return compose("{:.14f}", priority(row) / double{std::numeric_limits<std::uint32_t>::max()});
}

std::int64_t priority_order(const JobRow& row) {
  if (!row.style->row_for_each_partition) return priority(row);
  std::int64_t tier = row.job->priority_tier;
  for (const PartitionInfo& partition : row.style->cluster->partitions) {
    if (row.partition != nullptr && partition.config.name == *row.partition) tier = partition.config.priority_tier;
  }
  return tier << 32 | priority(row);
}

std::string batch_host(const JobRow& row) { return row.job->batch_host.empty() ? "n/a" : row.job->batch_host; }

Seconds switch_wait(const JobRow& row) { return row.job->settings.switch_wait.value_or(Seconds{0}); }

/// As `wait` gives it.
std::int64_t wait_status(const JobRow& row) { return row.job->exit_status << 8 | row.job->exit_signal; }

using Row = const JobRow&;

// clang-format off
constexpr Field<JobRow> fields[] = {
    {"JobArrayID", 'i', "JOBID", full_id, number_from<leading_id>, {}, false, nullptr, task_order},
    {"JobID", 'A', "JOBID", nullptr, number<&JobInfo::id>},
    {"ArrayJobID", 'F', "ARRAY_JOB_ID", nullptr, number_from<leading_id>},
    {"ArrayTaskID", 'K', "ARRAY_TASK_ID", task_id, task_order},
    {"Name", 'j', "NAME", setting<&JobSettings::name>},
    {"Comment", 'k', "COMMENT", or_none<setting<&JobSettings::comment>>},
    {"admin_comment", 0, "ADMIN_COMMENT", or_none<setting<&JobSettings::admin_comment>>},
    {"system_comment", 0, "SYSTEM_COMMENT", or_none<text<&JobInfo::failure>>},
    {"UserName", 'u', "USER", text<&JobInfo::user>},
    {"UserID", 'U', "UID", nullptr, number<&JobInfo::uid>},
    {"GroupName", 'g', "GROUP", text<&JobInfo::group>},
    {"GroupID", 'G', "GROUP", nullptr, number<&JobInfo::gid>},
    {"Account", 'a', "ACCOUNT", setting<&JobSettings::account>},
    {"QOS", 'q', "QOS", setting<&JobSettings::qos>},
    {"Partition", 'P', "PARTITION", partition_text},
    {"Reservation", 'v', "RESERVATION", or_none<setting<&JobSettings::reservation>>},
    {"WCKey", 'w', "WCKEY", or_none<text<&JobInfo::wckey>>},
    {"Cluster", 0, "CLUSTER", [](Row row) { return row.style->cluster->name; }, nullptr, needs_cluster},

    {"StateCompact", 't', "ST", [](Row row) { return std::string(state_code(row.job->state)); }},
    {"State", 'T', "STATE", [](Row row) { return std::string(state_name(row.job->state)); }},
    {"Reason", 'r', "REASON", text<&JobInfo::reason>},
    hosts<nodes_or_reason>("ReasonList", 'R', "NODELIST(REASON)"),
    {"Dependency", 'E', "DEPENDENCY", [](Row row) { return or_null(row.job->settings.dependencies.to_string()); }},
    {"Requeue", 0, "REQUEUE", nullptr, number<&JobInfo::may_requeue>},
    {"RestartCnt", 0, "RESTART_COUNT", nullptr, number<&JobInfo::settings, &JobSettings::restarts>},
    {"exit_code", 0, "EXIT_CODE", nullptr, wait_status},
    {"Priority", 'p', "PRIORITY", priority_fraction, priority_order},
    {"PriorityLong", 'Q', "PRIORITY", [](Row row) { return std::to_string(priority(row)); }, priority_order},
    {"Nice", 'y', "NICE", nullptr, number<&JobInfo::settings, &JobSettings::nice>},

    moment<time_at<&JobInfo::submit_time>>("SubmitTime", 'V', "SUBMIT_TIME"),
    moment<eligible_time>("EligibleTime", 0, "ELIGIBLE_TIME"),
    moment<time_at<&JobInfo::accrue_time>>("AccrueTime", 0, "ACCRUE_TIME"),
    moment<considered_time>("LastSchedEval", 0, "LAST_SCHED_EVAL"),
    moment<start_time>("StartTime", 'S', "START_TIME", needs_forecast),
    moment<end_time>("EndTime", 'e', "END_TIME", needs_forecast),
    moment<time_at<&JobInfo::settings, &JobSettings::deadline>>("Deadline", 0, "DEADLINE"),
    moment<time_at<&JobInfo::preempt_time>>("PreemptTime", 0, "PREEMPT_TIME"),
    {"TimeLimit", 'l', "TIME_LIMIT", [](Row row) { return limit_text(time_limit(*row.job), format_short_duration); },
     [](Row row) -> std::int64_t { return time_limit(*row.job).count(); }, {}, true},
    {"TimeUsed", 'M', "TIME", [](Row row) { return format_short_duration(time_used(row)); },
     [](Row row) -> std::int64_t { return time_used(row).count(); }, {}, true},
    {"TimeLeft", 'L', "TIME_LEFT", time_left, seconds_left, {}, true},
    {"PendingTime", 0, "PENDING_TIME", nullptr, seconds_waited},

    {"NumNodes", 'D', "NODES", nullptr, number<&JobInfo::nodes>},
    {"MaxNodes", 0, "MAX_NODES", nullptr, number_from<most_nodes>},
    {"MaxCPUs", 0, "MAX_CPUS", nullptr, number<&JobInfo::cpus>},
    {"NumCPUs", 'C', "CPUS", nullptr, number<&JobInfo::cpus>},
    {"NumTasks", 0, "TASKS", nullptr, number<&JobInfo::tasks>},
    {"NTPerNode", 0, "NTASKS_PER_NODE", nullptr, resource_count<&Resources::tasks_per_node>},
    {"NTPerSocket", 0, "NTASKS_PER_SOCKET", optional_count<&Resources::tasks_per_socket>,
     resource_count<&Resources::tasks_per_socket>},
    {"NTPerCore", 0, "NTASKS_PER_CORE", optional_count<&Resources::tasks_per_core>,
     resource_count<&Resources::tasks_per_core>},
    {"Sockets", 'H', "SOCKETS_PER_NODE", shape_count<&Resources::sockets_per_node>,
     resource_count<&Resources::sockets_per_node>},
    {"Cores", 'I', "CORES_PER_SOCKET", shape_count<&Resources::cores_per_socket>,
     resource_count<&Resources::cores_per_socket>},
    {"Threads", 'J', "THREADS_PER_CORE", shape_count<&Resources::threads_per_core>,
     resource_count<&Resources::threads_per_core>},
    {"SCT", 'z', "S:C:T", [](Row row) { return shape_text(row.job->settings.resources); }},
    {"cpus-per-task", 0, "CPUS_PER_TASK", nullptr, number_from<cpus_per_task>},
    {"MinCpus", 'c', "MIN_CPUS", nullptr, number_from<least_cpus_per_node>},
    size<number_from<asked_memory>>("MinMemory", 'm', "MIN_MEMORY"),
    size<resource_count<&Resources::tmp_disk>>("MinTmpDisk", 'd', "MIN_TMP_DISK"),
    {"tres-per-node Gres", 'b', "TRES_PER_NODE", devices<Per::Node>},
    {"tres-per-job", 0, "TRES_PER_JOB", devices<Per::Job>},
    {"tres-per-task", 0, "TRES_PER_TASK", devices<Per::Task>},
    {"tres-per-socket", 0, "TRES_PER_SOCKET", devices<Per::Socket>},
    {"cpus-per-tres", 0, "CPUS_PER_TRES",
     [](Row row) { return if_applicable(per_gpu_text(row.job->settings.resources.cpus_per_gpu)); }},
    {"mem-per-tres", 0, "MEM_PER_TRES",
     [](Row row) { return if_applicable(per_gpu_text(row.job->settings.resources.memory_per_gpu.value_or(0))); }},
    {"tres-alloc tres", 0, "TRES_ALLOC", [](Row row) { return format_tres(row.job->tres); }, nullptr, needs_details},
    {"Licenses", 'W', "LICENSES", [](Row row) { return licenses_text(row.job->settings.resources); }},
    {"OverSubscribe", 'h', "OVER_SUBSCRIBE", [](Row row) { return sharing_text(row.job->settings.resources); }},
    {"Feature", 'f', "FEATURES", or_none<resource<&Resources::constraint>>},
    {"Prefer", 0, "PREFER", or_none<resource<&Resources::prefer>>},
    {"Contiguous", 'O', "CONTIGUOUS", nullptr, resource_count<&Resources::contiguous>},
    {"ReqSwitch", 0, "REQ_SWITCH", nullptr, resource_count<&Resources::switches>},
    {"Wait4Switch", 0, "WAIT4SWITCH", [](Row row) { return format_short_duration(switch_wait(row)); },
     [](Row row) -> std::int64_t { return switch_wait(row).count(); }, {}, true},

    hosts<text<&JobInfo::node_list>>("NodeList", 'N', "NODELIST"),
    hosts<batch_host>("BatchHost", 'B', "EXEC_HOST"),
    hosts<resource<&Resources::required_nodes>>("ReqNodes", 'n', "REQ_NODES"),
    hosts<resource<&Resources::excluded_nodes>>("ExcNodes", 'x', "EXC_NODES"),
    hosts<or_none<text<&JobInfo::expected_nodes>>>("SchedNodes", 'Y', "SCHEDNODES", needs_forecast),
    hosts<program_text<&JobProgram::submit_host>>("AllocNodes", 0, "ALLOC_NODES", needs_details),

    {"Command", 'o', "COMMAND", program_text<&JobProgram::command>, nullptr, needs_details},
    {"WorkDir", 'Z', "WORK_DIR", program_text<&JobProgram::work_dir>, nullptr, needs_details},
    {"StdIn", 0, "STDIN", stream<&StreamPaths::input>, nullptr, needs_details},
    {"StdOut", 0, "STDOUT", stream<&StreamPaths::output>, nullptr, needs_details},
    {"StdErr", 0, "STDERR", stream<&StreamPaths::error>, nullptr, needs_details},

    // No job can ask for these, so each shows what Slurm shows for a job that did not.
    {"AllocSID", 0, "ALLOC_SID", always<zero>},
    {"BatchFlag", 0, "BATCH_FLAG", always<one>},
    {"BurstBuffer", 0, "BURST_BUFFER", always<null>},
    {"BurstBufferState", 0, "BURST_BUFFER_STATE", always<null>},
    {"ClusterFeature", 0, "CLUSTER_FEATURES", always<null>},
    {"Container", 0, "CONTAINER", always<null>},
    {"ContainerID", 0, "CONTAINERID", always<null>},
    {"CoreSpec", 'X', "CORE_SPEC", always<not_applicable>},
    {"CronJob", 0, "CRON_JOB", always<no>},
    {"DelayBoot", 0, "DELAY_BOOT", always<no_time>},
    {"DerivedEC", 0, "DERIVED_EC", always<zero>},
    {"HetJobID", 0, "HET_JOB_ID", always<not_applicable>},
    {"HetJobIDSet", 0, "HET_JOB_ID_SET", always<not_applicable>},
    {"HetJobOffset", 0, "HET_JOB_OFFSET", always<not_applicable>},
    {"MCSLabel", 0, "MCSLABEL", always<null>},
    {"MinTime", 0, "TIME_MIN", always<no_time>},
    {"Network", 0, "NETWORK", always<null>},
    {"NTPerBoard", 0, "NTASKS_PER_BOARD", always<zero>},
    {"Origin", 0, "ORIGIN", always<no_federation>},
    {"OriginRaw", 0, "ORIGIN_RAW", always<no_federation>},
    {"Profile", 0, "PROFILE", always<not_set>},
    {"Reboot", 0, "REBOOT", always<zero>},
    {"ResizeTime", 0, "RESIZE_TIME", always<not_applicable>},
    {"SiblingsActive", 0, "ACTIVE_SIBLINGS", always<no_federation>},
    {"SiblingsActiveRaw", 0, "ACTIVE_SIBLINGS_RAW", always<no_federation>},
    {"SiblingsViable", 0, "VIABLE_SIBLINGS", always<no_federation>},
    {"SiblingsViableRaw", 0, "VIABLE_SIBLINGS_RAW", always<no_federation>},
    {"SPerBoard", 0, "SOCKETS_PER_BOARD", always<zero>},
    {"tres-bind", 0, "TRES_BIND", always<not_applicable>},
    {"tres-freq", 0, "TRES_FREQ", always<not_applicable>},
};
// clang-format on

}  // namespace

std::span<const Field<JobRow>> job_fields() { return fields; }

}  // namespace trestle::commands
