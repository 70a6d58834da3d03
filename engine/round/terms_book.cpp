#include "engine/round/terms_book.h"

#include <absl/container/flat_hash_map.h>

#include <algorithm>
#include <cmath>
#include <map>
#include <numbers>

#include "engine/base/lists.h"
#include "engine/limits/precedence.h"
#include "engine/preemption/rules.h"

namespace trestle::engine {
namespace {

struct KeyHash {
  std::size_t operator()(const TermsKey& key) const { return absl::HashOf(key.association, key.qos, key.partition); }
  std::size_t operator()(const Source& key) const { return absl::HashOf(key.authority, key.id); }
  std::size_t operator()(const CounterKey& key) const {
    return absl::HashOf((*this)(key.owner), key.scope, key.holder);
  }
};

bool exists(Source owner, const Policy& policy) {
  return owner.authority == Authority::Qos ? policy.has(QosId{owner.id}) : policy.has(AssociationId{owner.id});
}

bool same_accounting(const Charge& left, const Charge& right) {
  return left.counter == right.counter && left.rules->tracking == right.rules->tracking;
}

}  // namespace

struct TermsBook::Ids {
  struct Owner {
    OwnerId id;
    std::uint32_t slots = 0;
  };

  absl::flat_hash_map<TermsKey, TermsId, KeyHash> terms;
  absl::flat_hash_map<CounterKey, CounterId, KeyHash> counters;
  absl::flat_hash_map<Source, Owner, KeyHash> owners;
  std::map<CounterRules, std::shared_ptr<const CounterRules>> rules;
};

TermsBook::TermsBook(State& state)
    : state_(state), ids_(std::make_unique<Ids>()), tops_(*state.policy, state.cluster->config()) {}

TermsBook::~TermsBook() = default;

TermsId TermsBook::find_or_add(const TermsKey& key) {
  const auto [place, is_new] = ids_->terms.try_emplace(key, next_id<TermsId>(state_.terms));
  if (is_new) state_.terms.push_back(std::make_shared<const Terms>(draw_up(key)));
  return place->second;
}

CounterId TermsBook::find_or_add(const CounterKey& key) {
  const auto [place, is_new] = ids_->counters.try_emplace(key, next_id<CounterId>(state_.counters));
  if (is_new) {
    Ids::Owner& owner = ids_->owners.try_emplace(key.owner, Ids::Owner{next_id<OwnerId>(ids_->owners)}).first->second;
    state_.counters.push_back({key, owner.id, owner.slots++, tracking_for(key)});
    state_.tallies.push_back({});
    state_.accruing.push_back(0);
  }
  return place->second;
}

const Tally* TermsBook::find_tally(const CounterKey& key) const {
  const auto place = ids_->counters.find(key);
  return place == ids_->counters.end() ? nullptr : &state_.tallies[place->second];
}

Tracking TermsBook::tracking_for(const CounterKey& key) const {
  const Config& config = state_.cluster->config();
  const Policy& policy = *state_.policy;
  Tracking tracking{.usage = key.scope == Scope::Group};
  for (const LimitValue& value : limits_on(key, policy)) {
    const LimitRule& rule = rule_of(value.limit);
    tracking.nodes |= rule.measure == Measure::Tres && value.tres == "node";
    tracking.bookings |= gauge_of(rule, 0, config).reads_bookings();
  }
  const bool is_exempt =
      key.owner.authority == Authority::Qos && contains(policy[QosId{key.owner.id}].flags, QosFlag::NoDecay);
  if (tracking.usage && !is_exempt && config.usage_half_life.count() > 0) {
    tracking.decay_per_second = std::numbers::ln2 / static_cast<double>(Seconds(config.usage_half_life).count());
  }
  return tracking;
}

Terms TermsBook::draw_up(const TermsKey& key) {
  const Policy& policy = *state_.policy;
  const Cluster& cluster = *state_.cluster;
  Terms terms{.usage_factor = std::llround(policy[key.qos].usage_factor * factor_unit),
              .partition = cluster.find_partition(key.partition),
              .key = key,
              .bar = find_bar(key, policy, cluster)};
  if (terms.partition) set_standing(terms, tops_, policy, cluster);
  terms.reserves = !contains(policy[key.qos].flags, QosFlag::NoReserve);
  terms.may_preempt = may_preempt_any(terms, policy, cluster.config());
  for (const QosId qos : charged_qos(key, policy, cluster))
    terms.deny_on_limit |= contains(policy[qos].flags, QosFlag::DenyOnLimit);
  for (Ruling& ruling : rulings(key, policy, cluster)) {
    if (ruling.overridden_by) continue;
    Check& check = ruling.check;
    if (ruling.counter) check.counter = find_or_add(*ruling.counter);
    has_open_budgets_ |= check.gauge.reads_usage() && !check.gauge.adds_bookings;
    if (check.gauge.measure == Measure::SubmittedJobs) {
      terms.submit_checks.push_back(check);
    } else if (check.gauge.measure == Measure::AccruingJobs) {
      terms.accrue_checks.push_back(check);
    } else {
      terms.checks.push_back(check);
    }
  }
  for (const CounterKey& charged : charged_counters(key, policy, cluster)) add_charge(terms, find_or_add(charged));
  return terms;
}

void TermsBook::add_charge(Terms& terms, CounterId id) {
  const Counter& counter = state_.counters[id];
  CounterRules rules{counter.tracking};
  for (const auto checks : {std::span<const Check>(terms.checks), std::span<const Check>(terms.submit_checks)}) {
    for (const Check& check : checks) {
      if (check.counter == id) rules.caps.push_back({check.gauge, check.cap});
    }
  }
  auto& shared = ids_->rules[rules];
  if (!shared) shared = std::make_shared<const CounterRules>(std::move(rules));
  terms.charges.push_back({id, counter.owner, counter.slot, shared});
  terms.tracks_nodes |= counter.tracking.nodes;
  terms.tracks_bookings |= counter.tracking.bookings;
}

TermsBook::Revision TermsBook::revise(const PolicyChanges& changes) {
  std::vector<Source> edited;
  edited.reserve(changes.qos.size() + changes.associations.size());
  for (const auto& change : changes.qos) edited.push_back(Source::of(change.key));
  for (const auto& change : changes.associations) edited.push_back(Source::of(change.key));
  // A record that has no counter yet bears on no terms, unless it is a QOS that a partition was waiting for.
  std::erase_if(edited, [&](Source owner) { return !ids_->owners.contains(owner); });
  sort_and_deduplicate(edited);
  const bool has_new_tops = find_tops();
  if (edited.empty() && changes.qos.empty() && !has_new_tops) return {};
  return revise(edited, has_new_tops);
}

TermsBook::Revision TermsBook::revise_all() {
  find_tops();
  return revise({}, true);
}

bool TermsBook::find_tops() {
  const TopPriorities old = std::exchange(tops_, {*state_.policy, state_.cluster->config()});
  return old != tops_;
}

TermsBook::Revision TermsBook::revise(const std::vector<Source>& edited, bool affects_all) {
  const Policy& policy = *state_.policy;
  Revision revision;
  std::vector<bool> is_retracked(state_.counters.size());
  const auto is_edited = [&](const Charge& charge) {
    return std::ranges::binary_search(edited, state_.counters[charge.counter].key.owner);
  };
  std::vector<TermsId> affected;
  state_.terms.for_each([&](TermsId id, const auto& terms) {
    if (!policy.has(terms->key.association) || !policy.has(terms->key.qos)) return;
    if (terms->bar || affects_all || std::ranges::any_of(terms->charges, is_edited)) affected.push_back(id);
  });
  const auto retrack = [&](CounterId id) {
    const Counter& counter = state_.counters[id];
    if (is_retracked[raw(id)] || !exists(counter.key.owner, policy)) return;
    is_retracked[raw(id)] = true;
    const Tracking tracking = tracking_for(counter.key);
    revision.needs_recount |= tracking != counter.tracking;
    state_.counters.edit(id).tracking = tracking;
  };
  for (const Source owner : edited) retrack(ids_->counters.at(CounterKey{owner}));
  for (const TermsId id : affected) {
    for (const Charge& charge : state_.terms[id]->charges) retrack(charge.counter);
  }
  for (const TermsId id : affected) {
    const Terms& old = *state_.terms[id];
    Terms revised = draw_up(old.key);
    if (revised == old) continue;
    revision.changed.push_back(id);
    revision.needs_recount |= !std::ranges::equal(revised.charges, old.charges, same_accounting);
    state_.terms.edit(id) = std::make_shared<const Terms>(std::move(revised));
  }
  return revision;
}

}  // namespace trestle::engine
