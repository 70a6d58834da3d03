#include "engine/owners/owners.h"

namespace trestle::engine {

CounterOwner::Slot& CounterOwner::slot(std::uint32_t position) {
  if (position >= slots_.size()) slots_.resize(position + 1);
  return slots_[position];
}

// A claim may leave a counter above a lowered cap, but never raise it there.
bool CounterOwner::apply(const Charge& charge, const Load& load, Time now) {
  Tally& tally = slot(charge.slot).tally;
  absl::InlinedVector<std::int64_t, 8> before;
  for (const Cap& cap : charge.caps) before.push_back(tally.read(cap.gauge, now));
  tally.add(load, 1, charge.tracking, now);
  for (std::size_t at = 0; at < before.size(); ++at) {
    if (tally.read(charge.caps[at].gauge, now) <= std::max(before[at], charge.caps[at].most)) continue;
    tally.add(load, -1, charge.tracking, now);
    return false;
  }
  return true;
}

void CounterOwner::publish(CounterMail& mail) {
  mail.versions.clear();
  for (const CounterClaim& claim : mail.claims) slot(claim.charge->slot).is_published = false;
  for (const CounterClaim& claim : mail.claims) {
    Slot& touched = slots_[claim.charge->slot];
    if (std::exchange(touched.is_published, true)) continue;
    mail.versions.push_back({claim.charge->counter, claim.charge->slot, touched.tally});
  }
}

void CounterOwner::handle(const Exchange& exchange, CounterMail& mail) {
  const auto load_of = [&](const CounterClaim& claim) -> const Load& { return (*exchange.loads)[claim.number]; };
  switch (exchange.action) {
    case Action::Claim:
      for (mail.applied = 0; mail.applied < mail.claims.size(); ++mail.applied) {
        const CounterClaim& claim = mail.claims[mail.applied];
        if (!apply(*claim.charge, load_of(claim), exchange.now)) break;
      }
      return publish(mail);
    case Action::Undo:
      while (mail.applied > 0 && mail.claims[mail.applied - 1].number >= exchange.undo_from) {
        const CounterClaim& claim = mail.claims[--mail.applied];
        slot(claim.charge->slot).tally.add(load_of(claim), -1, claim.charge->tracking, exchange.now);
      }
      return publish(mail);
    case Action::Adopt:
      for (const CounterVersion& version : mail.versions) slot(version.slot).tally = version.tally;
      return;
    case Action::Report:
      for (CounterVersion& version : mail.versions) version.tally = slot(version.slot).tally;
      return;
  }
}

void NodeOwner::handle(const Exchange& exchange, NodeMail& mail) {
  const auto apply = [&](const Grant& grant, bool takes) { takes ? ledger_.take(grant) : ledger_.give_back(grant); };
  switch (exchange.action) {
    case Action::Claim:
      for (mail.applied = 0; mail.applied < mail.claims.size(); ++mail.applied) {
        const NodeClaim& claim = mail.claims[mail.applied];
        if (claim.takes && !ledger_.has_room_for(*claim.grant, *make_)) break;
        apply(*claim.grant, claim.takes);
      }
      break;
    case Action::Undo:
      while (mail.applied > 0 && mail.claims[mail.applied - 1].number >= exchange.undo_from) {
        const NodeClaim& claim = mail.claims[--mail.applied];
        apply(*claim.grant, !claim.takes);
      }
      break;
    case Action::Adopt: ledger_ = mail.version; break;
    case Action::Report: break;
  }
  mail.version = ledger_;
}

}  // namespace trestle::engine
