// The terms on which one association runs jobs in one QOS and partition: which counters they are charged to, and which
// limits hold once precedence is settled. Jobs share them, so precedence costs a start nothing.
#pragma once

#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include <map>
#include "engine/base/copy_on_write.h"
#include "engine/base/ids.h"
#include "engine/limits/tally.h"

namespace trestle::engine {

enum class Authority { Qos, Association, Partition, Cluster };

// Who sets a limit, or owns a counter.
struct Source {
  Authority authority{};
  std::uint32_t id = 0;

  static Source of(QosId qos) { return {Authority::Qos, raw(qos)}; }
  static Source of(AssociationId association) { return {Authority::Association, raw(association)}; }
  auto operator<=>(const Source&) const = default;
};

struct CounterKey {
  Source owner;
  Scope scope = Scope::Group;
  std::string holder;  // The account or the user, for a QOS's counters of those scopes.

  auto operator<=>(const CounterKey&) const = default;
};

struct Counter {
  CounterKey key;
  OwnerId owner{};
  std::uint32_t slot = 0;  // Among its owner's counters.
  Tracking tracking;
};

using Counters = CowVector<CounterId, Counter>;
using Tallies = CowVector<CounterId, Tally>;

// What preemptors will add to counters once their victims are gone. No other job may take that room.
using Promised = std::map<CounterId, Tally>;

// One limit on one TRES.
struct Check {
  Gauge gauge;
  std::optional<CounterId> counter;  // None for a limit on each job by itself.
  std::int64_t cap = 0;
  const LimitRule* rule = nullptr;
  std::string_view reason;
  Source source;

  bool operator==(const Check&) const = default;
};

struct Cap {
  Gauge gauge;
  std::int64_t most = 0;

  auto operator<=>(const Cap&) const = default;
};

// What a counter tracks, and the caps to which its owner holds a job. Most counters share theirs with many others.
struct CounterRules {
  Tracking tracking;
  std::vector<Cap> caps;

  auto operator<=>(const CounterRules&) const = default;
};

// One counter that a job is charged to.
struct Charge {
  CounterId counter{};
  OwnerId owner{};
  std::uint32_t slot = 0;
  std::shared_ptr<const CounterRules> rules;

  bool operator==(const Charge&) const = default;
};

struct TermsKey {
  AssociationId association{};
  QosId qos{};
  std::string partition;

  bool operator==(const TermsKey&) const = default;
};

// What keeps every job on these terms from starting, whatever its size.
struct Bar {
  std::string_view reason;
  std::string explanation;
  std::optional<ErrorCode> refusal;  // For a submission, under EnforcePartLimits.

  bool operator==(const Bar&) const = default;
};

// What ends read comes first, and then what starts read, all in one piece of memory.
struct Terms {
  struct Factors {
    double association = 0;
    double partition = 0;
    double qos = 0;

    bool operator==(const Factors&) const = default;
  };

  bool tracks_nodes = false;
  bool tracks_bookings = false;
  bool deny_on_limit = false;
  bool may_preempt = false;
  bool reserves = true;  // Whether the plan keeps room for its jobs.
  absl::InlinedVector<Charge, 7> charges;
  absl::InlinedVector<Check, 5> checks;  // For a start. The first that fails gives the reason.
  std::int64_t usage_factor = factor_unit;
  std::uint32_t tier = 0;
  double priority = 0;                   // `factors`, each times its weight.
  std::optional<PartitionId> partition;  // None if it has left the configuration.
  std::vector<Check> submit_checks;
  TermsKey key;
  std::optional<Bar> bar;
  std::vector<Check> accrue_checks;
  Factors factors;
  std::uint32_t min_priority_to_reserve = 0;  // MinPrioThreshold: the QOS's, or else the association's.

  void prefetch_charges() const { prefetch_bytes(this, sizeof(charges) + alignof(Terms)); }
  bool is_charged_to(CounterId counter) const {
    return std::ranges::find(charges, counter, &Charge::counter) != charges.end();
  }
  bool operator==(const Terms&) const = default;
};

using TermsTable = CowVector<TermsId, std::shared_ptr<const Terms>>;

}  // namespace trestle::engine
