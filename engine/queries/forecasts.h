// The plan as queries read it, and estimates for the jobs that are too deep to be in it.
#pragma once

#include <map>
#include "engine/plan/forecast.h"

namespace trestle::engine {

class Forecasts {
 public:
  explicit Forecasts(const State& state) : state_(state) {}

  // Made when it is first needed.
  const Timetable& timetable();
  // What a job that is tried now must keep to. Nothing if there is no plan and no reservation.
  std::optional<PlanFence> fence_for(const Job& job, const Profile& profile, const Route& route, TaskIndex index,
                                     bool at_the_front = false);

  struct Expectation {
    Time start;
    std::string nodes;
  };

  // Of a task that only resources keep waiting. Ask in order of rank: each estimate leaves room for the earlier ones.
  std::optional<Expectation> expect(const Job& job, const Profile& profile, TaskIndex index);

  // On the route where it is earliest. Null if the job fits nowhere.
  SharedSlot estimate(const Job& job, const Profile& profile, TaskIndex index);

 private:
  const State& state_;
  std::optional<Timetable> timetable_;
  std::optional<Forecaster> forecaster_;
  std::map<std::pair<ProfileId, TaskIndex>, SharedSlot> slots_;
};

std::string fold_nodes(const Grants& grants, const Cluster& cluster);

inline TaskIndex first_index(const Job& job, const Profile& profile) {
  return Job::find_segment(job, profile.id)->indices.front();
}

}  // namespace trestle::engine
