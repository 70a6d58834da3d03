#include "engine/queries/reasons.h"

namespace trestle::engine {
namespace {

constexpr std::string_view resources = "Resources";
constexpr std::string_view priority = "Priority";

}  // namespace

std::string_view Reasons::reason(const Job& job, const Profile& profile) {
  const JobSettings& settings = profile.settings;
  if (settings.hold == Hold::ReservationGone) return "ReservationDeleted";
  if (settings.hold != Hold::None) return settings.hold == Hold::User ? "JobHeldUser" : "JobHeldAdmin";
  if (!settings.dependencies.empty())
    return settings.dependencies.can_never_be_met() ? "DependencyNeverSatisfied" : "Dependency";
  if (!profile.eligible) return "BeginTime";
  // A job that waits its turn anywhere will run there, whatever stops it elsewhere.
  std::string_view best;
  for (const Route& route : profile.routes) {
    const std::string_view here = reason(job, profile, route);
    if (here == resources) return here;
    if (best.empty() || here == priority) best = here;
  }
  return best;
}

std::string_view Reasons::reason(const Job& job, const Profile& profile, const Route& route) {
  const Terms& terms = state_.terms_of(route);
  if (terms.bar) return terms.bar->reason;
  if (!route.demand) return "BadConstraints";
  const auto blocked = evaluate(job, profile, route);
  if (!blocked) return "None";
  if (blocked->finding) return blocked->finding->check->reason;
  if (blocked->parking.gate.kind == Gate::Kind::Throttle) return "JobArrayTaskLimit";
  return reason_for_nodes(job, profile, route);
}

std::string_view Reasons::reason_for_nodes(const Job& job, const Profile& profile, const Route& route) {
  const Terms& terms = state_.terms_of(route);
  if (lacks_working_nodes(*route.demand)) return "ReqNodeNotAvail";
  const auto& first = state_.queues[*terms.partition].first_in_line;
  return !first || rank_of(state_, job, profile, route) <= *first ? resources : priority;
}

std::optional<Blocked> Reasons::evaluate(const Job& job, const Profile& profile, const Route& route) {
  const ClassKey key = class_of(job, profile, route);
  if (latest_ && latest_->first == key) return latest_->second;
  // A limit needs no look at the nodes, and indexing them costs more than all the rest of a small query.
  static const NodeIndex no_nodes(1);
  std::optional<Blocked> blocked = Evaluator(state_, no_nodes, state_.head.time).screen(key);
  if (blocked->parking.gate.kind == Gate::Kind::Nodes) blocked = place(job, profile, route);
  latest_.emplace(key, blocked);
  return blocked;
}

std::optional<Blocked> Reasons::place(const Job& job, const Profile& profile, const Route& route) {
  std::optional<NodeIndex>& index = indexes_[raw(route.demand->partition)];
  if (!index) index = index_nodes(state_, route.demand->partition);
  const auto outcome = Evaluator(state_, *index, state_.head.time).place(class_of(job, profile, route));
  return std::holds_alternative<Blocked>(outcome) ? std::optional(std::get<Blocked>(outcome)) : std::nullopt;
}

// Whether the job would not fit even if every job ended, as nodes that it needs are drained or silent.
bool Reasons::lacks_working_nodes(const Demand& demand) {
  const auto [known, is_new] = lacks_working_nodes_.try_emplace(&demand);
  if (!is_new) return known->second;
  const Cluster& cluster = *state_.cluster;
  const std::vector<NodeId>& nodes = cluster.partition(demand.partition).nodes;
  if (std::ranges::all_of(nodes, [&](NodeId node) { return state_.takes_work(node); })) return false;

  if (!idle_nodes_) idle_nodes_.emplace(cluster.node_count());
  const auto [index, is_first] = idle_indexes_.try_emplace(demand.partition, nodes.size());
  for (std::uint32_t at = 0; is_first && at < nodes.size(); ++at) {
    if (state_.takes_work(nodes[at])) index->second.open(at, {}, cluster.hardware(nodes[at]));
  }
  return known->second = engine::place(demand, {cluster, *idle_nodes_, index->second}).empty();
}

}  // namespace trestle::engine
