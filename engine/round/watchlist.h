// What the waiting jobs watch: other jobs, their namesakes, and the clock. It only says whom to look at again.
#pragma once

#include <memory>
#include "engine/round/effects.h"

namespace trestle::engine {

class Watchlist {
 public:
  Watchlist(const State& state, const Effects& effects);
  ~Watchlist();

  // For each segment that comes or goes.
  void enter(const Profile& profile) {
    if (watches_anything(profile)) list(profile, true);
  }
  void leave(const Profile& profile) {
    if (watches_anything(profile)) list(profile, false);
  }

  void wake(JobId job);
  // The profile's job no longer bears its name, or has fewer tasks that do.
  void wake_namesakes(const Profile& profile);

  // Those whose time has come, or for whom something has started or ended since the last call. Ascending.
  std::vector<JobId> take_woken();
  std::optional<Time> next_alarm() const;

  // An outcome is remembered at least while a waiting job depends on it.
  const Outcome* find_outcome(JobId job) const;
  void remember(JobId job, Outcome outcome);
  void forget(JobId job);

  void close_round();

 private:
  struct Lists;

  static bool watches_anything(const Profile& profile) {
    const JobSettings& settings = profile.settings;
    return !settings.dependencies.empty() || settings.begin || settings.deadline || settings.resources.switches > 0;
  }
  void list(const Profile& profile, bool enters);
  void read_effects();

  const State& state_;
  const Effects& effects_;
  std::unique_ptr<Lists> lists_;
};

// After this, a job with a deadline could no longer finish in time.
Time last_start(const Profile& profile);

// When an eligible job stops waiting for few switches.
Time end_of_switch_wait(const Profile& profile, const Config& config);

}  // namespace trestle::engine
