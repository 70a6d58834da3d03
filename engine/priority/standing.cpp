#include "engine/priority/standing.h"

#include <algorithm>

namespace trestle::engine {

TopPriorities::TopPriorities(const Policy& policy, const Config& config) {
  const PriorityConfig& weights = config.priority;
  if (weights.association_weight > 0 && !weights.has_flag("NO_NORMAL_ASSOC")) {
    for (const auto& each : policy.all_associations())
      association = std::max(association, each ? each->priority.value_or(0) : 0);
  }
  if (!weights.has_flag("NO_NORMAL_PART")) {
    for (const PartitionConfig& each : config.partitions) partition = std::max(partition, each.priority_factor);
  }
  if (!weights.has_flag("NO_NORMAL_QOS")) {
    for (const auto& each : policy.all_qos()) qos = std::max(qos, each ? each->priority : 0);
  }
}

void set_standing(Terms& terms, const TopPriorities& tops, const Policy& policy, const Cluster& cluster) {
  const PriorityConfig& weights = cluster.config().priority;
  const PartitionConfig& partition = *cluster.partition(*terms.partition).config;
  const auto share = [](std::uint32_t own, std::uint32_t top) { return static_cast<double>(own) / top; };
  const Association& association = policy[terms.key.association];
  Terms::Factors& factors = terms.factors;
  if (weights.association_weight > 0)
    factors.association = share(policy.inherited(association, &Association::priority), tops.association);
  factors.partition = share(partition.priority_factor, tops.partition);
  factors.qos = share(policy[terms.key.qos].priority, tops.qos);
  terms.tier = partition.priority_tier;
  terms.priority = weights.association_weight * factors.association + weights.partition_weight * factors.partition +
                   weights.qos_weight * factors.qos;
  terms.min_priority_to_reserve = policy[terms.key.qos].min_priority_to_reserve;
  if (terms.min_priority_to_reserve == 0)
    terms.min_priority_to_reserve = policy.inherited(association, &Association::min_priority_to_reserve);
}

}  // namespace trestle::engine
