// What the sequencer works with. Each operation is a function over it, in a file of its own.
#pragma once

#include "engine/accounts/rights.h"
#include "engine/priority/epochs.h"
#include "engine/queries/history.h"
#include "engine/round/claims.h"
#include "engine/round/job_table.h"
#include "engine/round/queue_post.h"
#include "engine/round/receipts.h"
#include "engine/round/terms_book.h"
#include "engine/round/timers.h"

namespace trestle::engine {

struct Desk {
  Desk(State initial, std::size_t job_records) : state(std::move(initial)), max_job_records(job_records) {}
  Desk(const Desk&) = delete;
  Desk& operator=(const Desk&) = delete;

  State state;
  // Without the updates to partitions, which change nothing that demands or nodes rest on.
  std::shared_ptr<const Cluster> configured = state.cluster;
  std::size_t max_job_records;
  Effects effects;
  DemandBook demands{*configured};
  TermsBook terms{state};
  Claims claims{state};
  QueuePost queues{state};
  Watchlist watchlist{state, effects};
  Payloads payloads{state, effects};
  JobTable jobs{state, effects, queues, watchlist, payloads};
  Timers timers{state};
  Receipts receipts;
  Epochs epochs{*this};
  const History* history = nullptr;
  std::vector<RunId> resuming;  // Suspended runs that wait for their CPUs, among some that no longer do.

  Time now() const { return state.head.time; }
  const Cluster& cluster() const { return *state.cluster; }
  const Config& config() const { return state.cluster->config(); }
  const Policy& policy() const { return *state.policy; }
  Rights rights_of(const Caller& caller) const { return {caller, policy(), config()}; }

  void change_policy(const PolicyChanges& changes) {
    unshare<Policy>(state.policy).apply(changes);
    effects.policy.append(changes);
  }

  void put_on_record(const Caller& caller, Transaction transaction) {
    transaction.id = ++state.head.last_transaction;
    transaction.time = now();
    transaction.actor = caller.user;
    effects.transactions.push_back(std::move(transaction));
  }
};

}  // namespace trestle::engine
