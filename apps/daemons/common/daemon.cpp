// Starts daemons, and keeps their log.
#include "apps/daemons/common/daemon.h"

#include <fcntl.h>
#include <sys/resource.h>
#include <sys/signalfd.h>
#include <sys/stat.h>

#include <array>
#include <csignal>
#include <ctime>

#include "apps/wire/site.h"

namespace trestle::daemons {
namespace {

// Set before any thread starts.
int log_file = -1;
bool log_to_terminal = false;
rlimit inherited_file_limit{};

sigset_t block_signals(std::initializer_list<int> numbers) {
  sigset_t set;
  ::sigemptyset(&set);
  for (const int number : numbers) ::sigaddset(&set, number);
  ::sigprocmask(SIG_BLOCK, &set, nullptr);
  return set;
}

}  // namespace

Result<Descriptor> become_daemon() {
  // Blocked and not ignored, because a job would inherit an ignored signal.
  block_signals({SIGHUP, SIGPIPE, SIGXFSZ});
  for (int number = 1; number < NSIG; ++number) std::signal(number, SIG_DFL);
  ::umask(022);
  raise_open_file_limit();
  if (::chdir("/") != 0) return fail_with_errno("cannot enter /");
  return watch_signals({SIGTERM, SIGINT});
}

void raise_open_file_limit() {
  ::getrlimit(RLIMIT_NOFILE, &inherited_file_limit);
  const rlimit raised{inherited_file_limit.rlim_max, inherited_file_limit.rlim_max};
  ::setrlimit(RLIMIT_NOFILE, &raised);
}

void restore_open_file_limit() { ::setrlimit(RLIMIT_NOFILE, &inherited_file_limit); }

Result<Descriptor> watch_signals(std::initializer_list<int> numbers) {
  const sigset_t set = block_signals(numbers);
  Descriptor signals(::signalfd(-1, &set, SFD_CLOEXEC | SFD_NONBLOCK));
  if (!signals) return fail_with_errno("cannot watch for signals");
  return signals;
}

Result<Descriptor> start_detached(const std::function<int()>& body) {
  std::array<int, 2> ends{};
  if (::pipe2(ends.data(), O_CLOEXEC) != 0) return fail_with_errno("cannot make a pipe");
  Descriptor reader(ends[0]);
  const Descriptor writer(ends[1]);
  const pid_t child = ::fork();
  if (child < 0) return fail_with_errno("cannot start a process");
  if (child > 0) return reader;

  ::setsid();
  ::dup2(writer.get(), STDOUT_FILENO);
  ::dup2(::open("/dev/null", O_RDWR), STDIN_FILENO);
  ::closefrom(STDERR_FILENO + 1);
  ::_exit(body());
}

bool await_ready(const Descriptor& started) {
  char sign = 0;
  return TEMP_FAILURE_RETRY(::read(started.get(), &sign, 1)) == 1;
}

void announce_ready(Mode mode) {
  log_to_terminal = mode == Mode::Foreground;
  if (mode == Mode::Foreground) return;
  ::dup2(log_file, STDERR_FILENO);
  wire::write_all(STDOUT_FILENO, "\n");
  ::dup2(log_file, STDOUT_FILENO);
}

Result<> open_log(const std::string& path) {
  TRESTLE_TRY(make_folders(wire::folder_of(path)));
  log_file = ::open(path.c_str(), O_WRONLY | O_CREAT | O_APPEND | O_NOCTTY | O_CLOEXEC, 0600);
  if (log_file < 0) return fail_with_errno("cannot write ", path);
  return {};
}

void log(std::string_view message) {
  const std::string line = concat("[", timestamp(), "] ", message, "\n");
  wire::write_all(log_file, line);
  if (log_to_terminal) wire::write_all(STDERR_FILENO, line);
}

std::string timestamp() {
  const std::time_t now = std::time(nullptr);
  std::tm local{};
  std::array<char, 32> text{};
  return {text.data(), std::strftime(text.data(), text.size(), "%FT%T", ::localtime_r(&now, &local))};
}

std::string node_path(std::string_view pattern, std::string_view node) {
  std::string path;
  while (!pattern.empty()) {
    const bool is_placeholder = pattern.starts_with("%n") || pattern.starts_with("%h");
    if (!is_placeholder) {
      path += pattern.front();
    } else {
      path += pattern[1] == 'n' ? std::string(node) : wire::short_host_name();
    }
    pattern.remove_prefix(is_placeholder ? 2 : 1);
  }
  return path;
}

std::string spool_path(std::string_view pattern, std::string_view node) {
  return node_path(concat(pattern, pattern.find("%n") == std::string_view::npos ? "/%n" : ""), node);
}

}  // namespace trestle::daemons
