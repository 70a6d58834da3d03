// Places a job under the lowest switch that can hold it, and of those the one with the fewest nodes to spare.
#include <absl/container/flat_hash_map.h>

#include <algorithm>
#include <iterator>

#include "engine/placement/search.h"

namespace trestle::engine {
namespace {

struct Leaf {
  SwitchId id = 0;
  std::vector<NodeId> nodes;
  bool is_required = false;
  std::optional<Capacity> capacity;
};

struct Subtree {
  SwitchId id = 0;
  std::size_t nodes = 0;
  std::size_t required_leaves = 0;
  std::vector<Leaf*> leaves;
};

class SwitchFit {
 public:
  SwitchFit(const Attempt& attempt, const std::vector<NodeId>& candidates, std::size_t wanted)
      : attempt_(attempt),
        topology_(attempt.nodes.cluster.topology()),
        wanted_(wanted),
        needed_(Capacity::needed_by(attempt.demand, wanted)) {
    absl::flat_hash_map<SwitchId, std::size_t> places;
    Leaf* leaf = nullptr;
    for (const NodeId node : candidates) {
      if (const SwitchId id = topology_.leaf_of(node); leaf == nullptr || leaf->id != id) {
        const auto [place, is_new] = places.try_emplace(id, leaves_.size());
        leaf = is_new ? &leaves_.emplace_back(Leaf{id}) : &leaves_[place->second];
      }
      leaf->nodes.push_back(node);
    }
    for (const NodeId node : attempt.required) leaves_[places[topology_.leaf_of(node)]].is_required = true;
  }

  Grants run() {
    for (Subtree& subtree : subtrees()) {
      if (best_.size() >= wanted_) break;
      if (subtree.nodes <= best_.size()) continue;
      if (topology_.level(subtree.id) == 0) {
        try_among(subtree.leaves.front()->nodes);
      } else if (subtree.leaves.size() > 1 && attempt_.demand.max_switches != 1) {
        try_several(subtree.leaves);
      }
    }
    return std::move(best_);
  }

 private:
  // Those that have the required nodes and enough others, the best first.
  std::vector<Subtree> subtrees() {
    std::vector<Subtree> subtrees;
    absl::flat_hash_map<SwitchId, std::size_t> places;
    for (Leaf& leaf : leaves_) {
      for (const SwitchId id : topology_.reach(leaf.id)) {
        const auto [place, is_new] = places.try_emplace(id, subtrees.size());
        Subtree& subtree = is_new ? subtrees.emplace_back(Subtree{id}) : subtrees[place->second];
        subtree.nodes += leaf.nodes.size();
        subtree.required_leaves += leaf.is_required ? 1 : 0;
        subtree.leaves.push_back(&leaf);
      }
    }
    const auto required = static_cast<std::size_t>(std::ranges::count(leaves_, true, &Leaf::is_required));
    std::erase_if(subtrees, [&](const Subtree& subtree) {
      return subtree.nodes < attempt_.demand.min_nodes || subtree.required_leaves < required ||
             required > most_leaves();
    });
    std::ranges::sort(subtrees, {}, [&](const Subtree& subtree) {
      return std::tuple(topology_.level(subtree.id), subtree.nodes, subtree.id);
    });
    return subtrees;
  }

  std::size_t most_leaves() const {
    return attempt_.demand.max_switches > 0 ? attempt_.demand.max_switches : leaves_.size();
  }

  void try_among(const std::vector<NodeId>& nodes) {
    Grants grants = meet_quotas(attempt_.among(nodes));
    if (grants.size() > best_.size()) best_ = std::move(grants);
  }

  void try_leaves(std::span<Leaf* const> leaves) {
    std::vector<NodeId> nodes;
    for (const Leaf* leaf : leaves) nodes.insert(nodes.end(), leaf->nodes.begin(), leaf->nodes.end());
    try_among(nodes);
  }

  void try_several(std::vector<Leaf*>& leaves) {
    const Search search(attempt_);
    for (Leaf* leaf : leaves) {
      if (leaf->capacity) continue;
      leaf->capacity.emplace();
      for (const NodeId node : leaf->nodes) {
        if (const auto most = search.room_on(node)) leaf->capacity->add(*most);
      }
    }
    std::ranges::stable_sort(leaves, std::greater(), [](const Leaf* leaf) {
      return std::tuple(leaf->is_required, strength(*leaf->capacity), leaf->capacity->nodes);
    });
    std::vector<Leaf*> fitted = leaves;
    end_with_best_fit(fitted);
    try_leaves(std::span(fitted).first(std::min(fitted.size(), most_leaves())));
    if (best_.size() >= wanted_ || leaves.size() <= most_leaves()) return;

    // The bound left some leaves out, and the strongest need not be those that have the nodes or the features.
    std::vector<Leaf*> chosen;
    try_combinations(leaves, chosen);
    std::ranges::stable_sort(leaves, std::greater(),
                             [](const Leaf* leaf) { return std::pair(leaf->is_required, leaf->capacity->nodes); });
    if (best_.size() < wanted_) try_leaves(std::span(leaves).first(most_leaves()));
  }

  // The largest leaves go first, so that the job spans few. The last part goes to the smallest leaf that holds it.
  void end_with_best_fit(std::vector<Leaf*>& leaves) const {
    Capacity sum;
    const auto completes = [&](const Leaf* leaf) {
      Capacity with = sum;
      with.add(*leaf->capacity);
      return with.covers(needed_);
    };
    for (auto next = leaves.begin(); next != leaves.end(); ++next) {
      if (!(*next)->is_required && completes(*next)) {
        auto smallest = next;
        for (auto other = next + 1; other != leaves.end(); ++other) {
          if (completes(*other) && (*other)->capacity->nodes < (*smallest)->capacity->nodes) smallest = other;
        }
        std::rotate(next, smallest, smallest + 1);
        return;
      }
      sum.add(*(*next)->capacity);
    }
  }

  void try_combinations(std::span<Leaf* const> rest, std::vector<Leaf*>& chosen) {
    if (chosen.size() == most_leaves()) {
      ++combinations_;
      Capacity sum;
      for (const Leaf* leaf : chosen) sum.add(*leaf->capacity);
      const auto least_nodes = std::max<std::size_t>(attempt_.demand.min_nodes, best_.size() + 1);
      if (sum.covers(Capacity::needed_by(attempt_.demand, least_nodes))) try_leaves(chosen);
      return;
    }
    for (std::size_t at = 0; at + most_leaves() - chosen.size() <= rest.size(); ++at) {
      if (best_.size() >= wanted_ || combinations_ >= max_combinations) return;
      chosen.push_back(rest[at]);
      try_combinations(rest.subspan(at + 1), chosen);
      chosen.pop_back();
      if (rest[at]->is_required) return;
    }
  }

  static constexpr int max_combinations = 64;

  const Attempt& attempt_;
  const Topology& topology_;
  std::size_t wanted_;
  Capacity needed_;
  std::vector<Leaf> leaves_;
  Grants best_;
  int combinations_ = 0;
};

}  // namespace

Grants fit_to_switches(const Attempt& attempt, const std::vector<NodeId>& candidates, std::size_t wanted) {
  return SwitchFit(attempt, candidates, wanted).run();
}

}  // namespace trestle::engine
