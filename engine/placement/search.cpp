#include "engine/placement/search.h"

namespace trestle::engine {

Capacity Capacity::needed_by(const Demand& demand, std::size_t node_count) {
  Capacity needed;
  needed.add(even_share(demand, 1));
  needed.nodes = static_cast<std::int64_t>(node_count);
  return needed;
}

void Capacity::add(const Share& most, std::int64_t times) {
  nodes += times;
  tasks += most.tasks * times;
  job_devices.resize(most.job_devices.size());
  for (std::size_t at = 0; at < job_devices.size(); ++at) job_devices[at] += most.job_devices[at] * times;
}

void Capacity::add(const Capacity& other) {
  nodes += other.nodes;
  tasks += other.tasks;
  job_devices.resize(std::max(job_devices.size(), other.job_devices.size()));
  for (std::size_t at = 0; at < other.job_devices.size(); ++at) job_devices[at] += other.job_devices[at];
}

bool Capacity::covers(const Capacity& needed) const {
  return nodes >= needed.nodes && tasks >= needed.tasks &&
         std::ranges::equal(job_devices, needed.job_devices, std::greater_equal());
}

bool Search::is_open(NodeId node) const {
  if (attempt_.filter != nullptr && !attempt_.filter->contains(node)) return false;
  const auto position = attempt_.nodes.cluster.position(node, attempt_.demand.partition);
  return position && attempt_.nodes.index.may_hold(*position, attempt_.demand.node_need);
}

Amounts Search::room() const {
  Amounts room = *left_;
  room.lower_to(attempt_.allowance->per_node);
  return room;
}

std::optional<Grant> Search::try_within_allowance(NodeId node, const Share& share) const {
  const Amounts most = room();
  const NodeView& nodes = attempt_.nodes;
  return carve(attempt_.demand, share, node, nodes.cluster.hardware(node), nodes.ledger(node), &most);
}

Share Search::largest_share(NodeId node) const {
  const std::optional<Amounts> most = attempt_.allowance != nullptr ? std::optional(room()) : std::nullopt;
  const NodeView& nodes = attempt_.nodes;
  return engine::largest_share(attempt_.demand, nodes.cluster.hardware(node), nodes.ledger(node),
                               most ? &*most : nullptr);
}

std::optional<Share> Search::room_on(NodeId node) const {
  if (!try_share(node, even_share(attempt_.demand, 0))) return std::nullopt;
  return largest_share(node);
}

std::vector<NodeId> gather_nodes(const Attempt& attempt, std::uint32_t end) {
  std::vector<NodeId> gathered(attempt.required.begin(), attempt.required.end());
  if (gathered.size() >= attempt.demand.max_nodes) return gathered;
  const bool takes_all = end == attempt.partition().nodes.size();
  Search(attempt).each_node(even_share(attempt.demand, 0), Order::Filling, [&](NodeId node) {
    const bool is_wanted = takes_all || *attempt.nodes.cluster.position(node, attempt.demand.partition) < end;
    if (is_wanted) gathered.push_back(node);
    return !is_wanted && attempt.allowance == nullptr;  // The nodes that a limit counts come out of turn.
  });
  return gathered;
}

}  // namespace trestle::engine
