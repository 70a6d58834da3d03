// The plan: room that is kept for waiting jobs, and that no job behind them in line may take.
#pragma once

#include <memory>
#include <vector>
#include "engine/jobs/state.h"

namespace trestle::engine {

// Where and when one task is to run at the latest, if every run lasts until its time limit.
struct Slot {
  Rank rank;
  ProfileId profile{};
  TaskIndex index = 0;
  TermsId terms{};
  Time start{};
  Time end{};
  Grants grants;  // None if no start can be foreseen, or nothing is kept for the job.
  Amounts licenses;
};

using SharedSlot = std::shared_ptr<const Slot>;

// A job that has preempted others, and starts when they are gone.
struct Promise {
  SharedSlot slot;  // From now on, and ahead of all others.
  ClassKey key;
  Entry entry;
  std::vector<std::shared_ptr<const Run>> victims;
  std::shared_ptr<const Profile> profile;  // It keeps the key's demand.
  std::shared_ptr<const Terms> terms;      // The promise lapses if these are revised.
  std::vector<std::int64_t> ceilings;      // See `Preemption`.
  Amounts tres;
};

// As queries see it. It is not stored: the first round after a restart makes it again.
struct Plan {
  std::vector<SharedSlot> slots;  // Those that keep any room.
  std::vector<Promise> promises;
};

// A start later than this waits for a run that has no time limit.
inline bool is_foreseeable(Time start, Time now) { return start - now < unlimited_time / 2; }

}  // namespace trestle::engine
