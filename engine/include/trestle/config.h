// A cluster's hardware and settings: what slurm.conf and gres.conf say, or what a program fills in itself.
// These records are stored, with each member numbered by its position: add members at the end.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "trestle/result.h"
#include "trestle/units.h"

namespace trestle {

inline constexpr std::uint32_t max_cpus_per_node = 65'536;
inline constexpr std::uint32_t max_devices_per_node = 64;
inline constexpr Mebibytes max_memory_per_node = Mebibytes{1} << 30;

/// One generic resource (GRES), such as a GPU. Names and types are in lower case.
struct DeviceConfig {
  std::string name;                  ///< `gpu`
  std::string type;                  ///< `a100`, or empty.
  std::string file;                  ///< `/dev/nvidia0`, or empty.
  std::vector<std::uint32_t> cores;  ///< The cores next to it, counted across sockets. Empty means all.

  bool operator==(const DeviceConfig&) const = default;
};

/// The State= by which slurm.conf keeps a node out of service.
enum class NodeOutage { Drain, Down, Fail, Future };

struct NodeConfig {
  std::string name;
  std::string host;        ///< NodeHostname; the name unless given.
  std::uint32_t cpus = 1;  ///< The number of threads, of cores or of sockets.
  std::uint32_t sockets = 1;
  std::uint32_t cores_per_socket = 1;
  std::uint32_t threads_per_core = 1;
  Mebibytes memory = 1;
  Mebibytes tmp_disk = 0;
  std::uint32_t weight = 1;  ///< Lighter nodes fill first.
  std::vector<std::string> features;
  std::vector<DeviceConfig> devices;
  std::string drain_reason;               ///< Not empty if the node takes no jobs: State=DOWN or DRAIN.
  NodeOutage outage = NodeOutage::Drain;  ///< Only with a `drain_reason`.
};

enum class PartitionState { Up, Down, Drain, Inactive };

/// What a job gets if it names no memory. With neither, it gets all of each node's.
struct MemoryDefault {
  std::optional<Mebibytes> per_cpu;
  std::optional<Mebibytes> per_node;

  bool operator==(const MemoryDefault&) const = default;
};

struct BillingWeight {
  std::string tres;
  double weight = 0;  ///< For one unit; for memory, one MiB.

  bool operator==(const BillingWeight&) const = default;
};

/// What a job gets for each of its GPUs, if it names no CPUs or no memory.
struct GpuDefaults {
  std::optional<std::uint32_t> cpus;
  std::optional<Mebibytes> memory;

  bool operator==(const GpuDefaults&) const = default;
};

struct PartitionConfig {
  std::string name;
  std::vector<NodeId> nodes;  ///< Ascending, each once.
  bool is_default = false;
  PartitionState state = PartitionState::Up;
  std::string qos;  ///< The partition's own QOS, or empty.
  Minutes max_time = unlimited_time;
  std::optional<Minutes> default_time;
  std::uint32_t min_nodes = 0;
  std::optional<std::uint32_t> max_nodes;
  std::uint32_t priority_tier = 1;
  std::uint32_t priority_factor = 1;  ///< PriorityJobFactor
  bool exclusive = false;             ///< OverSubscribe=EXCLUSIVE: every job takes whole nodes.
  MemoryDefault default_memory;       ///< Overrides the cluster's.
  // An empty list allows everyone, or denies no one. Accounts and QOS are in lower case.
  std::vector<std::string> allow_accounts;
  std::vector<std::string> deny_accounts;
  std::vector<std::string> allow_qos;
  std::vector<std::string> deny_qos;
  std::vector<std::string> allow_groups;
  std::vector<BillingWeight> billing_weights;  ///< With none, a job is billed its CPUs.
  MemoryDefault max_memory;  ///< MaxMemPerCPU and MaxMemPerNode. This and the next override the cluster's.
  GpuDefaults gpu_defaults;
  std::optional<std::uint32_t> max_cpus_per_node;
  bool exclusive_to_user = false;           ///< ExclusiveUser
  std::optional<PreemptMode> preempt_mode;  ///< What becomes of its jobs. The cluster's unless given.
  Seconds grace_time{0};
  bool is_hidden = false;
  bool root_only = false;
  bool requires_reservation = false;

  bool operator==(const PartitionConfig&) const = default;
};

/// The smallest part of a node that a job can hold: SelectTypeParameters=CR_CPU, CR_Core or CR_Socket.
enum class AllocationUnit { Cpu, Core, Socket };

/// EnforcePartLimits: whether a job outside a partition's limits is refused (rather than left waiting) never, when
/// every partition that it names objects, or when one does.
enum class PartitionEnforcement { No, Any, All };

struct LicenseConfig {
  std::string name;  ///< In lower case.
  std::int64_t count = 1;
};

/// What a user may see only of their own, or of the accounts that they coordinate. Operators see all.
struct PrivateData {
  bool jobs = false;
  bool usage = false;
  bool users = false;
  bool accounts = false;
  bool nodes = false;  ///< Either of these two hides both nodes and partitions.
  bool partitions = false;
  bool reservations = false;  ///< A user sees only those that they may use.
};

/// A switch of topology.conf. It has nodes or switches below it, and not both.
struct SwitchConfig {
  std::string name;
  std::vector<NodeId> nodes;            ///< Ascending.
  std::vector<std::uint32_t> switches;  ///< Positions in `Config::switches`.
  std::uint32_t link_speed = 1;
};

/// PreemptType: whether a job may preempt those of the QOS that its own lists, or those of partitions in lower tiers.
enum class PreemptType { None, Qos, PartitionTier };

struct PreemptionConfig {
  PreemptType type = PreemptType::None;
  PreemptMode mode = PreemptMode::Off;  ///< For a QOS or a partition that sets none.
  Seconds exempt_time{0};               ///< How long a job runs before it can be preempted.
  bool sends_user_signal = false;       ///< A victim gets its `--signal` when it is chosen.
};

/// PriorityUsageResetPeriod
enum class UsageReset { Never, AtStart, Daily, Weekly, Monthly, Quarterly, Yearly };

/// All weights are 0 unless PriorityType=priority/multifactor.
struct PriorityConfig {
  bool is_multifactor = false;
  std::uint32_t age_weight = 0;
  std::uint32_t association_weight = 0;
  std::uint32_t fair_share_weight = 0;
  std::uint32_t size_weight = 0;
  std::uint32_t partition_weight = 0;
  std::uint32_t qos_weight = 0;
  std::vector<BillingWeight> tres_weights;
  Minutes max_age{7 * 24 * 60};
  Minutes period{5};  ///< PriorityCalcPeriod
  bool favours_small = false;
  std::vector<std::string> flags;  ///< PriorityFlags, in upper case, with NO_NORMAL_ALL spelled out.
  UsageReset usage_reset = UsageReset::Never;
  std::uint32_t dampening = 1;  ///< FairShareDampeningFactor

  bool has_flag(std::string_view flag) const;
};

struct Config {
  std::string cluster_name = "trestle";
  std::vector<NodeConfig> nodes;
  std::vector<PartitionConfig> partitions;
  std::vector<std::string> gres_types;  ///< GRES that may be named although no node has one.
  std::vector<LicenseConfig> licenses;
  AllocationUnit allocation_unit = AllocationUnit::Core;
  bool memory_is_consumable = true;  ///< If not, jobs on one node are not held to its memory in sum.
  MemoryDefault default_memory;
  PartitionEnforcement enforce_partition_limits = PartitionEnforcement::No;
  bool require_associations = false;          ///< If not, a new user is enrolled at first use.
  std::uint32_t max_array_size = 10'000'001;  ///< Indices lie below this.
  std::optional<std::int64_t> max_job_count;  ///< Waiting and running tasks.
  std::uint64_t first_job_id = 1;
  PriorityConfig priority;
  Seconds min_job_age{300};  ///< How long an ended job is still shown with the queue.
  Minutes over_time_limit{0};
  Uid administrator = 0;  ///< SlurmUser. Root is always one.
  /// AccountingStorageEnforce=safe: a job starts only if it can finish within every budget of minutes. If not, a job
  /// starts while any budget is left, and is ended when that runs out.
  bool safe_budgets = false;
  Minutes usage_half_life{0};  ///< Of spent minutes. With 0 they never decay.
  PrivateData private_data;
  MemoryDefault max_memory;
  GpuDefaults gpu_defaults;
  std::vector<SwitchConfig> switches;  ///< Empty unless TopologyPlugin=topology/tree.
  Seconds max_switch_wait{300};
  PreemptionConfig preemption;
  /// bf_max_job_test: how many of the jobs that wait for resources no lesser job may delay.
  std::uint32_t protected_jobs = 500;
  bool requeue_jobs = true;                 ///< JobRequeue
  bool kill_on_invalid_dependency = false;  ///< kill_invalid_depend
  Minutes reservation_overrun{0};           ///< How long a job may outlast its reservation.
};

/// Checks what the engine relies on: unique names, sizes within the limits above, node ids and cores in range.
Result<> validate(const Config& config);

}  // namespace trestle
