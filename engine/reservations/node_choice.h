// Which nodes a reservation may have, and which it gets when it asks for a number of them. Lists are ascending.
#pragma once

#include <span>
#include <string>
#include <vector>

#include "engine/jobs/state.h"

namespace trestle::engine {

// All nodes of the partition, or with an empty name of the cluster. None if the partition has gone.
std::vector<NodeId> all_nodes(const Cluster& cluster, std::string_view partition = {});

// The nodes of these host lists, in which `ALL` stands for `all_nodes`.
Result<std::vector<NodeId>> find_nodes(const Cluster& cluster, std::span<const std::string> lists,
                                       std::string_view partition = {});

// In the order in which people list them.
std::vector<std::string> node_names(const Cluster& cluster, std::span<const NodeId> nodes);
std::string fold_nodes(const Cluster& cluster, std::span<const NodeId> nodes);

// Those of `nodes` that have the reservation's features.
Result<std::vector<NodeId>> with_features(const Cluster& cluster, const Reserved& reserved, std::vector<NodeId> nodes);

// Refuses nodes that another reservation has at the same time, unless one of the two allows that.
Result<> check_unreserved(const State& state, const Reserved& reserved, std::span<const NodeId> nodes);

// Refuses nodes on which other jobs may still run when it starts, unless it ignores jobs.
Result<> check_free_in_time(const State& state, const Reserved& reserved, std::span<const NodeId> nodes);

// Picks `count` of the candidates that are in service: first those of `kept`, and then those that are free soonest.
Result<std::vector<NodeId>> pick_nodes(const State& state, const Reserved& reserved, std::span<const NodeId> candidates,
                                       std::span<const NodeId> kept, std::uint32_t count);

}  // namespace trestle::engine
