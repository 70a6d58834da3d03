// Backfill. As the merge goes down the ranks, this keeps pace through the jobs that wait for resources, and gives the
// first of them slots. So every job that is tried finds all those that it must not delay already in the plan.
#pragma once

#include <unordered_set>
#include "engine/plan/slot_book.h"
#include "engine/plan/windows.h"
#include "engine/queue/line.h"
#include "engine/round/desk.h"

namespace trestle::engine {

class Planner {
 public:
  explicit Planner(Desk& desk);

  void begin_round(bool is_idle) { book_.begin_round(is_idle); }
  // Ahead of the offers: takes in what has changed besides starts and ends.
  void prepare();
  // Whether another pass is needed, although no queue may have been stirred.
  bool has_news() const { return has_freed_promise_ || changed_runs_read_ < desk_.effects.changed_runs.size(); }
  void end_round();
  std::optional<Time> timer() const;
  // After starts were taken back.
  void start_afresh();

  // A merge goes: `open`; for each candidate `fence_for`, and then `note_starts` or `note_blocked`; and `close`.
  void open(bool has_offers);
  PlanFence fence_for(const ClassKey& key, const Segment& segment, const Rank& rank);
  void note_starts(std::size_t first);
  // Gives where the class is to wait.
  Parking note_blocked(QueueClass& queue_class, const Entry& entry, const Rank& rank, const Blocked& blocked);
  void close();

  // Whether a class that is in the plan is worth a try.
  bool has_opened_for(const ClassKey& key, const Entry& entry, const Rank& rank) const;
  Windows& windows() { return windows_; }

  Timetable& timetable() { return timetable_; }
  Forecaster& forecaster() { return forecaster_; }

  // Room that is held from now on. While a promise stands, one of its entry's tasks needs no other slot.
  void add(const Promise& promise);
  void remove(const Promise& promise);
  const std::vector<Promise>& promises() const { return promises_; }
  std::int64_t promised_tasks(const Entry& entry) const;

 private:
  void pin(const Slot& slot);
  void unpin(const Slot& slot);
  void hold_for_suspended_runs();
  void doubt_closed_nodes();
  void walk_to(const Rank& rank);
  bool is_full(PartitionId partition) const;
  void visit(const Line::Place& place);
  std::optional<Blocked> find_limit(const ClassKey& key) const;
  std::int64_t most_tasks(const ClassKey& key, const Job& job) const;

  Desk& desk_;
  const State& state_;
  Timetable timetable_{state_};
  Forecaster forecaster_{timetable_};
  SlotBook book_{timetable_, forecaster_, desk_.queues};
  Windows windows_{timetable_};
  std::vector<Promise> promises_;
  std::map<Entry, std::int64_t> promised_tasks_;
  std::map<RunId, SharedSlot> holds_;
  std::size_t changed_runs_read_ = 0;
  std::uint64_t epoch_ = 0;
  bool has_changed_ = true;
  bool has_freed_promise_ = false;  // A suspended run may now go on.

  // Of the walk.
  bool is_walking_ = false;
  Line line_{state_};
  std::unordered_set<const QueueClass*> handled_;  // The merge has had the last word on these.
  std::unordered_set<ProfileId> protected_elsewhere_;
  std::vector<std::uint32_t> visited_;  // By partition.
  std::uint32_t visited_in_all_ = 0;
  std::uint32_t protected_in_all_ = 0;
  std::optional<RunId> last_run_at_first_visit_;
};

// Counters that move with time are looked at every few seconds while a job waits for one.
void poll_clock(Desk& desk);

}  // namespace trestle::engine
