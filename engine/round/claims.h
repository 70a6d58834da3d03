// The round's claims, in one numbered order. Each takes effect on the views at once, and on its owners at the next
// exchange. The views then take what the owners publish, so the sequencer keeps no counters of its own.
#pragma once

#include <optional>
#include <vector>

#include "engine/jobs/state.h"
#include "engine/owners/mail.h"

namespace trestle::engine {

class Claims {
 public:
  explicit Claims(State& state);

  // Opens a claim. `charge` and `take` add to the latest one; what they are given must last until it is settled.
  Load& open() { return loads_.emplace_back(); }
  void charge(const Charge& charge);
  void charge(const Terms& terms);
  void take(const Grant& grant) { change_node(grant, true); }
  void give_back(const Grant& grant) { change_node(grant, false); }

  // Takes `tasks` submit places, or with a negative number gives them up.
  void claim_places(const Profile& profile, std::int64_t tasks);

  ClaimNumber next_number() const { return static_cast<ClaimNumber>(loads_.size()); }
  bool empty() const { return loads_.empty(); }

  // Drops the claims from `first` on, which no owner has seen and which took no node.
  void retract(ClaimNumber first);

  // Whether the owner of a counter could refuse one of the claims from `first` on.
  bool meets_a_cap(ClaimNumber first) const { return last_capped_ >= first; }

  // An exchange goes: `address`, the owners' turn, and `settle`. If `first_refused`, an undoing goes before `settle`.
  void address(Exchange& exchange);
  std::optional<ClaimNumber> first_refused() const;
  void settle();

  // Puts every counter and node into the exchange, for the owners to adopt or to report.
  void address_all(Exchange& exchange);

  // Up to date with the views.
  const NodeIndex& index(PartitionId partition) {
    if (!stale_nodes_.empty()) refresh_indexes();
    return indexes_[raw(partition)];
  }
  void reindex(NodeId node);

 private:
  void change_node(const Grant& grant, bool takes);
  void refresh_indexes();
  CounterMail& mail_for(OwnerId owner);

  State& state_;
  std::vector<Load> loads_;
  std::optional<ClaimNumber> last_capped_;
  std::vector<CounterMail> counter_mail_;  // By owner.
  std::vector<NodeMail> node_mail_;
  std::vector<OwnerId> touched_owners_;
  std::vector<NodeId> touched_nodes_;
  std::vector<NodeIndex> indexes_;
  std::vector<NodeId> stale_nodes_;
  std::vector<bool> is_stale_;
};

}  // namespace trestle::engine
