// Pidfds and file locks. The C library has no wrappers for pidfds that C++ can link, hence `syscall`.
#include "apps/daemons/common/process.h"

#include <fcntl.h>
#include <poll.h>
#include <sys/syscall.h>
#include <sys/wait.h>

#include <csignal>
#include <filesystem>

namespace trestle::daemons {
namespace {

// 0 if there is none. Asking about a read lock shows only writers, so one who may merely read cannot pose as the
// holder.
pid_t lock_holder(const Descriptor& file) {
  struct flock lock{.l_type = F_RDLCK, .l_whence = SEEK_SET};
  return ::fcntl(file.get(), F_GETLK, &lock) == 0 && lock.l_type != F_UNLCK ? lock.l_pid : 0;
}

}  // namespace

Process::Process(pid_t id) : id_(id), handle_(static_cast<int>(::syscall(SYS_pidfd_open, id, 0))) {}

Result<Process> Process::of_child(pid_t id) {
  Process child(id);
  if (!child.handle_) return fail_with_errno("cannot watch process ", id);
  return child;
}

std::optional<Process> Process::holding(const std::string& path) {
  const Descriptor file(::open(path.c_str(), O_RDONLY | O_NONBLOCK | O_CLOEXEC));
  const pid_t id = lock_holder(file);
  if (id <= 0) return std::nullopt;
  Process holder(id);
  // It may have ended, and its id passed to another, before the pidfd was opened.
  if (!holder.handle_ || lock_holder(file) != id) return std::nullopt;
  return holder;
}

Result<> Process::signal(int number, int value) const {
  siginfo_t message{};
  message.si_signo = number;
  message.si_code = SI_QUEUE;
  message.si_int = value;
  if (::syscall(SYS_pidfd_send_signal, handle_.get(), number, &message, 0) != 0 && errno != ESRCH) {
    return fail_with_errno("cannot signal process ", id_);
  }
  return {};
}

bool Process::wait(Deadline deadline) const { return wire::wait_for(handle_.get(), POLLIN, deadline); }

std::optional<int> Process::reap() const {
  siginfo_t end{};
  if (::waitid(P_PIDFD, static_cast<id_t>(handle_.get()), &end, WEXITED) != 0) return std::nullopt;
  return end.si_code == CLD_EXITED ? end.si_status : 128 + end.si_status;
}

bool lock_file(const Descriptor& file) {
  struct flock lock{.l_type = F_WRLCK, .l_whence = SEEK_SET};
  return ::fcntl(file.get(), F_SETLK, &lock) == 0;
}

Result<PidFile> PidFile::claim(const std::string& path) {
  TRESTLE_TRY(make_folders(wire::folder_of(path)));
  Descriptor file(::open(path.c_str(), O_RDWR | O_CREAT | O_NOFOLLOW | O_CLOEXEC, 0644));
  if (!file) return fail_with_errno("cannot write ", path);
  if (!lock_file(file)) {
    if (const pid_t holder = lock_holder(file)) {
      return fail(concat("already running as process ", holder, " (", path, ")"));
    }
    return fail_with_errno("cannot lock ", path);
  }
  if (::ftruncate(file.get(), 0) != 0 || !wire::write_all(file.get(), concat(::getpid(), "\n"))) {
    return fail_with_errno("cannot write ", path);
  }
  return PidFile(std::move(file));
}

// Emptied and not removed: a successor may have opened it already, and would then lock a file that nobody can find.
PidFile::~PidFile() {
  if (file_) std::ignore = ::ftruncate(file_.get(), 0);
}

Result<> make_folders(const std::string& path) {
  std::error_code error;
  std::filesystem::create_directories(path, error);
  if (error) return fail(concat("cannot make the folder ", path, ": ", error.message()));
  return {};
}

}  // namespace trestle::daemons
