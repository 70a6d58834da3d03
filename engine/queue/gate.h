// The order of a queue, and what its jobs wait for.
#pragma once

#include <compare>
#include <cstdint>

#include "engine/limits/terms.h"
#include "engine/placement/demand.h"

namespace trestle::engine {

// The least goes first.
struct Rank {
  std::uint64_t standing = 0;
  JobId job{};
  PartitionId partition{};
  QosId qos{};

  auto operator<=>(const Rank&) const = default;
};

inline Rank rank_of(const Terms& terms, std::int32_t nice, JobId job) {
  constexpr int priority_bits = 36;
  const auto priority = static_cast<std::uint64_t>(terms.priority - nice + (std::int64_t{1} << 32));
  return {~((std::uint64_t{terms.tier} << priority_bits) + priority), job, terms.partition.value_or(PartitionId{}),
          terms.key.qos};
}

// All that decides whether a waiting job can start. Jobs that share it form a class, and only its head is evaluated.
struct ClassKey {
  TermsId terms{};
  std::int32_t nice = 0;
  const Demand* demand = nullptr;
  Minutes time_limit{};
  bool waives_time_caps = false;
  std::uint32_t throttle = 0;
  JobId throttled_job{};

  bool operator==(const ClassKey&) const = default;
};

// Waiting tasks of one job.
struct Entry {
  JobId job{};
  ProfileId profile{};

  auto operator<=>(const Entry&) const = default;
};

// Something that has room, which a class needs more of than there is.
struct Gate {
  enum class Kind {
    Open,      // The class is new, or its terms have changed.
    Policy,    // Only a change to its terms can help.
    Counter,   // The room is minus the gauge's reading, and the need is what it asks less the cap.
    Throttle,  // The same, of an array's running tasks.
    Nodes,     // The room is the most memory beside `shape`'s CPUs and devices; with no shape, the free CPUs in all.
    AnyRun,    // Nodes and limits each have room, but not together. Any end may change that, and so may a start:
    // it can add a node to those that a limit counts anyway, or move the job to one where it meets a minimum.
  };

  Kind kind = Kind::Open;
  std::uint64_t id = 0;  // Of the counter or the array.
  Gauge gauge;
  NodeNeed shape;

  bool operator==(const Gate&) const = default;
};

struct Parking {
  Gate gate;
  std::int64_t need = 0;

  bool operator==(const Parking&) const = default;
};

}  // namespace trestle::engine
