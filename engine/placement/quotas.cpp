// Finds the nodes for counts such as `[a*2&b*4]`. A node may have several of the features and serves one count, so
// this is a matching.
#include <algorithm>

#include "engine/base/lists.h"
#include "engine/placement/search.h"

namespace trestle::engine {
namespace {

// Takes each node offered that, with those before it changing places, serves one more place in a quota.
class Matching {
 public:
  explicit Matching(const Attempt& attempt)
      : quotas_(attempt.quotas), members_(quotas_.size()), nodes_(attempt.required.begin(), attempt.required.end()) {
    for (const Quota& quota : quotas_) missing_ += quota.count;
    for (const NodeId node : attempt.required) seat(node);
  }

  std::uint32_t missing() const { return missing_; }

  void offer(NodeId node) {
    if (missing_ > 0 && seat(node)) nodes_.push_back(node);
  }

  // Ascending, with the required.
  std::vector<NodeId> nodes() && {
    std::ranges::sort(nodes_);
    return std::move(nodes_);
  }

 private:
  using QuotaSet = std::uint32_t;

  bool seat(NodeId node) {
    QuotaSet tried = stuck_;
    if (!seat(quotas_suited(quotas_, node), tried)) {
      stuck_ = tried;
      return false;
    }
    --missing_;
    return true;
  }

  bool seat(QuotaSet suited, QuotaSet& tried) {
    for (std::size_t at = 0; at < quotas_.size(); ++at) {
      if ((suited >> at & 1U) == 0 || members_[at].size() == quotas_[at].count) continue;
      members_[at].push_back(suited);
      return true;
    }
    for (std::size_t at = 0; at < quotas_.size(); ++at) {
      if (((suited & ~tried) >> at & 1U) == 0) continue;
      tried |= QuotaSet{1} << at;
      for (QuotaSet& member : members_[at]) {
        if ((member & ~tried) == 0 || !seat(member, tried)) continue;
        member = suited;
        return true;
      }
    }
    return false;
  }

  std::span<const Quota> quotas_;
  std::vector<std::vector<QuotaSet>> members_;  // By quota. A node is known only by the quotas that it suits.
  std::vector<NodeId> nodes_;
  QuotaSet stuck_ = 0;  // These are full, and none of their nodes can move.
  std::uint32_t missing_ = 0;
};

Grants spread_around(const Attempt& attempt, Matching matching) {
  if (matching.missing() > 0) return {};
  const std::vector<NodeId> fixed = std::move(matching).nodes();
  return spread(attempt.requiring(fixed));
}

// No quota needs more candidates than all of them lack.
Grants with_first_nodes(const Attempt& attempt, const Share& share, Order order) {
  Matching matching(attempt);
  const std::uint32_t enough = matching.missing();
  std::vector<NodeId> offered;  // Ascending.
  for (const Quota& quota : attempt.quotas) {
    if (matching.missing() == 0) break;
    Attempt narrowed = attempt;
    narrowed.filter = &quota.filter;
    const Search search(narrowed);
    std::vector<NodeId> found;
    search.each_node(share, order, [&](NodeId node) {
      if (search.try_share(node, share)) found.push_back(node);
      return found.size() == enough;
    });
    for (const NodeId node : found) {
      if (!std::ranges::binary_search(offered, node)) matching.offer(node);
    }
    offered.insert(offered.end(), found.begin(), found.end());
    sort_and_deduplicate(offered);
  }
  return spread_around(attempt, std::move(matching));
}

Grants with_strongest_nodes(const Attempt& attempt) {
  const Search search(attempt);
  std::vector<std::pair<Share, NodeId>> rooms;
  search.each_node(even_share(attempt.demand, 0), Order::Filling, [&](NodeId node) {
    auto most = quotas_suited(attempt.quotas, node) != 0 ? search.room_on(node) : std::nullopt;
    if (most) rooms.emplace_back(std::move(*most), node);
    return false;
  });
  std::ranges::stable_sort(rooms, std::greater(), [](const auto& room) { return strength(room.first); });
  Matching matching(attempt);
  for (const auto& [most, node] : rooms) matching.offer(node);
  return spread_around(attempt, std::move(matching));
}

}  // namespace

std::uint32_t quotas_suited(std::span<const Quota> quotas, NodeId node) {
  std::uint32_t suited = 0;
  for (std::size_t at = 0; at < quotas.size(); ++at) suited |= (quotas[at].filter.contains(node) ? 1U : 0U) << at;
  return suited;
}

bool serves_quotas(const Attempt& attempt) { return attempt.quotas.empty() || Matching(attempt).missing() == 0; }

Grants meet_quotas(const Attempt& attempt) {
  if (attempt.quotas.empty()) return spread(attempt);
  const Demand& demand = attempt.demand;
  Grants grants;
  if (demand.min_nodes == 1 && !demand.wants_most_nodes && attempt.quotas.size() == 1 && attempt.quotas[0].count == 1) {
    grants = with_first_nodes(attempt, even_share(demand, 1), Order::Packing);
    if (!grants.empty() || demand.max_nodes == 1) return grants;
  }
  grants = with_first_nodes(attempt, even_share(demand, 0), Order::Filling);
  if (!grants.empty() || even_share(demand, 0) == even_share(demand, 1)) return grants;
  grants = with_strongest_nodes(attempt);
  if (!grants.empty()) return grants;
  const std::vector<NodeId> mixed = mix_nodes(attempt);
  return mixed.empty() ? Grants() : spread(attempt.requiring(mixed));
}

}  // namespace trestle::engine
