// Reads a round's effects as changes to jobs.
#pragma once

#include <deque>
#include <map>
#include <set>
#include <span>
#include <vector>

#include "engine/round/effects.h"

namespace trestle::actors {

class JobEvents {
 public:
  // The first round has an `Updated` for each recovered run that asks for mail.
  explicit JobEvents(const engine::Restored& restored);

  // Must be given every round. The events last until the next call, and no longer than `effects`.
  std::span<const JobEvent> of_round(const engine::Effects& effects, bool wants_all);

 private:
  using Kind = JobEvent::Kind;

  bool is_wanted(const engine::Profile& profile) const { return wants_all_ || !profile.settings.mail.events.empty(); }
  JobEvent& add(Kind kind, const engine::Profile& profile, const IndexSet& indices);
  JobEvent& add(Kind kind, const engine::Run& run);
  void add_departure_unless_array();

  void add_submissions(const engine::Effects& effects, JobId last_earlier_job);
  void add_changed_runs(const engine::Effects& effects);
  void add_ends(const engine::Effects& effects);
  void add_updates(const engine::Effects& effects, JobId last_earlier_job);
  void add_drops_and_departures(const engine::Effects& effects);

  JobId last_job_;
  bool has_seen_mail_ = false;  // Until then, a round that nobody listens to has none of its runs looked at.
  std::set<RunId> suspended_;
  std::vector<engine::SharedRun> recovered_;
  bool is_first_round_ = true;

  bool wants_all_ = false;
  std::vector<JobEvent> events_;
  std::map<engine::AssignmentId, JobSettings> completed_settings_;  // With the time limit that a run got.
  std::deque<std::string> partition_lists_;
};

}  // namespace trestle::actors
