#include "engine/reservations/node_choice.h"

#include <fmt/core.h>

#include <algorithm>

#include "engine/placement/features.h"
#include "engine/reservations/calendar.h"
#include "trestle/host_list.h"
#include "trestle/text.h"

namespace trestle::engine {
namespace {

bool shares_nodes(const Reserved& reserved) {
  return reserved.has(ReservationFlag::Maintenance) || reserved.has(ReservationFlag::Overlap);
}

template <class Visit>
void for_each_rival(const State& state, const Reserved& reserved, Visit visit) {
  for (const Reserved& other : *state.reservations) {
    if (other.id != reserved.id && other.record.end() > state.head.time && coincide(reserved, other)) visit(other);
  }
}

// A run that is being ended is as good as gone.
struct Occupancy {
  bool has_own_runs = false;
  Time free_at{};  // Of other runs.

  Occupancy(const State& state, const Reserved& reserved, NodeId node) {
    state.for_each_run(node, [&](const Run& run) {
      if (run.ending) return;
      if (run.assignment->profile->reservation == reserved.id) {
        has_own_runs = true;
      } else {
        free_at = std::max({free_at, run.deadline(), state.head.time + Seconds(1)});
      }
    });
  }

  bool is_in_the_way_of(const Reserved& reserved) const {
    return free_at > reserved.record.start && !reserved.has(ReservationFlag::IgnoreJobs);
  }
};

// The least is picked first.
struct Choice {
  bool is_new = false;
  bool lacks_own_runs = false;
  bool is_shared = false;
  bool is_silent = false;
  Time free_at{};
  std::uint32_t weight = 0;
  NodeId node{};

  auto operator<=>(const Choice&) const = default;
};

}  // namespace

std::vector<NodeId> all_nodes(const Cluster& cluster, std::string_view partition) {
  if (!partition.empty()) {
    const auto id = cluster.find_partition(partition);
    return id ? cluster.partition(*id).config->nodes : std::vector<NodeId>();
  }
  std::vector<NodeId> nodes(cluster.node_count());
  std::ranges::generate(nodes, [next = 0U]() mutable { return NodeId{next++}; });
  return nodes;
}

Result<std::vector<NodeId>> find_nodes(const Cluster& cluster, std::span<const std::string> lists,
                                       std::string_view partition) {
  const auto names = expand_hosts(join(lists));
  if (!names) return fail(ErrorCode::InvalidNodeName, names.error().detail);
  std::vector<NodeId> nodes;
  bool takes_all = false;
  for (const std::string& name : *names) {
    if (const auto node = cluster.find_node(name)) {
      nodes.push_back(*node);
    } else if (equals_ignoring_case(name, "ALL")) {
      takes_all = true;
    } else {
      return fail(ErrorCode::InvalidNodeName, "there is no node " + name);
    }
  }
  if (takes_all) std::ranges::copy(all_nodes(cluster, partition), std::back_inserter(nodes));
  sort_and_deduplicate(nodes);
  return nodes;
}

std::vector<std::string> node_names(const Cluster& cluster, std::span<const NodeId> nodes) {
  std::vector<std::string> names;
  names.reserve(nodes.size());
  for (const NodeId node : nodes) names.push_back(cluster.node(node).name);
  std::ranges::sort(names, host_precedes);
  return names;
}

std::string fold_nodes(const Cluster& cluster, std::span<const NodeId> nodes) {
  return fold_hosts(node_names(cluster, nodes));
}

Result<std::vector<NodeId>> with_features(const Cluster& cluster, const Reserved& reserved, std::vector<NodeId> nodes) {
  if (reserved.record.features.empty()) return nodes;
  const std::string_view expression = reserved.record.features;
  if (expression.find_first_of("[*") != std::string_view::npos)
    return fail(ErrorCode::InvalidFeature, "brackets and counts are not supported in a reservation's features");
  const auto options = read_features({&expression, 1}, cluster);
  TRESTLE_TRY(options);
  std::erase_if(nodes, [&](NodeId node) {
    return std::ranges::none_of(*options, [&](const FeatureOption& way) { return way.nodes.contains(raw(node)); });
  });
  return nodes;
}

Result<> check_unreserved(const State& state, const Reserved& reserved, std::span<const NodeId> nodes) {
  Result<> verdict;
  if (shares_nodes(reserved)) return verdict;
  for_each_rival(state, reserved, [&](const Reserved& other) {
    std::vector<NodeId> common;
    std::ranges::set_intersection(nodes, other.nodes, std::back_inserter(common));
    if (!verdict || common.empty() || shares_nodes(other)) return;
    verdict =
        fail(ErrorCode::ReservationOverlaps, fmt::format("reservation {} has {:.200} then; Flags=OVERLAP shares nodes",
                                                         other.record.name, fold_nodes(*state.cluster, common)));
  });
  return verdict;
}

Result<> check_free_in_time(const State& state, const Reserved& reserved, std::span<const NodeId> nodes) {
  std::vector<NodeId> busy;
  std::ranges::copy_if(nodes, std::back_inserter(busy),
                       [&](NodeId node) { return Occupancy(state, reserved, node).is_in_the_way_of(reserved); });
  if (busy.empty()) return {};
  return fail(ErrorCode::NodesBusy,
              fmt::format("jobs may still run on {:.200} when it starts; Flags=IGNORE_JOBS lets them",
                          fold_nodes(*state.cluster, busy)));
}

Result<std::vector<NodeId>> pick_nodes(const State& state, const Reserved& reserved, std::span<const NodeId> candidates,
                                       std::span<const NodeId> kept, std::uint32_t count) {
  enum class Claim { None, Shared, Sole };
  std::vector<Claim> claims(state.cluster->node_count());
  for_each_rival(state, reserved, [&](const Reserved& other) {
    const Claim claim = shares_nodes(reserved) || shares_nodes(other) ? Claim::Shared : Claim::Sole;
    for (const NodeId node : other.nodes) claims[raw(node)] = std::max(claims[raw(node)], claim);
  });

  std::vector<Choice> choices;
  std::size_t out_of_service = 0;
  std::size_t taken = 0;
  std::size_t busy = 0;
  for (const NodeId node : candidates) {
    const Occupancy occupancy(state, reserved, node);
    const bool is_new = !std::ranges::binary_search(kept, node);
    if (!state.is_in_service(node)) {
      ++out_of_service;
    } else if (claims[raw(node)] == Claim::Sole) {
      ++taken;
    } else if (is_new && occupancy.is_in_the_way_of(reserved)) {
      ++busy;
    } else {
      choices.push_back({is_new, !occupancy.has_own_runs, claims[raw(node)] == Claim::Shared, !state.takes_work(node),
                         occupancy.free_at, state.cluster->node(node).weight, node});
    }
  }
  if (choices.size() < count) {
    return fail(ErrorCode::NodesBusy,
                fmt::format("{} nodes are asked for and {} can be had then; {} more are busy, {} reserved and {} out "
                            "of service",
                            count, choices.size(), busy, taken, out_of_service));
  }
  std::ranges::partial_sort(choices, choices.begin() + count);
  std::vector<NodeId> nodes(count);
  std::ranges::transform(std::span(choices).first(count), nodes.begin(), &Choice::node);
  std::ranges::sort(nodes);
  return nodes;
}

}  // namespace trestle::engine
