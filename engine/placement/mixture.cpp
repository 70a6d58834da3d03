// The nodes with the most devices may lack the CPUs. For a job with a total of each, this sorts the nodes into kinds by
// their room and the quotas that they suit, and tries how many to take of each kind.
#include <algorithm>
#include <map>

#include "engine/placement/search.h"

namespace trestle::engine {
namespace {

class Mixture {
 public:
  explicit Mixture(const Attempt& attempt)
      : attempt_(attempt), chosen_(attempt.required.begin(), attempt.required.end()) {
    const Search search(attempt);
    for (const NodeId node : attempt.required) sum_.add(search.largest_share(node));
    std::map<std::vector<std::uint32_t>, Kind, std::greater<>> by_strength;
    std::size_t count = chosen_.size();
    search.each_node(even_share(attempt.demand, 0), Order::Filling, [&](NodeId node) {
      const auto most = search.room_on(node);
      if (!most) return false;
      std::vector<std::uint32_t> key(most->job_devices.begin(), most->job_devices.end());
      key.insert(key.end(), {most->tasks, quotas_suited(attempt.quotas, node)});
      by_strength.try_emplace(std::move(key), Kind{*most, *most}).first->second.nodes.push_back(node);
      ++count;
      return false;
    });
    needed_ = Capacity::needed_by(attempt.demand, std::min<std::size_t>(count, attempt.demand.max_nodes));
    for (auto& [key, kind] : by_strength) {
      if (kinds_.size() < max_kinds) kinds_.push_back(std::move(kind));
    }
    for (std::size_t at = kinds_.size(); at-- > 1;) {
      Share& best = kinds_[at - 1].best_from_here;
      const Share& later = kinds_[at].best_from_here;
      best.tasks = std::max(best.tasks, later.tasks);
      std::ranges::transform(best.job_devices, later.job_devices, best.job_devices.begin(), std::ranges::max);
    }
  }

  std::vector<NodeId> find() && {
    if (!extend(0)) return {};
    std::ranges::sort(chosen_);
    return std::move(chosen_);
  }

 private:
  static constexpr std::size_t max_kinds = 1000;
  static constexpr std::int64_t max_steps = 100'000;  // One for each count tried, and each node in it.

  struct Kind {
    Share most;
    Share best_from_here;
    std::vector<NodeId> nodes;
  };

  bool extend(std::size_t at) {
    const std::int64_t open = needed_.nodes - sum_.nodes;
    if (open <= 0) return sum_.covers(needed_) && serves_quotas(attempt_.requiring(chosen_));
    if (at == kinds_.size()) return false;
    const Kind& kind = kinds_[at];
    Capacity at_best = sum_;
    at_best.add(kind.best_from_here, open);
    if (!at_best.covers(needed_)) return false;

    const std::int64_t most = std::min<std::int64_t>(open, std::ssize(kind.nodes));
    chosen_.insert(chosen_.end(), kind.nodes.begin(), kind.nodes.begin() + most);
    sum_.add(kind.most, most);
    steps_ += most + 1;
    for (std::int64_t count = most; steps_ <= max_steps; --count) {
      if (extend(at + 1)) return true;
      if (count == 0) break;
      chosen_.pop_back();
      sum_.add(kind.most, -1);
      if (!attempt_.quotas.empty()) steps_ += needed_.nodes;
    }
    return false;
  }

  const Attempt& attempt_;
  Capacity needed_;
  Capacity sum_;
  std::vector<NodeId> chosen_;
  std::vector<Kind> kinds_;
  std::int64_t steps_ = 0;
};

}  // namespace

std::vector<NodeId> mix_nodes(const Attempt& attempt) {
  const auto device_totals = std::ranges::count(attempt.demand.devices, Per::Job, &DeviceDemand::per);
  if (device_totals + (attempt.demand.tasks > 0 ? 1 : 0) < 2) return {};
  return Mixture(attempt).find();
}

}  // namespace trestle::engine
