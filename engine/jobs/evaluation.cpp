#include "engine/jobs/evaluation.h"

#include <limits>

namespace trestle::engine {
namespace {

using Kind = Gate::Kind;

Parking beside_nodes(const Demand& demand) {
  const NodeNeed& need = demand.node_need;
  return {{.kind = Kind::Nodes, .shape = {need.cpus, 0, need.devices}}, need.memory};
}

}  // namespace

std::optional<Blocked> Evaluator::screen(const ClassKey& key) const {
  const Terms& terms = *state_.terms[key.terms];
  if (terms.bar) return Blocked{{{Kind::Policy}}};
  if (key.throttle > 0) {
    const Parking parking{{Kind::Throttle, raw(key.throttled_job)}, 1 - std::int64_t{key.throttle}};
    if (parking.need > room_at(parking.gate)) return Blocked{parking};
  }
  const Ask ask = Ask::unplaced(*key.demand, key.time_limit, key.waives_time_caps);
  if (const auto finding = judge(key).first_failure(ask)) {
    const Check& check = *finding->check;
    if (!check.counter) return Blocked{{{Kind::Policy}}, finding};
    const bool is_license = check.source.authority == Authority::Cluster;
    return Blocked{{{Kind::Counter, raw(*check.counter), check.gauge, {}, is_license}, finding->asked - check.cap},
                   finding};
  }
  return blocked_by_nodes(*key.demand);
}

std::optional<Blocked> Evaluator::blocked_by_nodes(const Demand& demand) const {
  if (!index_.any_may_hold(demand.node_need)) return Blocked{beside_nodes(demand)};
  const std::int64_t cpus = demand.least.total[cpu_tres];
  if (cpus > index_.free_cpus()) return Blocked{{{Kind::Nodes}, cpus}};
  return std::nullopt;
}

std::variant<Placed, Blocked> Evaluator::place(const ClassKey& key, const Fence* fence) const {
  const Demand& demand = *key.demand;
  const Cluster& cluster = *state_.cluster;
  const NodeView view{cluster, state_.nodes, index_, fence};
  const Judge judge = this->judge(key);

  std::variant<Placed, Blocked> outcome = Placed{engine::place(demand, view)};
  auto& [grants, footprint] = std::get<Placed>(outcome);
  if (grants.empty()) return Blocked{beside_nodes(demand)};
  footprint = footprint_of(grants, demand, cluster);
  const Ask ask{footprint, footprint, key.time_limit, key.waives_time_caps, &grants};
  const bool is_as_screened = footprint.total == demand.least.total && footprint.per_node == demand.least.per_node &&
                              footprint.total == demand.on_idle_nodes.total && !state_.terms[key.terms]->tracks_nodes;
  const auto finding = is_as_screened ? std::nullopt : judge.first_failure(ask);
  if (!finding) return outcome;

  // The first nodes that fit break a limit. Others, or other devices, may not.
  const Allowance allowance = judge.allowance(ask, cluster.tres().size());
  grants = engine::place(demand, view, &allowance);
  if (!grants.empty()) {
    footprint = footprint_of(grants, demand, cluster);
    if (!judge.first_failure(ask)) return outcome;
  }
  return Blocked{{{Kind::AnyRun}}, finding};
}

std::int64_t Evaluator::room_at(const Gate& gate) const {
  switch (gate.kind) {
    case Kind::Counter: return -state_.tallies[static_cast<CounterId>(gate.id)].read(gate.gauge, now_);
    case Kind::Throttle: return -std::int64_t{state_.jobs.find(JobId{gate.id})->running};
    case Kind::Nodes: return gate.shape.cpus > 0 ? index_.most_memory(gate.shape) : index_.free_cpus();
    default: return std::numeric_limits<std::int64_t>::max();
  }
}

NodeIndex index_nodes(const State& state, PartitionId partition) {
  const std::vector<NodeId>& nodes = state.cluster->partition(partition).nodes;
  NodeIndex index(state.cluster->partition(partition));
  for (std::uint32_t at = 0; at < nodes.size(); ++at) {
    if (state.takes_work(nodes[at])) index.open(at, state.nodes[nodes[at]], state.cluster->hardware(nodes[at]));
  }
  return index;
}

}  // namespace trestle::engine
