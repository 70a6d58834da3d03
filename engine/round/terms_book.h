// Makes terms and counters as jobs first need them, and keeps them in step with the policy.
#pragma once

#include <memory>
#include <vector>

#include "engine/jobs/state.h"
#include "engine/priority/standing.h"

namespace trestle::engine {

class TermsBook {
 public:
  explicit TermsBook(State& state);
  ~TermsBook();

  // The key's association and QOS must exist.
  TermsId find_or_add(const TermsKey& key);
  CounterId find_or_add(const CounterKey& key);
  const Tally* find_tally(const CounterKey& key) const;

  struct Revision {
    std::vector<TermsId> changed;
    bool needs_recount = false;  // Jobs are now charged to other counters, or counters track other things.
  };

  // Call it after the changes have been applied to the policy, when no claim is unsettled.
  Revision revise(const PolicyChanges& changes);
  Revision revise_all();

  // Whether any terms have a budget that a running job may exhaust.
  bool has_open_budgets() const { return has_open_budgets_; }

 private:
  struct Ids;

  Revision revise(const std::vector<Source>& edited, bool affects_all);
  Terms draw_up(const TermsKey& key);
  void add_charge(Terms& terms, CounterId id);
  Tracking tracking_for(const CounterKey& key) const;
  bool find_tops();  // Gives whether they have changed.

  State& state_;
  std::unique_ptr<Ids> ids_;
  TopPriorities tops_;
  bool has_open_budgets_ = false;
};

}  // namespace trestle::engine
