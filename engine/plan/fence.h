// The plan as it bears on one job that is to run over one stretch of time.
#pragma once

#include "engine/jobs/evaluation.h"
#include "engine/plan/timetable.h"

namespace trestle::engine {

class PlanFence final : public Fence {
 public:
  PlanFence(const Timetable& timetable, const Standpoint& standpoint, Time start, Minutes duration);

  const NodeLedger& ledger(NodeId node) const override;

  // False outside the time of the job's reservation.
  bool is_in_time() const { return is_in_time_; }
  std::optional<Resource> lacking_license(const Amounts& licenses) const;
  Time end() const { return end_; }

  // Whether the job's reservation lets it onto the node.
  static bool admits(const Standpoint& standpoint, NodeId node);

 private:
  const Timetable& timetable_;
  const State& state_;
  Standpoint standpoint_;
  Time start_;
  Time end_;
  bool is_in_time_ = true;
  bool is_real_;  // It is now, with every run where it is.
  mutable NodeLedger scratch_;
};

bool has_room(const Use& use, const NodeNeed& need, const Hardware& make);

// A reservation ends its jobs, so they need room for no longer than it lasts.
Minutes time_needed(const Standpoint& standpoint, Minutes time_limit, Time start, const Config& config);

// As `Evaluator::place`, but around the plan.
std::variant<Placed, Blocked> place_around(const PlanFence& fence, const Evaluator& evaluator, const ClassKey& key);

}  // namespace trestle::engine
