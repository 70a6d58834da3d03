// Finds the tasks that a filter picks, for queries, updates and cancellations alike.
#pragma once

#include <functional>
#include <map>
#include <span>

#include "engine/accounts/rights.h"
#include "engine/jobs/state.h"
#include "trestle/status.h"

namespace trestle::engine {

struct PickedSegment {
  const Segment* segment;
  IndexSet indices;
};

// Of one job. The pointers last until the job changes.
struct Picked {
  const Job* job = nullptr;
  std::vector<PickedSegment> waiting;
  std::vector<const Run*> running;

  bool empty() const { return waiting.empty() && running.empty(); }
};

class Selection {
 public:
  // `filter` must have passed `check_filter`.
  Selection(const State& state, const JobFilter& filter, const Caller& caller);

  // Refuses indices that would cut an array into more than `max_index_ranges` ranges. It must come before `pick`.
  Result<> check_ranges() const;
  Result<> check_ranges(JobId job, const IndexSet& indices) const;  // The same, before `named_indices`.

  // The live jobs that may have picked tasks, ascending. It scans the queue only if the filter names no id or user.
  // Unless it names ids, they are the first `most` from `from` on.
  std::vector<JobId> candidates(JobId from = {}, std::size_t most = SIZE_MAX) const;
  Picked pick(const Job& job) const;

  // The ids in the filter that name no live job or task.
  const std::vector<JobId>& absent() const { return absent_; }

  // For history: whether the filter may name this task at all, which of an array's indices, and whether all else fits.
  bool may_name(JobId job, JobId task) const;
  IndexSet named_indices(JobId job, const IndexSet& indices) const;
  bool picks(const Run& run, JobState state) const;
  bool picks(const Profile& profile, JobState state) const;

 private:
  struct Named {
    bool whole = false;
    std::vector<IndexSet> parts;
  };

  void resolve(const JobRef& ref);
  bool matches(const Profile& profile, std::span<const Route> routes, JobState state) const;
  bool matches(const Origin& origin) const;

  const State& state_;
  const JobFilter& filter_;
  Uid caller_;
  std::map<JobId, Named> named_;
  std::vector<JobId> absent_;
  std::vector<NodeId> nodes_;  // Ascending.
};

// The task of a live array that has this id of its own, if it runs or has been requeued.
std::optional<TaskName> find_task(const State& state, JobId id);

// Whether the tasks are the caller's own, or all lie in accounts that the caller oversees.
bool may_change(const Picked& picked, const Caller& caller, const Rights& rights);

Result<> check_filter(const JobFilter& filter);

}  // namespace trestle::engine
