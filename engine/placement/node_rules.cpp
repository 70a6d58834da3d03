#include "engine/placement/node_rules.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>

#include "engine/placement/features.h"
#include "trestle/quantities.h"
#include "trestle/text.h"

namespace trestle::engine {
namespace {

bool meets_minimums(const NodeConfig& node, const Resources& asked) {
  return node.tmp_disk >= asked.tmp_disk && node.sockets >= asked.sockets_per_node &&
         node.cores_per_socket >= asked.cores_per_socket && node.threads_per_core >= asked.threads_per_core;
}

std::string describe_wishes(const Resources& asked) {
  std::vector<std::string> wishes;
  if (!asked.constraint.empty()) wishes.push_back(fmt::format("the features {:.80}", asked.constraint));
  if (asked.tmp_disk > 0) wishes.push_back(format_memory(asked.tmp_disk) + " of temporary disk");
  if (asked.sockets_per_node > 0) wishes.push_back(fmt::format("{} sockets", asked.sockets_per_node));
  if (asked.cores_per_socket > 0) wishes.push_back(fmt::format("{} cores a socket", asked.cores_per_socket));
  if (asked.threads_per_core > 0) wishes.push_back(fmt::format("{} threads a core", asked.threads_per_core));
  return wishes.empty() ? "" : " with " + join(wishes, " and ");
}

// Nothing if fewer than `least` of the partition's nodes are among `ids`.
std::optional<NodeFilter> filter_of(NodeMask ids, std::uint32_t least, const Partition& partition) {
  NodeFilter filter{std::move(ids), NodeMask(partition.nodes.size())};
  std::uint32_t count = 0;
  for (std::uint32_t position = 0; position < partition.nodes.size(); ++position) {
    if (!filter.contains(partition.nodes[position])) continue;
    filter.positions.insert(position);
    ++count;
  }
  return count >= least ? std::optional(std::move(filter)) : std::nullopt;
}

std::optional<NodeChoice> choice_of(FeatureOption option, const NodeMask& fit, const Partition& partition) {
  option.nodes.keep(fit);
  NodeChoice choice;
  for (auto& [nodes, least] : option.counts) {
    nodes.keep(option.nodes);
    auto filter = filter_of(std::move(nodes), least, partition);
    if (!filter) return std::nullopt;
    choice.quotas.push_back({std::move(*filter), least});
    choice.counted_nodes += least;
  }
  auto filter = filter_of(std::move(option.nodes), std::max(choice.counted_nodes, 1U), partition);
  if (!filter) return std::nullopt;
  choice.filter = std::move(*filter);
  return choice;
}

}  // namespace

Result<NodeRules> find_node_rules(const Resources& asked, std::string_view preferred, std::span<const NodeId> excluded,
                                  const Partition& partition, const Cluster& cluster) {
  auto options = read_features(std::array<std::string_view, 2>{asked.constraint, preferred}, cluster);
  TRESTLE_TRY(options);
  NodeMask fit(cluster.node_count());
  for (const NodeId node : partition.nodes) {
    if (meets_minimums(cluster.node(node), asked)) fit.insert(raw(node));
  }
  for (const NodeId node : excluded) fit.erase(raw(node));

  NodeRules rules{.usable = NodeMask(cluster.node_count()), .least_counted = max_request_count};
  for (FeatureOption& option : *options) {
    auto choice = choice_of(std::move(option), fit, partition);
    if (!choice) continue;
    rules.usable.add(choice->filter.ids);
    rules.least_counted = std::min(rules.least_counted, choice->counted_nodes);
    rules.most_counted = std::max(rules.most_counted, choice->counted_nodes);
    rules.choices.push_back(std::move(*choice));
  }
  if (rules.choices.empty()) {
    return fail(ErrorCode::NodeConfiguration,
                fmt::format("partition {} has too few nodes{}{}", partition.config->name, describe_wishes(asked),
                            excluded.empty() ? "" : ", apart from the excluded"));
  }
  return rules;
}

}  // namespace trestle::engine
