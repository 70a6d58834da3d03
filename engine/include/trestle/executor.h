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
  std::uint64_t devices = 0;  ///< A bit for each of `NodeConfig::devices`.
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

enum class KillCause { Cancelled, TimeLimit, Signal };

/// An order to end a run, or only to signal it. The run holds its resources until `ReportEnds` says that it is over.
struct Kill {
  RunId run{};
  NodeId node{};  ///< Where its script runs.
  KillCause cause = KillCause::Cancelled;
  std::uint32_t signal = 0;  ///< With `KillCause::Signal`.
  bool script_only = false;
};

/// What one round decided. It is on disk already.
struct Orders {
  Time time{};
  std::span<const Launch> launches;
  std::span<const Kill> kills;     ///< To be carried out after the launches.
  Scheduler* scheduler = nullptr;  ///< Recovered jobs may start before `Scheduler::open` has returned it.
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
};

}  // namespace trestle
