// The counters and nodes as they would be with some runs gone.
#pragma once

#include "engine/plan/timetable.h"

namespace trestle::engine {

class Outlook {
 public:
  explicit Outlook(const State& state) : state_(state), tallies_(state.tallies) {}

  const Tallies& tallies() const { return tallies_; }
  const std::map<RunId, Absence>& absences() const { return absences_; }
  std::int64_t steps() const { return steps_; }

  void set(const Run& run, Absence absence) {
    const auto place = absences_.find(run.id);
    const bool was_gone = place != absences_.end() && place->second == Absence::All;
    absence == Absence::None ? void(absences_.erase(run.id)) : void(absences_[run.id] = absence);
    steps_ += 30;
    if (was_gone == (absence == Absence::All)) return;
    const Terms& terms = *state_.terms[run.assignment->terms];
    Load load;
    add_run(load, run, terms, was_gone ? 1 : -1);
    for (const Charge& charge : terms.charges)
      tallies_.edit(charge.counter).add(load, 1, charge.rules->tracking, state_.head.time);
  }

 private:
  const State& state_;
  Tallies tallies_;
  std::map<RunId, Absence> absences_;
  std::int64_t steps_ = 0;
};

}  // namespace trestle::engine
