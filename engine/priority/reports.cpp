#include "engine/priority/reports.h"

#include "engine/priority/fair_share.h"
#include "engine/queries/privacy.h"
#include "engine/queries/queries.h"

namespace trestle::engine {
namespace {

PriorityFactors factors_of(const State& state, const Terms& terms, const ClassKey& key, const Entry& entry) {
  const Priorities& priorities = *state.priorities;
  PriorityFactors factors{terms.key.partition, (*state.policy)[terms.key.qos].name,
                          priority_of(priorities, terms, key, entry)};
  if (key.priority) return factors;
  const PriorityConfig& weights = *priorities.weights;
  factors.age = priorities.age_factor(entry.since);
  factors.association = terms.factors.association;
  if (weights.fair_share_weight > 0) factors.fair_share = priorities.fair_share_factor(terms.key.association);
  if (weights.size_weight > 0) factors.size = priorities.size_factor(key);
  if (weights.partition_weight > 0) factors.partition_factor = terms.factors.partition;
  if (weights.qos_weight > 0) factors.qos_factor = terms.factors.qos;
  for (const Priorities::WeightedTres& each : priorities.tres)
    factors.tres.push_back({state.cluster->tres().names()[each.tres], priorities.tres_factor(key, each.tres)});
  return factors;
}

// By association. Counters keep bookings only under a limit, so for show they are added up from the runs.
std::vector<Tally> count_bookings(const State& state) {
  std::vector<Load> loads(state.terms.size());
  state.runs.for_each([&](const Run& run) {
    const Assignment& assignment = *run.assignment;
    if (!run.is_overdue) loads[raw(assignment.terms)].book(assignment.tres, 1, assignment.usage_factor, run.deadline());
  });
  std::vector<Tally> tallies(state.policy->all_associations().size());
  state.terms.for_each([&](TermsId id, const auto& terms) {
    for (const Charge& charge : terms->charges) {
      if (const Source owner = state.counters[charge.counter].key.owner; owner.authority == Authority::Association)
        tallies[owner.id].add(loads[raw(id)], 1, {.bookings = true}, state.head.time);
    }
  });
  return tallies;
}

std::vector<TresAmount> named(const std::vector<std::int64_t>& amounts, const std::vector<std::string>& names) {
  std::vector<TresAmount> list;
  list.reserve(names.size());
  for (std::size_t at = 0; at < names.size(); ++at) list.push_back({names[at], at < amounts.size() ? amounts[at] : 0});
  return list;
}

}  // namespace

void add_priority(JobInfo& info, const State& state, const Job& job, const Profile& profile, bool with_factors) {
  const Entry entry = entry_of(*state.priorities, job.id, profile);
  for (const Route& route : profile.routes) {
    const Terms& terms = state.terms_of(route);
    info.priority_tier = std::max(info.priority_tier, terms.tier);
    if (profile.settings.hold != Hold::None) continue;
    const ClassKey key = class_of(job, profile, route);
    info.priority = std::max(info.priority, priority_of(*state.priorities, terms, key, entry));
    if (with_factors && is_queued(profile, route)) info.factors.push_back(factors_of(state, terms, key, entry));
  }
}

void add_priority(JobInfo& info, const State& state, const Job& job, const Run& run) {
  const Profile& profile = *run.assignment->profile;
  const Route& route = profile.routes[run.assignment->route];
  const Priorities& priorities = *state.priorities;
  Entry entry = entry_of(priorities, job.id, profile);
  if (entry.since < priorities.epoch && run.start < priorities.epoch) entry.since += priorities.epoch - run.start;
  info.priority = priority_of(priorities, state.terms_of(route), class_of(job, profile, route), entry);
  info.priority_tier = state.terms_of(route).tier;
}

ShareList list_shares(const State& state, const Caller& caller) {
  const PriorityConfig& config = *state.priorities->weights;
  const std::vector<Share> shares =
      divide_shares(*state.policy,
                    config.fair_share_weight > 0 ? state.priorities->usage
                                                 : billed_usage(state.counters, state.tallies, state.head.time),
                    config);
  const Privacy privacy(state, caller);
  PolicyInfo policy = describe_policy(state, {.with_usage = true});
  privacy.redact(policy);
  std::vector<std::string> own_accounts;
  for (const AssociationInfo& each : policy.associations) {
    if (each.own.user == caller.user) own_accounts.push_back(each.own.account);
  }

  const std::vector<Tally> bookings = count_bookings(state);
  ShareList list{.cluster = policy.cluster, .is_fair_tree = uses_fair_tree(config), .caller = caller.user};
  for (AssociationInfo& each : policy.associations) {
    Association& own = each.own;
    if (!privacy.shows_usage_of(own.user, own.account) && (!own.user.empty() || !contains(own_accounts, own.account)))
      continue;
    const Share& share = shares[each.id - 1];
    std::vector<std::int64_t> booked(policy.tres.size());
    for (TresId tres = 0; tres < booked.size(); ++tres)
      booked[tres] = bookings[each.id - 1].read({Measure::BookedMinutes, tres}, state.head.time);
    const bool has_factor = !own.user.empty() || !list.is_fair_tree;
    std::erase_if(own.limits, [](const LimitValue& value) { return value.limit != Limit::GrpTresMins; });
    list.shares.push_back({own.account, own.user, own.partition, each.depth, own.shares, share.shares, share.usage,
                           share.normalised_usage, share.effective_usage, share.level,
                           has_factor ? std::optional(share.factor) : std::nullopt, std::move(own.limits),
                           named(each.usage.spent_minutes, policy.tres), named(booked, policy.tres), each.id});
  }
  return list;
}

}  // namespace trestle::engine
