// What queries need of the jobs that have ended, and of past changes to the policy. Storage implements it.
#pragma once

#include <algorithm>
#include <functional>
#include <span>

#include "engine/jobs/job.h"
#include "trestle/policy.h"

namespace trestle::engine {

// A run's grants and amounts leave out the nodes and TRES that have left the configuration. These lists have them all.
struct PastRun : EndedRun {
  std::span<const std::string_view> nodes;
  std::uint32_t tasks = 0;
  std::span<const TresAmount> held;
  std::span<const TresAmount> requested;
  std::string_view qos;
};

struct PastDrop : DroppedTasks {
  std::span<const TresAmount> requested;
};

// Whether one of the set's ranges overlaps `range`.
inline bool reaches_into(const IndexSet& indices, IndexRange range) {
  const IndexRange* next = std::ranges::lower_bound(indices.ranges, range.first, {}, &IndexRange::last);
  return next != indices.ranges.end() && next->first <= range.last;
}

// The records that it gives have no terms or demands.
class History {
 public:
  // Visits the latest record first. A record's lists last until its visitor returns.
  struct Search {
    std::uint64_t last_sequence = 0;  // Later rounds are not in the reader's snapshot.
    Time since{};
    std::function<bool(JobId job, JobId task)> wants;  // If given, it is asked before a record's job is read.
    std::function<void(const PastRun&)> on_run;
    std::function<void(const PastDrop&)> on_dropped;
    std::vector<JobId> ids;  // If not empty, only these jobs and tasks are wanted.
    // These only spare work: records that they rule out may still be visited.
    std::function<bool(JobId array, IndexRange indices)> wants_some_of;  // With `ids`.
    std::optional<Time> submitted_by;
    std::function<bool()> has_enough;
  };

  virtual ~History() = default;

  // Any thread may call these.
  virtual Result<> search(const Search& search) const = 0;

  // Of a job or an array that has left the queue, or of an array's task by its own id.
  virtual Result<std::optional<Outcome>> find_outcome(JobId id, std::uint64_t last_sequence) const = 0;

  // A script or an environment. Nothing once its last job has gone.
  virtual Result<std::optional<std::string>> payload(const PayloadKey& key) const = 0;

  // Visits the transactions from `last_id` back, for as long as `visit` returns true.
  virtual Result<> read_transactions(std::uint64_t last_id, const std::function<bool(Transaction)>& visit) const = 0;
};

}  // namespace trestle::engine
