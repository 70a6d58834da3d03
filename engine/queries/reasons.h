// Why a waiting job waits. It is worked out when someone asks, so it is never stale and costs a round nothing.
#pragma once

#include <map>
#include <optional>
#include <string_view>

#include "engine/jobs/evaluation.h"
#include "engine/queries/forecasts.h"

namespace trestle::engine {

inline constexpr std::string_view maintenance_reason = "ReqNodeNotAvail, Reserved for maintenance";

class Reasons {
 public:
  explicit Reasons(const State& state) : state_(state), indexes_(state.cluster->partition_count()) {}

  // Slurm's code.
  std::string_view reason(const Job& job, const Profile& profile);

  // These two need a route that has a demand. `place` tries the nodes, whatever else is in the way.
  std::optional<Blocked> place(const Job& job, const Profile& profile, const Route& route);
  std::string_view reason_for_nodes(const Job& job, const Profile& profile, const Route& route);

  // Whether only nodes or licences keep a job with this reason waiting, so that its start can be foreseen.
  static bool waits_for_resources(std::string_view reason);
  Forecasts& forecasts() { return forecasts_; }

 private:
  std::optional<Blocked> evaluate(const Job& job, const Profile& profile, const Route& route);
  std::string_view reason(const Job& job, const Profile& profile, const Route& route);
  bool lacks_working_nodes(const Demand& demand);
  bool meets_maintenance(const Profile& profile, const Route& route);

  const State& state_;
  Forecasts forecasts_{state_};
  std::vector<std::optional<NodeIndex>> indexes_;
  std::map<const Demand*, bool> lacks_working_nodes_;
  std::map<PartitionId, NodeIndex> idle_indexes_;
  std::optional<NodeLedgers> idle_nodes_;
  std::map<std::pair<const Demand*, Minutes>, bool> meets_maintenance_;
  std::optional<std::pair<ClassKey, std::optional<Blocked>>> latest_;  // Neighbours in the queue are often alike.
};

}  // namespace trestle::engine
