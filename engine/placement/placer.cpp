#include "engine/placement/placer.h"

#include <algorithm>

#include "engine/placement/search.h"

namespace trestle::engine {
namespace {

const std::vector<NodeId>* shortlist_of(const NodeView& nodes) {
  return nodes.fence != nullptr ? nodes.fence->shortlist : nullptr;
}

// `first_fit` shows that there is room, how many nodes a range can get, and which bands it takes. Weights count for
// more than the network does, so later bands are used only if those cannot be arranged.
Grants arrange(const Attempt& attempt, const Grants& first_fit) {
  const Demand& demand = attempt.demand;
  const Partition& partition = attempt.partition();
  std::uint32_t last = 0;
  for (const Grant& grant : first_fit) {
    if (std::ranges::binary_search(attempt.required, grant.node)) continue;
    last = std::max(last, *attempt.nodes.cluster.position(grant.node, demand.partition));
  }
  const std::size_t wanted = demand.wants_most_nodes ? first_fit.size() : demand.min_nodes;
  const auto arrange_before = [&](std::uint32_t end) {
    std::vector<NodeId> candidates = gather_nodes(attempt, end);
    return demand.contiguous ? place_contiguously(attempt, std::move(candidates), wanted)
                             : fit_to_switches(attempt, candidates, wanted);
  };
  const std::uint32_t end = partition.band_of(last).end;
  Grants grants = arrange_before(end);
  if (grants.size() < wanted && end < partition.nodes.size()) grants = arrange_before(partition.band_ends.back());
  return grants;
}

Grants place_choice(const Attempt& attempt) {
  Grants grants = attempt.quotas.empty() ? spread(attempt) : meet_quotas(attempt);
  if (grants.size() <= 1) return grants;
  if (attempt.demand.contiguous || !attempt.nodes.cluster.topology().empty()) grants = arrange(attempt, grants);
  std::ranges::sort(grants, {}, &Grant::node);
  return grants;
}

// The first node after `previous` that holds the whole job.
std::optional<Grant> next_single(const Attempt& attempt, const Share& share, NodeId previous) {
  const Search search(attempt);
  std::optional<Grant> grant;
  const auto take = [&](NodeId node) {
    if (search.is_optional(node)) grant = search.try_share(node, share);
    return grant.has_value();
  };
  const auto position_of = [&](NodeId node) { return attempt.nodes.cluster.position(node, attempt.demand.partition); };
  const std::uint32_t at = *position_of(previous);
  if (attempt.list != nullptr) {
    auto next = std::ranges::partition_point(*attempt.list, [&](NodeId node) { return position_of(node) <= at; });
    while (next != attempt.list->end() && (!search.is_open(*next) || !take(*next))) ++next;
  } else {
    const Partition::Band band = attempt.partition().band_of(at);
    const bool was_idle = attempt.nodes.index.use_of(at) == NodeIndex::Idle;
    search.walk(share, Order::Packing, was_idle ? band.end : at + 1, was_idle ? at + 1 : band.first, take);
  }
  return grant;
}

// The filter under which `place` gave the whole job to this node: that of the first choice that has the node.
std::optional<const NodeFilter*> filter_behind(NodeId node, const Demand& demand) {
  if (demand.preferred) {
    if (const auto filter = filter_behind(node, *demand.preferred)) return filter;
  }
  if (demand.min_nodes > 1) return std::nullopt;
  if (!demand.rules) return nullptr;
  for (const NodeChoice& choice : demand.rules->choices) {
    const NodeFilter& filter = choice.quotas.empty() ? choice.filter : choice.quotas.front().filter;
    if (choice.counted_nodes <= 1 && filter.contains(node)) return &filter;
  }
  return std::nullopt;
}

}  // namespace

Grants place(const Demand& demand, const NodeView& nodes, const Allowance* allowance) {
  Attempt attempt{demand, nodes, allowance, nullptr, {}, shortlist_of(nodes), demand.required_nodes};
  if (!demand.rules && !demand.preferred) return place_choice(attempt);
  if (demand.preferred) {
    Grants grants = place(*demand.preferred, nodes, allowance);
    if (!grants.empty()) return grants;
  }
  if (!demand.rules) return place_choice(attempt);
  const std::size_t wanted = demand.wants_most_nodes ? demand.max_nodes : demand.min_nodes;
  Grants best;
  for (const NodeChoice& choice : demand.rules->choices) {
    attempt.filter = &choice.filter;
    attempt.quotas = choice.quotas;
    Grants grants = place_choice(attempt);
    if (grants.size() > best.size()) best = std::move(grants);
    if (best.size() >= wanted) break;
  }
  return best;
}

std::optional<Grant> place_after(const Grant& previous, const Demand& demand, const NodeView& nodes) {
  const NodeId node = previous.node;
  const Share share = even_share(demand, 1);
  std::optional<Grant> grant = carve(demand, share, node, nodes.cluster.hardware(node), nodes.ledger(node), nullptr);
  if (grant || !demand.required_nodes.empty()) return grant;
  const auto filter = filter_behind(node, demand);
  if (filter) grant = next_single({demand, nodes, nullptr, *filter, {}, shortlist_of(nodes)}, share, node);
  const bool has_other_choices = demand.preferred || (demand.rules && demand.rules->choices.size() > 1);
  if (grant || !has_other_choices) return grant;
  Grants grants = place(demand, nodes);
  if (grants.size() == 1) grant = std::move(grants.front());
  return grant;
}

bool holds_least_share(const Demand& demand, NodeId node, const Hardware& make, const NodeLedger& ledger) {
  return carve(demand, least_share(demand), node, make, ledger, nullptr).has_value();
}

}  // namespace trestle::engine
