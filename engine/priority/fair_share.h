// Fair share: how each association's usage compares with its shares, by Fair Tree or by one of the older formulas.
#pragma once

#include <span>
#include <vector>

#include "engine/accounts/policy.h"
#include "engine/limits/terms.h"

namespace trestle::engine {

// Under Fair Tree, shares and effective usage are parts of the siblings'. Otherwise they are parts of the cluster's.
struct Share {
  double shares = 0;
  double usage = 0;  // Billed seconds, less decay.
  double normalised_usage = 0;
  double effective_usage = 0;
  double level = 0;   // Only under Fair Tree. It may be infinite.
  double factor = 0;  // Under Fair Tree, only of users.
};

inline bool uses_fair_tree(const PriorityConfig& config) {
  return !config.has_flag("NO_FAIR_TREE") && !config.has_flag("DEPTH_OBLIVIOUS");
}

// Billed seconds less decay, by association. The list may end before the associations do.
std::vector<double> billed_usage(const Counters& counters, const Tallies& tallies, Time now);

// By association.
std::vector<Share> divide_shares(const Policy& policy, std::span<const double> usage, const PriorityConfig& config);

}  // namespace trestle::engine
