// Turns a placement into runs and their claims.
#pragma once

#include <vector>

#include "engine/jobs/evaluation.h"
#include "engine/plan/fence.h"
#include "engine/round/desk.h"

namespace trestle::engine {

class Starter {
 public:
  explicit Starter(Desk& desk) : desk_(desk) {}

  void reset() { batches_.clear(); }

  // Starts the entry's next task as placed, and with it as many of the following as pass and come out the same size.
  // They make one claim between them. With no fence, it starts just the one task, which has been promised its room.
  const Job& start(const ClassKey& key, const Entry& entry, Placed placed, const PlanFence* fence);
  static void prefetch_job(const Job& job);

  ClaimNumber undo_from(ClaimNumber refused);

 private:
  struct Batch {
    ClaimNumber first_claim;
    std::size_t first_start;  // Among the round's.
  };

  std::shared_ptr<const Assignment> assign(JobId job, Segment& segment, const ClassKey& key, const Amounts& tres);
  std::int64_t most_runs(const Job& job, const Segment& segment, const ClassKey& key, const Placed& placed) const;
  void give_up_other_places(const Profile& profile, const Terms& terms, std::int64_t runs);

  Desk& desk_;
  std::vector<Batch> batches_;
};

}  // namespace trestle::engine
