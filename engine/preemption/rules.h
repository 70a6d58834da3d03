// Who may preempt whom, and what becomes of the victim.
#pragma once

#include "engine/jobs/state.h"

namespace trestle::engine {

// Runs are preemptible by their QOS or by their partition. This is the id of that.
using VictimGroup = std::uint32_t;

struct Treatment {
  VictimGroup group = 0;
  PreemptMode mode = PreemptMode::Off;
  Seconds grace{0};
  Seconds exempt_time{0};
  std::uint32_t value = 0;  // The QOS's priority, or the partition's tier.
};

bool may_preempt_any(const Terms& terms, const Policy& policy, const Config& config);

// The groups whose runs a job on these terms may preempt, the least valuable first.
std::vector<Treatment> find_prey(const Terms& terms, const State& state);

std::optional<VictimGroup> group_of(const Terms& terms, const Config& config);

}  // namespace trestle::engine
