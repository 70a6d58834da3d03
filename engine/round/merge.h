// Starts jobs: draws candidates from the partitions' offers in order of rank, screens them in parallel, and then takes
// them one by one, each start counting against the next. The result does not depend on the number of threads.
#pragma once

#include <memory>
#include <vector>

#include "engine/round/desk.h"
#include "engine/round/preemptor.h"

namespace trestle::engine {

class Merge {
 public:
  Merge(Desk& desk, Planner& planner, Preemptor& preemptor, unsigned threads);
  ~Merge();

  // Leaves every class that was offered either empty or parked.
  void run(const std::vector<QueueMail*>& offers);

  // Takes back the starts that the claims from `refused` on were for, and gives the first claim of those starts.
  ClaimNumber undo_from(ClaimNumber refused);

 private:
  class Pass;
  std::unique_ptr<Pass> pass_;
};

}  // namespace trestle::engine
