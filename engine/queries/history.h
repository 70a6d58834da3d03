// What queries need of the jobs that have ended, and of past changes to the policy. Storage implements it.
#pragma once

#include <functional>

#include "engine/jobs/job.h"
#include "trestle/policy.h"

namespace trestle::engine {

// The records that it gives have no terms or demands.
class History {
 public:
  struct Search {
    std::uint64_t last_sequence = 0;  // Later rounds are not in the reader's snapshot.
    Time since{};
    std::function<bool(JobId job, JobId task)> wants;  // Asked before a record's job is read.
    std::function<void(const EndedRun&)> on_run;
    std::function<void(const DroppedTasks&)> on_dropped;
    std::vector<JobId> ids;  // If not empty, only these jobs and tasks are wanted.
  };

  virtual ~History() = default;

  // Any thread may call these.
  virtual Result<> search(const Search& search) const = 0;

  // Of a job or an array that has left the queue, or of an array's task by its own id.
  virtual Result<std::optional<Outcome>> find_outcome(JobId id, std::uint64_t last_sequence) const = 0;

  // Visits the transactions from `last_id` back, for as long as `visit` returns true.
  virtual Result<> read_transactions(std::uint64_t last_id, const std::function<bool(Transaction)>& visit) const = 0;
};

}  // namespace trestle::engine
