// Commands that wait for a job to end. Events say when to look, and the scheduler's answer to a query decides.
#pragma once

#include <atomic>
#include <map>
#include <mutex>
#include <set>
#include <span>
#include <utility>

#include "apps/daemons/controller/core.h"

namespace trestle::daemons {

/// `wants_events` and `notify` run on the scheduler's thread, and all else on the server's.
class Waiters {
 public:
  explicit Waiters(Core& core) : core_(core) {}

  /// The first query follows the entry, so an end shows in its answer or in a later event.
  void add(LinkId link, Caller caller, JobRef job);
  void remove(LinkId link);

  bool wants_events() const { return has_waiters_; }
  void notify(std::span<const JobEvent> events);

 private:
  struct Waiter {
    Caller caller;
    JobRef job;
    bool is_asking = false;  // One query at a time,
    bool is_stale = false;   // and another after it if the job has changed meanwhile.
  };

  void wake(LinkId link, Waiter& waiter);
  void ask(LinkId link);
  void take_answer(LinkId link, const Reply& reply);

  Core& core_;
  std::mutex mutex_;
  std::map<LinkId, Waiter> waiters_;
  std::set<std::pair<JobId, LinkId>> by_job_;
  std::atomic<bool> has_waiters_ = false;
};

}  // namespace trestle::daemons
