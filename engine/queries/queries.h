// Answers queries from a snapshot. Any thread may call these.
#pragma once

#include "engine/jobs/state.h"
#include "engine/queries/history.h"
#include "trestle/requests.h"

namespace trestle::engine {

// `request` must be a query.
Reply answer_query(const State& state, const History& history, const Request& request);

Result<JobList> list_jobs(const State& state, const History& history, const Caller& caller, const JobsQuery& query);
Result<Explanation> explain_wait(const State& state, const History& history, const Caller& caller,
                                 const WhyQuery& query);
Result<JobProgress> find_progress(const State& state, const History& history, const Caller& caller, const JobRef& ref);
Result<Script> find_script(const State& state, const History& history, const Caller& caller, const JobRef& ref);
Result<LimitsInEffect> list_limits(const State& state, const Caller& caller, const LimitsQuery& query);
Result<TransactionList> list_transactions(const State& state, const History& history, const Caller& caller,
                                          const TransactionsQuery& query);
ClusterInfo describe_cluster(const State& state, const Caller& caller);
PolicyInfo describe_policy(const State& state, const PolicyQuery& query);

}  // namespace trestle::engine
