// The job's identity, streams and environment, and the process that runs its script.
#include "apps/daemons/node/script.h"

#include <fcntl.h>
#include <grp.h>
#include <poll.h>
#include <sys/prctl.h>
#include <sys/stat.h>
#include <sys/wait.h>

#include <algorithm>
#include <array>
#include <csignal>
#include <cstdlib>
#include <vector>

#include "trestle/text.h"

namespace trestle::daemons {
namespace {

// Variables that describe an allocation. A job submitted from inside another must not inherit that one's.
constexpr std::string_view allocation_prefixes[] = {
    "CUDA_VISIBLE_DEVICES=", "GPU_DEVICE_ORDINAL=", "ROCR_VISIBLE_DEVICES=", "SLURM_ARRAY_",    "SLURM_CPU_BIND",
    "SLURM_CPUS_",           "SLURM_GPUS",          "SLURM_GTIDS=",          "SLURM_HET_",      "SLURM_JOB_",
    "SLURM_LAUNCH_NODE_",    "SLURM_MEM_PER_",      "SLURM_NPROCS=",         "SLURM_NTASKS",    "SLURM_RESTART_COUNT=",
    "SLURM_SRUN_",           "SLURM_STEP",          "SLURM_TASK_PID=",       "SLURM_TOPOLOGY_", "SLURM_TRES_"};

// The entries point into the arguments. Each is followed there by a NUL byte, the last at least by its string's own.
std::vector<const char*> merge_environment(const std::string& own, const std::string& inherited) {
  const std::vector<std::string_view> own_entries = split(own, '\0');
  std::vector<const char*> entries;
  for (const std::string_view entry : split(inherited, '\0')) {
    const std::string_view name = entry.substr(0, entry.find('=') + 1);
    if (std::ranges::none_of(allocation_prefixes, [&](std::string_view prefix) { return name.starts_with(prefix); }) &&
        std::ranges::none_of(own_entries, [&](std::string_view other) { return other.starts_with(name); })) {
      entries.push_back(entry.data());
    }
  }
  for (const std::string_view entry : own_entries) entries.push_back(entry.data());
  entries.push_back(nullptr);
  return entries;
}

// Has the user's rights to files while it lives. The real id stays root's, so the user cannot signal this process.
class ActingAs {
 public:
  explicit ActingAs(Uid user) {
    if (::seteuid(user) != 0) std::abort();
  }
  ActingAs(const ActingAs&) = delete;
  ~ActingAs() {
    if (::seteuid(::getuid()) != 0) std::abort();
  }
};

Result<> take_groups(const RunPlan& plan) {
  const wire::StartRuns& job = plan.shared;
  if (::getuid() != 0) {
    if (job.uid == ::getuid()) return {};
    return fail(concat("this node's agent is not root, and cannot run a job as ", job.user));
  }
  if (::setgroups(plan.groups.size(), plan.groups.data()) != 0 || ::setgid(job.gid) != 0) {
    return fail_with_errno("cannot take the groups of ", job.user);
  }
  return {};
}

// Never waits in `open`, where a named pipe would put the run beyond the reach of a kill.
Result<Descriptor> open_stream(const std::string& path, int flags) {
  const auto open = [&] { return Descriptor(::open(path.c_str(), flags | O_NONBLOCK | O_NOCTTY | O_CLOEXEC, 0666)); };
  Descriptor stream = open();
  if (!stream && errno == ENOENT && (flags & O_CREAT) != 0) {
    TRESTLE_TRY(make_folders(wire::folder_of(path)));
    stream = open();
  }
  if (!stream || ::fcntl(stream.get(), F_SETFL, flags & O_APPEND) != 0) return fail_with_errno("cannot open ", path);
  return stream;
}

// Runs between `vfork` and `execve`, on the parent's memory, so it makes system calls and nothing else.
void execute(const std::array<int, 3>& streams, Uid user, const char* const* arguments,
             const char* const* environment) {
  for (int target = 0; const int stream : streams) {
    if (::dup2(stream, target++) < 0) return;
  }
  sigset_t none;
  ::sigemptyset(&none);
  // The death signal ends a script whose supervisor is killed. A change of user clears it, so it comes after.
  if (::setsid() < 0 || ::setresuid(user, user, user) != 0 || ::prctl(PR_SET_PDEATHSIG, SIGKILL) != 0) return;
  ::sigprocmask(SIG_SETMASK, &none, nullptr);
  ::execve(arguments[0], const_cast<char* const*>(arguments), const_cast<char* const*>(environment));
}

// `posix_spawn` cannot change the user, and `fork` would copy page tables for every task.
Result<pid_t> spawn(const std::array<int, 3>& streams, Uid user, const char* const* arguments,
                    const char* const* environment) {
  volatile int failure = 0;
  const pid_t child = ::vfork();  // NOLINT(bugprone-unsafe-functions)
  if (child == 0) {
    execute(streams, user, arguments, environment);
    failure = errno;
    ::_exit(EXIT_FAILURE);
  }
  if (child < 0) return fail_with_errno("cannot start a process");
  if (failure == 0) return child;
  ::waitpid(child, nullptr, 0);
  return fail(
      concat("cannot run the script ", arguments[0], " or the program on its #! line: ", std::strerror(failure)));
}

}  // namespace

Result<pid_t> Script::start(const std::string& path) {
  TRESTLE_TRY(take_groups(plan_));
  Result<pid_t> process = start_as_user(path);
  if (!process) tell(process.error().detail);
  input_ = {};
  output_ = {};
  return process;
}

void Script::tell(std::string_view message) const {
  if (!error_ || !wire::wait_for(error_.get(), POLLOUT, deadline_in(std::chrono::milliseconds(100)))) return;
  const ActingAs user(plan_.shared.uid);
  wire::write_all(error_.get(), concat("trestle: error: ", message, "\n"));
}

Result<> Script::open_streams() {
  const StreamPaths& paths = plan_.order.streams;
  const int writing = O_WRONLY | O_CREAT | O_APPEND | (plan_.shared.program.append_output ? 0 : O_TRUNC);
  const auto keep_in = [](Descriptor& member) { return [&member](Descriptor stream) { member = std::move(stream); }; };
  // Standard error comes first, so that it can say what is wrong with the others.
  TRESTLE_TRY(open_stream(paths.error, writing).map(keep_in(error_)));
  if (paths.output != paths.error) TRESTLE_TRY(open_stream(paths.output, writing).map(keep_in(output_)));
  return open_stream(paths.input, O_RDONLY).map(keep_in(input_));
}

Result<pid_t> Script::start_as_user(const std::string& path) {
  const wire::StartRuns& job = plan_.shared;
  const ActingAs user(job.uid);
  ::umask(job.program.umask);
  TRESTLE_TRY(open_streams());
  if (::chdir(job.program.work_dir.c_str()) != 0) return fail_with_errno("cannot enter ", job.program.work_dir);

  std::vector<const char*> arguments{path.c_str()};
  for (const std::string& argument : job.program.arguments) arguments.push_back(argument.c_str());
  arguments.push_back(nullptr);
  const std::string own_variables = concat(plan_.order.variables, "SLURM_CONF=", plan_.conf_path);
  return spawn({input_.get(), (output_ ? output_ : error_).get(), error_.get()}, job.uid, arguments.data(),
               merge_environment(own_variables, job.environment).data());
}

}  // namespace trestle::daemons
