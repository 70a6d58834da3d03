// Gathers what the partitions must hear: who enters and leaves their queues, and what has gained room.
#pragma once

#include <vector>

#include "engine/jobs/state.h"
#include "engine/owners/mail.h"

namespace trestle::engine {

class QueuePost {
 public:
  explicit QueuePost(State& state);

  void enter(const Job& job, const Profile& profile) { post(job, profile, true); }
  void leave(const Job& job, const Profile& profile) { post(job, profile, false); }
  void park(PartitionId partition, const Verdict& verdict) { mail_[raw(partition)].verdicts.push_back(verdict); }

  // Empties every queue, and enters all waiting jobs again.
  void start_afresh();

  void stir(const Terms& terms);
  void stir(NodeId node);
  // After starts. Gives whether any class waits for one.
  bool stir_for_starts();
  Stirrings& stirrings() { return stirrings_; }

  // Adds letters to the partitions that have news; for offers, also to those whose waiting jobs may have gained room.
  void address(Exchange& exchange, bool for_offers);
  void settle(const Exchange& exchange);

 private:
  void post(const Job& job, const Profile& profile, bool enters);

  State& state_;
  std::vector<QueueMail> mail_;  // By partition.
  Stirrings stirrings_;
  std::vector<bool> is_stirred_;  // By counter.
};

}  // namespace trestle::engine
