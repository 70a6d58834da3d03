// A change to a partition's limits or access lists: takes settings as slurm.conf writes them, and revises all terms.
#include <fmt/core.h>

#include "engine/round/operations.h"
#include "trestle/site.h"
#include "trestle/text.h"

namespace trestle::engine {
namespace {

void install(Config& config, PartitionId id, PartitionConfig changed) {
  for (PartitionConfig& other : config.partitions) other.is_default &= !changed.is_default;
  changed.nodes = std::move(config.partitions[raw(id)].nodes);
  config.partitions[raw(id)] = std::move(changed);
}

// Nodes are named by position, which another line of slurm.conf can change.
PartitionConfig without_nodes(PartitionConfig partition) {
  partition.nodes.clear();
  return partition;
}

}  // namespace

Result<PolicyOutcome> update_partition(Desk& desk, const Caller& caller, const UpdatePartition& command) {
  if (!desk.rights_of(caller).is_administrator()) return fail(ErrorCode::InvalidUser);
  const auto id = desk.cluster().find_partition(command.name);
  if (!id) return fail(ErrorCode::InvalidPartition, fmt::format("there is no partition {:.80}", command.name));
  auto changed = change_partition(*desk.cluster().partition(*id).config, command.settings);
  TRESTLE_TRY(changed);
  if (changed->qos != desk.cluster().partition(*id).config->qos && !changed->qos.empty() &&
      !desk.policy().find_qos(changed->qos)) {
    return fail(ErrorCode::InvalidQos, "there is no QOS " + changed->qos);
  }
  Config config = desk.config();
  install(config, *id, std::move(*changed));
  for (std::size_t at = 0; at < config.partitions.size(); ++at) {
    if (config.partitions[at] == desk.config().partitions[at]) continue;
    desk.effects.partitions.push_back(
        {without_nodes(desk.configured->config().partitions[at]), without_nodes(config.partitions[at])});
  }
  desk.state.cluster = std::make_shared<const Cluster>(std::move(config));
  desk.put_on_record(caller,
                     {.action = "Modify Partitions", .where = command.name, .info = join(command.settings, " ")});
  return PolicyOutcome{{{command.name}}, follow(desk, desk.terms.revise_all())};
}

void restore_partitions(Desk& desk, const std::vector<PartitionChange>& changes) {
  Config config;
  for (const auto& [configured, changed] : changes) {
    const auto id = desk.cluster().find_partition(configured.name);
    if (!id || without_nodes(*desk.cluster().partition(*id).config) != configured) {
      desk.effects.lapsed_partitions.push_back(configured.name);
      continue;
    }
    if (config.partitions.empty()) config = desk.config();
    install(config, *id, changed);
  }
  if (!config.partitions.empty()) desk.state.cluster = std::make_shared<const Cluster>(std::move(config));
}

}  // namespace trestle::engine
