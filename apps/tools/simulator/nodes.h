// Stands in for every node: it takes the scheduler's orders and replies on the scheduler's threads, and keeps them
// until the player asks.
#pragma once

#include <condition_variable>
#include <cstddef>
#include <cstdint>
#include <deque>
#include <mutex>
#include <optional>
#include <string>
#include <vector>

#include "trestle/config.h"
#include "trestle/executor.h"
#include "trestle/requests.h"

namespace trestle::tools {

inline Seconds second_of(Time time) { return std::chrono::floor<Seconds>(time.time_since_epoch()); }

struct Start {
  RunId run{};
  Seconds end{};  ///< Unless it is killed.
  Minutes time_limit{};
  std::size_t rows_begin = 0;  ///< In `Decisions::rows`: a row of the `RunsFile` for each of its nodes.
  std::size_t rows_size = 0;
};

/// What the simulator keeps of one round's `Orders`.
struct Decisions {
  Seconds second{};
  std::vector<Start> starts;  ///< By run.
  std::string rows;
  std::vector<RunId> killed;
};

struct Answer {
  std::vector<Reply> replies;
  std::vector<Decisions> decisions;
};

class SimulatedNodes final : public Executor {
 public:
  explicit SimulatedNodes(const Config& config);

  void dispatch(const Orders& orders) override;
  void halt(const Error& error) override;

  /// For the handler of each `Scheduler::advance`.
  void take_replies(std::vector<Reply> replies);

  /// Waits for the oldest round that has not been asked for, which was played at `second`.
  Result<Answer> await_round(Seconds second);

 private:
  struct Node {
    std::string name;
    std::uint64_t gpus = 0;  // A bit for each of its devices that is one.
  };

  void append_rows(const Launch& launch, Seconds end, std::string& rows) const;

  std::vector<Node> nodes_;

  std::mutex mutex_;
  std::condition_variable answered_;
  std::deque<Decisions> decisions_;
  std::deque<std::vector<Reply>> replies_;
  std::optional<Error> failure_;
};

}  // namespace trestle::tools
