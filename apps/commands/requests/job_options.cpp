// The table of job options, and the way from a draft to a request.
#include "apps/commands/requests/job_options.h"

#include <algorithm>

#include "apps/commands/requests/job_values.h"
#include "trestle/text.h"

namespace trestle::commands {
namespace {

template <auto Member>
constexpr auto change_text = set_text<&JobDraft::changes, Member>;

template <auto Parse, auto Member>
constexpr auto change = set_parsed<Parse, &JobDraft::changes, Member>;

template <auto Member>
constexpr auto set_path = set_text<&JobDraft::submission, &SubmitJob::program, Member>;

template <auto Parse, JobDraft::Devices JobDraft::* Lists, Per Unit>
Result<> set_devices(JobDraft& draft, const Given& given) {
  auto devices = Parse(given, Unit);
  TRESTLE_TRY(devices);
  (draft.*Lists)[raw(Unit)] = std::move(*devices);
  return {};
}

template <Per Unit>
constexpr auto set_gres = set_devices<gres_of, &JobDraft::gres, Unit>;

template <Per Unit>
constexpr auto set_gpus = set_devices<gpus_of, &JobDraft::gpus, Unit>;

/// One way to ask for memory overrides the other from a weaker source, and clashes with it from the same.
template <auto Member, auto Other>
Result<> set_memory(JobDraft& draft, const Given& given) {
  if (draft.changes.*Other && draft.memory_source == draft.source) {
    return fail("--mem, --mem-per-cpu, and --mem-per-gpu are mutually exclusive.");
  }
  (draft.changes.*Other).reset();
  draft.memory_source = draft.source;
  return change<memory_of, Member>(draft, given);
}

Result<> set_partitions(JobDraft& draft, const Given& given) {
  draft.changes.partitions = split_list(given.value);
  return {};
}

Result<> set_nodes(JobDraft& draft, const Given& given) {
  const auto range = node_range_of(given);
  TRESTLE_TRY(range);
  draft.changes.min_nodes = range->min;
  draft.changes.max_nodes = range->max;
  return {};
}

Result<> set_array(JobDraft& draft, const Given& given) {
  auto array = array_of(given);
  TRESTLE_TRY(array);
  draft.submission.array = std::move(array->indices);
  draft.submission.throttle = array->throttle;
  return {};
}

Result<> set_hold(JobDraft& draft, const Given& /*given*/) {
  draft.submission.settings.hold = Hold::User;
  return {};
}

Result<> set_exclusive(JobDraft& draft, const Given& given) {
  if (is_one_of(given.value, "mcs topo user")) return not_supported(given.label().append("=").append(given.value));
  if (!given.value.empty() && given.value != "exclusive") return given.invalid("exclusive, mcs, topo or user");
  draft.submission.settings.resources.exclusive = true;
  return {};
}

constexpr auto set_binding =
    set_parsed<binding_of, &JobDraft::submission, &SubmitJob::settings, &JobSettings::resources, &Resources::binding>;
constexpr auto set_open_mode =
    set_parsed<appending_of, &JobDraft::submission, &SubmitJob::program, &JobProgram::append_output>;

// clang-format off
constexpr JobOption table[] = {
    {{"job-name", 'J', "NAME", "SBATCH_JOB_NAME", change_text<&UpdateJobs::name>, "name the job"}, "JobName Name"},
    {{"account", 'A', "NAME", "SBATCH_ACCOUNT", change_text<&UpdateJobs::account>, "charge this account"}, "Account"},
    {{"qos", 'q', "NAME", "SBATCH_QOS", change_text<&UpdateJobs::qos>, "run under this QOS"}, "QOS"},
    {{"partition", 'p', "LIST", "SBATCH_PARTITION", set_partitions, "run in any of these partitions"}, "Partition"},
    {{"time", 't', "TIME", "SBATCH_TIMELIMIT", change<time_limit_of, &UpdateJobs::time_limit>,
      "time limit: minutes, H:M:S or D-H:M:S"}, "TimeLimit"},
    {{"array", 'a', "INDICES", "SBATCH_ARRAY_INX", set_array, "submit an array, such as 1-100%10"}},
    {{"nodes", 'N', "MIN[-MAX]", {}, set_nodes, "number of nodes"}, "NumNodes ReqNodes"},
    {{"ntasks", 'n', "N", {}, change<count_of, &UpdateJobs::tasks>, "number of tasks"}, "NumTasks ReqProcs"},
    {{"ntasks-per-node", 0, "N", {}, change<count_of, &UpdateJobs::tasks_per_node>, "tasks on each node"},
     "TasksPerNode NTasksPerNode"},
    {{"cpus-per-task", 'c', "N", {}, change<count_of, &UpdateJobs::cpus_per_task>, "CPUs for each task"},
     "CPUsPerTask"},
    {{{}, 0, "N", {}, change<count_of, &UpdateJobs::min_cpus>}, "NumCPUs"},
    {{"mincpus", 0, "N", {}, change<count_of, &UpdateJobs::min_cpus_per_node>, "least CPUs on each node"},
     "MinCPUsNode"},
    {{"mem", 0, "SIZE", "SBATCH_MEM_PER_NODE", set_memory<&UpdateJobs::memory_per_node, &UpdateJobs::memory_per_cpu>,
      "memory on each node; 0 takes all"}, "MinMemoryNode"},
    {{"mem-per-cpu", 0, "SIZE", "SBATCH_MEM_PER_CPU",
      set_memory<&UpdateJobs::memory_per_cpu, &UpdateJobs::memory_per_node>, "memory for each CPU"}, "MinMemoryCPU"},
    {{"gres", 0, "LIST", "SBATCH_GRES", set_gres<Per::Node>, "devices on each node: NAME[:TYPE][:COUNT]"},
     "Gres TresPerNode"},
    {{{}, 0, "LIST", {}, set_gres<Per::Job>}, "TresPerJob"},
    {{{}, 0, "LIST", {}, set_gres<Per::Task>}, "TresPerTask"},
    {{"gpus", 'G', "N|TYPE:N", "SBATCH_GPUS", set_gpus<Per::Job>, "GPUs in all"}},
    {{"gpus-per-node", 0, "N|TYPE:N", "SBATCH_GPUS_PER_NODE", set_gpus<Per::Node>, "GPUs on each node"}},
    {{"gpus-per-task", 0, "N|TYPE:N", "SBATCH_GPUS_PER_TASK", set_gpus<Per::Task>, "GPUs for each task"}},
    {{"gres-flags", 0, "FLAG", "SBATCH_GRES_FLAGS", set_binding, "enforce-binding or disable-binding"}},
    {{"licenses", 'L', "LIST", {}, change<licenses_of, &UpdateJobs::licenses>, "licences: NAME[:COUNT]"}, "Licenses"},
    {{"exclusive", 0, "[]", "SBATCH_EXCLUSIVE", set_exclusive, "take whole nodes"}},
    {{"nodelist", 'w', "HOSTS", {}, change_text<&UpdateJobs::required_nodes>, "include these nodes"}, "ReqNodeList"},
    {{"exclude", 'x', "HOSTS", {}, change_text<&UpdateJobs::excluded_nodes>, "avoid these nodes"}, "ExcNodeList"},
    {{"hold", 'H', {}, {}, set_hold, "wait for `scontrol release`"}},
    {{"nice", 0, "[N]", {}, change<nice_of, &UpdateJobs::nice>, "lower the priority by N, or by 100"}, "Nice"},
    {{"comment", 0, "TEXT", {}, change_text<&UpdateJobs::comment>, "attach a comment"}, "Comment"},
    {{{}, 0, "N", {}, change<throttle_of, &UpdateJobs::throttle>}, "ArrayTaskThrottle"},

    {{"wrap", 0, "COMMAND", {}, set_text<&JobDraft::wrap>, "run this in sh, in place of a script"}},
    {{"chdir", 'D', "FOLDER", {}, set_path<&JobProgram::work_dir>, "run in this folder"}},
    {{"output", 'o', "PATTERN", "SBATCH_OUTPUT", set_path<&JobProgram::output>, "file for standard output"}},
    {{"error", 'e', "PATTERN", "SBATCH_ERROR", set_path<&JobProgram::error>, "file for standard error"}},
    {{"input", 'i', "PATTERN", "SBATCH_INPUT", set_path<&JobProgram::input>, "file for standard input"}},
    {{"open-mode", 0, "MODE", "SBATCH_OPEN_MODE", set_open_mode, "append to the files, or truncate them"}},
    {{"export", 0, "LIST", "SBATCH_EXPORT", set_text<&JobDraft::exported>, "variables: ALL, NONE, NAME, NAME=VALUE"}},
    {{"clusters", 'M', "LIST", "SBATCH_CLUSTERS", set_names<&JobDraft::clusters>, "this cluster's name, or all"}},
    {{"parsable", 0, {}, {}, set_flag<&JobDraft::parsable>, "print only the job's id"}},
    {{"quiet", 'Q', {}, {}, set_flag<&JobDraft::quiet>, "print only warnings and errors"}},
    {{"help", 'h', {}, {}, ask_for_help, "show this text"}},
    {{"version", 'V', {}, {}, ask_for_version, "show the version"}},

    // Other spellings.
    {{"tasks-per-node", 0, "N", {}, change<count_of, &UpdateJobs::tasks_per_node>}},
    {{"cluster", 'M', "LIST", {}, set_names<&JobDraft::clusters>}},
    {{"usage", 0, {}, {}, ask_for_help}},

    // No job is requeued, and no #PBS line is read.
    {{"no-requeue", 0, {}, {}, already_so}},
    {{"ignore-pbs", 0, {}, {}, already_so}},

    // Hints and permissions. Without them a job still gets what it asks for.
    {{"acctg-freq", 0, "LIST", "SBATCH_ACCTG_FREQ", report_unused}},
    {{"cpu-freq", 0, "RANGE", {}, report_unused}},
    {{"delay-boot", 0, "TIME", "SBATCH_DELAY_BOOT", report_unused}},
    {{"distribution", 'm', "METHOD", "SBATCH_DISTRIBUTION", report_unused}},
    {{"gpu-bind", 0, "METHOD", "SBATCH_GPU_BIND", report_unused}},
    {{"gpu-freq", 0, "LIST", "SBATCH_GPU_FREQ", report_unused}},
    {{"hint", 0, "HINT", "SBATCH_HINT", report_unused}},
    {{"kill-on-invalid-dep", 0, "YES|NO", {}, report_unused}},
    {{"mail-type", 0, "LIST", {}, report_unused}},
    {{"mail-user", 0, "ADDRESS", {}, report_unused}},
    {{"mem-bind", 0, "METHOD", "SBATCH_MEM_BIND", report_unused}},
    {{"oversubscribe", 's', {}, {}, report_unused}},
    {{"prefer", 0, "LIST", {}, report_unused}},
    {{"profile", 0, "LIST", "SBATCH_PROFILE", report_unused}},
    {{"requeue", 0, {}, "SBATCH_REQUEUE", report_unused}},
    {{"spread-job", 0, {}, "SBATCH_SPREAD_JOB", report_unused}},
    {{"switches", 0, "N", "SBATCH_REQ_SWITCH", report_unused}},
    {{"time-min", 0, "TIME", {}, report_unused}},
    {{"use-min-nodes", 0, {}, "SBATCH_USE_MIN_NODES", report_unused}},
    {{"verbose", 'v', {}, {}, report_unused}},
    {{"wait-all-nodes", 0, "0|1", "SBATCH_WAIT_ALL_NODES", report_unused}},
    {{"wckey", 0, "KEY", "SBATCH_WCKEY", report_unused}},

    // Refused by name.
    {{"batch", 0, "LIST", "SBATCH_BATCH"}},
    {{"bb", 0, "SPEC", "SBATCH_BURST_BUFFER"}, "BurstBuffer"},
    {{"bbf", 0, "FILE"}},
    {{"begin", 'b', "TIME"}, "StartTime EligibleTime"},
    {{"cluster-constraint", 0, "LIST"}},
    {{"constraint", 'C', "LIST", "SBATCH_CONSTRAINT"}, "Features"},
    {{"container", 0, "PATH", "SBATCH_CONTAINER"}},
    {{"contiguous"}, "Contiguous"},
    {{"core-spec", 'S', "N", "SBATCH_CORE_SPEC"}, "CoreSpec"},
    {{"cores-per-socket", 0, "N"}},
    {{"cpus-per-gpu", 0, "N", "SBATCH_CPUS_PER_GPU"}},
    {{"deadline", 0, "TIME"}, "Deadline"},
    {{"dependency", 'd', "LIST"}, "Dependency"},
    {{"export-file", 0, "FILE"}},
    {{"extra", 0, "TEXT"}, "Extra"},
    {{"extra-node-info", 'B', "S:C:T"}},
    {{"get-user-env", 0, "[MODE]", "SBATCH_GET_USER_ENV"}},
    {{"gid", 0, "GROUP"}},
    {{"gpus-per-socket", 0, "N", "SBATCH_GPUS_PER_SOCKET"}},
    {{"mcs-label", 0, "LABEL"}},
    {{"mem-per-gpu", 0, "SIZE", "SBATCH_MEM_PER_GPU"}},
    {{"network", 0, "TYPE", "SBATCH_NETWORK"}},
    {{"no-kill", 'k', "[off]", "SBATCH_NO_KILL"}},
    {{"nodefile", 'F', "FILE"}},
    {{"ntasks-per-core", 0, "N"}},
    {{"ntasks-per-gpu", 0, "N"}},
    {{"ntasks-per-socket", 0, "N"}},
    {{"overcommit", 'O', {}, "SBATCH_OVERCOMMIT"}},
    {{"priority", 0, "N"}, "Priority"},
    {{"propagate", 0, "[LIST]"}},
    {{"reboot"}},
    {{"reservation", 0, "NAME", "SBATCH_RESERVATION"}, "ReservationName"},
    {{"segment", 0, "N"}},
    {{"signal", 0, "SIGNAL", "SBATCH_SIGNAL"}},
    {{"sockets-per-node", 0, "N"}},
    {{"test-only"}},
    {{"thread-spec", 0, "N", "SBATCH_THREAD_SPEC"}},
    {{"threads-per-core", 0, "N", "SBATCH_THREADS_PER_CORE"}},
    {{"tmp", 0, "SIZE"}, "MinTmpDiskNode"},
    {{"tres-bind", 0, "LIST", "SBATCH_TRES_BIND"}},
    {{"tres-per-task", 0, "LIST", "SBATCH_TRES_PER_TASK"}},
    {{"uid", 0, "USER"}, "UserID"},
    {{"wait", 'W', {}, "SBATCH_WAIT"}},
};
// clang-format on

/// Puts the devices of all options into `changes.gres`.
Result<> gather_devices(JobDraft& draft) {
  const auto& gres_per_node = draft.gres[raw(Per::Node)];
  if (gres_per_node && draft.gpus[raw(Per::Node)] &&
      std::ranges::any_of(*gres_per_node, [](const GresRequest& request) { return request.name == "gpu"; })) {
    return fail("--gpus-per-node is mutually exclusive with --gres=gpu");
  }
  for (const JobDraft::Devices* lists : {&draft.gres, &draft.gpus}) {
    for (const auto& devices : *lists) {
      if (!devices) continue;
      if (!draft.changes.gres) draft.changes.gres.emplace();
      draft.changes.gres->insert(draft.changes.gres->end(), devices->begin(), devices->end());
    }
  }
  return {};
}

template <class Value>
void move_if_set(std::optional<Value>& value, Value& destination) {
  if (value) destination = std::move(*value);
}

}  // namespace

std::span<const JobOption> job_options() { return table; }

Result<SubmitJob> to_submission(JobDraft&& draft) {
  TRESTLE_TRY(gather_devices(draft));
  UpdateJobs& changes = draft.changes;
  JobSettings& settings = draft.submission.settings;
  Resources& resources = settings.resources;
  move_if_set(changes.name, settings.name);
  move_if_set(changes.comment, settings.comment);
  move_if_set(changes.account, settings.account);
  move_if_set(changes.qos, settings.qos);
  move_if_set(changes.partitions, settings.partitions);
  settings.time_limit = changes.time_limit;
  move_if_set(changes.nice, settings.nice);
  move_if_set(changes.min_nodes, resources.min_nodes);
  move_if_set(changes.max_nodes, resources.max_nodes);
  move_if_set(changes.tasks, resources.tasks);
  move_if_set(changes.tasks_per_node, resources.tasks_per_node);
  move_if_set(changes.cpus_per_task, resources.cpus_per_task);
  move_if_set(changes.min_cpus_per_node, resources.min_cpus_per_node);
  resources.memory_per_node = changes.memory_per_node;
  resources.memory_per_cpu = changes.memory_per_cpu;
  move_if_set(changes.gres, resources.gres);
  move_if_set(changes.required_nodes, resources.required_nodes);
  move_if_set(changes.excluded_nodes, resources.excluded_nodes);
  move_if_set(changes.licenses, resources.licenses);
  return std::move(draft.submission);
}

Result<UpdateJobs> to_update(JobDraft&& draft) {
  TRESTLE_TRY(gather_devices(draft));
  return std::move(draft.changes);
}

}  // namespace trestle::commands
