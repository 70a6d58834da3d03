#include "engine/plan/windows.h"

namespace trestle::engine {
namespace {

bool has_room(const NodeLedger& ledger, const NodeNeed& need, const Hardware& make) {
  return has_room(Use{ledger.cpus, ledger.memory, ledger.devices}, need, make);
}

}  // namespace

void Windows::begin_merge(std::optional<std::vector<NodeId>> opened) {
  opened_ = std::move(opened);
  surveys_.clear();
}

Minutes Windows::window(NodeId node, const NodeNeed& shape) const {
  const Hardware& make = state_.cluster->hardware(node);
  if (!has_room(state_.nodes[node], shape, make)) return {};
  if (!timetable_.has_marks(node)) return unlimited_time;
  return timetable_.window(node, Standpoint::last(),
                           [&](const Use& use) { return engine::has_room(use, shape, make); });
}

Windows::Survey& Windows::survey(const Gate& gate, PartitionId partition) {
  const auto [place, is_new] = surveys_.try_emplace(key_of(gate, partition), Survey{state_.head.last_run});
  Survey& found = place->second;
  if (!is_new) return found;
  if (!opened_) return found.best_opened = unlimited_time.count(), found;
  for (const NodeId node : *opened_) {
    if (state_.cluster->position(node, partition))
      found.best_opened = std::max(found.best_opened, window(node, gate.shape).count());
  }
  return found;
}

std::int64_t Windows::most_room(const Gate& gate, PartitionId partition) {
  if (!gate.is_for_licenses) return survey(gate, partition).best_opened;
  const auto license = static_cast<Resource>(gate.id);
  if (!timetable_.has_marks(license)) return unlimited_time.count();
  const auto fits = [&](const Use& use) { return use.cpus + gate.shape.cpus <= state_.license_count(license); };
  return timetable_.window(license, Standpoint::last(), fits).count();
}

std::int64_t Windows::room(const Gate& gate, PartitionId partition, const NodeIndex& index) {
  const std::int64_t most = most_room(gate, partition);
  if (gate.is_for_licenses || most == 0 || (gate.id == 1 && opened_)) return most;
  Survey& found = survey(gate, partition);
  const std::vector<NodeId>& members = state_.cluster->partition(partition).nodes;
  while (found.next_position && found.endless < gate.id) {
    found.next_position = index.find(*found.next_position, gate.shape);
    if (!found.next_position) {
      std::ranges::sort(found.others, std::greater());
    } else if (const Minutes open = window(members[(*found.next_position)++], gate.shape); open == unlimited_time) {
      ++found.endless;
    } else if (open.count() > 0) {
      found.others.push_back(open);
    }
  }
  if (found.endless >= gate.id) return most;
  return gate.id - found.endless <= found.others.size()
             ? std::min(most, found.others[gate.id - found.endless - 1].count())
             : 0;
}

void Windows::doubt(const Gate& gate, PartitionId partition) {
  const auto place = surveys_.find(key_of(gate, partition));
  if (place != surveys_.end() && place->second.last_run != state_.head.last_run) surveys_.erase(place);
}

bool Windows::has_opened_for(const Demand& demand, const Fence* fence) const {
  if (!opened_ || demand.licenses.size() > first_named_tres) return true;
  return std::ranges::any_of(*opened_, [&](NodeId node) {
    const Hardware& make = state_.cluster->hardware(node);
    return has_room(state_.nodes[node], demand.node_need, make) && state_.cluster->position(node, demand.partition) &&
           (fence == nullptr || has_room(fence->ledger(node), demand.node_need, make));
  });
}

}  // namespace trestle::engine
