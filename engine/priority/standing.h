// The factors of priority that follow from the policy and the partition alone, and so belong to a job's terms.
#pragma once

#include "engine/accounts/policy.h"
#include "engine/cluster/cluster.h"
#include "engine/limits/terms.h"

namespace trestle::engine {

// Each factor counts as a share of the highest there is. These are 1 where PriorityFlags has it count as it is.
struct TopPriorities {
  TopPriorities(const Policy& policy, const Config& config);

  std::uint32_t association = 1;
  std::uint32_t partition = 1;
  std::uint32_t qos = 1;

  bool operator==(const TopPriorities&) const = default;
};

// Sets the tier, the factors and their weighted sum. The terms must have a partition.
void set_standing(Terms& terms, const TopPriorities& tops, const Policy& policy, const Cluster& cluster);

}  // namespace trestle::engine
