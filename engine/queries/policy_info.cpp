// Describes the QOS, the account tree and the users, with what their counters hold.
#include <algorithm>
#include <map>
#include <tuple>

#include "engine/base/lists.h"
#include "engine/limits/precedence.h"
#include "engine/queries/queries.h"

namespace trestle::engine {
namespace {

// Counters keep their distinct nodes only under a limit, so for show they are counted from the runs.
std::vector<std::int64_t> count_distinct_nodes(const State& state) {
  std::vector<std::pair<NodeId, TermsId>> uses;
  state.runs.for_each([&](const Run& run) {
    for (const Grant& grant : run.grants) uses.emplace_back(grant.node, run.assignment->terms);
  });
  sort_and_deduplicate(uses);
  std::vector<std::int64_t> counts(state.counters.size());
  std::vector<std::optional<NodeId>> latest(state.counters.size());
  for (const auto& [node, terms] : uses) {
    for (const Charge& charge : state.terms[terms]->charges) {
      if (std::exchange(latest[raw(charge.counter)], node) != node) ++counts[raw(charge.counter)];
    }
  }
  return counts;
}

std::map<CounterKey, Usage> read_counters(const State& state) {
  const std::vector<std::int64_t> distinct_nodes = count_distinct_nodes(state);
  std::map<CounterKey, Usage> all;
  state.counters.for_each([&](CounterId id, const Counter& counter) {
    const Load& load = state.tallies[id].load;
    Usage& usage = all[counter.key] = {counter.key.holder, load.running, load.running + load.waiting};
    for (TresId tres = 0; tres < state.cluster->tres().size(); ++tres) usage.tres.push_back(load.tres[tres]);
    const Tally& tally = state.tallies[id];
    const Time now = state.head.time;
    for (TresId tres = 0; tres < state.cluster->tres().size(); ++tres) {
      if (counter.tracking.usage) usage.spent_minutes.push_back(tally.read({Measure::SpentMinutes, tres}, now));
      if (counter.tracking.bookings) usage.booked_minutes.push_back(tally.read({Measure::BookedMinutes, tres}, now));
    }
    if (counter.tracking.usage) usage.spent_wall_minutes = tally.read({Measure::SpentWall}, now);
    usage.accruing_jobs = state.accruing[id];
    usage.tres[node_tres] = distinct_nodes[raw(id)];
  });
  return all;
}

class Describer {
 public:
  Describer(const State& state, const PolicyQuery& query) : policy_(*state.policy), with_usage_(query.with_usage) {
    if (query.with_usage) counters_ = read_counters(state);
    info_.cluster = state.cluster->config().cluster_name;
    info_.tres = state.cluster->tres().names();
  }

  PolicyInfo run() && {
    for (std::uint32_t id = 0; id < policy_.all_qos().size(); ++id) {
      if (policy_.has(QosId{id})) add_qos(QosId{id});
    }
    for (std::uint32_t id = 0; id < policy_.all_associations().size(); ++id) {
      const auto& association = policy_.all_associations()[id];
      if (association)
        children_[association->user.empty() ? association->parent : association->account].push_back(AssociationId{id});
    }
    add_tree(*policy_.find_account(root_name), 0);
    for (const auto& [name, member] : policy_.members()) info_.users.push_back(member.user);
    return std::move(info_);
  }

 private:
  Usage usage_of(const CounterKey& key) const {
    const auto place = counters_.find(key);
    if (place != counters_.end()) return place->second;
    if (!with_usage_) return {};
    const std::vector<std::int64_t> zeros(info_.tres.size());
    return {.tres = zeros, .spent_minutes = zeros, .booked_minutes = zeros, .spent_wall_minutes = 0};
  }

  void add_qos(QosId id) {
    const Source owner = Source::of(id);
    QosInfo& qos = info_.qos.emplace_back(QosInfo{raw(id) + 1, policy_[id], usage_of({owner})});
    for (auto place = counters_.lower_bound({owner, Scope{}}); place != counters_.end() && place->first.owner == owner;
         ++place) {
      const Scope scope = place->first.scope;
      if (scope == Scope::Group) continue;
      (scope == Scope::Account ? qos.accounts : qos.users).emplace_back(place->second).limits =
          limits_on(place->first, policy_);
    }
  }

  void add_tree(AssociationId id, std::uint32_t depth) {
    const Association& own = policy_[id];
    info_.associations.push_back({raw(id) + 1, depth, own, policy_.effective(own), usage_of({Source::of(id)})});
    if (!own.user.empty()) return;
    std::vector<AssociationId>& below = children_[own.account];
    std::ranges::sort(below, {}, [&](AssociationId child) {
      const Association& each = policy_[child];
      return std::tuple<bool, std::string_view, std::string_view, std::string_view>(each.user.empty(), each.user,
                                                                                    each.account, each.partition);
    });
    for (const AssociationId child : below) add_tree(child, depth + 1);
  }

  const Policy& policy_;
  bool with_usage_;
  std::map<CounterKey, Usage> counters_;
  std::map<std::string_view, std::vector<AssociationId>> children_;
  PolicyInfo info_;
};

}  // namespace

PolicyInfo describe_policy(const State& state, const PolicyQuery& query) { return Describer(state, query).run(); }

}  // namespace trestle::engine
