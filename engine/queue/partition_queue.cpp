#include "engine/queue/partition_queue.h"

#include <absl/container/btree_set.h>
#include <absl/container/flat_hash_map.h>
#include <absl/container/node_hash_map.h>

#include <algorithm>

#include "engine/base/invariant.h"

namespace trestle::engine {

struct QueueClass {
  ClassKey key;
  Rank rank;  // Of its head.
  Lot* lot = nullptr;
  std::int64_t need = 0;
  absl::btree_set<Entry> entries;
};

const ClassKey& key_of(const QueueClass& queue_class) { return queue_class.key; }
Entry head_of(const QueueClass& queue_class) { return *queue_class.entries.begin(); }

std::optional<Entry> entry_after(const QueueClass& queue_class, const Entry& entry) {
  const auto next = queue_class.entries.upper_bound(entry);
  return next == queue_class.entries.end() ? std::nullopt : std::optional(*next);
}

class PartitionQueue::Contents {
 public:
  void apply(const QueueMail& mail, const TermsTable& terms) {
    for (const auto& [queue_class, parking] : mail.verdicts) move(*queue_class, parking);
    for (const QueueChange& change : mail.changes) change.enters ? enter(change, terms) : leave(change);
  }

  void offer(QueueMail& mail, const TermsTable& terms, const Stirrings& stirrings) {
    if (!stirrings.changed_terms.empty()) reopen(stirrings.changed_terms, terms);
    const auto offer_lots = [&](Gate::Kind kind, std::uint64_t id = 0) {
      const auto group = lots_.find(Place(kind, id));
      if (group == lots_.end()) return;
      for (const auto& lot : group->second) mail.offer.push_back(lot.get());
    };
    offer_lots(Gate::Kind::Open);
    if (mail.nodes_gained_room) offer_lots(Gate::Kind::Nodes);
    if (mail.nodes_gained_room || stirrings.a_run_ended || stirrings.time_passed) offer_lots(Gate::Kind::AnyEnd);
    for (const JobId array : stirrings.throttles) offer_lots(Gate::Kind::Throttle, raw(array));
    for (const CounterId counter : stirrings.counters) offer_lots(Gate::Kind::Counter, raw(counter));
    if (stirrings.time_passed) offer_timed_lots(mail.offer);
  }

  QueueStatus status() const {
    QueueStatus status{entries_};
    if (const auto group = lots_.find(Place(Gate::Kind::Nodes, 0)); group != lots_.end()) {
      for (const auto& lot : group->second) {
        status.first_in_line = std::min(status.first_in_line.value_or(lot->front().rank), lot->front().rank);
      }
    }
    return status;
  }

 private:
  using Place = std::pair<Gate::Kind, std::uint64_t>;

  struct ClassKeyHash {
    std::size_t operator()(const ClassKey& key) const {
      return absl::HashOf(key.terms, key.nice, key.demand, key.time_limit.count(), key.throttled_job);
    }
  };

  void enter(const QueueChange& change, const TermsTable& terms) {
    const auto [place, is_new] = classes_.try_emplace(change.key);
    QueueClass& queue_class = place->second;
    queue_class.entries.insert(queue_class.entries.end(), change.entry);
    ++entries_;
    if (!is_new) return follow_head(queue_class);
    queue_class.key = change.key;
    queue_class.rank = rank_of(*terms[change.key.terms], change.key.nice, change.entry.job);
    park(queue_class, {});
  }

  void leave(const QueueChange& change) {
    const auto place = classes_.find(change.key);
    TRESTLE_INVARIANT(place != classes_.end() && place->second.entries.erase(change.entry) == 1);
    --entries_;
    if (!place->second.entries.empty()) return follow_head(place->second);
    unpark(place->second);
    classes_.erase(place);
  }

  static void follow_head(QueueClass& queue_class) {
    const JobId head = head_of(queue_class).job;
    if (head == queue_class.rank.job) return;
    queue_class.lot->erase(queue_class.rank, &queue_class);
    queue_class.rank.job = head;
    queue_class.lot->insert({queue_class.rank, queue_class.need, &queue_class});
  }

  void reopen(const std::vector<TermsId>& changed, const TermsTable& terms) {
    for (auto& [key, queue_class] : classes_) {
      if (!std::ranges::binary_search(changed, key.terms)) continue;
      unpark(queue_class);
      queue_class.rank = rank_of(*terms[key.terms], key.nice, queue_class.rank.job);
      park(queue_class, {});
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

  void move(QueueClass& queue_class, const Parking& parking) {
    unpark(queue_class);
    park(queue_class, parking);
  }

  void park(QueueClass& queue_class, const Parking& parking) {
    auto& group = lots_[Place(parking.gate.kind, parking.gate.id)];
    const auto lot = std::ranges::find(group, parking.gate, &Lot::gate);
    queue_class.lot = (lot != group.end() ? *lot : group.emplace_back(std::make_unique<Lot>(parking.gate))).get();
    queue_class.need = parking.need;
    queue_class.lot->insert({queue_class.rank, parking.need, &queue_class});
  }

  void unpark(QueueClass& queue_class) {
    Lot& lot = *queue_class.lot;
    lot.erase(queue_class.rank, &queue_class);
    if (!lot.empty()) return;
    const auto group = lots_.find(Place(lot.gate().kind, lot.gate().id));
    group->second.erase(std::ranges::find(group->second, &lot, &std::unique_ptr<Lot>::get));
    if (group->second.empty()) lots_.erase(group);
  }

  absl::node_hash_map<ClassKey, QueueClass, ClassKeyHash> classes_;
  absl::flat_hash_map<Place, absl::InlinedVector<std::unique_ptr<Lot>, 2>> lots_;
  std::size_t entries_ = 0;
};

PartitionQueue::PartitionQueue() : contents_(std::make_unique<Contents>()) {}
PartitionQueue::PartitionQueue(PartitionQueue&&) noexcept = default;
PartitionQueue& PartitionQueue::operator=(PartitionQueue&&) noexcept = default;
PartitionQueue::~PartitionQueue() = default;

void PartitionQueue::handle(QueueMail& mail, const TermsTable& terms, const Stirrings* stirrings) {
  if (mail.starts_afresh) contents_ = std::make_unique<Contents>();
  contents_->apply(mail, terms);
  mail.offer.clear();
  if (stirrings != nullptr) contents_->offer(mail, terms, *stirrings);
  mail.status = contents_->status();
}

}  // namespace trestle::engine
