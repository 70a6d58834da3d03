// Moves priorities on from epoch to epoch, and forgets usage at the end of each PriorityUsageResetPeriod.
#pragma once

#include <optional>

#include "trestle/config.h"

namespace trestle::engine {

struct Desk;

// The first local midnight after `time` at which a period begins.
std::optional<Time> next_usage_reset(UsageReset period, Time time);

class Epochs {
 public:
  explicit Epochs(Desk& desk) : desk_(desk) {}

  // Makes the first epoch, once usage is restored. `last_round` is the journal's, if it has one.
  void open(std::optional<Time> last_round);

  // No claim may be unsettled. Gives whether the owners must adopt the views.
  bool reset_usage_if_due();

  // Call it after the round's commands, and before the partitions make their offers.
  void renew_if_due();

  // When a round is needed although nobody asks for one.
  std::optional<Time> timer() const;

 private:
  void renew();
  std::size_t waiting_entries() const;

  Desk& desk_;
  std::optional<Time> renewal_;
  std::optional<Time> reset_;
};

}  // namespace trestle::engine
