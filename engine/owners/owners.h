// The state that each actor owns. An owner checks and debits in one call, and has the last word on every claim.
#pragma once

#include "engine/owners/mail.h"
#include "engine/queue/partition_queue.h"

namespace trestle::engine {

// A QOS with its group, per-account and per-user counters, or an association with its one.
class CounterOwner {
 public:
  void handle(const Exchange& exchange, CounterMail& mail);

 private:
  struct Slot {
    std::uint64_t published_in = 0;  // Which letter.
    Tally tally;
  };

  void make_slots(const CounterMail& mail);
  void apply_claims(const Exchange& exchange, CounterMail& mail);
  bool apply(const CounterClaim& claim, const Load& load, Time now);

  std::uint64_t letters_ = 0;
  absl::InlinedVector<Slot, 1> slots_;
};

class NodeOwner {
 public:
  explicit NodeOwner(const Hardware& make) : make_(&make) {}

  void handle(const Exchange& exchange, NodeMail& mail);

 private:
  const Hardware* make_;
  NodeLedger ledger_;
};

class QueueOwner {
 public:
  void handle(const Exchange& exchange, QueueMail& mail) {
    queue_.handle(mail, *exchange.terms, *exchange.priorities, exchange.stirrings);
  }

 private:
  PartitionQueue queue_;
};

}  // namespace trestle::engine
