#include "engine/round/claims.h"

#include <algorithm>

namespace trestle::engine {

CounterMail& Claims::mail_for(OwnerId owner) {
  while (mail_.size() <= raw(owner)) mail_.push_back({next_id<OwnerId>(mail_)});
  CounterMail& mail = mail_[raw(owner)];
  if (mail.claims.empty() && mail.counters.empty()) touched_.push_back(owner);
  return mail;
}

void Claims::add_charge(const Charge& charge, ClaimNumber number) {
  const Load& load = loads_[number];
  const CounterRules& rules = *charge.rules;
  state_.tallies.edit(charge.counter).add(load, 1, rules.tracking, state_.head.time);
  mail_for(charge.owner).claims.push_back({number, charge.counter, charge.slot, &rules});
  const auto may_refuse = [&](const Cap& cap) {
    return cap.gauge.measure == Measure::SubmittedJobs ? load.waiting > 0 : !load.bookings.empty();
  };
  if (load.running == 0 && std::ranges::any_of(rules.caps, may_refuse)) last_capped_ = number;
}

void Claims::charge(const Terms& terms, ClaimNumber number) {
  for (const Charge& each : terms.charges) add_charge(each, number);
}

void Claims::prefetch_counters(const Terms& terms) const {
  for (const Charge& charge : terms.charges) {
    prefetch(&state_.tallies[charge.counter]);
    if (raw(charge.owner) < mail_.size()) prefetch(&mail_[raw(charge.owner)].claims);
  }
}

void Claims::claim_places(const Profile& profile, std::int64_t tasks, bool are_owed) {
  open() = {.waiting = tasks, .is_owed = are_owed};
  for_each_place(profile, state_.terms, [&](const Charge& each) { charge(each); });
}

void Claims::retract(ClaimNumber first) {
  if (first == next_number()) return;
  std::erase_if(touched_, [&](OwnerId owner) {
    std::vector<CounterClaim>& claims = mail_[raw(owner)].claims;
    for (; !claims.empty() && claims.back().number >= first; claims.pop_back()) {
      const CounterClaim& claim = claims.back();
      state_.tallies.edit(claim.counter).add(loads_[claim.number], -1, claim.rules->tracking, state_.head.time);
    }
    return claims.empty();
  });
  loads_.resize(first);
}

void Claims::address(Exchange& exchange) {
  exchange.loads = &loads_;
  exchange.counters.reserve(touched_.size());
  for (const OwnerId owner : touched_) exchange.counters.push_back(&mail_[raw(owner)]);
  nodes_.address(exchange);
}

void Claims::address_all(Exchange& exchange) {
  state_.counters.for_each([&](CounterId id, const Counter& counter) {
    mail_for(counter.owner).counters.push_back({id, counter.slot, &state_.tallies[id]});
  });
  nodes_.address_all(exchange);
  address(exchange);
}

std::optional<ClaimNumber> Claims::first_refused() const {
  std::optional<ClaimNumber> first = nodes_.first_refused();
  for (const OwnerId owner : touched_) note_refusal(mail_[raw(owner)], first);
  return first;
}

void Claims::settle() {
  const auto prefetch_versions = [&](OwnerId owner) {
    for (const CounterVersion& version : mail_[raw(owner)].counters) {
      prefetch(version.tally);
      prefetch(&state_.tallies[version.counter]);
    }
  };
  pipeline(touched_, prefetch_versions, [&](OwnerId owner) {
    CounterMail& mail = mail_[raw(owner)];
    for (const CounterVersion& version : mail.counters) state_.tallies.edit(version.counter) = *version.tally;
    mail.counters.clear();
    mail.claims.clear();
  });
  nodes_.settle();
  touched_.clear();
  loads_.clear();
  own_grants_.clear();
  last_capped_.reset();
}

}  // namespace trestle::engine
