// What was preempted for a job, and what it was preempted for.
#pragma once

#include "engine/jobs/state.h"
#include "engine/queries/history.h"

namespace trestle::engine {

// In plain words, of the runs that are live or have lately ended.
Result<std::vector<std::string>> describe_preemptions(const State& state, const History& history, const Caller& caller,
                                                      const JobRef& job);

}  // namespace trestle::engine
