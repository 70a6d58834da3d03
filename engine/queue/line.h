// Goes through the classes of several lots, and through each class's jobs, in order of rank.
#pragma once

#include <queue>
#include "engine/jobs/state.h"
#include "engine/queue/lot.h"

namespace trestle::engine {

class Line {
 public:
  struct Place {
    Rank rank;
    QueueClass* queue_class = nullptr;
    Entry entry;
    std::int64_t tasks_before = 0;  // Of its class.
    const Lot* lot = nullptr;       // If the lot's next class is to follow it.
    Lot::Position position;
    bool is_at_a_window = false;

    bool operator>(const Place& other) const {
      return std::tie(rank, entry.profile) > std::tie(other.rank, other.entry.profile);
    }
  };

  explicit Line(const State& state) : state_(state) {}

  bool empty() const { return places_.empty(); }
  const Place& front() const { return places_.top(); }
  void clear() { places_ = {}; }

  void add(const Place& place) { places_.push(place); }

  void add(const Lot& lot, Lot::Position from = {}) {
    const Lot::Parked* parked = lot.seek(from, std::numeric_limits<std::int64_t>::max());
    if (parked == nullptr) return;
    add({parked->rank, parked->queue_class, parked->queue_class->head, 0, &lot, from,
         lot.gate().kind == Gate::Kind::Window});
  }

  // Unless `goes_on`, the rest of its lot is left out.
  Place pop(bool goes_on = true) {
    const Place place = places_.top();
    places_.pop();
    if (goes_on && place.lot != nullptr) add(*place.lot, place.position.next());
    return place;
  }

  void add_next_of_class(const Place& place, std::int64_t tasks) {
    const ClassKey& key = place.queue_class->key;
    const auto next = place.queue_class->entry_after(place.entry);
    if (!next) return;
    add({.rank = rank_of(*state_.priorities, *state_.terms[key.terms], key, *next),
         .queue_class = place.queue_class,
         .entry = *next,
         .tasks_before = place.tasks_before + tasks,
         .is_at_a_window = place.is_at_a_window});
  }

 private:
  const State& state_;
  std::priority_queue<Place, std::vector<Place>, std::greater<>> places_;
};

}  // namespace trestle::engine
