// What the steps of a placement share: where to look, in which order, and what the allowance has left.
//
// The steps, from the outside in: `place` tries each choice of features; `place_contiguously` or `fit_to_switches`
// proposes lists of nodes; `meet_quotas` fixes the nodes that feature counts need; `spread` takes the rest.
#pragma once

#include <algorithm>
#include <optional>
#include <span>
#include <vector>

#include "engine/placement/carve.h"
#include "engine/placement/placer.h"

namespace trestle::engine {

struct Attempt {
  const Demand& demand;
  const NodeView& nodes;
  const Allowance* allowance = nullptr;
  const NodeFilter* filter = nullptr;
  std::span<const Quota> quotas;
  const std::vector<NodeId>* list = nullptr;  // If given, the only nodes to try beside the required, in order.
  std::span<const NodeId> required;           // Ascending.

  const Partition& partition() const { return nodes.cluster.partition(demand.partition); }

  Attempt among(const std::vector<NodeId>& only) const {
    Attempt narrowed = *this;
    narrowed.list = &only;
    return narrowed;
  }

  Attempt requiring(std::span<const NodeId> fixed) const {
    Attempt narrowed = *this;
    narrowed.required = fixed;
    return narrowed;
  }
};

// Packing goes to a band's idle nodes only after its busy ones, so that whole nodes stay free.
enum class Order { Filling, Packing };

// What nodes could hold between them.
struct Capacity {
  std::int64_t nodes = 0;
  std::int64_t tasks = 0;
  absl::InlinedVector<std::int64_t, 2> job_devices;

  // What the whole job needs, on `node_count` nodes.
  static Capacity needed_by(const Demand& demand, std::size_t node_count);

  void add(const Share& most, std::int64_t times = 1);
  void add(const Capacity& other);
  bool covers(const Capacity& needed) const;
};

// Devices are scarcer than CPUs, so they decide which of two nodes, or sets of nodes, is the better.
inline auto strength(const auto& capacity) { return std::tie(capacity.job_devices, capacity.tasks); }

class Search {
 public:
  explicit Search(const Attempt& attempt) : attempt_(attempt) {
    if (attempt.allowance == nullptr) return;
    left_ = attempt.allowance->total;
    uncounted_left_ = attempt.allowance->uncounted_nodes;
  }

  // Calls `visit`, until it returns true, with each node beside the required that may have room for the share.
  template <class Visit>
  void each_node(const Share& share, Order order, Visit visit) const {
    if (attempt_.allowance != nullptr) {
      for (const NodeId node : attempt_.list != nullptr ? *attempt_.list : attempt_.allowance->counted_nodes) {
        if (is_counted(node) && is_optional(node) && is_open(node) && visit(node)) return;
      }
    }
    const auto visit_uncounted = [&](NodeId node) {
      return uncounted_left_ <= 0 || (is_optional(node) && !is_counted(node) && visit(node));
    };
    if (attempt_.list == nullptr) return walk(share, order, 0, 0, visit_uncounted);
    for (const NodeId node : *attempt_.list) {
      if (is_open(node) && visit_uncounted(node)) return;
    }
  }

  // Goes through the index, from a position among the busy nodes and one among the idle.
  template <class Visit>
  void walk(const Share& share, Order order, std::uint32_t busy_from, std::uint32_t idle_from, Visit visit) const {
    NodeNeed need = attempt_.demand.node_need;
    need.cpus = std::max(need.cpus, NodeNeed::of(std::int64_t{share.tasks} * attempt_.demand.cpus_per_task, 0, 0).cpus);
    const Partition& partition = attempt_.partition();
    const auto end = static_cast<std::uint32_t>(partition.nodes.size());
    const auto find = [&](NodeIndex::Use use, std::uint32_t from) {
      const NodeIndex& index = attempt_.nodes.index;
      const NodeFilter* filter = attempt_.filter;
      return (filter != nullptr ? index.find(use, from, need, filter->positions) : index.find(use, from, need))
          .value_or(end);
    };
    for (std::uint32_t idle = idle_from, busy = find(NodeIndex::Busy, busy_from);;
         busy = find(NodeIndex::Busy, busy + 1)) {
      const std::uint32_t bound = order == Order::Packing && busy < end ? partition.band_of(busy).first : busy;
      while (idle < bound) {
        idle = find(NodeIndex::Idle, idle);
        if (idle >= bound) break;
        if (visit(partition.nodes[idle])) return;
        ++idle;
      }
      if (busy == end || visit(partition.nodes[busy])) return;
    }
  }

  // Whether the node takes work, passes the filter, and may have room.
  bool is_open(NodeId node) const;

  std::optional<Grant> try_share(NodeId node, const Share& share) const {
    if (attempt_.allowance != nullptr) return try_within_allowance(node, share);
    const NodeView& nodes = attempt_.nodes;
    return carve(attempt_.demand, share, node, nodes.cluster.hardware(node), nodes.ledger(node), nullptr);
  }

  // The most of the job that the node could hold, or nothing if that is less than the smallest share.
  std::optional<Share> room_on(NodeId node) const;
  Share largest_share(NodeId node) const;

  // With `times` -1, takes the charge back.
  void charge(const Grant& grant, std::int64_t times = 1) {
    if (attempt_.allowance == nullptr) return;
    left_->add(tres_of(grant, attempt_.nodes.cluster.hardware(grant.node)), -times);
    if (!is_counted(grant.node)) uncounted_left_ -= times;
  }

  bool is_optional(NodeId node) const {
    return !std::ranges::binary_search(attempt_.required, node) &&
           !std::ranges::binary_search(attempt_.demand.excluded_nodes, node);
  }

 private:
  bool is_counted(NodeId node) const {
    return attempt_.allowance != nullptr && std::ranges::binary_search(attempt_.allowance->counted_nodes, node);
  }

  Amounts room() const;
  std::optional<Grant> try_within_allowance(NodeId node, const Share& share) const;

  const Attempt& attempt_;
  std::optional<Amounts> left_;
  std::int64_t uncounted_left_ = max_amount;
};

// The required nodes, and the others before position `end` that may have room for the smallest share.
std::vector<NodeId> gather_nodes(const Attempt& attempt, std::uint32_t end);

// Each of these gives grants in no order, or none. The first two ignore switches and contiguity, and the first, quotas.
Grants spread(const Attempt& attempt);
Grants meet_quotas(const Attempt& attempt);

// A bit for each quota that the node could serve; and whether the required nodes alone, in any order, serve all.
std::uint32_t quotas_suited(std::span<const Quota> quotas, NodeId node);
bool serves_quotas(const Attempt& attempt);

// For a job with several totals, where the strongest nodes fall short of one: nodes that reach them all and serve the
// quotas, ascending and with the required. None if a bounded search finds none.
std::vector<NodeId> mix_nodes(const Attempt& attempt);

// These two pick from `candidates`. For a range of nodes they stop looking once they have `wanted`.
Grants place_contiguously(const Attempt& attempt, std::vector<NodeId> candidates, std::size_t wanted);
Grants fit_to_switches(const Attempt& attempt, const std::vector<NodeId>& candidates, std::size_t wanted);

}  // namespace trestle::engine
