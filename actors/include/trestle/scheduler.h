// The scheduler that the controller, the simulator and an embedding program all drive.
#pragma once

#include <cstddef>
#include <functional>
#include <memory>
#include <string>
#include <vector>

#include "trestle/config.h"
#include "trestle/executor.h"
#include "trestle/requests.h"

namespace trestle {

enum class Clock {
  System,
  Manual,  ///< Time stands still except in `Scheduler::advance`, and starts at 0 or where the state left off.
};

struct SchedulerOptions {
  Config config;
  /// Holds the journal, and is made for the current user alone if it is missing. One scheduler at a time may use it.
  std::string state_dir;
  Clock clock = Clock::System;
  /// Whether nodes take work only after `ReportNode`, or from the start.
  bool nodes_report = false;
  /// Threads for the actors and for evaluating candidates. 0 suits the machine. The schedule does not depend on it.
  unsigned threads = 0;
  /// The most jobs and arrays in memory; one user may have three quarters of them. 0 suits the machine's memory.
  std::size_t max_job_records = 0;
};

/// Any thread may call any function. Requests from one thread are judged in the order sent.
/// No answer, launch or query shows anything that is not yet on disk.
class Scheduler {
 public:
  /// Handlers run on a thread of the scheduler's. They may call `send`, and must not wait for an answer.
  using ReplyHandler = std::function<void(Reply)>;
  using BatchHandler = std::function<void(std::vector<Reply>)>;

  /// Recovers the state, if there is any. `executor` must outlive the scheduler.
  static Result<std::unique_ptr<Scheduler>> open(SchedulerOptions options, Executor& executor);

  /// Answers the requests already sent, and then stops. Must not be called from a handler.
  virtual ~Scheduler() = default;

  /// Returns at once, and calls `handler` once.
  void send(Request request, ReplyHandler handler);

  /// As above, for requests that are judged in one round. The replies come in the same order.
  virtual void send(std::vector<Request> requests, BatchHandler handler) = 0;

  /// Waits for the answer. Must not be called from a handler.
  Reply call(Request request);

  /// With `Clock::Manual`: moves the clock forward to `time`, and judges `requests` in a round of their own.
  virtual void advance(Time time, std::vector<Request> requests, BatchHandler handler) = 0;

  virtual const Config& config() const = 0;
};

/// Audits the state in a folder that no scheduler is using, history included. Changes nothing.
Result<AuditReport> audit_state(const std::string& state_dir);

}  // namespace trestle
