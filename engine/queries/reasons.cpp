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
  if (blocked->lacks_licenses) return "Licenses";
  return reason_for_nodes(job, profile, route);
}

std::string_view Reasons::reason_for_nodes(const Job& job, const Profile& profile, const Route& route) {
  const Terms& terms = state_.terms_of(route);
  const Reserved* reservation = find_reservation(*state_.reservations, profile.reservation);
  if (reservation != nullptr && !reservation->is_active(state_.head.time) && !reservation->has(ReservationFlag::Flex))
    return "Reservation";
  if (lacks_working_nodes(*route.demand)) return "ReqNodeNotAvail";
  if (meets_maintenance(profile, route)) return maintenance_reason;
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
  const Evaluator evaluator(state_, *index, state_.head.time);
  const ClassKey key = class_of(job, profile, route);
  auto outcome = evaluator.place(key);
  if (const auto* blocked = std::get_if<Blocked>(&outcome); blocked != nullptr && !blocked->finding) return *blocked;
  if (const auto fence = forecasts_.fence_for(job, profile, route, first_index(job, profile))) {
    // A job that fits and yet waits must be waiting for the plan. Only so many are checked, as that takes a search.
    constexpr std::int64_t most_steps = 2'000'000;
    if (forecasts_.timetable().steps() > most_steps && !fence->lacking_license(key.demand->licenses))
      return Blocked{{{Gate::Kind::Planned}}};
    outcome = place_around(*fence, evaluator, key);
  }
  return std::holds_alternative<Blocked>(outcome) ? std::optional(std::get<Blocked>(outcome)) : std::nullopt;
}

bool Reasons::waits_for_resources(std::string_view reason) {
  return reason == resources || reason == priority || reason == "Licenses" || reason == "Reservation" ||
         reason == maintenance_reason;
}

// Whether the job needs nodes on which it would run into maintenance.
bool Reasons::meets_maintenance(const Profile& profile, const Route& route) {
  const Time end = state_.head.time + route.time_limit;
  const auto is_in_the_way = [&](const Reserved& each) {
    return each.has(ReservationFlag::Maintenance) && each.record.start < end && each.record.end() > state_.head.time;
  };
  if (profile.reservation != ReservationId{} || std::ranges::none_of(*state_.reservations, is_in_the_way)) return false;
  const auto [known, is_new] = meets_maintenance_.try_emplace({route.demand.get(), route.time_limit});
  if (!is_new) return known->second;
  const Demand& demand = *route.demand;
  const auto is_clear = [&](NodeId node) {
    return demand.may_use(node) && std::ranges::none_of(*state_.reservations, [&](const Reserved& each) {
             return is_in_the_way(each) && each.holds(node);
           });
  };
  return known->second =
             std::ranges::count_if(state_.cluster->partition(demand.partition).nodes, is_clear) < demand.min_nodes ||
             !std::ranges::all_of(demand.required_nodes, is_clear);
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
  Demand at_last = demand;  // Its wait for few switches will end.
  at_last.max_switches = 0;
  return known->second = engine::place(at_last, {cluster, *idle_nodes_, index->second}).empty();
}

}  // namespace trestle::engine
