// The job's identity, streams and environment, and the process that runs its script.
#include "apps/daemons/node/script.h"

#include <fcntl.h>
#include <grp.h>
#include <poll.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/stat.h>
#include <sys/wait.h>

#include <array>
#include <charconv>
#include <csignal>
#include <cstdlib>
#include <utility>
#include <vector>

#include "apps/daemons/node/environment.h"

namespace trestle::daemons {
namespace {

constexpr std::string_view end_of_entry{"\0", 1};
constexpr std::string_view default_path = "/usr/local/bin:/usr/bin:/bin";

// A profile may print anything first. The command means the same in every shell.
constexpr std::string_view login_mark = "TRESTLE-ENVIRONMENT-FOLLOWS\n";
constexpr const char* login_command = "/bin/echo TRESTLE-ENVIRONMENT-FOLLOWS && exec /usr/bin/env -0";

// Room for a process id, which only the new process knows.
constexpr std::size_t max_pid_digits = 10;

struct Launching {
  const char* path;
  const char* const* arguments;
  const char* const* environment;
  std::array<int, 3> streams;
  Uid user;
  std::span<const ChosenLimit> limits;
  char* pid_text = nullptr;  // Inside `environment`, and all NUL bytes so far.
};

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
    if (const Result<> made = make_folders(wire::folder_of(path)); !made) {
      return fail(concat("cannot open ", path, ": ", made.error().detail));
    }
    stream = open();
  }
  if (!stream || ::fcntl(stream.get(), F_SETFL, flags & O_APPEND) != 0) return fail_with_errno("cannot open ", path);
  return stream;
}

// Runs between `vfork` and `execve`, on the parent's memory, so it makes system calls and nothing else.
void execute(const Launching& launching) {
  for (int target = 0; const int stream : launching.streams) {
    if (::dup2(stream, target++) < 0) return;
  }
  for (const auto& [resource, limit] : launching.limits) {
    if (::setrlimit(resource, &limit) != 0) return;
  }
  if (launching.pid_text != nullptr) std::to_chars(launching.pid_text, launching.pid_text + max_pid_digits, ::getpid());
  const Uid user = launching.user;
  sigset_t none;
  ::sigemptyset(&none);
  // The death signal ends a script whose supervisor is killed. A change of user clears it, so it comes after.
  if (::setsid() < 0 || ::setresuid(user, user, user) != 0 || ::prctl(PR_SET_PDEATHSIG, SIGKILL) != 0) return;
  ::sigprocmask(SIG_SETMASK, &none, nullptr);
  ::execve(launching.path, const_cast<char* const*>(launching.arguments),
           const_cast<char* const*>(launching.environment));
}

// `posix_spawn` cannot change the user, and `fork` would copy page tables for every task.
Result<pid_t> spawn(const Launching& launching) {
  volatile int failure = 0;
  const pid_t child = ::vfork();  // NOLINT(bugprone-unsafe-functions)
  if (child == 0) {
    execute(launching);
    failure = errno;
    ::_exit(EXIT_FAILURE);
  }
  if (child < 0) return fail_with_errno("cannot start a process");
  if (failure == 0) return child;
  ::waitpid(child, nullptr, 0);
  return fail(concat("cannot run ", launching.path, " or the program on its #! line: ", std::strerror(failure)));
}

}  // namespace

Result<> Script::prepare() {
  TRESTLE_TRY(take_groups(plan_));
  const ActingAs user(plan_.shared.uid);
  ::umask(plan_.shared.program.umask);
  return open_streams();
}

Result<pid_t> Script::start_login_shell() {
  const wire::StartRuns& job = plan_.shared;
  const Login& login = *plan_.login;
  login_variables_ = concat("HOME=", login.home, end_of_entry, "SHELL=", login.shell, end_of_entry, "USER=", job.user,
                            end_of_entry, "LOGNAME=", job.user, end_of_entry, "PATH=", default_path, end_of_entry);
  const ActingAs user(job.uid);
  const Descriptor nothing(::open("/dev/null", O_RDWR | O_CLOEXEC));
  login_output_ = Descriptor(::memfd_create("login", MFD_CLOEXEC));
  if (!nothing || !login_output_ || (::chdir(login.home.c_str()) != 0 && ::chdir("/") != 0)) {
    return fail_with_errno("cannot prepare a login shell");
  }
  // The dash is how any shell learns that it is a login's.
  const std::string name = "-" + login.shell.substr(login.shell.rfind('/') + 1);
  const char* const arguments[] = {name.c_str(), "-c", login_command, nullptr};
  return spawn({login.shell.c_str(),
                arguments,
                merge_environment(login_variables_, {}, {}).data(),
                {nothing.get(), login_output_.get(), nothing.get()},
                job.uid});
}

bool Script::keep_login_variables() {
  const Descriptor printed = std::move(login_output_);
  const off_t size = ::lseek(printed.get(), 0, SEEK_END);
  if (size < 0 || std::cmp_greater(size, max_environment_bytes)) return false;
  std::string text(static_cast<std::size_t>(size), '\0');
  const std::size_t mark =
      ::pread(printed.get(), text.data(), text.size(), 0) == size ? text.find(login_mark) : text.npos;
  if (mark == std::string::npos) return false;
  login_variables_.insert(0, text.substr(mark + login_mark.size()));
  return true;
}

Result<pid_t> Script::start(const std::string& path) {
  const wire::StartRuns& job = plan_.shared;
  const Descriptor input = std::move(input_);
  const Descriptor output = std::move(output_);
  const ActingAs user(job.uid);
  if (::chdir(job.program.work_dir.c_str()) != 0) return fail_with_errno("cannot enter ", job.program.work_dir);

  std::vector<const char*> arguments{path.c_str()};
  for (const std::string& argument : job.program.arguments) arguments.push_back(argument.c_str());
  arguments.push_back(nullptr);
  std::string own = own_variables().append("SLURM_TASK_PID=").append(max_pid_digits, '\0');
  return spawn({path.c_str(),
                arguments.data(),
                merge_environment(own, job.environment, login_variables_).data(),
                {input.get(), (output ? output : error_).get(), error_.get()},
                job.uid,
                propagated_limits(job.environment),
                &own[own.size() - max_pid_digits]});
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

// Needs the user's rights. A TMPDIR that came from another host may be missing here.
std::string Script::own_variables() const {
  const wire::StartRuns& job = plan_.shared;
  std::string scratch(
      find_variable(job.environment, "TMPDIR").value_or(find_variable(login_variables_, "TMPDIR").value_or("")));
  if (scratch.empty() || (::mkdir(scratch.c_str(), 0700) != 0 && errno != EEXIST)) scratch = "/tmp";
  return concat(plan_.order.variables, "SLURM_CONF=", plan_.conf_path, end_of_entry, "PWD=", job.program.work_dir,
                end_of_entry, "TMPDIR=", scratch, end_of_entry, "SLURM_PRIO_PROCESS=", ::getpriority(PRIO_PROCESS, 0),
                end_of_entry);
}

}  // namespace trestle::daemons
