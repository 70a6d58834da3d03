#include "engine/priority/fair_share.h"

#include <algorithm>
#include <cmath>
#include <limits>

namespace trestle::engine {
namespace {

using Node = std::uint32_t;  // An association's id.

constexpr double infinity = std::numeric_limits<double>::infinity();

double part(double amount, double whole) { return whole > 0 ? amount / whole : 0; }

// Equal usage that was added up in another order differs in its last digits.
bool is_tie(double left, double right) {
  constexpr double tolerance = 1e-9;
  return left == right || std::abs(left - right) < tolerance * std::min(left, right);
}

class ShareTree {
 public:
  ShareTree(const Policy& policy, std::span<const double> usage, const PriorityConfig& config)
      : records_(policy.all_associations()),
        config_(config),
        is_fair_tree_(uses_fair_tree(config)),
        is_depth_oblivious_(config.has_flag("DEPTH_OBLIVIOUS")),
        root_(raw(*policy.find_account(root_name))),
        children_(records_.size()),
        shares_(records_.size()) {
    for (Node node = 0; node < records_.size(); ++node) {
      if (!records_[node]) continue;
      if (node < usage.size()) shares_[node].usage = std::max(usage[node], 0.0);
      if (is_user(node)) ++users_;
      if (const auto parent = policy.find_account(is_user(node) ? records_[node]->account : records_[node]->parent))
        children_[raw(*parent)].push_back(node);
    }
  }

  std::vector<Share> divide() && {
    add_up(root_);
    Share& root = shares_[root_];
    root.shares = root.normalised_usage = root.effective_usage = 1;
    root.factor = is_fair_tree_ ? 0 : classic_factor(root);
    divide_below(root_);
    if (is_fair_tree_) {
      unranked_ = rank_ = users_;
      rank(std::move(children_[root_]), false);
    }
    return std::move(shares_);
  }

 private:
  bool is_user(Node node) const { return !records_[node]->user.empty(); }
  bool defers(Node node) const { return records_[node]->shares == shares_of_parent; }

  // An account keeps the usage of those that have left it, and one that has moved brings its own along.
  double add_up(Node node) {
    double below = 0;
    for (const Node child : children_[node]) below += add_up(child);
    return shares_[node].usage = std::max(shares_[node].usage, below);
  }

  void divide_below(Node parent) {
    // Those below an account with Fairshare=parent compete with its siblings.
    std::vector<Node>& siblings = children_[parent];
    double all_shares = 0;
    double all_usage = 0;
    for (std::size_t at = 0; at < siblings.size(); ++at) {
      const Node node = siblings[at];
      if (!defers(node)) {
        all_shares += records_[node]->shares;
        all_usage += shares_[node].usage;
      }
      if (!defers(node) || is_user(node)) continue;
      siblings.insert(siblings.end(), children_[node].begin(), children_[node].end());
      children_[node].clear();
    }
    const Share& above = shares_[parent];
    for (const Node node : siblings) {
      Share& share = shares_[node];
      share.normalised_usage = part(share.usage, shares_[root_].usage);
      const double among_siblings = part(records_[node]->shares, all_shares);
      if (is_fair_tree_) {
        share.shares = defers(node) ? above.shares : among_siblings;
        share.effective_usage = part(share.usage, above.usage);
        share.level = level_of(share, defers(node));
      } else {
        share.shares = above.shares * (defers(node) ? 1 : among_siblings);
        share.effective_usage = defers(node)      ? above.effective_usage
                                : parent == root_ ? share.normalised_usage
                                : is_depth_oblivious_
                                    ? oblivious_usage(share, above, part(all_usage, shares_[root_].usage))
                                    : std::lerp(share.normalised_usage, above.effective_usage, among_siblings);
        share.factor = classic_factor(share);
      }
      divide_below(node);
    }
  }

  static double level_of(const Share& share, bool defers_to_parent) {
    if (defers_to_parent) return infinity;
    if (share.shares == 0) return 0;
    return share.effective_usage > 0 ? share.shares / share.effective_usage : infinity;
  }

  double classic_factor(const Share& share) const {
    return share.shares > 0 ? std::exp2(-share.effective_usage / share.shares / config_.dampening) : 0;
  }

  // The parent's ratio of usage to shares, times the association's own among its siblings. Where the two point in
  // opposite directions, the second counts for less the further the parent is from its target.
  static double oblivious_usage(const Share& share, const Share& above, double usage_of_siblings) {
    if (share.shares == 0 || above.effective_usage == 0) return share.normalised_usage;
    if (share.normalised_usage == 0) return 0;
    constexpr double steepness = 5;
    const double of_parent = above.effective_usage / above.shares;
    const double local = (share.normalised_usage / share.shares) / (usage_of_siblings / above.shares);
    const bool agree = std::log(of_parent) * std::log(local) >= 0;
    const double power = agree ? 1 : 1 / (1 + std::pow(steepness * std::log(of_parent), 2));
    return of_parent * std::pow(local, power) * share.shares;
  }

  // Ranks all users below `siblings`, best first. Users that tie share a rank, accounts that tie pool their children,
  // and a user that ties with an account shares the rank of its best user.
  void rank(std::vector<Node> siblings, bool ties_with_last) {
    std::ranges::sort(siblings, [&](Node left, Node right) { return shares_[left].level > shares_[right].level; });
    for (auto node = siblings.begin(); node != siblings.end();) {
      std::vector<Node> pooled;
      const std::size_t unranked_before = unranked_;
      for (const double level = shares_[*node].level; node != siblings.end() && is_tie(shares_[*node].level, level);
           ++node) {
        pooled.insert(pooled.end(), children_[*node].begin(), children_[*node].end());
        if (!is_user(*node)) continue;
        if (!std::exchange(ties_with_last, true)) rank_ = unranked_;
        shares_[*node].factor = static_cast<double>(rank_) / static_cast<double>(users_);
        --unranked_;
      }
      if (!pooled.empty()) rank(std::move(pooled), ties_with_last);
      if (unranked_ < unranked_before) ties_with_last = false;
    }
  }

  const std::vector<std::optional<Association>>& records_;
  const PriorityConfig& config_;
  bool is_fair_tree_;
  bool is_depth_oblivious_;
  Node root_;
  std::vector<std::vector<Node>> children_;
  std::vector<Share> shares_;
  std::size_t users_ = 0;
  std::size_t unranked_ = 0;
  std::size_t rank_ = 0;  // Of the last user.
};

}  // namespace

std::vector<double> billed_usage(const Counters& counters, const Tallies& tallies, Time now) {
  std::vector<double> usage;
  counters.for_each([&](CounterId id, const Counter& counter) {
    const Source owner = counter.key.owner;
    if (owner.authority != Authority::Association) return;
    if (usage.size() <= owner.id) usage.resize(owner.id + 1);
    usage[owner.id] = tallies[id].seconds_spent(meter_of(billing_tres), now);
  });
  return usage;
}

std::vector<Share> divide_shares(const Policy& policy, std::span<const double> usage, const PriorityConfig& config) {
  return ShareTree(policy, usage, config).divide();
}

}  // namespace trestle::engine
