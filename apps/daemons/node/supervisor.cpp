// Waits for a script, carries out kills, and leaves no process behind.
#include "apps/daemons/node/supervisor.h"

#include <sys/prctl.h>
#include <sys/wait.h>

#include <algorithm>
#include <bit>
#include <csignal>
#include <cstdint>
#include <filesystem>
#include <map>
#include <optional>
#include <set>
#include <vector>

#include "apps/daemons/common/daemon.h"
#include "trestle/text.h"

namespace trestle::daemons {
namespace {

using namespace std::chrono_literals;

// A process may fork between being listed and being killed, so SIGKILL is repeated until none is left.
constexpr std::chrono::milliseconds kill_interval = 100ms;

constexpr Seconds login_timeout{60};

// Only a job that forks without end needs more than a few.
constexpr int max_stopping_passes = 100;

// A `Kill` travels as the value of a real-time signal: those queue in order, and need no channel to an agent.
struct KillMessage {
  std::uint8_t cause;
  std::uint8_t script_only;
  std::uint8_t whole_job;
  std::uint8_t signal;
};

sigset_t awaited_signals() {
  sigset_t set;
  ::sigemptyset(&set);
  for (const int number : {SIGCHLD, SIGTERM, SIGRTMIN}) ::sigaddset(&set, number);
  return set;
}

std::optional<std::int64_t> parent_of(pid_t process) {
  const auto status = wire::read_file(concat("/proc/", process, "/stat"));
  if (!status || !*status) return std::nullopt;
  // `PID (NAME) STATE PARENT ...`, where the name may hold anything.
  const auto fields = split(std::string_view(**status).substr((*status)->rfind(')') + 1), ' ');
  return fields.size() > 1 ? parse_integer(fields[1]) : std::nullopt;
}

// This process is a subreaper, so a process of the job stays among them even if it forks twice. Parents come first.
std::vector<pid_t> descendants() {
  std::multimap<std::int64_t, pid_t> children;
  std::error_code error;
  for (const auto& entry : std::filesystem::directory_iterator("/proc", error)) {
    const auto process = static_cast<pid_t>(parse_integer(entry.path().filename().native()).value_or(0));
    if (process == 0 || ::getsid(process) == 0) continue;  // Kernel threads are most of the list, and have no session.
    if (const auto parent = parent_of(process)) children.emplace(*parent, process);
  }
  std::vector<pid_t> found{::getpid()};
  for (std::size_t at = 0; at < found.size(); ++at) {
    while (const auto child = children.extract(found[at])) found.push_back(child.mapped());
  }
  found.erase(found.begin());
  return found;
}

void signal_descendants(std::initializer_list<int> numbers) {
  for (const pid_t process : descendants()) {
    for (const int number : numbers) ::kill(process, number);
  }
}

// A process may fork between being listed and being stopped, so this goes on until no new one turns up.
void stop_descendants() {
  std::set<pid_t> stopped;
  for (int pass = 0; pass < max_stopping_passes; ++pass) {
    const std::size_t before = stopped.size();
    for (const pid_t process : descendants()) {
      if (stopped.insert(process).second) ::kill(process, SIGSTOP);
    }
    if (stopped.size() == before) return;
  }
}

// Tools search a job's standard error for these words.
std::string_view words_for(KillCause cause) {
  switch (cause) {
    case KillCause::TimeLimit: return " DUE TO TIME LIMIT";
    case KillCause::Requeued: return " DUE TO JOB REQUEUE";
    case KillCause::Preempted: return " DUE TO PREEMPTION";
    case KillCause::NodeFailed: return " DUE TO NODE FAILURE, SEE SLURMCTLD LOG FOR DETAILS";
    default: return "";
  }
}

/// Carries out orders while a process of the run lives: first the login shell, if any, and then the script.
class Watch {
 public:
  Watch(const RunPlan& plan, const Script& script) : plan_(plan), script_(script) {}

  bool is_ending() const { return is_ending_; }

  /// The wait status of `process`, once every process of the run is gone. At `kill_time` they are killed.
  int until_over(pid_t process, std::optional<Deadline> kill_time = {}) {
    process_ = process;
    kill_time_ = kill_time;
    status_.reset();
    if (is_suspended_) stop_descendants();
    for (bool was_over = false; reap(); was_over = status_.has_value()) {
      // What a script leaves behind gets no grace.
      if (status_ && !was_over && !is_ending_) kill_time_ = Deadline();
      if (kill_time_ && wire::has_passed(*kill_time_)) {
        signal_descendants({SIGKILL});
        kill_time_ = deadline_in(kill_interval);
      }
      const siginfo_t received = next_signal();
      if (received.si_signo == SIGTERM) begin_to_end(KillCause::Cancelled);
      if (received.si_signo == SIGRTMIN) carry_out(std::bit_cast<KillMessage>(received.si_int));
    }
    return *status_;
  }

 private:
  // False once no child is left.
  bool reap() {
    int status = 0;
    pid_t child = 0;
    while ((child = ::waitpid(-1, &status, WNOHANG | __WALL)) > 0) {
      if (child == process_ && !status_) status_ = status;
    }
    return child == 0;
  }

  // Signal 0 if the time to kill comes first.
  siginfo_t next_signal() const {
    timespec wait{};
    if (kill_time_) {
      const auto left = std::max<std::chrono::nanoseconds>(*kill_time_ - std::chrono::steady_clock::now(), 0ns);
      wait = {left / 1s, (left % 1s).count()};
    }
    const sigset_t awaited = awaited_signals();
    siginfo_t received{};
    ::sigtimedwait(&awaited, &received, kill_time_ ? &wait : nullptr);
    return received;
  }

  void carry_out(KillMessage kill) {
    const auto cause = static_cast<KillCause>(kill.cause);
    if (ends_the_run(cause)) return begin_to_end(cause);
    if (cause == KillCause::Signal) return send(kill);
    // A run that is ending must be able to.
    if (is_ending_ || is_suspended_ == (cause == KillCause::Suspend)) return;
    is_suspended_ = !is_suspended_;
    if (is_suspended_) return stop_descendants();
    signal_descendants({SIGCONT});
  }

  // A signal that is neither for the script nor for the whole job is for its steps, and a run has none.
  void send(KillMessage kill) const {
    if (is_suspended_ && kill.signal == SIGCONT) return;  // Its CPUs are another job's.
    if (kill.whole_job != 0) return signal_descendants({kill.signal});
    if (kill.script_only != 0 && !status_) ::kill(process_, kill.signal);
  }

  void begin_to_end(KillCause cause) {
    if (is_ending_) return;
    is_ending_ = true;
    is_suspended_ = false;
    if (status_) return;
    kill_time_ = deadline_in(plan_.kill_wait);
    script_.tell(concat("*** JOB ", raw(plan_.order.job), " ON ", plan_.node, " CANCELLED AT ", timestamp(),
                        words_for(cause), " ***"));
    signal_descendants({SIGCONT, SIGTERM});
  }

  const RunPlan& plan_;
  const Script& script_;
  pid_t process_ = 0;
  std::optional<int> status_;
  std::optional<Deadline> kill_time_;
  bool is_ending_ = false;
  bool is_suspended_ = false;
};

// This and the next give the script's wait status.
Result<int> start_and_watch(const RunPlan& plan, Script& script, const std::string& path) {
  TRESTLE_TRY(script.prepare());
  Watch watch(plan, script);
  if (plan.login) {
    const Result<pid_t> shell = script.start_login_shell();
    if (shell) watch.until_over(*shell, deadline_in(login_timeout));
    if (watch.is_ending()) return W_EXITCODE(0, SIGTERM);
    if (!shell || !script.keep_login_variables()) {
      script.tell(
          concat("the job runs without the variables of a login: ",
                 shell ? concat(plan.login->shell, " ended without them, or took over ", login_timeout.count(), " s")
                       : shell.error().detail));
    }
  }
  return script.start(path).map([&](pid_t process) { return watch.until_over(process); });
}

Result<int> run_script(const RunPlan& plan, const Spool& spool, const Descriptor& begun) {
  const auto kept = static_cast<unsigned>(begun.get());
  if ((kept > 3 && ::close_range(3, kept - 1, 0) != 0) || ::close_range(kept + 1, ~0U, 0) != 0 ||
      ::setpgid(0, 0) != 0 || ::prctl(PR_SET_CHILD_SUBREAPER, 1) != 0) {
    return fail_with_errno("cannot set up the run's supervisor");
  }
  ::prctl(PR_SET_NAME, "trestle-run");
  restore_open_file_limit();
  const Result<std::string> path = spool.write_script(plan.order.run, plan.shared.script, plan.shared.uid);
  TRESTLE_TRY(path);
  Script script(plan);
  Result<int> status = start_and_watch(plan, script, *path);
  if (!status) script.tell(status.error().detail);
  return status;
}

[[noreturn]] void supervise(const RunPlan& plan, const Spool& spool) {
  const Descriptor begun = spool.begin(plan.order.run);
  if (!begun) ::_exit(errno);
  RunEnd end{plan.order.run};
  if (const Result<int> status = run_script(plan, spool, begun); !status) {
    end.failure = status.error().detail;
  } else if (WIFSIGNALED(*status)) {
    end.exit_signal = static_cast<std::uint32_t>(WTERMSIG(*status));
  } else {
    end.exit_status = static_cast<std::uint32_t>(WEXITSTATUS(*status));
  }
  end.time = std::chrono::floor<Time::duration>(std::chrono::system_clock::now());
  ::_exit(Spool::finish(begun, end) ? 0 : errno);
}

}  // namespace

Result<Process> start_supervisor(const RunPlan& plan, const Spool& spool) {
  // Blocked ahead of the fork, so that a kill which follows at once waits for the supervisor.
  const sigset_t awaited = awaited_signals();
  ::sigprocmask(SIG_BLOCK, &awaited, nullptr);
  const pid_t child = ::fork();
  if (child < 0) return fail_with_errno("cannot start a process");
  if (child == 0) supervise(plan, spool);
  Result<Process> supervisor = Process::of_child(child);
  if (!supervisor) {
    ::kill(child, SIGKILL);
    ::waitpid(child, nullptr, 0);
  }
  return supervisor;
}

Result<> pass_on(const Kill& kill, const Process& supervisor) {
  if (kill.signal >= NSIG) return fail(concat("there is no signal ", kill.signal));
  const KillMessage message{static_cast<std::uint8_t>(kill.cause), kill.script_only, kill.whole_job,
                            static_cast<std::uint8_t>(kill.signal)};
  return supervisor.signal(SIGRTMIN, std::bit_cast<int>(message));
}

}  // namespace trestle::daemons
