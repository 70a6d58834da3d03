// Whether a class's next task can start now, and if not, what it waits for. It changes nothing, so any number of
// threads may evaluate at once. Scheduling and explanations both come here.
#pragma once

#include <optional>
#include <variant>

#include "engine/jobs/state.h"
#include "engine/limits/judge.h"
#include "engine/placement/placer.h"

namespace trestle::engine {

struct Blocked {
  Parking parking;
  std::optional<Finding> finding;  // The limit in the way, if it is one.
  bool lacks_licenses = false;     // The plan keeps them for others.
};

struct Placed {
  Grants grants;
  Footprint footprint;
};

class Evaluator {
 public:
  // `index` is that of the class's partition.
  Evaluator(const State& state, const NodeIndex& index, Time now) : state_(state), index_(index), now_(now) {}

  // The cheap part, which needs no placement. What it blocks stays blocked while jobs only start.
  std::optional<Blocked> screen(const ClassKey& key) const;

  // For a class that has passed `screen`.
  std::variant<Placed, Blocked> place(const ClassKey& key, const Fence* fence = nullptr) const;

  const State& state() const { return state_; }
  Judge judge(const ClassKey& key) const {
    return {*state_.terms[key.terms], &state_.tallies, now_, state_.promised.get()};
  }

  // A class gets through a gate if it needs no more than this.
  std::int64_t room_at(const Gate& gate) const;

 private:
  std::optional<Blocked> blocked_by_nodes(const Demand& demand) const;

  const State& state_;
  const NodeIndex& index_;
  Time now_;
};

// The index of a partition's nodes as they stand.
NodeIndex index_nodes(const State& state, PartitionId partition);

}  // namespace trestle::engine
