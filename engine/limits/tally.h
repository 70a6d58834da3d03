// What a counter holds, and what a claim adds to it. Owners and the round's views use this same arithmetic.
#pragma once

#include <absl/container/inlined_vector.h>

#include <cstdint>
#include <vector>

#include "engine/cluster/tres.h"
#include "trestle/limits.h"

namespace trestle::engine {

// Usage factors are whole thousandths, so that an end gives back exactly what its start took.
inline constexpr std::int64_t factor_unit = 1000;

// Time is metered for each TRES, and for the jobs themselves.
using MeterId = std::uint32_t;
inline constexpr MeterId wall_meter = 0;
inline constexpr MeterId meter_of(TresId tres) { return tres + 1; }

struct NodeUse {
  NodeId node;
  std::int32_t runs;

  bool operator==(const NodeUse&) const = default;
};

// Sums over running jobs, from which the time that they have left follows for any moment.
struct Booking {
  std::int64_t weight = 0;
  __int128 weighted_deadlines = 0;

  bool operator==(const Booking&) const = default;
};

// Occupancy, or a change to it. The lists are empty unless a limit or a usage factor calls for them.
struct Load {
  std::int64_t waiting = 0;
  std::int64_t running = 0;
  bool is_owed = false;  // No cap holds the claim back: it is an end, a requeue, or a preemptor's start.
  Amounts tres;
  std::vector<NodeUse> nodes;            // Ascending, in a tally.
  std::vector<std::int64_t> surcharges;  // By meter: what usage factors add to the amounts, in thousandths.
  std::vector<Booking> bookings;         // By meter.
  std::vector<double> seconds_spent;     // By meter: a correction to the usage. Never in a tally.

  bool has_details() const {
    return !nodes.empty() || !surcharges.empty() || !bookings.empty() || !seconds_spent.empty();
  }

  // Each takes the TRES of one run. A negative `runs` takes them away.
  void add_runs(const Amounts& each, std::int64_t runs, std::int64_t usage_factor);
  void book(const Amounts& each, std::int64_t runs, std::int64_t usage_factor, Time deadline);
  void spend(const Amounts& each, std::int64_t usage_factor, double seconds);
};

// What a counter keeps beyond its counts. Nodes and bookings are dear, and kept only where a limit reads them.
struct Tracking {
  bool nodes = false;
  bool bookings = false;
  bool usage = false;
  double decay_per_second = 0;

  auto operator<=>(const Tracking&) const = default;
};

// One figure that can be read off a tally.
struct Gauge {
  Measure measure{};
  TresId tres = 0;
  bool adds_bookings = false;  // A budget under safe enforcement.

  bool reads_bookings() const { return measure == Measure::BookedMinutes || adds_bookings; }
  bool reads_usage() const { return measure == Measure::SpentMinutes || measure == Measure::SpentWall; }
  bool counts_nodes() const { return measure == Measure::Tres && tres == node_tres; }
  bool moves_with_time() const { return reads_bookings() || reads_usage(); }
  MeterId meter() const { return measure == Measure::SpentWall ? wall_meter : meter_of(tres); }
  auto operator<=>(const Gauge&) const = default;
};

struct Accrual {
  Time as_of{};
  absl::InlinedVector<double, 7> seconds;  // By meter.
};

struct Tally {
  Load load;
  Tracking tracking;
  Accrual usage;

  void add(const Load& change, std::int64_t sign, const Tracking& wanted, Time now) {
    load.waiting += change.waiting * sign;
    const bool has_details = change.has_details();
    if (change.running == 0 && !has_details) return;
    if (wanted.usage && usage.as_of != now) accrue(now);
    tracking = wanted;
    load.running += change.running * sign;
    load.tres.add(change.tres, sign);
    if (has_details) add_details(change, sign);
  }

  // Brings `usage` up to `now`.
  void accrue(Time now);

  std::int64_t read(const Gauge& gauge, Time now) const {
    if (gauge.measure == Measure::Tres) return gauge.tres == node_tres ? std::ssize(load.nodes) : load.tres[gauge.tres];
    if (gauge.measure == Measure::RunningJobs) return load.running;
    if (gauge.measure == Measure::SubmittedJobs) return load.running + load.waiting;
    return read_minutes(gauge, now);
  }

  double seconds_spent(MeterId meter, Time now) const;
  bool counts(NodeId node) const;

 private:
  std::int64_t read_minutes(const Gauge& gauge, Time now) const;
  void add_details(const Load& change, std::int64_t sign);
  double rate(MeterId meter) const;
};

// What is left at `now` of one unit used each second from `from` to `to`.
double decayed_seconds(Time from, Time to, Time now, double decay_per_second);

// Whether two loads stand for the same occupancy.
bool same_occupancy(const Load& left, const Load& right);

}  // namespace trestle::engine
