// Who holds what a job waits for, and when their time limits will have freed it.
#pragma once

#include <optional>
#include <vector>

#include "engine/jobs/evaluation.h"
#include "engine/queries/forecasts.h"
#include "engine/queries/privacy.h"
#include "trestle/explanation.h"

namespace trestle::engine {

class Holdings {
 public:
  explicit Holdings(const State& state) : state_(state) {}

  // `finding` must be of a counter.
  void add_holders(Blocker& blocker, const Finding& finding, const Privacy& privacy);

 private:
  // One pass over the runs serves every blocker.
  struct Holding {
    TermsId terms;
    Time deadline;
    const Run* run;
  };

  const std::vector<Holding>& all();

  const State& state_;
  std::vector<Holding> all_;
};

NodeCensus count_nodes(const State& state, Forecasts& forecasts, const Job& job, const Profile& profile,
                       const Route& route);

}  // namespace trestle::engine
