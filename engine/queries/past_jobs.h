// The part of a list of jobs that comes from history.
#pragma once

#include "engine/jobs/selection.h"
#include "engine/queries/history.h"
#include "trestle/requests.h"

namespace trestle::engine {

// The most that a list of a period may hold.
inline constexpr std::size_t max_period_rows = 500'000;
inline constexpr std::size_t max_period_text_bytes = 256 << 20;

// Each adds its rows to the list.
struct Describe {
  std::function<void(const Picked&)> live;
  std::function<void(const EndedRun&)> ended;
  std::function<void(const DroppedTasks&, const IndexSet&)> dropped;
};

// Adds the jobs that ended within MinJobAge, if the filter names their state, and strikes them from `list.unknown`.
Result<> list_lately_ended(const State& state, const History& history, const Caller& caller, const JobsQuery& query,
                           const Describe& describe, JobList& list);

// Answers a query that has `since`, with live jobs and ended ones.
Result<> list_period(const State& state, const History& history, const Caller& caller, const JobsQuery& query,
                     const Describe& describe, JobList& list);

}  // namespace trestle::engine
