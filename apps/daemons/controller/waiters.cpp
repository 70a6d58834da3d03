#include "apps/daemons/controller/waiters.h"

namespace trestle::daemons {
namespace {

// For an event that bears the id of `job`. A whole array is looked at only when it leaves, whatever its size.
bool may_end(const JobRef& job, const JobEvent& event) {
  if (event.kind == JobEvent::Kind::Left) return true;
  if (!job.indices) return event.array_id != JobId{} && event.array_id != job.id;
  return !job.indices->empty() && !event.indices.empty() && event.indices.front() <= job.indices->back() &&
         event.indices.back() >= job.indices->front();
}

// Such tasks have ids of their own, which the event does not give.
bool drops_requeued_tasks(const JobEvent& event) {
  return event.kind == JobEvent::Kind::Ended && event.array_id != JobId{} && !event.start_time &&
         event.settings->restarts > 0;
}

}  // namespace

void Waiters::add(LinkId link, Caller caller, JobRef job) {
  if (!core_.server.is_open(link)) return;
  {
    const std::lock_guard lock(mutex_);
    by_job_.emplace(job.id, link);
    waiters_.emplace(link, Waiter{std::move(caller), std::move(job), true});
    has_waiters_ = true;
  }
  ask(link);
}

void Waiters::remove(LinkId link) {
  const std::lock_guard lock(mutex_);
  if (const auto entry = waiters_.extract(link)) by_job_.erase({entry.mapped().job.id, link});
  has_waiters_ = !waiters_.empty();
}

void Waiters::notify(std::span<const JobEvent> events) {
  if (!has_waiters_) return;
  const std::lock_guard lock(mutex_);
  bool wakes_all = false;
  for (const JobEvent& event : events) {
    if (event.kind != JobEvent::Kind::Ended && event.kind != JobEvent::Kind::Left) continue;
    wakes_all = wakes_all || drops_requeued_tasks(event);
    for (const JobId id : {event.id, event.array_id}) {
      for (auto entry = by_job_.lower_bound({id, {}}); entry != by_job_.end() && entry->first == id; ++entry) {
        if (Waiter& waiter = waiters_.at(entry->second); may_end(waiter.job, event)) wake(entry->second, waiter);
      }
    }
  }
  if (!wakes_all) return;
  for (auto& [link, waiter] : waiters_) wake(link, waiter);
}

void Waiters::wake(LinkId link, Waiter& waiter) {
  waiter.is_stale = true;
  if (!std::exchange(waiter.is_asking, true)) core_.server.post([this, link] { ask(link); });
}

void Waiters::ask(LinkId link) {
  std::unique_lock lock(mutex_);
  const auto entry = waiters_.find(link);
  if (entry == waiters_.end()) return;
  Waiter& waiter = entry->second;
  waiter.is_stale = false;
  Request request{waiter.caller, ProgressQuery{waiter.job}};
  lock.unlock();
  core_.ask(std::move(request), [this, link](const Reply& reply) { take_answer(link, reply); });
}

void Waiters::take_answer(LinkId link, const Reply& reply) {
  if (const auto* progress = std::get_if<JobProgress>(&reply);
      !progress || progress->waiting + progress->running == 0) {
    remove(link);
    return core_.server.finish(link, wire::to_frame(reply));
  }
  const std::lock_guard lock(mutex_);
  const auto entry = waiters_.find(link);
  if (entry == waiters_.end()) return;
  entry->second.is_asking = false;
  if (entry->second.is_stale) wake(link, entry->second);
}

}  // namespace trestle::daemons
