// The table of job options.
#include "apps/commands/requests/job_options.h"

#include <algorithm>

#include "apps/commands/requests/job_values.h"
#include "apps/commands/syntax/compose.h"
#include "apps/wire/resource_limits.h"
#include "trestle/text.h"

namespace trestle::commands {
namespace {

template <auto Member>
constexpr auto change_text = set_text<&JobDraft::changes, Member>;

template <auto Parse, auto Member>
constexpr auto change = set_parsed<Parse, &JobDraft::changes, Member>;

template <auto Member>
Result<> change_date(JobDraft& draft, const Given& given) {
  const auto time = date_of(given, draft.now);
  TRESTLE_TRY(time);
  draft.changes.*Member = *time;
  return {};
}

template <auto Parse, auto Member>
constexpr auto set_resource =
    set_parsed<Parse, &JobDraft::submission, &SubmitJob::settings, &JobSettings::resources, Member>;

template <auto Member>
constexpr auto set_program_text = set_text<&JobDraft::submission, &SubmitJob::program, Member>;

template <auto Member>
constexpr auto set_manner = set_flag<&JobDraft::manner, Member>;

Resources& resources_of(JobDraft& draft) { return draft.submission.settings.resources; }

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

Result<> set_gres_or_list(JobDraft& draft, const Given& given) {
  draft.manner.lists_gres = !given.is_key && is_one_of(given.value, "help list");
  return draft.manner.lists_gres ? Result<>() : set_gres<Per::Node>(draft, given);
}

/// One way to ask for a thing overrides the `others` from a weaker source, and clashes with them from the same.
bool clashes(const JobDraft& draft, std::string_view others, std::string_view own_name) {
  const JobDraft::Use* other = draft.last_use(others);
  return other != nullptr && other->source == draft.source && other->option->name != own_name;
}

enum class MemoryPer { Node, Cpu, Gpu };

template <MemoryPer Unit>
Result<> set_memory(JobDraft& draft, const Given& given) {
  constexpr std::string_view names[] = {"mem", "mem-per-cpu", "mem-per-gpu"};
  if (clashes(draft, "mem mem-per-cpu mem-per-gpu", names[raw(Unit)])) {
    return fail("--mem, --mem-per-cpu, and --mem-per-gpu are mutually exclusive.");
  }
  const auto size = memory_of(given);
  TRESTLE_TRY(size);
  const auto size_if = [&](MemoryPer unit) { return unit == Unit ? std::optional(*size) : std::nullopt; };
  draft.changes.memory_per_node = size_if(MemoryPer::Node);
  draft.changes.memory_per_cpu = size_if(MemoryPer::Cpu);
  resources_of(draft).memory_per_gpu = size_if(MemoryPer::Gpu);
  return {};
}

template <bool PerGpu>
Result<> set_cpus(JobDraft& draft, const Given& given) {
  if (clashes(draft, "cpus-per-task cpus-per-gpu", PerGpu ? "cpus-per-gpu" : "cpus-per-task")) {
    return fail("--cpus-per-gpu is mutually exclusive with --cpus-per-task");
  }
  const auto count = count_of(given);
  TRESTLE_TRY(count);
  draft.changes.cpus_per_task = PerGpu ? std::nullopt : std::optional(*count);
  resources_of(draft).cpus_per_gpu = PerGpu ? *count : 0;
  return {};
}

/// `cpu=4,gres/gpu:a100=1`
Result<> set_tres_per_task(JobDraft& draft, const Given& given) {
  std::vector<std::string> devices;
  for (std::string& item : split_list(given.value)) {
    std::ranges::replace(item, '=', ':');
    if (starts_with_ignoring_case(item, "cpu:")) {
      TRESTLE_TRY(set_cpus<false>(draft, {given.name, std::string_view(item).substr(item.find(':') + 1)}));
    } else if (item.starts_with("gres/") || item.starts_with("gres:")) {
      devices.push_back(item);
    } else {
      return given.invalid("a list of cpu=N and gres/NAME[:TYPE]=N");
    }
  }
  return set_gres<Per::Task>(draft, {given.name, join(devices)});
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

/// A list of nodes and a file of them replace each other.
Result<> set_node_list(JobDraft& draft, const Given& given) {
  draft.node_file.clear();
  return change_text<&UpdateJobs::required_nodes>(draft, given);
}

Result<> set_node_layout(JobDraft& draft, const Given& given) {
  const auto layout = node_layout_of(given);
  TRESTLE_TRY(layout);
  Resources& resources = resources_of(draft);
  std::tie(resources.sockets_per_node, resources.cores_per_socket, resources.threads_per_core) =
      std::tuple_cat(*layout);
  return {};
}

Result<> set_switches(JobDraft& draft, const Given& given) {
  const auto request = switches_of(given);
  TRESTLE_TRY(request);
  draft.changes.switches = request->count;
  if (request->wait) draft.changes.switch_wait = request->wait;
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

Result<> set_no_requeue(JobDraft& draft, const Given& /*given*/) {
  draft.changes.requeue = false;
  return {};
}

Result<> set_exclusive(JobDraft& draft, const Given& given) {
  if (is_one_of(given.value, "mcs topo")) return not_supported(given.label().append("=").append(given.value));
  if (!given.value.empty() && !is_one_of(given.value, "exclusive yes 1 user oversubscribe")) {
    return given.invalid("exclusive, mcs, topo or user");
  }
  resources_of(draft).exclusive_to_user = is_one_of(given.value, "user");
  draft.changes.exclusive = !is_one_of(given.value, "user oversubscribe");
  return {};
}

Result<> set_mail_events(JobDraft& draft, const Given& given) {
  if (!draft.changes.mail_events) draft.changes.mail_events.emplace();
  return add_mail_events(*draft.changes.mail_events, given);
}

Result<> set_login_environment(JobDraft& draft, const Given& given) {
  if (given.value.find_first_not_of("0123456789LlSs") != std::string_view::npos) return given.invalid("[SECONDS][L|S]");
  draft.submission.program.uses_login_environment = true;
  return {};
}

Result<> set_propagated(JobDraft& draft, const Given& given) {
  for (const std::string& name : split_list(given.value)) {
    const auto is_named = [&](const wire::ResourceLimit& limit) { return is_one_of(name, limit.name); };
    if (!is_one_of(name, "ALL NONE") && std::ranges::none_of(wire::resource_limits, is_named)) {
      return given.invalid("ALL, NONE or a list of limits such as STACK,NOFILE");
    }
  }
  draft.manner.propagated = given.value.empty() ? "ALL" : given.value;
  return {};
}

Result<> accept_only_off(JobDraft& /*draft*/, const Given& given) {
  return is_one_of(given.value, "off no") ? Result<>() : not_supported(given.label());
}

constexpr auto set_signal =
    set_parsed<warning_signal_of, &JobDraft::submission, &SubmitJob::program, &JobProgram::warning>;
constexpr auto set_open_mode =
    set_parsed<appending_of, &JobDraft::submission, &SubmitJob::program, &JobProgram::append_output>;
constexpr auto set_kill_on_invalid =
    set_parsed<yes_or_no_of, &JobDraft::submission, &SubmitJob::settings, &JobSettings::kill_on_invalid_dependency>;

// clang-format off
constexpr JobOption table[] = {
    {{"job-name", 'J', "NAME", "SBATCH_JOB_NAME", change_text<&UpdateJobs::name>, "name the job"}, "JobName Name"},
    {{"account", 'A', "NAME", "SBATCH_ACCOUNT", change_text<&UpdateJobs::account>, "charge this account"}, "Account"},
    {{"qos", 'q', "NAME", "SBATCH_QOS", change_text<&UpdateJobs::qos>, "run under this QOS"}, "QOS"},
    {{"partition", 'p', "LIST", "SBATCH_PARTITION", set_partitions, "run in any of these partitions"}, "Partition"},
    {{"reservation", 0, "NAME", "SBATCH_RESERVATION", change_text<&UpdateJobs::reservation>,
      "run in this reservation"}, "ReservationName"},
    {{"time", 't', "TIME", "SBATCH_TIMELIMIT", change<time_limit_of, &UpdateJobs::time_limit>,
      "time limit: minutes, H:M:S or D-H:M:S"}, "TimeLimit"},
    {{"array", 'a', "INDICES", "SBATCH_ARRAY_INX", set_array, "submit an array, such as 1-100%10"}},
    {{{}, 0, "N", {}, change<throttle_of, &UpdateJobs::throttle>}, "ArrayTaskThrottle"},
    {{"comment", 0, "TEXT", {}, change_text<&UpdateJobs::comment>, "attach a comment"}, "Comment"},
    {{"wckey", 0, "KEY", "SBATCH_WCKEY", set_program_text<&JobProgram::wckey>, "label the job for accounting",
      "Any key is taken"}},

    // When it runs.
    {{"hold", 'H', {}, {}, set_hold, "wait for `scontrol release`"}},
    {{"begin", 'b', "TIME", {}, change_date<&UpdateJobs::begin>, "start no sooner: 16:00, now+1hour, 2030-01-20"},
     "StartTime EligibleTime"},
    {{"deadline", 0, "TIME", {}, change_date<&UpdateJobs::deadline>, "give up if it cannot end by then"}, "Deadline"},
    {{"dependency", 'd', "LIST", {}, change<dependencies_of, &UpdateJobs::dependencies>,
      "wait for other jobs: afterok:7:8,singleton", "`afterburstbuffer` is refused"},
     "Dependency", "SLURM_JOB_DEPENDENCY"},
    {{"kill-on-invalid-dep", 0, "yes|no", {}, set_kill_on_invalid, "cancel it if a dependency fails"}},
    {{"nice", 0, "[N]", {}, change<nice_of, &UpdateJobs::nice>, "lower the priority by N, or by 100"}, "Nice"},
    {{"priority", 0, "N|TOP", {}, change<priority_of, &UpdateJobs::priority>, "set the priority, as an operator"},
     "Priority"},
    {{"requeue", 0, {}, "SBATCH_REQUEUE", change<yes_or_no_of, &UpdateJobs::requeue>, "let it be run again"}},
    {{"no-requeue", 0, {}, "SBATCH_NO_REQUEUE", set_no_requeue, "never run it again"}},
    {{"signal", 0, "B:SIGNAL[@SECONDS]", "SBATCH_SIGNAL", set_signal, "signal the script ahead of its time limit",
      "Without `B:` the signal is for job steps, and there are none. `R:` is not used"}},
    {{"mail-type", 0, "LIST", {}, set_mail_events, "send mail at BEGIN, END, FAIL, ALL and so on"}, "MailType"},
    {{"mail-user", 0, "ADDRESS", {}, change_text<&UpdateJobs::mail_user>, "send it here"}, "MailUser"},

    // Tasks, CPUs and memory.
    {{"nodes", 'N', "MIN[-MAX]", {}, set_nodes, "number of nodes", "0 and a list of counts are refused"},
     "NumNodes ReqNodes"},
    {{"ntasks", 'n', "N", {}, change<count_of, &UpdateJobs::tasks>, "number of tasks"}, "NumTasks ReqProcs"},
    {{"ntasks-per-node", 0, "N", {}, change<count_of, &UpdateJobs::tasks_per_node>, "tasks on each node"},
     "TasksPerNode NTasksPerNode"},
    {{"ntasks-per-socket", 0, "N", {}, set_resource<count_of, &Resources::tasks_per_socket>,
      "most tasks on each socket"}},
    {{"ntasks-per-core", 0, "N", {}, set_resource<count_of, &Resources::tasks_per_core>, "most tasks on each core"}},
    {{"ntasks-per-gpu", 0, "N", {}, set_resource<count_of, &Resources::tasks_per_gpu>, "tasks for each GPU"}},
    {{"cpus-per-task", 'c', "N", {}, set_cpus<false>, "CPUs for each task"}, "CPUsPerTask"},
    {{"cpus-per-gpu", 0, "N", "SBATCH_CPUS_PER_GPU", set_cpus<true>, "CPUs for each GPU"}},
    {{{}, 0, "N", {}, change<count_of, &UpdateJobs::min_cpus>}, "NumCPUs"},
    {{"mincpus", 0, "N", {}, change<count_of, &UpdateJobs::min_cpus_per_node>, "least CPUs on each node"},
     "MinCPUsNode"},
    {{"threads-per-core", 0, "N", "SBATCH_THREADS_PER_CORE", set_resource<count_of, &Resources::threads_per_core>,
      "use this many threads of each core"}},
    {{"hint", 0, "HINT", "SBATCH_HINT SLURM_HINT", set_parsed<single_threading_of, &JobDraft::hints_at_one_thread>,
      "nomultithread uses one thread of each core", "`compute_bound` and `memory_bound` act as `nomultithread`"},
     {}, "SLURM_HINT"},
    {{"mem", 0, "SIZE", "SBATCH_MEM_PER_NODE", set_memory<MemoryPer::Node>, "memory on each node; 0 takes all"},
     "MinMemoryNode"},
    {{"mem-per-cpu", 0, "SIZE", "SBATCH_MEM_PER_CPU", set_memory<MemoryPer::Cpu>, "memory for each CPU"},
     "MinMemoryCPU"},
    {{"mem-per-gpu", 0, "SIZE", "SBATCH_MEM_PER_GPU", set_memory<MemoryPer::Gpu>, "memory for each GPU"}},

    // Devices and licences.
    {{"gres", 0, "LIST", "SBATCH_GRES", set_gres_or_list, "devices on each node: NAME[:TYPE][:COUNT]"},
     "Gres TresPerNode"},
    {{{}, 0, "LIST", {}, set_gres<Per::Job>}, "TresPerJob"},
    {{{}, 0, "LIST", {}, set_gres<Per::Task>}, "TresPerTask"},
    {{{}, 0, "LIST", {}, set_gres<Per::Socket>}, "TresPerSocket"},
    {{"gpus", 'G', "N|TYPE:N", "SBATCH_GPUS", set_gpus<Per::Job>, "GPUs in all"}, {}, "SLURM_GPUS"},
    {{"gpus-per-node", 0, "N|TYPE:N", "SBATCH_GPUS_PER_NODE", set_gpus<Per::Node>, "GPUs on each node"},
     {}, "SLURM_GPUS_PER_NODE"},
    {{"gpus-per-socket", 0, "N|TYPE:N", "SBATCH_GPUS_PER_SOCKET", set_gpus<Per::Socket>, "GPUs on each socket"},
     {}, "SLURM_GPUS_PER_SOCKET"},
    {{"gpus-per-task", 0, "N|TYPE:N", "SBATCH_GPUS_PER_TASK", set_gpus<Per::Task>, "GPUs for each task"},
     {}, "SLURM_GPUS_PER_TASK"},
    {{"tres-per-task", 0, "LIST", "SBATCH_TRES_PER_TASK", set_tres_per_task, "for each task: cpu=4,gres/gpu=1",
      "Licences are refused"}, {}, "SLURM_TRES_PER_TASK"},
    {{"gres-flags", 0, "FLAG", "SBATCH_GRES_FLAGS", set_resource<binding_of, &Resources::binding>,
      "enforce-binding or disable-binding", "Other flags are refused"}},
    {{"licenses", 'L', "LIST", {}, change<licenses_of, &UpdateJobs::licenses>, "licences: NAME[:COUNT]",
      "A choice with `|` is refused"}, "Licenses"},

    // Which nodes.
    {{"exclusive", 0, "[user]", "SBATCH_EXCLUSIVE", set_exclusive, "take whole nodes, or share only with yourself",
      "`mcs` and `topo` are refused"}},
    {{"nodelist", 'w', "HOSTS", {}, set_node_list, "include these nodes"}, "ReqNodeList"},
    {{"nodefile", 'F', "FILE", {}, set_text<&JobDraft::node_file>, "include the nodes in this file"}},
    {{"exclude", 'x', "HOSTS", {}, change_text<&UpdateJobs::excluded_nodes>, "avoid these nodes"}, "ExcNodeList"},
    {{"constraint", 'C', "FEATURES", "SBATCH_CONSTRAINT", change_text<&UpdateJobs::constraint>,
      "need these features: (intel|amd)&ib"}, "Features"},
    {{"prefer", 0, "FEATURES", {}, change_text<&UpdateJobs::prefer>, "try these features first"}, "Prefer"},
    {{"sockets-per-node", 0, "N", {}, set_resource<count_of, &Resources::sockets_per_node>,
      "least sockets of each node"}},
    {{"cores-per-socket", 0, "N", {}, set_resource<count_of, &Resources::cores_per_socket>,
      "least cores of each socket"}},
    {{"extra-node-info", 'B', "S[:C[:T]]", {}, set_node_layout, "sockets, cores and threads at once"}},
    {{"tmp", 0, "SIZE", {}, change<memory_of, &UpdateJobs::tmp_disk>, "least scratch disk of each node"},
     "MinTmpDiskNode"},
    {{"contiguous", 0, {}, {}, change<yes_or_no_of, &UpdateJobs::contiguous>, "take consecutive nodes"}},
    {{"switches", 0, "N[@TIME]", "SBATCH_REQ_SWITCH", set_switches, "wait for nodes under at most N switches"},
     "Switches"},
    {{{}, 0, "TIME", "SBATCH_WAIT4SWITCH", change<switch_wait_of, &UpdateJobs::switch_wait>}},

    // The script's surroundings.
    {{"wrap", 0, "COMMAND", {}, set_text<&JobDraft::wrap>, "run this in sh, in place of a script"}},
    {{"chdir", 'D', "FOLDER", {}, set_program_text<&JobProgram::work_dir>, "run in this folder",
      "A job that cannot enter it fails, and does not run in /tmp"}},
    {{"output", 'o', "PATTERN", "SBATCH_OUTPUT", set_program_text<&JobProgram::output>, "file for standard output"}},
    {{"error", 'e', "PATTERN", "SBATCH_ERROR", set_program_text<&JobProgram::error>, "file for standard error"}},
    {{"input", 'i', "PATTERN", "SBATCH_INPUT", set_program_text<&JobProgram::input>, "file for standard input"}},
    {{"open-mode", 0, "MODE", "SBATCH_OPEN_MODE", set_open_mode, "append to the files, or truncate them"}},
    {{"export", 0, "LIST", "SBATCH_EXPORT", set_text<&JobDraft::exported>,
      "variables: ALL, NONE, NIL, NAME, NAME=VALUE"}, {}, "SLURM_EXPORT_ENV"},
    {{"export-file", 0, "FILE|FD", {}, set_text<&JobDraft::export_file>, "variables, each ended by a NUL byte"}},
    {{"get-user-env", 0, "[]", "SBATCH_GET_USER_ENV", set_login_environment, "add the variables of a login shell",
      "A timeout and a mode are not used. If the shell fails, the job runs without its variables"}},
    {{"propagate", 0, "[LIST]", {}, set_propagated, "pass on your ulimits: STACK,NOFILE",
      "Without it, no limit is passed on"}},
    {{"uid", 0, "USER", {}, set_text<&JobDraft::manner, &SubmitManner::user>, "as root, submit as this user"}},
    {{"gid", 0, "GROUP", {}, set_text<&JobDraft::manner, &SubmitManner::group>, "as root, submit with this group"}},

    // The command itself.
    {{"test-only", 0, {}, {}, set_flag<&JobDraft::submission, &SubmitJob::is_trial>,
      "say when it would start, and submit nothing"}},
    {{"wait", 'W', {}, "SBATCH_WAIT", set_manner<&SubmitManner::waits>, "wait for its end, and exit with its status"}},
    {{"clusters", 'M', "LIST", "SBATCH_CLUSTERS SLURM_CLUSTERS", set_names<&JobDraft::clusters>,
      "this cluster's name, or all"}},
    {{"ignore-pbs", 0, {}, "SBATCH_IGNORE_PBS", set_flag<&JobDraft::ignores_pbs>, "do not warn of #PBS and #BSUB lines",
      "Such lines are never read"}},
    {{"parsable", 0, {}, {}, set_manner<&SubmitManner::parsable>, "print only the job's id"}},
    {{"quiet", 'Q', {}, {}, set_manner<&SubmitManner::quiet>, "print only warnings and errors"}},
    {{"verbose", 'v', {}, "SBATCH_DEBUG", set_manner<&SubmitManner::verbose>, "list the options and their sources"}},
    {{"help", 'h', {}, {}, ask_for_help, "show this text"}},
    {{"version", 'V', {}, {}, ask_for_version, "show the version"}},

    // Other spellings.
    {{"tasks-per-node", 0, "N", {}, change<count_of, &UpdateJobs::tasks_per_node>}},
    {{"cluster", 'M', "LIST", {}, set_names<&JobDraft::clusters>}},
    {{"usage", 0, {}, {}, ask_for_help}},

    // Hints and permissions. Without them a job still gets what it asks for.
    {{"acctg-freq", 0, "LIST", "SBATCH_ACCTG_FREQ", report_unused}},
    {{"consolidate-segments", 0, {}, {}, report_unused}},
    {{"cpu-freq", 0, "RANGE", {}, report_unused}},
    {{"delay-boot", 0, "TIME", "SBATCH_DELAY_BOOT", report_unused}},
    {{"distribution", 'm', "METHOD", "SBATCH_DISTRIBUTION", report_unused}, {}, "SLURM_DISTRIBUTION"},
    {{"gpu-bind", 0, "METHOD", "SBATCH_GPU_BIND", report_unused}, {}, "SLURM_GPU_BIND"},
    {{"gpu-freq", 0, "LIST", "SBATCH_GPU_FREQ", report_unused}, {}, "SLURM_GPU_FREQ"},
    {{"mem-bind", 0, "METHOD", "SBATCH_MEM_BIND", report_unused}},
    {{"oom-kill-step", 0, "[0|1]", {}, report_unused}},
    {{"oversubscribe", 's', {}, {}, report_unused}},
    {{"power", 0, "FLAGS", "SBATCH_POWER", report_unused}},
    {{"profile", 0, "LIST", "SBATCH_PROFILE", report_unused}, {}, "SLURM_PROFILE"},
    {{"spread-job", 0, {}, "SBATCH_SPREAD_JOB", report_unused}},
    {{"spread-segments", 0, {}, {}, report_unused}},
    {{"stepmgr", 0, {}, {}, report_unused}},
    {{"time-min", 0, "TIME", {}, report_unused}},
    {{"tres-bind", 0, "LIST", "SBATCH_TRES_BIND", report_unused}},
    {{"use-min-nodes", 0, {}, "SBATCH_USE_MIN_NODES", report_unused}},
    {{"wait-all-nodes", 0, "0|1", "SBATCH_WAIT_ALL_NODES", report_unused}},

    // Refused by name.
    {{"batch", 0, "LIST", "SBATCH_BATCH"}},
    {{"bb", 0, "SPEC", "SBATCH_BURST_BUFFER"}, "BurstBuffer"},
    {{"bbf", 0, "FILE"}},
    {{"cluster-constraint", 0, "LIST"}},
    {{"container", 0, "PATH", "SBATCH_CONTAINER"}},
    {{"container-id", 0, "ID", "SBATCH_CONTAINER_ID"}},
    {{"core-spec", 'S', "N", "SBATCH_CORE_SPEC"}, "CoreSpec"},
    {{"extra", 0, "TEXT"}, "Extra"},
    {{"mcs-label", 0, "LABEL"}},
    {{"network", 0, "TYPE", "SBATCH_NETWORK"}},
    {{"no-kill", 'k', "[off]", "SBATCH_NO_KILL", accept_only_off, {}, "Refused, unless it is `off`"}},
    {{"overcommit", 'O', {}, "SBATCH_OVERCOMMIT"}},
    {{"reboot"}},
    {{"resv-ports", 0, "[N]"}},
    {{"segment", 0, "N"}},
    {{"thread-spec", 0, "N", "SBATCH_THREAD_SPEC"}},
};
// clang-format on

}  // namespace

std::span<const JobOption> job_options() { return table; }

}  // namespace trestle::commands
