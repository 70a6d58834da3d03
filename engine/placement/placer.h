// Chooses the nodes, cores and devices for one run: the first that fit, in the partition's filling order.
// A job for one node goes beside other jobs if it can, and a wider one under the switch that fits it best.
#pragma once

#include <optional>
#include <vector>

#include "engine/placement/demand.h"

namespace trestle::engine {

// What the plan keeps from one job.
class Fence {
 public:
  virtual ~Fence() = default;

  // The node as the job must take it: with all that it may not have counted as in use. Valid until the next call.
  virtual const NodeLedger& ledger(NodeId node) const = 0;

  // If there is a list, only these nodes are worth a look. It is in the partition's filling order.
  const std::vector<NodeId>* shortlist = nullptr;
};

struct NodeView {
  const Cluster& cluster;
  const NodeLedgers& ledgers;
  const NodeIndex& index;  // Of the demand's partition.
  const Fence* fence = nullptr;

  const NodeLedger& ledger(NodeId node) const { return fence != nullptr ? fence->ledger(node) : ledgers[node]; }
};

// What limits leave for a job. It steers the choice; whether the result passes them is judged afterwards.
struct Allowance {
  Amounts total;  // Each has an amount for every TRES.
  Amounts per_node;
  // Under a limit on distinct nodes, those that it already counts cost nothing.
  std::vector<NodeId> counted_nodes;  // Ascending.
  std::int64_t uncounted_nodes = max_amount;
};

// The grants in the order of their nodes' ids, or none if the job does not fit now. Changes nothing.
Grants place(const Demand& demand, const NodeView& nodes, const Allowance* allowance = nullptr);

// For the next task of an array whose last got just `previous`: what `place` would give, if that is one node. The nodes
// that it tries earlier had no room then, so the index need not know what has been taken since.
std::optional<Grant> place_after(const Grant& previous, const Demand& demand, const NodeView& nodes);

// Whether the node has room for the smallest part of the job that one node can be given.
bool holds_least_share(const Demand& demand, NodeId node, const Hardware& make, const NodeLedger& ledger);

}  // namespace trestle::engine
