#include "engine/priority/priorities.h"

#include <algorithm>
#include <limits>

#include "engine/placement/node_ledger.h"

namespace trestle::engine {
namespace {

constexpr std::int64_t max_priority = std::numeric_limits<std::uint32_t>::max();

Amounts capacity_of(const Partition& partition, const Cluster& cluster) {
  Amounts total;
  for (const NodeId node : partition.nodes) {
    const Hardware& make = cluster.hardware(node);
    total.add(tres_of({.cpus = make.cpus, .memory = make.memory, .devices = make.all_devices}, make));
  }
  total.at(billing_tres) = partition.billing(total);
  for (const LicenseConfig& license : cluster.config().licenses)
    total.at(*cluster.tres().find(TresCatalog::license_name(license.name))) = license.count;
  return total;
}

// Between -max_priority and max_priority.
std::int64_t points_of(const Priorities& priorities, const Terms& terms, const ClassKey& key, const Entry& entry) {
  if (key.priority) return *key.priority;
  const PriorityConfig& weights = *priorities.weights;
  double sum = terms.priority;
  if (weights.fair_share_weight > 0)
    sum += weights.fair_share_weight * priorities.fair_share_factor(terms.key.association);
  if (weights.size_weight > 0) sum += weights.size_weight * priorities.size_factor(key);
  for (const auto& [tres, weight] : priorities.tres) sum += weight * priorities.tres_factor(key, tres);
  sum += weights.age_weight * priorities.age_factor(entry.since);
  constexpr double rounding_error = 1e-6;  // A weight of 1,000 and a factor of 0.29 must give 290.
  const double points = std::clamp<double>(sum - key.nice + rounding_error, -max_priority, max_priority);
  return static_cast<std::int64_t>(points + max_priority) - max_priority;  // Rounds down.
}

}  // namespace

Priorities::Priorities(std::shared_ptr<const Cluster> of_cluster, Time time, std::uint64_t serial)
    : cluster(std::move(of_cluster)),
      weights(&cluster->config().priority),
      epoch(time),
      number(serial),
      accrues_always(weights->has_flag("ACCRUE_ALWAYS")),
      weighs_size_by_time(weights->has_flag("SMALL_RELATIVE_TO_TIME")) {
  if (weights->size_weight > 0) {
    for (const NodeConfig& node : cluster->config().nodes) cpus += node.cpus;
  }
  for (const BillingWeight& each : weights->tres_weights) {
    if (const auto id = cluster->tres().find(each.tres)) tres.push_back({*id, each.weight});
  }
  if (tres.empty() || weights->has_flag("NO_NORMAL_TRES")) return;
  while (capacities.size() < cluster->partition_count())
    capacities.push_back(capacity_of(cluster->partition(next_id<PartitionId>(capacities)), *cluster));
}

double Priorities::age_factor(Time since) const {
  if (since >= epoch) return 0;
  if (epoch - since >= weights->max_age) return 1;
  return std::chrono::duration<double>(epoch - since) / weights->max_age;
}

// An association that is newer than the epoch has used nothing.
double Priorities::fair_share_factor(AssociationId association) const {
  return raw(association) < fair_shares.size() ? fair_shares[raw(association)] : 1;
}

double Priorities::size_factor(const ClassKey& key) const {
  if (key.demand == nullptr || cpus == 0) return 0;
  const double of_nodes = key.demand->min_nodes / static_cast<double>(cluster->node_count());
  const double of_cpus = static_cast<double>(key.demand->least.total[cpu_tres]) / cpus;
  const double minutes = std::max(1.0, static_cast<double>(key.time_limit.count()));
  const double size =
      std::min(1.0, weighs_size_by_time ? std::max(of_nodes, of_cpus) / minutes : (of_nodes + of_cpus) / 2);
  return weights->favours_small ? 1 - size : size;
}

double Priorities::tres_factor(const ClassKey& key, TresId id) const {
  if (key.demand == nullptr) return 0;
  const auto asked = static_cast<double>(key.demand->least.total[id]);
  if (capacities.empty()) return asked;
  const std::int64_t capacity = capacities[raw(key.demand->partition)][id];
  return capacity > 0 ? asked / static_cast<double>(capacity) : 0;
}

Rank rank_of(const Priorities& priorities, const Terms& terms, const ClassKey& key, const Entry& entry) {
  constexpr int priority_bits = 36;
  constexpr std::uint64_t in_reservation = std::uint64_t{1} << 63;
  const auto points = static_cast<std::uint64_t>(points_of(priorities, terms, key, entry) + max_priority);
  const std::uint64_t standing =
      (key.reservation != ReservationId{} ? in_reservation : 0) + (std::uint64_t{terms.tier} << priority_bits) + points;
  return {~standing, entry.since, entry.job, terms.partition.value_or(PartitionId{}), terms.key.qos};
}

std::uint32_t priority_of(const Priorities& priorities, const Terms& terms, const ClassKey& key, const Entry& entry) {
  return static_cast<std::uint32_t>(std::max<std::int64_t>(points_of(priorities, terms, key, entry), 1));
}

}  // namespace trestle::engine
