#include "engine/queries/queries.h"

#include "engine/accounts/rights.h"
#include "engine/jobs/recount.h"

namespace trestle::engine {

Reply answer_query(const State& state, const History& history, const Request& request) {
  if (const auto* query = std::get_if<JobsQuery>(&request.command)) {
    auto jobs = list_jobs(state, history, request.caller, *query);
    return jobs ? Reply(std::move(*jobs)) : Reply(std::move(jobs.error()));
  }
  if (std::holds_alternative<ClusterQuery>(request.command)) return describe_cluster(state);
  if (const auto* query = std::get_if<PolicyQuery>(&request.command)) return describe_policy(state, *query);
  if (!Rights(request.caller, *state.policy, state.cluster->config()).is_administrator()) {
    return Error{ErrorCode::AccessDenied, "only an administrator may audit the cluster"};
  }
  return audit(state);
}

}  // namespace trestle::engine
