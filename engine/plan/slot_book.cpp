#include "engine/plan/slot_book.h"
#include <absl/container/btree_map.h>

namespace trestle::engine {
namespace {

// A job that waits for a run with no time limit has no start that a short job could be held to. It is protected only
// after this long, and then against other jobs with no time limit.
constexpr Minutes patience{15};

template <class Visit>
void for_each_resource(const State& state, const Slot& slot, Visit visit) {
  for (const Grant& grant : slot.grants) visit(grant.node);
  state.for_each_license(slot.licenses, [&](Resource license, std::int64_t) { visit(license); });
}

}  // namespace

struct SlotBook::Booking {
  SharedSlot slot;
  ClassKey key;
  Entry entry;
  std::shared_ptr<const Profile> profile;  // It keeps the key's demand.
  std::shared_ptr<const Terms> terms;
  std::uint64_t walk = 0;
  std::uint64_t refinement = 0;
  bool is_doubtful = false;
};

struct SlotBook::Bookings : absl::btree_map<std::tuple<ProfileId, TaskIndex, TermsId>, Booking> {};

SlotBook::SlotBook(Timetable& timetable, Forecaster& forecaster, QueuePost& queues)
    : timetable_(timetable),
      state_(timetable.state()),
      forecaster_(forecaster),
      queues_(queues),
      bookings_(std::make_unique<Bookings>()) {}

SlotBook::~SlotBook() = default;

bool SlotBook::empty() const { return bookings_->empty(); }

void SlotBook::begin_round(bool is_idle) {
  credit_.begin_round(is_idle);
  may_begin_refinement_ = true;
}

void SlotBook::begin_walk(bool has_gained_room) {
  ++walk_;
  has_gained_room_ |= has_gained_room;
  if (has_gained_room_ && is_refined_ && std::exchange(may_begin_refinement_, false)) {
    ++refinement_;
    has_gained_room_ = false;
  }
  is_refined_ = true;
}

// A full node has nothing to offer, whatever the plan says of it.
void SlotBook::stir(const Slot& slot) {
  for_each_resource(state_, slot, [&](Resource resource) {
    const bool is_node = raw(resource) < state_.cluster->node_count();
    if (!is_node || state_.nodes[resource].free_cpus(state_.cluster->hardware(resource)) > 0) queues_.stir(resource);
  });
}

void SlotBook::replace(Booking& booking, SharedSlot slot) {
  if (booking.slot && !booking.slot->grants.empty()) {
    timetable_.remove(*booking.slot);
    stir(*booking.slot);
    has_gained_room_ = true;
  }
  booking.slot = std::move(slot);
  if (!booking.slot) return;
  const Slot& added = *booking.slot;
  for_each_resource(state_, added, [&](Resource resource) { doubt(resource, added.start, added.end, added.rank); });
  timetable_.add(added);
  booking.is_doubtful = false;
}

void SlotBook::search(Booking& booking, const Profile& profile, const Standpoint& standpoint, bool is_free) {
  const Time now = state_.head.time;
  const Terms& terms = *state_.terms[booking.key.terms];
  const bool is_thorough = credit_.is_left();
  const std::int64_t steps_before = forecaster_.steps();
  Slot slot =
      forecaster_.find(booking.key, standpoint, is_thorough ? Forecaster::Effort::Whole : Forecaster::Effort::Sample,
                       booking.slot.get());
  if (is_thorough) credit_.spend(forecaster_.steps() - steps_before);
  if (forecaster_.saw_all()) booking.refinement = refinement_;
  if (is_free && (slot.grants.empty() || slot.start >= booking.slot->start)) return;
  // Its rank has risen past those that were in its way. Once in a round is enough to have it tried.
  if (!slot.grants.empty() && slot.start == now && (!booking.slot || booking.slot->start != now)) stir(slot);
  const bool is_protected =
      terms.reserves && (is_foreseeable(slot.start, now) || now - *profile.eligible >= patience) &&
      priority_of(*state_.priorities, terms, booking.key, booking.entry) >= terms.min_priority_to_reserve;
  if (!is_protected) slot = {slot.rank, slot.profile, slot.index, slot.terms, slot.start};
  replace(booking, std::make_shared<const Slot>(std::move(slot)));
}

bool SlotBook::confirm(const ClassKey& key, const Entry& entry, const std::shared_ptr<const Profile>& profile,
                       const Standpoint& standpoint) {
  Booking& booking = (*bookings_)[{standpoint.profile, standpoint.index, key.terms}];
  const bool is_known = booking.slot && booking.key == key && booking.terms == state_.terms[key.terms] &&
                        booking.slot->rank == standpoint.rank;
  if (!is_known) booking = {std::move(booking.slot), key, entry, profile, state_.terms[key.terms]};
  booking.walk = walk_;
  const bool keeps_room = is_known && !booking.slot->grants.empty();
  const bool is_free =
      keeps_room && booking.slot->start >= state_.head.time &&
      (!std::exchange(booking.is_doubtful, false) || forecaster_.is_still_free(*booking.slot, standpoint));
  if (!is_known || (keeps_room && !is_free) || (booking.refinement < refinement_ && credit_.is_left())) {
    search(booking, *profile, standpoint, is_free);
  }
  is_refined_ &= booking.refinement == refinement_;
  return !booking.slot->grants.empty();
}

void SlotBook::end_walk(absl::FunctionRef<bool(const ClassKey&)> is_in_line) {
  for (auto place = bookings_->begin(); place != bookings_->end();) {
    Booking& booking = place->second;
    if (booking.walk == walk_ && (booking.slot->grants.empty() || is_in_line(booking.key))) {
      ++place;
    } else {
      replace(booking, nullptr);
      place = bookings_->erase(place);
    }
  }
}

void SlotBook::note_start(const Run& run) {
  const ProfileId profile = run.assignment->profile->id;
  auto own = bookings_->lower_bound({profile, run.index, {}});
  for (; own != bookings_->end() && std::get<0>(own->first) == profile && std::get<1>(own->first) == run.index;
       own = bookings_->erase(own)) {
    replace(own->second, nullptr);
  }
  state_.for_each_resource(run, [&](Resource resource) { doubt(resource, run.start, run.deadline()); });
}

void SlotBook::doubt(Resource resource, Time from, Time to, const Rank& behind) {
  if (!timetable_.has_marks(resource)) return;
  timetable_.for_each_slot(resource, from, to, [&](const Slot& slot) {
    if (slot.rank < behind) return;
    const auto place = bookings_->find({slot.profile, slot.index, slot.terms});
    if (place != bookings_->end()) place->second.is_doubtful = true;
  });
}

void SlotBook::doubt_all() {
  for (auto& [name, booking] : *bookings_) booking.is_doubtful = true;
}

// Slots leave room for one another whatever their order, so each keeps its place.
void SlotBook::rank_anew() {
  for (auto& [name, booking] : *bookings_) {
    auto slot = std::make_shared<Slot>(*booking.slot);
    slot->rank = rank_of(*state_.priorities, *state_.terms[booking.key.terms], booking.key, booking.entry);
    if (slot->rank == booking.slot->rank) continue;
    timetable_.remove(*booking.slot);
    timetable_.add(*slot);
    booking.slot = std::move(slot);
  }
}

std::vector<SharedSlot> SlotBook::slots() const {
  std::vector<SharedSlot> all;
  for (const auto& [name, booking] : *bookings_) {
    if (!booking.slot->grants.empty()) all.push_back(booking.slot);
  }
  return all;
}

}  // namespace trestle::engine
