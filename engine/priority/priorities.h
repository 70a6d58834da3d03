// A job's priority, and its rank in the queue. Both are as of an epoch, so they stand still between two epochs and
// need to be stored for no job.
#pragma once

#include <memory>
#include <vector>

#include "engine/queue/gate.h"

namespace trestle::engine {

// What the factors are measured against. It never changes: a new epoch replaces it.
struct Priorities {
  Priorities(std::shared_ptr<const Cluster> of_cluster, Time time, std::uint64_t serial);

  struct WeightedTres {
    TresId tres;
    double weight;
  };

  std::shared_ptr<const Cluster> cluster;
  const PriorityConfig* weights;
  Time epoch;
  std::uint64_t number;  // Counts the epochs from 1.

  // By association, and empty unless fair share has a weight.
  std::vector<double> usage;  // Billed seconds, less decay.
  std::vector<double> fair_shares;

  bool accrues_always;
  bool weighs_size_by_time;
  double cpus = 0;
  std::vector<WeightedTres> tres;   // Those of `weights` that the cluster has.
  std::vector<Amounts> capacities;  // By partition. Empty if amounts of TRES count as they are.

  bool moves_with_time() const { return weights->age_weight > 0 || weights->fair_share_weight > 0; }

  double age_factor(Time since) const;
  double fair_share_factor(AssociationId association) const;
  double size_factor(const ClassKey& key) const;
  double tres_factor(const ClassKey& key, TresId id) const;
};

Rank rank_of(const Priorities& priorities, const Terms& terms, const ClassKey& key, const Entry& entry);

// As `squeue` shows it: at least 1. Ranks also tell apart the jobs that nice values put below that.
std::uint32_t priority_of(const Priorities& priorities, const Terms& terms, const ClassKey& key, const Entry& entry);

}  // namespace trestle::engine
