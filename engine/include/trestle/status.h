// What queries answer. Each answer shows one durable round. Members are numbered by position: add at the end.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "trestle/config.h"
#include "trestle/job.h"
#include "trestle/policy.h"
#include "trestle/quantities.h"
#include "trestle/reservation.h"

namespace trestle {

/// Who a request comes from. The host vouches for it: the engine believes every word.
struct Caller {
  Uid uid = 0;
  Gid gid = 0;
  std::string user = "root";
  std::string group = "root";
  std::vector<std::string> groups;  ///< All of the user's groups, for AllowGroups.
};

/// Devices of one name and type that a job holds on a node.
struct HeldDevices {
  std::string name;
  std::string type;
  std::vector<std::uint32_t> indices;  ///< Among the node's devices of this name.
};

struct NodeShare {
  std::string node;
  std::uint32_t tasks = 0;
  std::uint32_t cpus = 0;
  Mebibytes memory = 0;
  IndexSet cpu_ids;
  std::vector<HeldDevices> devices;
};

/// What makes up a waiting job's priority in one partition and QOS. Each factor lies between 0 and 1, before its
/// weight.
struct PriorityFactors {
  std::string partition;
  std::string qos;
  std::uint32_t priority = 0;
  double age = 0;
  double association = 0;
  double fair_share = 0;
  double size = 0;
  double partition_factor = 0;
  double qos_factor = 0;
  std::vector<BillingWeight> tres;
};

/// One job, one array task that has started, or array tasks that have not and share their settings.
struct JobInfo {
  JobId id{};        ///< For tasks that have not started, the array's.
  JobId array_id{};  ///< 0 outside an array.
  IndexSet indices;  ///< Empty outside an array.
  bool has_started = false;
  std::uint32_t throttle = 0;
  Uid uid = 0;
  Gid gid = 0;
  std::string user;
  std::string group;
  JobSettings settings;  ///< With account, QOS and time limit filled in, and the partitions that it may run or ran in.
  JobState state = JobState::Pending;
  std::string reason;          ///< Slurm's code, such as `Resources`. `None` if there is none.
  std::uint32_t priority = 0;  ///< 0 while held.
  std::uint32_t priority_tier = 0;
  Time submit_time{};
  std::optional<Time> start_time;
  std::optional<Time> end_time;  ///< Only once it has ended.
  std::uint32_t exit_status = 0;
  std::uint32_t exit_signal = 0;
  std::string failure;  ///< Why the node could not run it, in plain words.
  // What it holds or held; if it has not started, what it asks for.
  std::uint32_t nodes = 0;
  std::uint32_t tasks = 0;
  std::uint32_t cpus = 0;
  MemoryDefault memory;   ///< As asked for, or the default.
  std::string node_list;  ///< Folded. The script runs on `batch_host`.
  std::string batch_host;
  // Only with `JobsQuery::detailed`.
  std::vector<TresAmount> tres;
  std::vector<NodeShare> shares;
  std::optional<JobProgram> program;

  std::optional<Time> eligible_time;  ///< Since when no hold, dependency or begin time has kept it back.
  std::optional<Time> accrue_time;    ///< Since when its age has counted.
  std::optional<Time> suspend_time;   ///< While it is suspended.
  Seconds suspended_for{0};           ///< In all, until now or its end.
  std::optional<Time> preempt_time;   ///< When it was chosen as a victim,
  JobId preempted_for{};              ///< and for which job.
  std::optional<Uid> cancelled_by;
  bool may_requeue = false;
  bool was_requeued = false;  ///< This run is over, and its task waited again.
  std::string wckey;

  // Only with `JobsQuery::with_forecast`, and only if a start can be foreseen.
  std::optional<Time> expected_start;
  std::string expected_nodes;

  std::vector<PriorityFactors> factors;    ///< Only with `JobsQuery::with_factors`.
  std::vector<TresAmount> requested_tres;  ///< Only with `JobsQuery::detailed`.
};

struct JobList {
  Time now{};
  std::vector<JobInfo> jobs;       ///< In no particular order.
  std::vector<JobId> unknown;      ///< Ids in the filter that name no job, live or lately ended.
  std::optional<JobId> more_from;  ///< If `JobsQuery::most_jobs` cut the list short: the next `JobsQuery::from`.
  PriorityConfig weights;          ///< Only with `JobsQuery::with_factors`.
};

/// How far a job or an array has got. Counts are of tasks.
struct JobProgress {
  Time now{};
  JobId id{};
  std::string name;
  bool is_array = false;
  std::uint64_t waiting = 0;
  std::uint64_t running = 0;
  std::uint64_t completed = 0;
  IndexSet failed;  ///< Those that ended in any other way, or were cancelled before they started.
  /// The highest of its tasks that have ended, where a signal or a cancellation counts as 1.
  std::uint32_t exit_status = 0;
  Time submit_time{};
  std::optional<Time> end_time;  ///< Once no task is left.
};

/// What an administrator has said of a node. It is stored: add members at the end.
struct NodeNote {
  bool is_drained = false;  ///< It finishes its jobs and takes no more.
  bool is_down = false;     ///< Its jobs were ended.
  bool is_failing = false;  ///< As drained.
  std::string reason;
  std::string reason_by;
  Time reason_time{};
  std::string comment;

  bool is_in_service() const { return !is_drained && !is_down && !is_failing; }
  bool operator==(const NodeNote&) const = default;
};

struct NodeInfo {
  NodeConfig config;
  bool responding = false;  ///< Its agent is connected.
  std::uint32_t allocated_cpus = 0;
  Mebibytes allocated_memory = 0;
  std::uint64_t allocated_devices = 0;  ///< A bit for each of `config.devices`.
  std::vector<TresAmount> configured_tres;
  std::vector<TresAmount> allocated_tres;
  NodeNote note;            ///< With what the configuration says, unless an administrator has overruled that.
  std::string reservation;  ///< One that holds it now.
  bool is_in_maintenance = false;
  bool is_completing = false;
  bool is_planned = false;  ///< It is idle, and kept for a job that waits.
};

struct PartitionInfo {
  PartitionConfig config;  ///< Its node ids index `ClusterInfo::nodes`; `default_memory` falls back on the cluster's.
  std::vector<TresAmount> tres;
  bool is_unlisted = false;  ///< It is hidden from the caller, or closed to their groups: shown only on request.
};

struct LicenseInfo {
  std::string name;
  std::int64_t total = 0;
  std::int64_t used = 0;
  std::int64_t reserved = 0;
};

struct ClusterInfo {
  std::string name;
  std::vector<NodeInfo> nodes;
  std::vector<PartitionInfo> partitions;
  Time now{};
  std::vector<LicenseInfo> licenses;
  std::vector<Reservation> reservations;
  std::vector<SwitchConfig> switches;
  PreemptionConfig preemption;
};

/// What a counter holds.
struct Usage {
  std::string holder;  ///< The account or the user, for a QOS's per-account and per-user counters.
  std::int64_t running_jobs = 0;
  std::int64_t submitted_jobs = 0;           ///< Waiting and running.
  std::vector<std::int64_t> tres;            ///< In the order of `PolicyInfo::tres`. Nodes count once each.
  Limits limits;                             ///< The per-account or per-user limits in effect for `holder`.
  std::vector<std::int64_t> spent_minutes;   ///< As `tres`. These two are empty unless a limit has them counted.
  std::vector<std::int64_t> booked_minutes;  ///< As `tres`.
  std::optional<std::int64_t> spent_wall_minutes;
  std::int64_t accruing_jobs = 0;  ///< Counted only under a limit on them.
};

struct QosInfo {
  std::uint32_t id = 0;
  Qos qos;
  Usage usage;
  std::vector<Usage> accounts;
  std::vector<Usage> users;
};

struct AssociationInfo {
  std::uint32_t id = 0;
  std::uint32_t depth = 0;  ///< 0 for the account `root`.
  Association own;          ///< As it was set.
  Association effective;    ///< With what it inherits.
  Usage usage;
};

struct PolicyInfo {
  std::string cluster;
  std::vector<std::string> tres;              ///< `cpu`, `mem`, `node`, `billing`, then GRES and licences.
  std::vector<QosInfo> qos;                   ///< In the order added.
  std::vector<AssociationInfo> associations;  ///< Depth first; under an account, users and then accounts, by name.
  std::vector<User> users;                    ///< By name.
  bool is_redacted = false;                   ///< PrivateData hides some of it from the caller.
};

/// One association's place in the fair-share tree.
struct ShareInfo {
  std::string account;
  std::string user;
  std::string partition;
  std::uint32_t depth = 0;
  std::uint32_t shares = 0;
  double normalised_shares = 0;  ///< Among its siblings.
  double usage = 0;              ///< Billed seconds, less decay.
  double normalised_usage = 0;   ///< Of the cluster's.
  double effective_usage = 0;    ///< Among its siblings.
  double level = 0;              ///< Its shares over its usage, among its siblings. It may be infinite.
  std::optional<double> factor;  ///< Of a user.
  Limits budgets;                ///< Its GrpTRESMins.
  std::vector<TresAmount> spent_minutes;
  std::vector<TresAmount> booked_minutes;
  std::uint32_t id = 0;
};

struct ShareList {
  std::string cluster;
  std::vector<ShareInfo> shares;  ///< In the order of `PolicyInfo::associations`.
  /// Otherwise shares and effective usage are parts of the cluster's, accounts have a factor too, and none has a level.
  bool is_fair_tree = true;
  std::string caller;  ///< The user who asked.
};

struct TransactionList {
  std::string cluster;
  std::vector<Transaction> transactions;  ///< Oldest first.
  bool is_cut = false;                    ///< Older ones match too, and did not fit.
};

struct AuditReport {
  std::uint64_t waiting = 0;  ///< Tasks.
  std::uint64_t running = 0;
  std::uint64_t ended = 0;
  std::uint64_t counters = 0;
  std::uint64_t nodes = 0;
  std::vector<std::string> differences;  ///< Empty if all is well.
};

}  // namespace trestle
