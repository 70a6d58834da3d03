// The order of a queue, and what its jobs wait for.
#pragma once

#include <compare>
#include <cstdint>
#include <optional>
#include <tuple>

#include "engine/limits/terms.h"
#include "engine/placement/demand.h"

namespace trestle::engine {

// The least goes first. See `rank_of`.
struct Rank {
  std::uint64_t standing = 0;
  Time since{};
  JobId job{};
  PartitionId partition{};
  QosId qos{};

  auto operator<=>(const Rank&) const = default;
};

// All that decides whether a waiting job can start. Jobs that share it form a class, and only its head is evaluated.
struct ClassKey {
  TermsId terms{};
  std::int32_t nice = 0;
  const Demand* demand = nullptr;
  Minutes time_limit{};
  bool waives_time_caps = false;
  std::uint32_t throttle = 0;
  JobId throttled_job{};
  ReservationId reservation{};
  std::optional<std::uint32_t> priority;  // Replaces the computed one.

  bool operator==(const ClassKey&) const = default;
};

// Waiting tasks of one job. Within a class, entries stand in the order of their ranks in every epoch.
struct Entry {
  JobId job{};
  ProfileId profile{};
  Time since = Time::max();  // When its age began to count, if age has a weight.

  bool operator==(const Entry&) const = default;
  auto operator<=>(const Entry& other) const {
    return std::tie(since, job, profile) <=> std::tie(other.since, other.job, other.profile);
  }
};

// Something that has room, which a class needs more of than there is.
struct Gate {
  enum class Kind {
    Open,      // The class is new, or its terms have changed.
    Policy,    // Only a change to its terms can help.
    Counter,   // The room is minus the gauge's reading, and the need is what it asks less the cap.
    Throttle,  // The same, of an array's running tasks.
    Nodes,     // The room is the most memory beside `shape`'s CPUs and devices; with no shape, the free CPUs in all.
    Window,    // The need is the time limit, and the room is for how long `id` nodes have `shape` free around the plan.
    Planned,   // As a window, but the class is in the plan itself, and sees only the slots that are ahead of it.
    AnyRun,    // Nodes and limits each have room, but not together. Any end may change that, and so may a start:
    // it can add a node to those that a limit counts anyway, or move the job to one where it meets a minimum.
  };

  Kind kind = Kind::Open;
  std::uint64_t id = 0;  // Of the counter or the array.
  Gauge gauge;
  NodeNeed shape;
  bool is_for_licenses = false;  // A counter, or a window whose `id` is the licence's place and `shape.cpus` its count.

  // Whether its classes wait for resources, and not for a limit.
  bool is_in_line() const {
    return is_for_licenses || kind == Kind::Nodes || kind == Kind::Window || kind == Kind::Planned;
  }

  bool operator==(const Gate&) const = default;
};

struct Parking {
  Gate gate;
  std::int64_t need = 0;

  bool operator==(const Parking&) const = default;
};

}  // namespace trestle::engine
