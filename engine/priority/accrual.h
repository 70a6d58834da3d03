// The limits on accruing jobs: under one, a task that is free to start gains age only once there is room for it, the
// oldest first. Profiles store the outcome, and all that is kept here follows from them.
#pragma once

#include <memory>

namespace trestle::engine {

struct Desk;

class AccrualBook {
 public:
  explicit AccrualBook(Desk& desk);
  ~AccrualBook();

  // Takes in what the round has done so far, and lets tasks begin to gain age. Gives whether it changed any job.
  // After a change to terms, it must come before the partitions next make offers.
  bool review();
  void close_round();

 private:
  class Pages;
  std::unique_ptr<Pages> pages_;
};

}  // namespace trestle::engine
