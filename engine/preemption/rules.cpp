#include "engine/preemption/rules.h"

namespace trestle::engine {

bool may_preempt_any(const Terms& terms, const Policy& policy, const Config& config) {
  if (config.preemption.type == PreemptType::Qos) return !policy[terms.key.qos].preempts.empty();
  const auto is_lower = [&](const PartitionConfig& other) { return other.priority_tier < terms.tier; };
  return config.preemption.type == PreemptType::PartitionTier && std::ranges::any_of(config.partitions, is_lower);
}

std::vector<Treatment> find_prey(const Terms& terms, const State& state) {
  const Config& config = state.cluster->config();
  const PreemptionConfig& site = config.preemption;
  const Policy& policy = *state.policy;
  std::vector<Treatment> prey;
  if (site.type == PreemptType::Qos) {
    for (const std::string& name : policy[terms.key.qos].preempts) {
      const auto id = policy.find_qos(name);
      if (!id || *id == terms.key.qos) continue;
      const Qos& qos = policy[*id];
      prey.push_back({raw(*id), qos.preempt_mode.value_or(site.mode), qos.grace_time,
                      qos.preempt_exempt_time.value_or(site.exempt_time), qos.priority});
    }
  }
  for (VictimGroup id = 0; site.type == PreemptType::PartitionTier && id < config.partitions.size(); ++id) {
    const PartitionConfig& partition = config.partitions[id];
    if (partition.priority_tier >= terms.tier) continue;
    prey.push_back({id, partition.preempt_mode.value_or(site.mode), partition.grace_time, site.exempt_time,
                    partition.priority_tier});
  }
  std::erase_if(prey, [](const Treatment& each) { return each.mode == PreemptMode::Off; });
  std::ranges::sort(prey, {}, [](const Treatment& each) { return std::pair(each.value, each.group); });
  return prey;
}

std::optional<VictimGroup> group_of(const Terms& terms, const Config& config) {
  if (config.preemption.type == PreemptType::Qos) return raw(terms.key.qos);
  return terms.partition ? std::optional(raw(*terms.partition)) : std::nullopt;
}

}  // namespace trestle::engine
