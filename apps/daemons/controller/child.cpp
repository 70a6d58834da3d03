#include "apps/daemons/controller/child.h"

#include <fcntl.h>
#include <sched.h>
#include <sys/syscall.h>
#include <sys/wait.h>

#include <csignal>

#include "apps/daemons/common/daemon.h"

namespace trestle::daemons {
namespace {

struct Start {
  std::vector<char*> arguments;
  std::vector<char*> environment;
  const std::optional<wire::Peer>& user;
  int failure = 0;
};

std::vector<char*> pointers_to(const std::vector<std::string>& texts) {
  std::vector<char*> pointers;
  pointers.reserve(texts.size() + 1);
  for (const std::string& text : texts) pointers.push_back(const_cast<char*>(text.c_str()));
  pointers.push_back(nullptr);
  return pointers;
}

// The C library's own functions would change the user of each of the controller's threads too.
bool become(wire::Peer user) {
  return ::syscall(SYS_setgroups, 0, nullptr) == 0 && ::syscall(SYS_setresgid, user.gid, user.gid, user.gid) == 0 &&
         ::syscall(SYS_setresuid, user.uid, user.uid, user.uid) == 0;
}

// It shares the controller's memory until `execve`, so it keeps to plain system calls.
int start_child(void* argument) {
  Start& start = *static_cast<Start*>(argument);
  sigset_t none;
  ::sigemptyset(&none);
  ::sigprocmask(SIG_SETMASK, &none, nullptr);
  ::setsid();
  ::dup2(::open("/dev/null", O_RDONLY), STDIN_FILENO);
  ::dup2(STDERR_FILENO, STDOUT_FILENO);
  ::closefrom(STDERR_FILENO + 1);
  restore_open_file_limit();
  if (!start.user || become(*start.user)) {
    ::execve(start.arguments.front(), start.arguments.data(), start.environment.data());
  }
  start.failure = errno;
  ::_exit(1);
}

}  // namespace

Result<> run_child(const ChildProgram& program) {
  const std::string& path = program.arguments.front();
  Start start{pointers_to(program.arguments), pointers_to(program.environment), program.user};
  std::vector<std::max_align_t> stack((128 << 10) / sizeof(std::max_align_t));
  const pid_t id = ::clone(start_child, stack.data() + stack.size(), CLONE_VM | CLONE_VFORK | SIGCHLD, &start);
  if (id < 0) return fail_with_errno("cannot start ", path);

  const Result<Process> child = Process::of_child(id);
  const bool has_ended = child && child->wait(deadline_in(program.time_limit));
  if (!has_ended) ::kill(-id, SIGKILL);
  int status = 0;
  TEMP_FAILURE_RETRY(::waitpid(id, &status, 0));
  TRESTLE_TRY(child);
  if (start.failure != 0) return fail(concat("cannot run ", path, ": ", std::strerror(start.failure)));
  if (!has_ended) return fail(concat(path, " was killed after ", program.time_limit.count(), " s"));
  if (WIFSIGNALED(status)) return fail(concat(path, " died of signal ", WTERMSIG(status)));
  if (WEXITSTATUS(status) != 0) return fail(concat(path, " exited with status ", WEXITSTATUS(status)));
  return {};
}

}  // namespace trestle::daemons
