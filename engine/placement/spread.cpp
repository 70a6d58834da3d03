// Takes the first nodes that can hold a job between them, and deals out its tasks and devices.
#include <algorithm>

#include "engine/placement/search.h"

namespace trestle::engine {
namespace {

// Gives every node the same share, on `count` nodes or, for a range, on as many as there are.
Grants place_evenly(const Attempt& attempt, std::uint32_t count) {
  const Demand& demand = attempt.demand;
  Search search(attempt);
  const Share share = even_share(demand, count);
  const std::size_t wanted = demand.wants_most_nodes ? demand.max_nodes : count;
  Grants grants;
  const auto take = [&](NodeId node) {
    if (auto grant = search.try_share(node, share)) search.charge(grants.emplace_back(std::move(*grant)));
    return grants.size() == wanted;
  };
  for (const NodeId node : attempt.required) {
    if (search.is_open(node)) take(node);
  }
  const bool has_required = grants.size() == attempt.required.size();
  if (has_required && grants.size() < wanted) {
    search.each_node(share, wanted == 1 ? Order::Packing : Order::Filling, take);
  }
  if (!has_required || grants.size() < count) grants.clear();
  return grants;
}

// Gathers nodes until they can hold the job between them.
class UnevenPlacement {
 public:
  explicit UnevenPlacement(const Attempt& attempt)
      : attempt_(attempt), demand_(attempt.demand), search_(attempt), least_(even_share(demand_, 0)) {}

  Grants run() {
    for (const NodeId node : attempt_.required) {
      if (!search_.is_open(node) || !consider(node)) return {};
    }
    const Capacity needed = Capacity::needed_by(demand_, demand_.min_nodes);
    const std::size_t wanted = demand_.wants_most_nodes ? demand_.max_nodes : demand_.min_nodes;
    const auto is_enough = [&] { return picks_.size() >= wanted && capacity_.covers(needed); };
    if (!is_enough() && picks_.size() < demand_.max_nodes)
      search_.each_node(least_, Order::Filling, [&](NodeId node) { return consider(node) && is_enough(); });
    return capacity_.covers(needed) ? deal() : Grants();
  }

  bool has_passed_over_nodes() const { return has_passed_over_nodes_; }

 private:
  struct Pick {
    Grant least;
    Share most;
  };

  void count(const Pick& pick, int times) {
    search_.charge(pick.least, times);
    capacity_.add(pick.most, times);
  }

  // Adds the node. If the job has its most nodes already, the weakest makes way for a stronger one.
  bool consider(NodeId node) {
    auto least = search_.try_share(node, least_);
    if (!least) return false;
    Pick pick{std::move(*least), search_.largest_share(node)};
    if (picks_.size() == demand_.max_nodes) {
      has_passed_over_nodes_ = true;
      if (!weakest_) {
        weakest_ = std::ranges::min_element(picks_.begin() + std::ssize(attempt_.required), picks_.end(), std::less(),
                                            [](const Pick& other) { return strength(other.most); });
      }
      if (strength((*weakest_)->most) >= strength(pick.most)) return false;
      count(**weakest_, -1);
      picks_.erase(*weakest_);
      weakest_.reset();
    }
    count(picks_.emplace_back(std::move(pick)), 1);
    return true;
  }

  // Each node takes what it can, as long as the least share is left for each of the others.
  Grants deal() {
    for (const Pick& pick : picks_) search_.charge(pick.least, -1);
    Grants grants;
    Share left = even_share(demand_, 1);
    for (const Pick& pick : picks_) {
      const auto later_nodes = static_cast<std::uint32_t>(picks_.size() - grants.size() - 1);
      Share share = least_;
      if (demand_.tasks > 0) share.tasks = std::min(pick.most.tasks, left.tasks - later_nodes * least_.tasks);
      left.tasks -= share.tasks;
      for (std::size_t at = 0; at < share.job_devices.size(); ++at) {
        if (demand_.devices[at].per != Per::Job) continue;
        share.job_devices[at] = std::min(pick.most.job_devices[at], left.job_devices[at] - later_nodes);
        left.job_devices[at] -= share.job_devices[at];
      }
      auto grant = search_.try_share(pick.least.node, share);
      if (!grant) return {};
      search_.charge(grants.emplace_back(std::move(*grant)));
    }
    return grants;
  }

  const Attempt& attempt_;
  const Demand& demand_;
  Search search_;
  Share least_;
  Capacity capacity_;
  std::vector<Pick> picks_;
  std::optional<std::vector<Pick>::iterator> weakest_;
  bool has_passed_over_nodes_ = false;
};

Grants place_unevenly(const Attempt& attempt) {
  UnevenPlacement placement(attempt);
  Grants grants = placement.run();
  if (!grants.empty() || !placement.has_passed_over_nodes()) return grants;
  const std::vector<NodeId> mixed = mix_nodes(attempt);
  if (mixed.empty()) return grants;
  const Attempt settled = attempt.requiring(mixed);
  return UnevenPlacement(settled).run();
}

}  // namespace

Grants spread(const Attempt& attempt) {
  const Demand& demand = attempt.demand;
  const auto count = std::max(demand.min_nodes, static_cast<std::uint32_t>(attempt.required.size()));
  if (count > demand.max_nodes) return {};
  const auto by_job = [](const DeviceDemand& wanted) { return wanted.per == Per::Job; };
  const auto divides = [&](const DeviceDemand& wanted) { return !by_job(wanted) || wanted.count % count == 0; };
  const bool has_totals = demand.tasks > 0 || std::ranges::any_of(demand.devices, by_job);
  const bool can_be_even = !has_totals || (!demand.wants_most_nodes && demand.tasks % count == 0 &&
                                           std::ranges::all_of(demand.devices, divides));
  Grants grants = can_be_even ? place_evenly(attempt, count) : Grants();
  if (grants.empty() && has_totals && demand.max_nodes > 1) grants = place_unevenly(attempt);
  return grants;
}

}  // namespace trestle::engine
