#include "engine/round/queue_post.h"

#include "engine/base/lists.h"

namespace trestle::engine {

QueuePost::QueuePost(State& state) : state_(state) {
  while (mail_.size() < state.cluster->partition_count()) mail_.push_back({next_id<PartitionId>(mail_)});
}

void QueuePost::post(const Job& job, const Profile& profile, bool enters) {
  for (const Route& route : profile.routes) {
    if (!is_queued(profile, route)) continue;
    mail_[raw(route.demand->partition)].changes.push_back(
        {class_of(job, profile, route), entry_of(*state_.priorities, job.id, profile), enters});
  }
}

void QueuePost::start_afresh() {
  for (QueueMail& mail : mail_) mail = {mail.partition, true};
  state_.jobs.for_each([&](const Job& job) {
    for (const Segment& segment : job.segments) enter(job, *segment.profile);
  });
}

void QueuePost::stir(const Terms& terms) {
  is_stirred_.resize(state_.counters.size());
  stirrings_.runs_changed = true;
  for (const Charge& charge : terms.charges) {
    if (is_stirred_[raw(charge.counter)]) continue;
    is_stirred_[raw(charge.counter)] = true;
    stirrings_.counters.push_back(charge.counter);
  }
}

void QueuePost::stir_all_nodes() {
  opening_.reset();
  stirrings_.licenses_freed = true;
  for (QueueMail& mail : mail_) mail.nodes_gained_room = true;
}

bool QueuePost::may_offer(const QueueMail& mail) const {
  return state_.queues[mail.partition].entries > 0 && (mail.nodes_gained_room || !stirrings_.empty());
}

bool QueuePost::is_stirred() const {
  return std::ranges::any_of(mail_, [&](const QueueMail& mail) { return mail.has_news() || may_offer(mail); });
}

void QueuePost::stir(NodeId node) {
  if (raw(node) >= state_.cluster->node_count()) {
    stirrings_.licenses_freed = true;
    return;
  }
  constexpr std::size_t many = 32;
  if (opening_ && opening_->size() == many) opening_.reset();
  if (opening_ && !contains(*opening_, node)) opening_->push_back(node);
  for (const Membership& membership : state_.cluster->memberships(node))
    mail_[raw(membership.partition)].nodes_gained_room = true;
}

void QueuePost::stir_for_starts() {
  state_.queues.for_each(
      [&](PartitionId, const QueueStatus& queue) { stirrings_.runs_changed |= queue.awaits_any_run; });
}

void QueuePost::address(Exchange& exchange, bool for_offers) {
  exchange.terms = &state_.terms;
  exchange.priorities = state_.priorities.get();
  if (for_offers) {
    sort_and_deduplicate(stirrings_.throttles);
    sort_and_deduplicate(stirrings_.changed_terms);
    exchange.stirrings = &stirrings_;
  }
  for (QueueMail& mail : mail_) {
    if (mail.has_news() || (for_offers && may_offer(mail))) exchange.queues.push_back(&mail);
  }
}

void QueuePost::settle(const Exchange& exchange) {
  for (QueueMail* mail : exchange.queues) {
    state_.queues.edit(mail->partition) = mail->status;
    mail->starts_afresh = false;
    mail->verdicts.clear();
    mail->changes.clear();
  }
  if (exchange.stirrings == nullptr) return;
  for (QueueMail& mail : mail_) mail.nodes_gained_room = false;
  for (const CounterId counter : stirrings_.counters) is_stirred_[raw(counter)] = false;
  stirrings_ = {};
  opened_ = std::exchange(opening_, std::vector<NodeId>());
}

}  // namespace trestle::engine
