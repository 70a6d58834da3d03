// All that a query may read. A copy costs nothing and never changes, so it is the readers' snapshot.
#pragma once

#include <memory>

#include "engine/accounts/policy.h"
#include "engine/cluster/reserved.h"
#include "engine/jobs/job.h"
#include "engine/priority/priorities.h"
#include "engine/queue/queue_mail.h"
#include "trestle/status.h"

namespace trestle::engine {

// Where the journal stands. It is stored with every round: add members at the end.
struct Head {
  std::uint64_t sequence = 0;
  Time time{};
  JobId last_job{};
  RunId last_run{};
  ProfileId last_profile{};
  AssignmentId last_assignment{};
  std::uint64_t admitted_tasks = 0;
  std::uint64_t ended_tasks = 0;
  std::uint64_t last_transaction = 0;
  ReservationId last_reservation{};
};

struct NodeStatus {
  bool responding = false;
  std::string incarnation;
  std::shared_ptr<const NodeNote> note;  // Null for most. It overrules the configuration.
};

struct UserJobs {
  enum class Position : std::size_t {};

  std::shared_ptr<const Origin> latest_origin;
  std::size_t count = 0;
  CowVector<Position, JobId> ids;  // Ascending, among some that have gone.
};

enum class UserId : Uid {};

struct TaskName {
  JobId array{};
  TaskIndex index = 0;
};

struct Plan;

struct State {
  std::shared_ptr<const Cluster> cluster;
  std::shared_ptr<Policy> policy;
  Head head;
  TermsTable terms;
  Counters counters;
  CowMap<JobId, Job> jobs;
  CowMap<RunId, Run> runs;
  CowMap<UserId, UserJobs> users;
  CowVector<NodeId, NodeStatus> node_status;
  // For each node, and after those for each licence. Ascending, among some that have ended.
  CowVector<NodeId, std::vector<RunId>> node_runs;
  // These spare a site that has no such jobs a look at each run's owner.
  bool has_had_sole_users = false;   // Runs that share their nodes with no other user.
  bool has_had_warnings = false;     // Jobs with a `--signal`.
  CowMap<JobId, TaskName> kept_ids;  // See `ArrayNotes::kept_ids`.
  // Replaced whenever one changes, begins or ends, which is how the plan learns of it.
  std::shared_ptr<const Reservations> reservations = std::make_shared<const Reservations>();
  std::shared_ptr<const Plan> plan;
  std::shared_ptr<const Promised> promised;  // Null unless a job waits for its victims.
  std::shared_ptr<const Priorities> priorities;
  CowVector<CounterId, std::int64_t> accruing;  // Tasks that gain age under a limit.
  // What the owners last published, and during a round its claims on top.
  Tallies tallies;
  NodeLedgers nodes;
  CowVector<PartitionId, QueueStatus> queues;

  const Terms& terms_of(const Route& route) const { return *terms[route.terms]; }
  // Neither drained, failing nor down.
  bool is_in_service(NodeId node) const {
    const NodeNote* note = node_status[node].note.get();
    return note != nullptr ? note->is_in_service() : cluster->node(node).drain_reason.empty();
  }
  bool takes_work(NodeId node) const { return node_status[node].responding && is_in_service(node); }

  // Licences are the last of the TRES.
  TresId first_license() const {
    return cluster->tres().size() - static_cast<TresId>(cluster->config().licenses.size());
  }
  TresId license_of(NodeId place) const {
    return first_license() + raw(place) - static_cast<TresId>(cluster->node_count());
  }
  std::int64_t license_count(NodeId place) const {
    return cluster->tres().license_counts()[raw(place) - cluster->node_count()];
  }

  // Visits each licence among `amounts` with its place in `node_runs`, and its count.
  template <class Visit>
  void for_each_license(const Amounts& amounts, Visit visit) const {
    if (amounts.size() == first_named_tres) return;
    for (TresId tres = first_license(); tres < amounts.size(); ++tres) {
      if (amounts[tres] > 0) visit(static_cast<NodeId>(cluster->node_count() + tres - first_license()), amounts[tres]);
    }
  }

  // Null once the entry's tasks have all started or gone.
  const Segment* find_segment(const Entry& entry) const {
    const Job* job = jobs.find(entry.job);
    return job != nullptr ? Job::find_segment(*job, entry.profile) : nullptr;
  }

  template <class Visit>
  void for_each_resource(const Run& run, Visit visit) const {
    for (const Grant& grant : run.grants) visit(grant.node);
    for_each_license(run.assignment->tres, [&](NodeId license, std::int64_t) { visit(license); });
  }

  template <class Visit>
  void for_each_run(const Job& job, Visit visit) const {
    for (const RunId id : job.runs) {
      if (const Run* run = runs.find(id)) visit(*run);
    }
  }

  template <class Visit>
  void for_each_run(NodeId node, Visit visit) const {
    for (const RunId id : node_runs[node]) {
      if (const Run* run = runs.find(id)) visit(*run);
    }
  }
};

// A waiting task holds a submit place on each counter of its routes, once. Visits those charges.
template <class Visit>
void for_each_place(const Profile& profile, const TermsTable& terms, Visit visit) {
  for (auto route = profile.routes.begin(); route != profile.routes.end(); ++route) {
    for (const Charge& charge : terms[route->terms]->charges) {
      const auto has_it = [&](const Route& earlier) { return terms[earlier.terms]->is_charged_to(charge.counter); };
      if (std::none_of(profile.routes.begin(), route, has_it)) visit(charge);
    }
  }
}

inline ClassKey class_of(const Job& job, const Profile& profile, const Route& route) {
  return {route.terms,
          profile.settings.nice,
          route.demand.get(),
          route.time_limit,
          profile.waives_time_caps(),
          job.throttle,
          job.throttle > 0 ? job.id : JobId{},
          profile.reservation,
          profile.settings.priority};
}

inline Entry entry_of(const Priorities& priorities, JobId job, const Profile& profile) {
  if (priorities.weights->age_weight == 0) return {job, profile.id};
  return {job, profile.id,
          priorities.accrues_always ? profile.submission->time : profile.accrues_since.value_or(Time::max())};
}

inline Rank rank_of(const State& state, const Job& job, const Profile& profile, const Route& route) {
  return rank_of(*state.priorities, state.terms_of(route), class_of(job, profile, route),
                 entry_of(*state.priorities, job.id, profile));
}

// Whether a dependency that a job still lists has been met: had it failed, that would have been noted at once.
inline bool is_met_unnoted(const Dependency& dependency, const State& state) {
  return dependency.kind != DependencyKind::Singleton && !dependency.has_failed && !dependency.due &&
         state.jobs.find(dependency.job) == nullptr;
}

// Jobs that are held or wait for a time or another job, and routes that lead nowhere, stay outside the queues.
inline bool is_queued(const Profile& profile, const Route& route) {
  return profile.eligible && route.demand != nullptr;
}

}  // namespace trestle::engine
