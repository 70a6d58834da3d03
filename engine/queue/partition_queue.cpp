#include "engine/queue/partition_queue.h"

#include <absl/container/flat_hash_map.h>
#include <absl/container/flat_hash_set.h>

#include <algorithm>

#include "engine/base/invariant.h"

namespace trestle::engine {

class PartitionQueue::Contents {
 public:
  void apply(const QueueMail& mail, const TermsTable& terms, const Priorities& priorities) {
    terms_ = &terms;
    priorities_ = &priorities;
    pipeline(
        mail.verdicts, [](const Verdict& verdict) { prefetch(verdict.queue_class); },
        [](const Verdict& verdict) { prefetch(verdict.queue_class->lot); },
        [&](const Verdict& verdict) {
          unpark(*verdict.queue_class);
          park(*verdict.queue_class, verdict.parking);
        });
    pipeline(
        mail.changes, [&](const QueueChange& change) { classes_.prefetch(change.key); },
        [&](const QueueChange& change) { change.enters ? enter(change) : leave(change); });
    if (std::exchange(epoch_number_, priorities.number) != priorities.number) rank_anew();
  }

  void offer(QueueMail& mail, const Stirrings& stirrings) {
    if (!stirrings.changed_terms.empty()) reopen(stirrings.changed_terms);
    const auto offer_lots = [&](Gate::Kind kind, std::uint64_t id = 0) {
      const auto group = lots_.find(Place(kind, id));
      if (group == lots_.end()) return;
      for (const auto& lot : group->second) mail.offer.push_back(lot.get());
    };
    offer_lots(Gate::Kind::Open);
    if (mail.nodes_gained_room) offer_lots(Gate::Kind::Nodes);
    if (mail.nodes_gained_room || stirrings.licenses_freed) {
      std::ranges::copy_if(line_, std::back_inserter(mail.offer), [&](const Lot* lot) {
        const Gate& gate = lot->gate();
        return gate.kind == Gate::Kind::Planned ||
               (gate.kind == Gate::Kind::Window && (gate.is_for_licenses || mail.nodes_gained_room));
      });
    }
    if (mail.nodes_gained_room || stirrings.runs_changed || stirrings.licenses_freed || stirrings.time_passed)
      offer_lots(Gate::Kind::AnyRun);
    for (const JobId array : stirrings.throttles) offer_lots(Gate::Kind::Throttle, raw(array));
    for (const CounterId counter : stirrings.counters) {
      if (raw(counter) < has_lots_.size() && has_lots_[raw(counter)]) offer_lots(Gate::Kind::Counter, raw(counter));
    }
    if (stirrings.time_passed) offer_timed_lots(mail.offer);
  }

  void report(QueueMail& mail) const {
    mail.status = {entries_, lots_.contains(Place(Gate::Kind::AnyRun, 0))};
    std::optional<Rank>& first = mail.status.first_in_line;
    for (const Lot* lot : line_) {
      if (!lot->gate().is_for_licenses) first = std::min(first.value_or(lot->front().rank), lot->front().rank);
    }
    mail.line = &line_;
    mail.preemptors = &preemptors_;
  }

 private:
  using Place = std::pair<Gate::Kind, std::uint64_t>;

  struct ByKey {
    using is_transparent = void;
    static const ClassKey* key_of(const ClassKey& key) { return &key; }
    static const ClassKey* key_of(const std::unique_ptr<QueueClass>& queue_class) { return &queue_class->key; }

    std::size_t operator()(const auto& item) const {
      const ClassKey& key = *key_of(item);
      return absl::HashOf(key.terms, key.nice, key.demand, key.time_limit.count(), key.throttled_job, key.reservation,
                          key.priority);
    }
    bool operator()(const auto& left, const auto& right) const { return *key_of(left) == *key_of(right); }
  };

  Rank rank_of_head(const QueueClass& queue_class) const {
    return rank_of(*priorities_, *(*terms_)[queue_class.key.terms], queue_class.key, queue_class.head);
  }

  // What blocks a class does not depend on its rank, so each stays in its lot.
  void rank_anew() {
    std::vector<Lot::Parked*> all;
    all.reserve(classes_.size());
    for_each_lot([&](Lot& lot) { lot.list(all); });
    pipeline(
        all, [](const Lot::Parked* parked) { prefetch(parked->queue_class); },
        [&](const Lot::Parked* parked) {
          const Terms& terms = *(*terms_)[parked->queue_class->key.terms];
          prefetch(&terms.priority);
          prefetch(&terms.key.association);
        },
        [&](Lot::Parked* parked) { parked->rank = parked->queue_class->rank = rank_of_head(*parked->queue_class); });
    for_each_lot([](Lot& lot) { lot.restore_order(); });
  }

  void for_each_lot(auto visit) {
    for (const auto& [place, group] : lots_) {
      for (const auto& lot : group) visit(*lot);
    }
    if (!preemptors_.empty()) visit(preemptors_);
  }

  void enter(const QueueChange& change) {
    ++entries_;
    if (const auto known = classes_.find(change.key); known != classes_.end()) {
      (*known)->insert(change.entry);
      if ((*known)->head == change.entry) follow_head(**known);
      return;
    }
    QueueClass& queue_class = **classes_.insert(std::make_unique<QueueClass>(change.key, change.entry)).first;
    rank(queue_class);
    park(queue_class, {});
  }

  void leave(const QueueChange& change) {
    const auto place = classes_.find(change.key);
    TRESTLE_INVARIANT(place != classes_.end());
    --entries_;
    const bool was_head = (*place)->head == change.entry;
    if (!(*place)->erase(change.entry)) {
      unpark(**place);
      unrank(**place);
      classes_.erase(place);
    } else if (was_head) {
      follow_head(**place);
    }
  }

  void unrank(QueueClass& queue_class) {
    if (std::exchange(queue_class.may_preempt, false)) preemptors_.erase(queue_class.rank, &queue_class);
  }

  void rank(QueueClass& queue_class) {
    unrank(queue_class);
    queue_class.rank = rank_of_head(queue_class);
    queue_class.may_preempt = (*terms_)[queue_class.key.terms]->may_preempt;
    if (queue_class.may_preempt) preemptors_.insert({queue_class.rank, 0, &queue_class});
  }

  void follow_head(QueueClass& queue_class) {
    queue_class.lot->erase(queue_class.rank, &queue_class);
    rank(queue_class);
    queue_class.lot->insert({queue_class.rank, queue_class.need, &queue_class});
  }

  void reopen(const std::vector<TermsId>& changed) {
    for (const auto& queue_class : classes_) {
      if (!std::ranges::binary_search(changed, queue_class->key.terms)) continue;
      unpark(*queue_class);
      rank(*queue_class);
      park(*queue_class, {});
    }
  }

  void offer_timed_lots(std::vector<const Lot*>& offer) const {
    const auto is_timed = [](const Lot* lot) { return lot->gate().gauge.moves_with_time(); };
    std::erase_if(offer, is_timed);
    for (const auto& [place, group] : lots_) {
      for (const auto& lot : group) {
        if (is_timed(lot.get())) offer.push_back(lot.get());
      }
    }
  }

  void note_lots(const Gate& gate, bool has_any) {
    if (gate.kind != Gate::Kind::Counter) return;
    if (has_lots_.size() <= gate.id) has_lots_.resize(gate.id + 1);
    has_lots_[gate.id] = has_any;
  }

  void park(QueueClass& queue_class, const Parking& parking) {
    auto& group = lots_[Place(parking.gate.kind, parking.gate.id)];
    const auto lot = std::ranges::find(group, parking.gate, &Lot::gate);
    queue_class.lot = (lot != group.end() ? *lot : group.emplace_back(std::make_unique<Lot>(parking.gate))).get();
    if (queue_class.lot->empty() && parking.gate.is_in_line()) line_.push_back(queue_class.lot);
    note_lots(parking.gate, true);
    queue_class.need = parking.need;
    queue_class.lot->insert({queue_class.rank, parking.need, &queue_class});
  }

  void unpark(QueueClass& queue_class) {
    Lot& lot = *queue_class.lot;
    lot.erase(queue_class.rank, &queue_class);
    if (!lot.empty()) return;
    if (lot.gate().is_in_line()) std::erase(line_, &lot);
    const auto group = lots_.find(Place(lot.gate().kind, lot.gate().id));
    note_lots(lot.gate(), group->second.size() > 1);
    group->second.erase(std::ranges::find(group->second, &lot, &std::unique_ptr<Lot>::get));
    if (group->second.empty()) lots_.erase(group);
  }

  absl::flat_hash_set<std::unique_ptr<QueueClass>, ByKey, ByKey> classes_;
  absl::flat_hash_map<Place, absl::InlinedVector<std::unique_ptr<Lot>, 2>> lots_;
  std::vector<const Lot*> line_;
  Lot preemptors_{Gate()};
  std::vector<bool> has_lots_;  // By counter. Most that are stirred have none here.
  std::size_t entries_ = 0;
  std::uint64_t epoch_number_ = 0;  // Of the ranks in the lots.
  // These two hold only while a letter is handled.
  const TermsTable* terms_ = nullptr;
  const Priorities* priorities_ = nullptr;
};

PartitionQueue::PartitionQueue() : contents_(std::make_unique<Contents>()) {}
PartitionQueue::PartitionQueue(PartitionQueue&&) noexcept = default;
PartitionQueue& PartitionQueue::operator=(PartitionQueue&&) noexcept = default;
PartitionQueue::~PartitionQueue() = default;

void PartitionQueue::handle(QueueMail& mail, const TermsTable& terms, const Priorities& priorities,
                            const Stirrings* stirrings) {
  if (mail.starts_afresh) contents_ = std::make_unique<Contents>();
  contents_->apply(mail, terms, priorities);
  mail.offer.clear();
  if (stirrings != nullptr) contents_->offer(mail, *stirrings);
  contents_->report(mail);
}

}  // namespace trestle::engine
