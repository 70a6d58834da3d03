// When a round is due although nobody has asked for one.
#pragma once

#include <map>
#include <optional>
#include <vector>

#include "engine/jobs/state.h"

namespace trestle::engine {

class Timers {
 public:
  explicit Timers(const State& state) : state_(state) {}

  // An end leaves its run's entry behind, so whoever takes one must look whether it still holds.
  void watch(RunId first, Time time, std::uint64_t count = 1);
  std::vector<RunId> take_due(Time now);

  // For limits that move with time. The earliest wish holds.
  void wake_queues_at(Time time) { queues_ = std::min(queues_.value_or(time), time); }
  void check_budgets_at(Time time) { budgets_ = std::min(budgets_.value_or(time), time); }
  bool take_queue_timer(Time now) { return take(queues_, now); }
  bool take_budget_timer(Time now) { return take(budgets_, now); }

  // The latest wish holds.
  void review_reservations_at(std::optional<Time> time) { reservations_ = time; }
  bool take_reservation_timer(Time now) { return take(reservations_, now); }

  std::optional<Time> next() const;

 private:
  using Second = std::chrono::sys_seconds;

  static bool take(std::optional<Time>& timer, Time now) {
    return timer && *timer <= now && std::exchange(timer, std::nullopt);
  }
  void sweep();

  const State& state_;
  std::map<Second, std::vector<RunId>> runs_;
  std::size_t entries_ = 0;
  std::size_t entries_after_sweep_ = 0;
  std::optional<Time> queues_;
  std::optional<Time> budgets_;
  std::optional<Time> reservations_;
};

}  // namespace trestle::engine
