#include "engine/owners/owners.h"

#include <algorithm>

namespace trestle::engine {

void CounterOwner::make_slots(const CounterMail& mail) {
  std::size_t count = slots_.size();
  for (const CounterClaim& claim : mail.claims) count = std::max<std::size_t>(count, claim.slot + 1);
  for (const CounterVersion& version : mail.counters) count = std::max<std::size_t>(count, version.slot + 1);
  slots_.resize(count);
}

// A claim may leave a counter above a lowered cap, but never raise it there.
bool CounterOwner::apply(const CounterClaim& claim, const Load& load, Time now) {
  Tally& tally = slots_[claim.slot].tally;
  const auto& [tracking, caps] = *claim.rules;
  tally.add(load, 1, tracking, now);
  if (load.is_owed) return true;
  for (const Cap& cap : caps) {
    const std::int64_t after = tally.read(cap.gauge, now);
    if (after <= cap.most) continue;
    tally.add(load, -1, tracking, now);
    if (tally.read(cap.gauge, now) < after) return false;
    tally.add(load, 1, tracking, now);
  }
  return true;
}

void CounterOwner::apply_claims(const Exchange& exchange, CounterMail& mail) {
  mail.applied = 0;
  bool has_refused = false;
  const auto prefetch_records = [&](const CounterClaim& claim) {
    prefetch(&slots_[claim.slot]);
    prefetch(&(*exchange.loads)[claim.number]);
  };
  pipeline(mail.claims, prefetch_records, [&](const CounterClaim& claim) {
    has_refused = has_refused || !apply(claim, (*exchange.loads)[claim.number], exchange.now);
    if (!has_refused) ++mail.applied;
    Slot& slot = slots_[claim.slot];
    if (std::exchange(slot.published_in, letters_) != letters_)
      mail.counters.push_back({claim.counter, claim.slot, &slot.tally});
  });
}

void CounterOwner::handle(const Exchange& exchange, CounterMail& mail) {
  ++letters_;
  make_slots(mail);
  if (exchange.action == Action::Claim) return apply_claims(exchange, mail);
  while (exchange.action == Action::Undo && mail.applied > 0 &&
         mail.claims[mail.applied - 1].number >= exchange.undo_from) {
    const CounterClaim& claim = mail.claims[--mail.applied];
    slots_[claim.slot].tally.add((*exchange.loads)[claim.number], -1, claim.rules->tracking, exchange.now);
  }
  for (CounterVersion& version : mail.counters) {
    if (exchange.action == Action::Adopt) slots_[version.slot].tally = *version.tally;
    version.tally = &slots_[version.slot].tally;
  }
}

void NodeOwner::handle(const Exchange& exchange, NodeMail& mail) {
  ledger_.give_back(mail.given_back);
  mail.given_back.clear();
  switch (exchange.action) {
    case Action::Claim:
      for (mail.applied = 0; mail.applied < mail.claims.size(); ++mail.applied) {
        const Grant& grant = *mail.claims[mail.applied].grant;
        if (!ledger_.has_room_for(grant, *make_)) break;
        ledger_.take(grant);
      }
      break;
    case Action::Undo:
      while (mail.applied > 0 && mail.claims[mail.applied - 1].number >= exchange.undo_from) {
        ledger_.give_back(*mail.claims[--mail.applied].grant);
      }
      break;
    case Action::Adopt: ledger_ = mail.version; break;
    case Action::Report: break;
  }
  mail.version = ledger_;
}

}  // namespace trestle::engine
