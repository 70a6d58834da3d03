// Plays a round for each second in which something happens: first the ends, and then that second's commands.
//
// Rounds overlap by conservative lookahead. Each has a horizon, the first second that its orders can bear on, and is
// awaited only before a round at or past that. Which rounds are awaited when follows from the inputs alone, so the
// result does not depend on timing.
#pragma once

#include <chrono>
#include <cstdint>
#include <deque>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "apps/tools/simulator/calendar.h"
#include "apps/tools/simulator/nodes.h"
#include "apps/tools/simulator/runs_file.h"
#include "apps/tools/simulator/workload.h"
#include "trestle/scheduler.h"

namespace trestle::tools {

class Player {
 public:
  /// `scheduler` has a manual clock, and `nodes` as its executor.
  Player(Scheduler& scheduler, SimulatedNodes& nodes, RunsFile& runs)
      : scheduler_(scheduler), nodes_(nodes), runs_(runs) {}

  /// Goes on until no command and no run is left. Refusals and progress go to standard error.
  Result<> play(Batch accounts, Workload& workload);

  std::uint64_t refusals() const { return refusals_; }
  std::string progress() const;

 private:
  struct Round {
    Seconds second;
    Seconds horizon;
    std::string file;
    std::vector<std::uint64_t> lines;
    std::vector<bool> is_update;
    std::vector<JobFilter> retimed;  // The jobs whose time limits it may change.
  };

  std::optional<Seconds> next_second(const std::optional<Batch>& commands) const;
  bool must_wait_before(std::optional<Seconds> second) const;
  void send(Batch batch);
  Result<> settle_oldest();
  void book(const Decisions& decided);
  Result<> follow_time_limits(JobFilter jobs);
  void report_refusals(const Round& round, const std::vector<Reply>& replies);
  void show_progress();
  Seconds deadline(Seconds start, Minutes time_limit) const { return start + time_limit + over_time_limit_; }

  Scheduler& scheduler_;
  SimulatedNodes& nodes_;
  RunsFile& runs_;
  const Minutes over_time_limit_ = scheduler_.config().over_time_limit;

  Seconds now_{0};
  Seconds lookahead_ = Minutes(1);  // No run ends sooner, by itself or by its time limit.
  std::deque<Round> unsettled_;
  Calendar calendar_;
  std::set<Seconds> deadlines_;  // When the scheduler may find a run past its time limit, or look at minutes.
  bool watches_minutes_ = false;

  std::uint64_t ended_ = 0;
  std::uint64_t refusals_ = 0;
  std::chrono::steady_clock::time_point last_progress_ = std::chrono::steady_clock::now();
};

}  // namespace trestle::tools
