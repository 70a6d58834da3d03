// Holds a job against its limits. Admission, scheduling and explanations all come here.
#pragma once

#include <optional>

#include "engine/limits/terms.h"
#include "engine/placement/placer.h"

namespace trestle::engine {

// What one run asks of the limits.
struct Ask {
  const Footprint& most;   // Held against caps.
  const Footprint& least;  // Held against minimums.
  Minutes time_limit;
  bool waives_time_caps = false;   // An administrator set the time limit.
  const Grants* grants = nullptr;  // Once it is placed.

  // Before it is placed, a run gets the benefit of the doubt both ways.
  static Ask unplaced(const Demand& demand, Minutes time_limit, bool waives_time_caps) {
    return {demand.least, demand.on_idle_nodes, time_limit, waives_time_caps};
  }
};

struct Finding {
  const Check* check = nullptr;
  std::int64_t used = 0;
  std::int64_t asked = 0;

  // What adds nothing to a counter passes, even if a lowered limit has left that counter above its cap.
  bool fails() const { return check->rule->is_minimum ? asked < check->cap : asked > 0 && used + asked > check->cap; }
};

class Judge {
 public:
  // With no tallies, judges as if nothing else ran.
  Judge(const Terms& terms, const Tallies* tallies, Time now, const Promised* promised = nullptr)
      : terms_(terms), tallies_(tallies), now_(now), promised_(promised) {}

  Finding examine(const Check& check, const Ask& ask) const;
  std::optional<Finding> first_failure(const Ask& ask) const;

  // How many such runs pass together, given that one does.
  std::int64_t runs_that_pass(const Ask& ask) const;

  Allowance allowance(const Ask& ask, TresId tres_count) const;

  // The longest time limit that no limit would refuse this job on an idle cluster.
  Minutes longest_time(const Footprint& footprint) const;

 private:
  const Terms& terms_;
  const Tallies* tallies_;
  Time now_;
  const Promised* promised_;
};

}  // namespace trestle::engine
