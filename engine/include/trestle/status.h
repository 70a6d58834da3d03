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
};

struct JobList {
  Time now{};
  std::vector<JobInfo> jobs;   ///< In no particular order.
  std::vector<JobId> unknown;  ///< Ids in the filter that name no job, live or lately ended.
};

struct NodeInfo {
  NodeConfig config;
  bool responding = false;  ///< Its agent is connected.
  std::uint32_t allocated_cpus = 0;
  Mebibytes allocated_memory = 0;
  std::uint64_t allocated_devices = 0;  ///< A bit for each of `config.devices`.
  std::vector<TresAmount> configured_tres;
  std::vector<TresAmount> allocated_tres;
};

struct PartitionInfo {
  PartitionConfig config;  ///< Its node ids index `ClusterInfo::nodes`; `default_memory` falls back on the cluster's.
  std::vector<TresAmount> tres;
};

struct ClusterInfo {
  std::string name;
  std::vector<NodeInfo> nodes;
  std::vector<PartitionInfo> partitions;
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
