// Random requests of every kind. A seed replays them.
#pragma once

#include <random>

#include "tests/support/rig.h"

namespace trestle::test {

class Workload {
 public:
  // Without `with_budgets` no limit reads spent minutes. Without `with_outages` every node stays up.
  struct Options {
    bool with_budgets = true;
    bool with_outages = true;
    bool with_preemption = false;
    bool with_ageing = false;
  };

  Workload(std::uint32_t seed, Options options) : random_(seed), options_(options) {}

  // Nodes of three makes, in two partitions that overlap. `side` has the QOS `part`.
  Config cluster();

  // One round's requests, given the runs started so far.
  std::vector<Request> next(const std::vector<Started>& started, Time now = {});

  std::uint32_t below(std::size_t bound) { return static_cast<std::uint32_t>(random_() % bound); }
  bool one_in(std::size_t chances) { return below(chances) == 0; }
  Resources resources();

 private:
  SubmitJob submission();
  UpdateJobs update();
  EditPolicy policy_edit();
  JobRef some_job();
  Dependencies dependencies();
  Command upkeep();
  std::vector<std::string> partitions();

  std::mt19937 random_;
  Options options_;
  Time now_{};
  std::uint64_t newest_job_ = 1;
  std::uint64_t tokens_ = 0;
  std::size_t runs_seen_ = 0;
  std::vector<RunId> live_;
};

}  // namespace trestle::test
