// Reads an expression over node features, such as `(intel|amd)&ib` or `[rack1*2&rack2*4]`.
#pragma once

#include <string_view>
#include <vector>

#include "engine/cluster/cluster.h"
#include "engine/cluster/node_mask.h"

namespace trestle::engine {

inline constexpr std::size_t max_feature_expression_bytes = 4096;
inline constexpr std::size_t max_feature_nesting = 16;
inline constexpr std::size_t max_feature_counts = 16;  // In one alternative.
inline constexpr std::size_t max_feature_sets = 64;    // Alternatives and their counts: each is a mask of the cluster.

// One way to meet an expression. The masks go by node id.
struct FeatureOption {
  struct Count {
    NodeMask nodes;
    std::uint32_t least;
  };

  NodeMask nodes;             // All of the job's nodes are among these.
  std::vector<Count> counts;  // No node serves two of them.
};

using FeatureOptions = std::vector<FeatureOption>;

// The ways to meet all of `expressions`, in the order written. An empty expression asks for nothing.
Result<FeatureOptions> read_features(std::span<const std::string_view> expressions, const Cluster& cluster);

}  // namespace trestle::engine
