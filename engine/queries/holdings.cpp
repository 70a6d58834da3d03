#include "engine/queries/holdings.h"

#include <absl/container/flat_hash_map.h>

#include <algorithm>

namespace trestle::engine {
namespace {

constexpr std::size_t max_holders = 5;

// What a run's end takes off the gauge, if that can be said of it alone.
std::optional<std::int64_t> share_of(const Gauge& gauge, const Run& run, Time now) {
  const Assignment& assignment = *run.assignment;
  if (gauge.measure == Measure::RunningJobs) return 1;
  if (gauge.measure == Measure::Tres) return assignment.tres[gauge.tres];
  if (!gauge.reads_bookings()) return std::nullopt;
  Tally tally{.tracking = {.bookings = true}};
  tally.load.book(assignment.tres, 1, assignment.usage_factor, run.deadline());
  return tally.read({gauge.measure, gauge.tres, gauge.adds_bookings}, now);
}

// Ends the holdings in the order of their deadlines, until `end` says that it is enough.
template <class Holding, class End>
std::optional<Time> end_until_enough(std::vector<Holding> holdings, End end) {
  std::erase_if(holdings, [](const Holding& each) { return each.deadline == Time::max(); });
  std::ranges::make_heap(holdings, std::greater(), &Holding::deadline);
  for (; !holdings.empty(); holdings.pop_back()) {
    std::ranges::pop_heap(holdings, std::greater(), &Holding::deadline);
    if (end(*holdings.back().run)) return holdings.back().deadline;
  }
  return std::nullopt;
}

}  // namespace

const std::vector<Holdings::Holding>& Holdings::all() {
  if (!all_.empty()) return all_;
  all_.reserve(state_.runs.size());
  state_.runs.for_each([&](const Run& run) { all_.push_back({{}, {}, &run}); });
  pipeline(
      all_, [](const Holding& each) { prefetch_bytes(each.run, sizeof(Run) - sizeof(Grants)); },
      [](const Holding& each) { prefetch(each.run->assignment.get()); },
      [](Holding& each) {
        each.terms = each.run->assignment->terms;
        each.deadline = each.run->assignment->time_limit == unlimited_time ? Time::max() : each.run->deadline();
      });
  return all_;
}

void Holdings::add_holders(Blocker& blocker, const Finding& finding, const Privacy& privacy) {
  const Check& check = *finding.check;
  const Time now = state_.head.time;
  std::vector<std::optional<bool>> is_charged(state_.terms.size());
  std::vector<Holding> charged;
  absl::flat_hash_map<JobId, std::pair<std::int64_t, const Profile*>> by_job;
  for (const Holding& each : all()) {
    std::optional<bool>& known = is_charged[raw(each.terms)];
    if (!known) known = state_.terms[each.terms]->is_charged_to(*check.counter);
    const std::int64_t share = *known ? share_of(check.gauge, *each.run, now).value_or(0) : 0;
    if (share == 0) continue;
    charged.push_back(each);
    auto& [amount, profile] = by_job[each.run->assignment->job];
    amount += share;
    profile = each.run->assignment->profile.get();
  }

  std::vector<std::pair<std::int64_t, JobId>> largest;
  for (const auto& [job, held] : by_job) largest.emplace_back(-held.first, job);
  std::ranges::make_heap(largest, std::greater());
  for (; !largest.empty() && blocker.holders.size() < max_holders; largest.pop_back()) {
    std::ranges::pop_heap(largest, std::greater());
    const auto& [amount, profile] = by_job[largest.back().second];
    const std::string& user = profile->submission->origin->user;
    if (privacy.shows_job(*profile) && privacy.shows_usage_of(user, profile->settings.account)) {
      blocker.holders.push_back({largest.back().second, user, amount});
    }
  }

  // Shared nodes, and bookings that turn into spending, are not freed run by run.
  if (check.gauge.counts_nodes() || check.gauge.reads_usage()) return;
  std::int64_t excess = finding.used + finding.asked - check.cap;
  blocker.clears_by = end_until_enough(
      std::move(charged), [&](const Run& run) { return (excess -= *share_of(check.gauge, run, now)) <= 0; });
}

NodeCensus count_nodes(const State& state, Forecasts& forecasts, const Job& job, const Profile& profile,
                       const Route& route) {
  const Demand& demand = *route.demand;
  const auto fence = forecasts.fence_for(job, profile, route, first_index(job, profile));
  const auto front_fence = forecasts.fence_for(job, profile, route, first_index(job, profile), true);
  const Cluster& cluster = *state.cluster;
  const Partition& partition = cluster.partition(demand.partition);
  NodeCensus census{partition.config->name, demand.min_nodes};
  const bool takes_only_named = demand.required_nodes.size() == demand.max_nodes;
  for (const NodeId node : partition.nodes) {
    const auto holds = [&](const NodeLedger& ledger) {
      return holds_least_share(demand, node, cluster.hardware(node), ledger);
    };
    if (std::ranges::binary_search(demand.excluded_nodes, node) ||
        (takes_only_named && !std::ranges::binary_search(demand.required_nodes, node))) {
      ++census.excluded;
    } else if (!demand.may_use(node) || !holds({})) {
      ++census.too_small;
    } else if (!state.is_in_service(node)) {
      ++census.drained;
    } else if (!state.node_status[node].responding) {
      ++census.not_responding;
    } else if (!holds(state.nodes[node])) {
      ++census.busy;
    } else if (!fence || holds(fence->ledger(node))) {
      ++census.free;
    } else {
      ++(holds(front_fence->ledger(node)) ? census.planned : census.reserved);
    }
  }
  return census;
}

}  // namespace trestle::engine
