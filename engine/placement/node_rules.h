// Which of a partition's nodes a request's features and hardware minimums leave. Many demands share one of these.
#pragma once

#include <span>
#include <string_view>
#include <vector>

#include "engine/cluster/cluster.h"
#include "engine/cluster/node_mask.h"
#include "trestle/job.h"

namespace trestle::engine {

struct NodeFilter {
  NodeMask ids;
  NodeMask positions;

  bool contains(NodeId node) const { return ids.contains(raw(node)); }
};

// At least `count` of a job's nodes pass `filter`, and serve no other quota.
struct Quota {
  NodeFilter filter;
  std::uint32_t count;
};

// One way to meet the request: all of the job's nodes pass `filter`.
struct NodeChoice {
  NodeFilter filter;
  std::vector<Quota> quotas;
  std::uint32_t counted_nodes = 0;  // The sum of the quotas.
};

struct NodeRules {
  std::vector<NodeChoice> choices;  // In the order to try. Never empty.
  NodeMask usable;                  // By id: those that some choice allows.
  std::uint32_t least_counted = 0;
  std::uint32_t most_counted = 0;
};

// `preferred` is a second expression that must hold beside the constraint.
Result<NodeRules> find_node_rules(const Resources& asked, std::string_view preferred, std::span<const NodeId> excluded,
                                  const Partition& partition, const Cluster& cluster);

}  // namespace trestle::engine
