// What each node and each licence has in use from now on: runs until their time limits, slots and reservations.
// A node's runs are read when it is first looked at after a change, so nodes that no plan touches cost nothing.
#pragma once

#include <absl/functional/function_ref.h>
#include <map>
#include "engine/plan/plan.h"

namespace trestle::engine {

// How much of a run to leave out, in weighing a preemption.
enum class Absence { None, Cpus, All };

// Who is asking. A job must leave room only for the slots that are ahead of it.
struct Standpoint {
  Rank rank;
  ProfileId profile{};
  TaskIndex index = 0;
  const Reserved* reservation = nullptr;
  std::optional<Uid> user;
  bool shares_no_node = false;  // With other users.
  const Slot* own = nullptr;
  const std::map<RunId, Absence>* absences = nullptr;

  static Standpoint of(const State& state, const Profile& profile, const Demand& demand, const Rank& rank,
                       TaskIndex index);
  static Standpoint last() { return {{~std::uint64_t{0}}, ProfileId{~std::uint64_t{0}}}; }

  // Behind only promises and reservations.
  Standpoint at_the_front() const {
    Standpoint front = *this;
    front.rank = {0, Time::max()};
    return front;
  }

  bool is_behind(const Slot& slot) const {
    if (&slot == own) return false;
    if (slot.profile == profile) return slot.index < index;
    return std::tie(slot.rank, slot.profile) < std::tie(rank, profile);
  }
};

// A licence's count stands in `cpus`.
struct Use {
  std::int64_t cpus = 0;
  Mebibytes memory = 0;
  DeviceMask devices = 0;
  bool is_closed = false;
};

// A node's id, or past those a licence: a place in `State::node_runs`.
using Resource = NodeId;

// For one thread: even its queries write to it.
class Timetable {
 public:
  using Test = absl::FunctionRef<bool(const Use&)>;

  // The first and the last moment at which a job could start, of the next such stretch.
  struct Opening {
    Time first = Time::max();
    Time last = Time::max();
  };

  explicit Timetable(const State& state);

  const State& state() const { return state_; }

  // A slot must last until it is removed.
  void add(const Slot& slot);
  void remove(const Slot& slot);
  // Gives whether they had changed.
  bool read_reservations();
  // Starts and ends need no word. Any other change to a run does.
  void forget_runs(Resource resource);

  bool has_marks(Resource resource) const { return is_marked_[raw(resource)]; }
  // Those that begin before `to` and end after `from`.
  void for_each_slot(Resource resource, Time from, Time to, absl::FunctionRef<void(const Slot&)> visit) const;

  Use peak(Resource resource, const Standpoint& standpoint, Time from, Time to) const;
  Opening next_opening(Resource resource, const Standpoint& standpoint, Time from, Minutes duration, Test fits) const;
  // For how long from now a job fits.
  Minutes window(Resource resource, const Standpoint& standpoint, Test fits) const;
  // Adds the moments after `from` at which anything is freed.
  void list_releases(Resource resource, Time from, std::vector<Time>& times) const;

  // The work done so far. Rounds budget in this, and never in time.
  std::int64_t steps() const { return steps_; }

 private:
  struct Ending {
    Time time;
    RunId run;
    Use use;

    ReservationId reservation;  // Of a licence, if that reservation has set some aside.
  };

  struct Mark {
    Time time;
    bool begins;
    Use use;
    const Slot* slot;
    const Reserved* reserved;
  };

  struct File {
    std::vector<Ending> endings;  // By time, as are the marks.
    std::vector<Mark> marks;
    Use total;
    bool has_idlers = false;  // Suspended runs, which hold no CPUs.
    RunId last_read{};
    std::uint64_t ends_read = 0;
  };

  class Sweep;

  const File& read_runs(Resource resource) const;
  Ending ending_of(const Run& run, Resource resource) const;
  void mark(Resource resource, Time from, Time to, Mark mark);
  template <class Picks>
  void unmark(Resource resource, Picks picks);

  const State& state_;
  std::shared_ptr<const Reservations> reservations_;
  mutable std::vector<File> files_;
  std::vector<bool> is_marked_;
  mutable std::int64_t steps_ = 0;
};

}  // namespace trestle::engine
