#include "engine/queries/forecasts.h"
#include "trestle/host_list.h"

namespace trestle::engine {
namespace {

// One answer searches all nodes for about 50 ms, then samples for as long again, and foresees nothing for the rest.
constexpr std::int64_t thorough_steps = 5'000'000;

}  // namespace

const Timetable& Forecasts::timetable() {
  if (timetable_) return *timetable_;
  forecaster_.emplace(timetable_.emplace(state_));
  if (!state_.plan) return *timetable_;
  for (const SharedSlot& slot : state_.plan->slots) {
    timetable_->add(*slot);
    slots_[{slot->profile, slot->index}] = slot;
  }
  for (const Promise& promise : state_.plan->promises) timetable_->add(*promise.slot);
  return *timetable_;
}

std::optional<PlanFence> Forecasts::fence_for(const Job& job, const Profile& profile, const Route& route,
                                              TaskIndex index, bool at_the_front) {
  Standpoint standpoint = Standpoint::of(state_, profile, *route.demand, rank_of(state_, job, profile, route), index);
  const bool has_plan = state_.plan && (!state_.plan->slots.empty() || !state_.plan->promises.empty());
  if (!has_plan && state_.reservations->empty() && !standpoint.user) return std::nullopt;
  timetable();
  // A job that the plan does not reach is woken only by a gap that every slot leaves, whatever their ranks.
  const auto own = slots_.find({profile.id, index});
  if (own == slots_.end() || !own->second || own->second->terms != route.terms) {
    standpoint.rank = Standpoint::last().rank;
    standpoint.profile = Standpoint::last().profile;
  }
  return PlanFence(timetable(), at_the_front ? standpoint.at_the_front() : standpoint, state_.head.time,
                   route.time_limit);
}

SharedSlot Forecasts::estimate(const Job& job, const Profile& profile, TaskIndex index) {
  timetable();
  SharedSlot best;
  for (const Route& route : profile.routes) {
    if (!route.demand || state_.terms_of(route).bar || forecaster_->steps() > 2 * thorough_steps) continue;
    const Standpoint standpoint =
        Standpoint::of(state_, profile, *route.demand, rank_of(state_, job, profile, route), index);
    const auto effort = forecaster_->steps() < thorough_steps ? Forecaster::Effort::Whole : Forecaster::Effort::Sample;
    Slot slot = forecaster_->find(class_of(job, profile, route), standpoint, effort);
    if (!slot.grants.empty() && (!best || slot.start < best->start))
      best = std::make_shared<const Slot>(std::move(slot));
  }
  return best;
}

std::optional<Forecasts::Expectation> Forecasts::expect(const Job& job, const Profile& profile, TaskIndex index) {
  const Time now = state_.head.time;
  for (const Promise& promise : state_.plan ? std::span(state_.plan->promises) : std::span<const Promise>()) {
    if (promise.entry.profile != profile.id) continue;
    Time start = now;
    for (const auto& victim : promise.victims) start = std::max(start, victim->notes().grace_ends.value_or(now));
    return Expectation{start, fold_nodes(promise.slot->grants, *state_.cluster)};
  }
  timetable();
  SharedSlot& slot = slots_[{profile.id, index}];
  if (!slot) {
    slot = estimate(job, profile, index);
    if (slot) timetable_->add(*slot);
  }
  if (!slot || !is_foreseeable(slot->start, now)) return std::nullopt;
  return Expectation{std::max(slot->start, now), fold_nodes(slot->grants, *state_.cluster)};
}

std::string fold_nodes(const Grants& grants, const Cluster& cluster) {
  std::vector<std::string> names(grants.size());
  std::ranges::transform(grants, names.begin(), [&](const Grant& grant) { return cluster.node(grant.node).name; });
  return fold_hosts(names);
}

}  // namespace trestle::engine
