// The records of jobs. What many tasks share stands once and never changes, so a task costs memory only while it runs.
#pragma once

#include <absl/container/inlined_vector.h>

#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "engine/limits/terms.h"
#include "engine/placement/demand.h"
#include "trestle/executor.h"

namespace trestle::engine {

// This and the next two are stored as they are: add members at the end.
//
// Names a script or an environment by its content. Each user has keys of their own, so nobody can forge a collision.
struct PayloadKey {
  Uid owner = 0;
  std::uint64_t high = 0;
  std::uint64_t low = 0;

  bool empty() const { return high == 0 && low == 0; }
  auto operator<=>(const PayloadKey&) const = default;
};

// Who submitted a job, and how it is run. A user's jobs that agree in this share it.
struct Origin {
  Uid uid = 0;
  Gid gid = 0;
  std::string user;
  std::string group;
  std::vector<std::string> groups;  // Those that some partition's AllowGroups names.
  JobProgram program;

  bool operator==(const Origin&) const = default;
};

// What no update changes.
struct Submission {
  JobId id{};
  Time time{};
  std::optional<ArrayOutline> array;
  PayloadKey script;
  PayloadKey environment;
  std::shared_ptr<const Origin> origin;
};

// One partition and QOS that admitted a job.
struct Route {
  TermsKey key;
  Minutes time_limit{};
  TermsId terms{};
  std::shared_ptr<const Demand> demand;  // Null if the partition can no longer hold the job.
};

// One version of a job's settings.
struct Profile {
  ProfileId id{};
  std::shared_ptr<const Submission> submission;
  absl::InlinedVector<Route, 1> routes;
  std::optional<Time> eligible;       // Since when no hold, dependency or begin time has kept it out of the queues.
  std::optional<Time> accrues_since;  // None while its age does not count.
  ReservationId reservation{};
  JobSettings settings;

  bool waives_time_caps() const { return settings.time_limit_set_by.has_value(); }
  bool may_requeue(const Config& config) const { return settings.requeue.value_or(config.requeue_jobs); }
};

// What runs were started under and charged.
struct Assignment {
  JobId job{};
  TermsId terms{};
  std::uint32_t route = 0;  // Among the profile's.
  Amounts tres;
  std::int64_t usage_factor = factor_unit;
  Minutes time_limit{};
  AssignmentId id{};
  std::shared_ptr<const Profile> profile;

  bool is_exclusive_to_user() const {
    return profile->routes[route].demand && profile->routes[route].demand->exclusive_to_user;
  }
};

enum class Requeue { No, Yes, Held };

// What few runs have. It is stored as it is: add members at the end.
struct RunNotes {
  Requeue requeue = Requeue::No;  // Whether its task waits again once it has ended.
  std::optional<Uid> cancelled_by;
  std::optional<Time> suspended_at;
  std::chrono::milliseconds suspended_for{0};  // Until it last went on.
  bool wants_to_resume = false;
  std::optional<Time> preempted_at;
  JobId preempted_for{};
  std::optional<Time> grace_ends;  // A victim that still runs is ended then.
  bool was_warned = false;
};

struct Run {
  RunId id{};
  JobId task_id{};  // An array task's own id, or else the job's.
  // The last job id given out when it started. It rises with `id`, so tasks can be found by bisection.
  JobId id_mark{};
  TaskIndex index = 0;
  bool is_overdue = false;  // It has passed its time limit, and books no more minutes.
  std::optional<KillCause> ending;
  Time start{};
  std::shared_ptr<const Assignment> assignment;
  Grants grants;
  std::shared_ptr<const RunNotes> own_notes;  // Null for most.

  const RunNotes& notes() const {
    static const RunNotes none;
    return own_notes ? *own_notes : none;
  }
  RunNotes& edit_notes() {
    auto edited = std::make_shared<RunNotes>(notes());
    own_notes = edited;
    return *edited;
  }

  bool is_suspended() const { return own_notes && own_notes->suspended_at; }
  Time deadline() const {
    return start + assignment->time_limit + (own_notes ? own_notes->suspended_for : Time::duration());
  }
  JobState state() const {
    return ending ? JobState::Completing : is_suspended() ? JobState::Suspended : JobState::Running;
  }

  // Visits what it holds of each node now: while it is suspended, no CPUs.
  template <class Visit>
  void for_each_holding(Visit visit) const {
    for (const Grant& grant : grants) {
      is_suspended() ? visit(Grant{grant.node, grant.tasks, 0, grant.memory, grant.devices}) : visit(grant);
    }
  }
};

// Waiting tasks that share their settings. A job that is no array has the one index 0.
struct Segment {
  std::shared_ptr<const Profile> profile;
  IndexSet indices;
  absl::InlinedVector<std::shared_ptr<const Assignment>, 1>
      latest;  // Of each route: the next task will likely share it.
};

// What has become of an array's tasks, where it was not that they completed. Stored: add members at the end.
struct ArrayNotes {
  struct KeptId {
    TaskIndex index = 0;
    JobId id{};
  };

  IndexSet gaps;                  // The indices within its outline that were never submitted.
  IndexSet failed;                // Those that have ended, and not well.
  std::uint32_t exit_status = 0;  // The highest, where a signal or a cancellation counts as 1.
  std::vector<KeptId> kept_ids;   // Of the tasks that have been requeued, by index.
  std::uint32_t throttle = 0;     // Once it has ended.
};

struct Job {
  JobId id{};
  std::uint32_t throttle = 0;
  std::uint32_t running = 0;
  absl::InlinedVector<Segment, 1> segments;  // By profile id. None is empty.
  absl::InlinedVector<RunId, 1> runs;        // Those that run, among some that have ended.
  std::shared_ptr<const Submission> submission;
  absl::InlinedVector<std::uint64_t, 1> name_hashes;  // Under which the name index lists it.
  std::shared_ptr<ArrayNotes> notes;                  // Null for most, and shared with snapshots: see `unshare`.

  template <class Self>
  static auto* find_segment(Self& job, ProfileId profile) {
    const auto id_of = [](const Segment& segment) { return segment.profile->id; };
    const auto place = std::ranges::lower_bound(job.segments, profile, {}, id_of);
    return place != job.segments.end() && id_of(*place) == profile ? &*place : nullptr;
  }
};

struct EndedRun {
  std::shared_ptr<const Run> run;
  Time time{};
  JobState state = JobState::Completed;
  std::uint32_t exit_status = 0;
  std::uint32_t exit_signal = 0;
  std::string failure;
  bool is_requeued = false;  // Its task waits again.

  std::uint32_t status() const { return std::max(exit_status, state == JobState::Completed ? 0U : 1U); }
};

// Tasks that were cancelled before they started.
struct DroppedTasks {
  std::shared_ptr<const Profile> profile;
  IndexSet indices;
  Time time{};
  JobState state = JobState::Cancelled;
  std::optional<Uid> cancelled_by;
};

// How a job, one task of an array, or a whole array has ended.
struct Outcome {
  std::shared_ptr<const Profile> profile;  // Of the last task.
  bool is_whole_array = false;
  std::optional<Time> start;  // None for a whole array, or if it never started.
  Time end{};
  std::shared_ptr<const ArrayNotes> notes;  // May be null. One job or task that failed has the index 0 in it.

  bool went_well() const { return !notes || notes->failed.empty(); }

  static Outcome of(const EndedRun& ended) {
    return {ended.run->assignment->profile, false, ended.run->start, ended.time, notes_for(ended.status())};
  }
  static Outcome of(const DroppedTasks& dropped) { return {dropped.profile, false, {}, dropped.time, notes_for(1)}; }
  static std::shared_ptr<const ArrayNotes> notes_for(std::uint32_t status) {
    return status == 0 ? nullptr : std::make_shared<const ArrayNotes>(ArrayNotes{{}, IndexSet::of(0, 0), status});
  }
};

// Adds `runs` runs under this assignment, but not their nodes. Those with a deadline book the time until then.
inline void add_runs(Load& load, const Assignment& assignment, const Terms& terms, std::int64_t runs,
                     std::optional<Time> deadline) {
  load.add_runs(assignment.tres, runs, assignment.usage_factor);
  if (terms.tracks_bookings && deadline) load.book(assignment.tres, runs, assignment.usage_factor, *deadline);
}

inline void add_nodes(Load& load, const Grants& grants, const Terms& terms, std::int32_t sign) {
  if (!terms.tracks_nodes) return;
  for (const Grant& grant : grants) load.nodes.push_back({grant.node, sign});
}

// Adds all that one run holds, or with `sign` -1 takes it away.
inline void add_run(Load& load, const Run& run, const Terms& terms, std::int32_t sign) {
  add_runs(load, *run.assignment, terms, sign, run.is_overdue ? std::nullopt : std::optional(run.deadline()));
  add_nodes(load, run.grants, terms, sign);
}

}  // namespace trestle::engine
