#include "engine/queries/queries.h"

#include "engine/jobs/recount.h"
#include "engine/priority/reports.h"
#include "engine/queries/privacy.h"

namespace trestle::engine {

Reply answer_query(const State& state, const History& history, const Request& request) {
  const auto& [caller, command, token] = request;
  if (const auto* query = std::get_if<JobsQuery>(&command)) return as_reply(list_jobs(state, history, caller, *query));
  if (const auto* query = std::get_if<WhyQuery>(&command))
    return as_reply(explain_wait(state, history, caller, *query));
  if (const auto* query = std::get_if<ProgressQuery>(&command))
    return as_reply(find_progress(state, history, caller, query->job));
  if (const auto* query = std::get_if<ScriptQuery>(&command))
    return as_reply(find_script(state, history, caller, query->job));
  if (const auto* query = std::get_if<LimitsQuery>(&command)) return as_reply(list_limits(state, caller, *query));
  if (const auto* query = std::get_if<TransactionsQuery>(&command))
    return as_reply(list_transactions(state, history, caller, *query));
  if (std::holds_alternative<SharesQuery>(command)) return list_shares(state, caller);
  const Privacy privacy(state, caller);
  if (std::holds_alternative<ClusterQuery>(command)) {
    if (!privacy.shows_cluster()) return Error{ErrorCode::AccessDenied, "PrivateData hides nodes and partitions"};
    return describe_cluster(state, caller);
  }
  if (const auto* query = std::get_if<PolicyQuery>(&command)) {
    PolicyInfo info = describe_policy(state, *query);
    privacy.redact(info);
    return info;
  }
  if (!Rights(request.caller, *state.policy, state.cluster->config()).is_administrator()) {
    return Error{ErrorCode::AccessDenied, "only an administrator may audit the cluster"};
  }
  return audit(state);
}

}  // namespace trestle::engine
