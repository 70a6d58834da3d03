// What runs the jobs: node agents, a simulator, or a host program's own threads.
#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>

#include "trestle/job.h"
#include "trestle/result.h"

namespace trestle {

class Scheduler;

/// A run's share of one node.
struct Placement {
  NodeId node{};
  std::uint32_t tasks = 0;
  std::uint32_t cpus = 0;
  Mebibytes memory = 0;
  std::uint64_t devices = 0;      ///< A bit for each of `NodeConfig::devices`.
  std::uint32_t usable_cpus = 0;  ///< Fewer than `cpus` if the job leaves some threads of its cores idle.
};

/// An order to run a job's script on the first of its nodes. Pointers and views last until `dispatch` returns.
struct Launch {
  RunId run{};
  JobId id{};
  JobId array_id{};  ///< 0 outside an array.
  TaskIndex index = 0;
  const ArrayOutline* array = nullptr;  ///< Null outside an array.
  Uid uid = 0;
  Gid gid = 0;
  std::string_view user;
  const JobSettings* settings = nullptr;  ///< With account and QOS filled in.
  const JobProgram* program = nullptr;
  std::string_view partition;
  std::span<const Placement> placements;
  std::optional<Mebibytes> memory_per_cpu;  ///< As asked for or by default, if memory goes by the CPU.
  std::optional<Mebibytes> memory_per_node;
  Time start{};
  Minutes time_limit{};
  std::string_view script;
  std::string_view environment;
};

/// The numbers are stored: add at the end.
enum class KillCause { Cancelled, TimeLimit, Signal, Requeued, Preempted, NodeFailed, Suspend, Resume };

/// With the other causes, a run only takes a signal, stands still or goes on.
inline bool ends_the_run(KillCause cause) {
  return cause != KillCause::Signal && cause != KillCause::Suspend && cause != KillCause::Resume;
}

/// An order to end a run, or only to signal it. The run holds its resources until `ReportEnds` says that it is over.
struct Kill {
  RunId run{};
  NodeId node{};  ///< Where its script runs.
  KillCause cause = KillCause::Cancelled;
  std::uint32_t signal = 0;  ///< With `KillCause::Signal`.
  bool script_only = false;  ///< This and the next are as in `CancelJobs`.
  bool whole_job = false;
};

/// What one round decided. It is on disk already.
struct Orders {
  Time time{};
  std::span<const Launch> launches;
  std::span<const Kill> kills;     ///< To be carried out after the launches.
  Scheduler* scheduler = nullptr;  ///< Recovered jobs may start before `Scheduler::open` has returned it.
};

/// One change to a job. Pointers and views last until `Executor::notify` returns.
struct JobEvent {
  enum class Kind { Submitted, Updated, Started, Suspended, Resumed, Ended, Requeued, Left };

  Kind kind = Kind::Submitted;  ///< `Left` follows the end of a job, or of an array's last task.
  JobId id{};
  JobId array_id{};  ///< 0 outside an array.
  IndexSet indices;  ///< Empty outside an array.
  JobState state = JobState::Pending;
  Uid uid = 0;
  std::string_view user;
  const JobSettings* settings = nullptr;
  std::string_view partition;
  Time submit_time{};
  std::optional<Time> start_time;
  std::uint32_t exit_status = 0;
  std::uint32_t exit_signal = 0;
};

/// Called from one thread of the scheduler's, round after round, and before the round's replies.
/// A call may use `Scheduler::send`, and must not wait for an answer: later rounds wait for it to return.
class Executor {
 public:
  virtual ~Executor() = default;

  /// An order may be repeated after `ReportNode`. A run must be started once only.
  virtual void dispatch(const Orders& orders) = 0;

  /// The journal could not be written. From now on every request is refused with this error; opening the state again
  /// goes on from the last durable round.
  virtual void halt(const Error& error) = 0;

  /// Asked each round. Unless it is true, the round's only events are those of jobs that ask for mail.
  virtual bool wants_all_events() const { return false; }

  /// What a round did to jobs, in order. It is on disk already.
  virtual void notify(Time /*time*/, std::span<const JobEvent> /*events*/) {}
};

}  // namespace trestle
