// Takes the first nodes that can hold a job between them, and deals out its tasks and devices.
#include <algorithm>
#include <map>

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

// The nodes with the most devices may lack the CPUs. This tries how many to take of each kind of node, by its room.
class Mixture {
 public:
  explicit Mixture(const Attempt& attempt)
      : needed_(Capacity::needed_by(attempt.demand, attempt.demand.max_nodes)),
        chosen_(attempt.required.begin(), attempt.required.end()) {
    const Search search(attempt);
    for (const NodeId node : attempt.required) sum_.add(search.largest_share(node));
    std::map<std::pair<std::vector<std::uint32_t>, std::uint32_t>, Kind, std::greater<>> by_strength;
    search.each_node(even_share(attempt.demand, 0), Order::Filling, [&](NodeId node) {
      const auto most = search.room_on(node);
      if (!most) return false;
      Kind& kind = by_strength[{{most->job_devices.begin(), most->job_devices.end()}, most->tasks}];
      kind.most = *most;
      kind.nodes.push_back(node);
      return false;
    });
    for (auto& [key, kind] : by_strength) {
      if (kinds_.size() < max_kinds) kinds_.push_back(std::move(kind));
    }
    for (std::size_t at = kinds_.size(); at-- > 0;) {
      Share& best = kinds_[at].best_from_here = kinds_[at].most;
      if (at + 1 == kinds_.size()) continue;
      const Share& later = kinds_[at + 1].best_from_here;
      best.tasks = std::max(best.tasks, later.tasks);
      std::ranges::transform(best.job_devices, later.job_devices, best.job_devices.begin(), std::ranges::max);
    }
  }

  // Ascending, with the required; or none.
  std::vector<NodeId> find() && {
    if (!extend(0)) return {};
    std::ranges::sort(chosen_);
    return std::move(chosen_);
  }

 private:
  static constexpr std::size_t max_kinds = 1000;
  static constexpr int max_steps = 20'000;

  struct Kind {
    Share most;
    Share best_from_here;
    std::vector<NodeId> nodes;
  };

  bool extend(std::size_t at) {
    const std::int64_t open = needed_.nodes - sum_.nodes;
    if (open == 0) return sum_.covers(needed_);
    if (at == kinds_.size()) return false;
    const Kind& kind = kinds_[at];
    Capacity at_best = sum_;
    at_best.add(kind.best_from_here, open);
    if (!at_best.covers(needed_)) return false;
    for (std::int64_t count = std::min<std::int64_t>(open, std::ssize(kind.nodes)); count >= 0; --count) {
      if (++steps_ > max_steps) break;
      sum_.add(kind.most, count);
      if (extend(at + 1)) {
        chosen_.insert(chosen_.end(), kind.nodes.begin(), kind.nodes.begin() + count);
        return true;
      }
      sum_.add(kind.most, -count);
    }
    return false;
  }

  Capacity needed_;
  Capacity sum_;
  std::vector<NodeId> chosen_;
  std::vector<Kind> kinds_;
  int steps_ = 0;
};

Grants place_unevenly(const Attempt& attempt) {
  UnevenPlacement placement(attempt);
  Grants grants = placement.run();
  const auto totals = std::ranges::count(attempt.demand.devices, Per::Job, &DeviceDemand::per);
  const bool has_several_totals = totals > (attempt.demand.tasks > 0 ? 0 : 1);
  if (!grants.empty() || !has_several_totals || !placement.has_passed_over_nodes()) return grants;
  const std::vector<NodeId> mixed = Mixture(attempt).find();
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
