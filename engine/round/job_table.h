// Every change to a job or a run goes through here, which keeps the indexes, the queues and the journal in step.
// Counters and nodes are the callers' business: see `Claims`.
#pragma once

#include <memory>
#include <span>
#include <string>
#include <vector>

#include <absl/functional/function_ref.h>
#include "engine/round/effects.h"
#include "engine/round/payloads.h"
#include "engine/round/queue_post.h"
#include "engine/round/watchlist.h"

namespace trestle::engine {

class JobTable {
 public:
  JobTable(State& state, Effects& effects, QueuePost& queues, Watchlist& watchlist, Payloads& payloads);
  ~JobTable();

  std::shared_ptr<const Origin> share_origin(Origin origin) const;

  // These give a new record its id.
  std::shared_ptr<const Profile> adopt(std::shared_ptr<Profile> profile);
  std::shared_ptr<const Assignment> adopt(std::shared_ptr<Assignment> assignment);

  void add(Job job, std::shared_ptr<Profile> profile, IndexSet indices);
  void restore(Job job);
  void restore(std::shared_ptr<Run> run);

  // Puts tasks into a job, where they join a segment of equal settings, or takes them out.
  const std::shared_ptr<const Profile>& add_waiting(JobId id, std::shared_ptr<Profile> profile, IndexSet indices);
  void remove_waiting(JobId id, ProfileId profile, const IndexSet& indices);
  void set_throttle(JobId id, std::uint32_t throttle);

  // Starts the segment's first task. If it was the last, the segment goes.
  const Run& start(Job& job, Segment& segment, std::shared_ptr<const Assignment> assignment, Grants grants);
  // Takes back the round's latest start. The queues must then start afresh.
  void undo_start();

  // Changes a run's copy, and keeps the original for the claims that point into it.
  template <class Change>
  const Run& change_run(RunId id, Change change) {
    replaced_runs_.push_back(state_.runs.share(id));
    auto changed = std::make_shared<Run>(*replaced_runs_.back());
    change(*changed);
    return replace(std::move(changed));
  }

  // An end takes both. A requeued task must be waiting again before it is counted.
  SharedRun take_run(RunId id) { return state_.runs.take(id); }
  void count_end(const EndedRun& ended);

  void drop_waiting(DroppedTasks dropped);

  // Brings back a job that has left the queue, with no task yet; and has tasks that had ended wait again.
  void revive(const Outcome& outcome);
  void readmit(std::shared_ptr<Profile> profile, const IndexSet& indices);
  void keep_id(const Run& run);

  // The jobs that have or had the name, and perhaps a few others.
  std::vector<JobId> named(std::string_view name) const;
  bool any_named(std::string_view name, absl::FunctionRef<bool(const Job&)> test) const;

  // The jobs whose waiting tasks the round has changed other than by starting them, in order and with repeats.
  std::span<const JobId> changed() const { return changed_; }

  void close_round();

 private:
  struct Indexes;

  const Run& replace(std::shared_ptr<Run> run);
  void index_name(JobId id, const Profile& profile);
  void unindex_name(std::uint64_t hash);
  void enlist(const Job& job);
  void list_on_nodes(const Run& run);
  void drop(Job& job, const std::shared_ptr<const Profile>& last, Time time);
  void sweep(UserJobs& user, std::optional<JobId> added = {}) const;

  State& state_;
  Effects& effects_;
  QueuePost& queues_;
  Watchlist& watchlist_;
  Payloads& payloads_;
  std::unique_ptr<Indexes> indexes_;
  std::vector<JobId> changed_;
  std::vector<SharedRun> replaced_runs_;
};

}  // namespace trestle::engine
