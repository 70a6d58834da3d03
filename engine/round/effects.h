// What a round decided. The journal stores effects and not commands, so a later scheduler never rewrites the past.
#pragma once

#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "engine/jobs/state.h"
#include "trestle/requests.h"

namespace trestle::engine {

using SharedRun = std::shared_ptr<const Run>;

struct PayloadChange {
  PayloadKey key;
  std::optional<std::string> bytes;  // None once its last job has gone.
};

struct JobChange {
  JobId id{};
  std::shared_ptr<const Job> job;  // As the round left it. Null if it has gone.
};

// These five are stored as they are: add members at the end.
struct PartitionChange {
  PartitionConfig configured;  // The change lapses once the configuration differs from this.
  PartitionConfig changed;
};

struct Receipt {
  Uid uid = 0;
  std::uint64_t token = 0;
  Time time{};
  std::variant<Submitted, JobOutcomes, PolicyEdited> answer;
};

struct Incarnation {
  std::string node;
  std::string incarnation;
};

struct NodeChange {
  std::string node;
  NodeNote configured;  // What slurm.conf said of it at the time. If the two are equal, nothing is stored.
  NodeNote note;
};

struct ReservationChange {
  ReservationId id{};
  std::optional<Reservation> record;  // None once it has gone.
  std::optional<Time> unsettled_end;
};

struct Effects {
  Head head;
  PolicyChanges policy;
  std::vector<PartitionChange> partitions;
  std::vector<std::string> lapsed_partitions;
  std::vector<PayloadChange> payloads;
  std::vector<std::shared_ptr<const Profile>> profiles;  // The new ones, as are the assignments.
  std::vector<std::shared_ptr<const Assignment>> assignments;
  std::vector<JobChange> jobs;  // Those that a command changed. Starts and ends speak for themselves.
  std::vector<SharedRun> changed_runs;
  std::vector<SharedRun> started;
  std::vector<EndedRun> ended;
  std::vector<DroppedTasks> dropped;
  std::vector<Outcome> finished_arrays;
  std::vector<Incarnation> incarnations;
  std::vector<Receipt> receipts;
  std::vector<Transaction> transactions;
  std::vector<NodeChange> node_notes;
  std::vector<ReservationChange> reservations;
  bool needs_checkpoint = false;  // Usage changed in a way that the runs do not explain.

  // Orders that store nothing.
  std::vector<SharedRun> relaunched;
  std::vector<Kill> kills;

  bool changes_nothing() const {
    return policy.empty() && partitions.empty() && jobs.empty() && changed_runs.empty() && started.empty() &&
           ended.empty() && incarnations.empty() && receipts.empty() && transactions.empty() && !needs_checkpoint &&
           payloads.empty() && node_notes.empty() && reservations.empty();
  }
};

// A counter's usage at a checkpoint.
struct SavedUsage {
  Source owner;
  Accrual usage;
};

// What recovery finds. Routes have no terms or demand yet, and no job lists its runs.
struct Restored {
  Head head;
  PolicyChanges policy;
  std::vector<PartitionChange> partitions;
  std::vector<std::shared_ptr<Profile>> profiles;
  std::vector<std::shared_ptr<Assignment>> assignments;
  std::vector<Job> jobs;  // Ascending, as are the runs.
  std::vector<std::shared_ptr<Run>> runs;
  std::vector<RunId> stranded_runs;  // On a node that has left the configuration, which their grants leave out.
  Time checkpoint_time{};
  std::vector<SavedUsage> usage;
  std::vector<EndedRun> ended_since_checkpoint;
  std::vector<PayloadKey> payloads;
  std::vector<Incarnation> incarnations;
  std::vector<Receipt> receipts;
  std::vector<NodeChange> node_notes;
  std::vector<ReservationChange> reservations;  // By id.
};

}  // namespace trestle::engine
