// The round's claims, in one numbered order. Each takes effect on the views at once, and on its owners at the next
// exchange. The views then take what the owners publish, so the sequencer keeps no counters of its own.
#pragma once

#include <optional>
#include <vector>

#include <list>
#include "engine/round/node_claims.h"

namespace trestle::engine {

class Claims {
 public:
  explicit Claims(State& state) : state_(state), nodes_(state) {}

  // Opens a claim, which `charge` and `take` then add to. The terms must last until it is settled.
  Load& open() { return loads_.emplace_back(); }
  void charge(const Charge& charge) { add_charge(charge, next_number() - 1); }
  void charge(const Terms& terms) { charge(terms, next_number() - 1); }
  void take(const Grant& grant) { nodes_.take(grant, next_number() - 1); }
  void take_own(Grant grant) { take(own_grants_.emplace_back(std::move(grant))); }

  // For claims that are filled side by side. They must be charged in the order of their numbers.
  Load& load(ClaimNumber number) { return loads_[number]; }
  void charge(const Terms& terms, ClaimNumber number);
  void prefetch_counters(const Terms& terms) const;

  // Takes `tasks` submit places, or with a negative number gives them up.
  void claim_places(const Profile& profile, std::int64_t tasks, bool are_owed = false);

  NodeClaims& nodes() { return nodes_; }
  ClaimNumber next_number() const { return static_cast<ClaimNumber>(loads_.size()); }

  // Drops the claims from `first` on, which no owner has seen and which took no node.
  void retract(ClaimNumber first);

  // Whether the owner of a counter could refuse one of a command's claims from `first` on.
  bool meets_a_cap(ClaimNumber first) const { return last_capped_ >= first; }

  // An exchange goes: `address`, the owners' turn, and `settle`. If `first_refused`, an undoing goes before `settle`.
  void address(Exchange& exchange);
  std::optional<ClaimNumber> first_refused() const;
  void settle();

  // Puts every counter and node into the exchange, for the owners to adopt or to report.
  void address_all(Exchange& exchange);

 private:
  void add_charge(const Charge& charge, ClaimNumber number);
  CounterMail& mail_for(OwnerId owner);

  State& state_;
  NodeClaims nodes_;
  std::vector<Load> loads_;
  std::list<Grant> own_grants_;  // Those that no run keeps alive.
  std::optional<ClaimNumber> last_capped_;
  std::vector<CounterMail> mail_;  // By owner.
  std::vector<OwnerId> touched_;
};

}  // namespace trestle::engine
