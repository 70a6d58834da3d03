// The plan's slots. They are mended and never made anew: a slot stays until it is found to be taken, or an earlier one
// is found. The search for earlier ones goes on in the background, as credit allows.
#pragma once

#include <memory>
#include "engine/base/credit.h"
#include "engine/plan/forecast.h"
#include "engine/round/queue_post.h"

namespace trestle::engine {

class SlotBook {
 public:
  SlotBook(Timetable& timetable, Forecaster& forecaster, QueuePost& queues);
  ~SlotBook();

  void begin_round(bool is_idle);
  bool empty() const;
  // Whether some slot has yet to be searched for since room was last freed.
  bool has_work() const { return !empty() && (has_gained_room_ || !is_refined_); }

  // A walk confirms every slot that is to stay, in order of rank.
  void begin_walk(bool has_gained_room);
  // Gives whether room is kept for the task.
  bool confirm(const ClassKey& key, const Entry& entry, const std::shared_ptr<const Profile>& profile,
               const Standpoint& standpoint);
  // Drops the others, and those whose class is no longer `in_line`.
  void end_walk(absl::FunctionRef<bool(const ClassKey&)> is_in_line);

  void note_start(const Run& run);
  // The slots on it are checked at their next turn.
  void doubt(Resource resource, Time from = Time::min(), Time to = Time::max(), const Rank& behind = {});
  void doubt_all();
  void rank_anew();

  std::vector<SharedSlot> slots() const;

 private:
  struct Booking;
  struct Bookings;

  void search(Booking& booking, const Profile& profile, const Standpoint& standpoint, bool is_free);
  void replace(Booking& booking, SharedSlot slot);
  void stir(const Slot& slot);

  Timetable& timetable_;
  const State& state_;
  Forecaster& forecaster_;
  QueuePost& queues_;
  std::unique_ptr<Bookings> bookings_;
  Credit credit_;
  std::uint64_t walk_ = 0;
  std::uint64_t refinement_ = 1;
  bool has_gained_room_ = false;
  bool is_refined_ = true;
  bool may_begin_refinement_ = true;  // Once in a round.
};

}  // namespace trestle::engine
