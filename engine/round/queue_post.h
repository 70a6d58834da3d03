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
  void stir(NodeId node);  // Or a licence, by its place in `State::node_runs`.
  void stir_all_nodes();

  // The nodes that gained room, now or in the plan, ahead of the latest offers. Nothing if there were many.
  const std::optional<std::vector<NodeId>>& opened() const { return opened_; }
  // Whether any partition would now be asked for offers.
  bool is_stirred() const;
  // What each partition last said.
  std::span<const QueueMail> mail() const { return mail_; }
  // After starts, if any class waits for one.
  void stir_for_starts();
  Stirrings& stirrings() { return stirrings_; }

  // Adds letters to the partitions that have news; for offers, also to those whose waiting jobs may have gained room.
  void address(Exchange& exchange, bool for_offers);
  void settle(const Exchange& exchange);

 private:
  bool may_offer(const QueueMail& mail) const;
  void post(const Job& job, const Profile& profile, bool enters);

  State& state_;
  std::vector<QueueMail> mail_;  // By partition.
  Stirrings stirrings_;
  std::optional<std::vector<NodeId>> opening_ = std::vector<NodeId>();
  std::optional<std::vector<NodeId>> opened_;
  std::vector<bool> is_stirred_;  // By counter.
};

}  // namespace trestle::engine
