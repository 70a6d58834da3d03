// Places a job on nodes that follow one another in the configuration.
#include <algorithm>

#include "engine/base/lists.h"
#include "engine/placement/search.h"

namespace trestle::engine {
namespace {

class Windows {
 public:
  Windows(const Attempt& attempt, std::vector<NodeId> candidates)
      : attempt_(attempt), search_(attempt), nodes_(std::move(candidates)), rooms_(nodes_.size()) {
    std::ranges::sort(nodes_);
  }

  Grants run(std::size_t wanted) {
    Grants best;
    for (std::size_t first = 0; first < nodes_.size() && best.size() < wanted;) {
      if (!attempt_.required.empty() && nodes_[first] > attempt_.required.front()) break;
      Window window;
      while (grow(window, first)) {
        const bool is_last_chance = window.size >= wanted;
        if (!attempt_.demand.wants_most_nodes || is_last_chance) try_out(window, first, best);
        if (best.size() >= wanted) return best;
      }
      if (attempt_.demand.wants_most_nodes) try_out(window, first, best);
      // If a gap ended this window, those that start inside it have only less.
      first += window.met_gap ? std::max<std::size_t>(window.size, 1) : 1;
    }
    return best;
  }

 private:
  struct Window {
    std::size_t size = 0;
    bool met_gap = false;
    Capacity capacity;
    std::vector<SwitchId> leaves;
    absl::InlinedVector<std::uint32_t, 4> suited;  // By quota.
  };

  // Worked out on first use, as the first windows usually do.
  const std::optional<Share>& room(std::size_t at) {
    if (!rooms_[at]) rooms_[at] = search_.room_on(nodes_[at]);
    return *rooms_[at];
  }

  bool grow(Window& window, std::size_t first) {
    if (window.size == attempt_.demand.max_nodes) return false;
    const std::size_t at = first + window.size;
    window.met_gap = at == nodes_.size() || raw(nodes_[at]) != raw(nodes_[first]) + window.size || !room(at);
    if (window.met_gap) return false;
    const Topology& topology = attempt_.nodes.cluster.topology();
    if (!topology.empty() && !contains(window.leaves, topology.leaf_of(nodes_[at]))) {
      window.leaves.push_back(topology.leaf_of(nodes_[at]));
      const std::uint32_t most = attempt_.demand.max_switches;
      if ((most > 0 && window.leaves.size() > most) || !topology.connects(window.leaves)) return false;
    }
    ++window.size;
    window.capacity.add(*room(at));
    window.suited.resize(attempt_.quotas.size());
    for (std::size_t quota = 0; quota < attempt_.quotas.size(); ++quota) {
      if (attempt_.quotas[quota].filter.contains(nodes_[at])) ++window.suited[quota];
    }
    return true;
  }

  void try_out(const Window& window, std::size_t first, Grants& best) const {
    if (window.size <= best.size() || !window.capacity.covers(needed_) ||
        !std::ranges::equal(window.suited, attempt_.quotas, std::greater_equal(), {}, &Quota::count))
      return;
    const auto members = std::span(nodes_).subspan(first, window.size);
    if (!attempt_.required.empty() && members.back() < attempt_.required.back()) return;
    const std::vector<NodeId> no_others;
    Grants grants = meet_quotas(attempt_.requiring(members).among(no_others));
    if (!grants.empty()) best = std::move(grants);
  }

  const Attempt& attempt_;
  Search search_;
  Capacity needed_ = Capacity::needed_by(attempt_.demand, attempt_.demand.min_nodes);
  std::vector<NodeId> nodes_;
  std::vector<std::optional<std::optional<Share>>> rooms_;
};

}  // namespace

Grants place_contiguously(const Attempt& attempt, std::vector<NodeId> candidates, std::size_t wanted) {
  return Windows(attempt, std::move(candidates)).run(wanted);
}

}  // namespace trestle::engine
