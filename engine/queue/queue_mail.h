// What a round tells a partition, and what the partition offers in return.
#pragma once

#include <optional>
#include <vector>

#include "engine/queue/lot.h"

namespace trestle::engine {

struct QueueChange {
  ClassKey key;
  Entry entry;
  bool enters = true;
};

// Where a class that was offered and did not get through waits next.
struct Verdict {
  QueueClass* queue_class;
  Parking parking;
};

// What has gained room since the last offer. All partitions read the same.
struct Stirrings {
  std::vector<CounterId> counters;
  std::vector<JobId> throttles;
  std::vector<TermsId> changed_terms;  // Ascending.
  bool runs_changed = false;
  bool licenses_freed = false;  // Now, or in the plan.
  bool time_passed = false;     // A timer that a waiting job asked for.
  bool ranks_changed = false;   // A new epoch has begun.

  bool empty() const {
    return counters.empty() && throttles.empty() && changed_terms.empty() && !runs_changed && !licenses_freed &&
           !time_passed && !ranks_changed;
  }
};

struct QueueStatus {
  std::size_t entries = 0;
  bool awaits_any_run = false;
  std::optional<Rank> first_in_line;  // The best of those that wait for nodes.
};

struct QueueMail {
  PartitionId partition{};
  // In the order in which they apply.
  bool starts_afresh = false;
  std::vector<Verdict> verdicts;
  std::vector<QueueChange> changes;
  bool nodes_gained_room = false;

  // The lots that are worth a look. The round may read them, and their classes, until it next writes to the partition.
  std::vector<const Lot*> offer;
  // These two are null until the partition has had a letter.
  const std::vector<const Lot*>* line = nullptr;  // The lots whose classes wait for resources.
  const Lot* preemptors = nullptr;                // The classes that may preempt, wherever they are parked.
  QueueStatus status;

  bool has_news() const { return starts_afresh || !verdicts.empty() || !changes.empty(); }
};

}  // namespace trestle::engine
