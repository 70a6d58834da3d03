// Priorities and shares, as queries show them.
#pragma once

#include "engine/jobs/state.h"
#include "trestle/status.h"

namespace trestle::engine {

// Of waiting tasks: the best of their routes. Only tasks that stand in a queue have factors.
void add_priority(JobInfo& info, const State& state, const Job& job, const Profile& profile, bool with_factors);

// Its age stops at its start.
void add_priority(JobInfo& info, const State& state, const Job& job, const Run& run);

// Where fair share has a weight, usage is as of the epoch, so that the list explains the queue's order.
ShareList list_shares(const State& state, const Caller& caller);

}  // namespace trestle::engine
