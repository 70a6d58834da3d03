// What a user asks for when submitting a job.
// These records are stored, with each member numbered by its position: add members at the end.
#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "trestle/dependency.h"
#include "trestle/index_set.h"
#include "trestle/units.h"

namespace trestle {

inline constexpr std::size_t max_script_bytes = 4 << 20;
inline constexpr std::size_t max_environment_bytes = 4 << 20;
/// For a name, a comment, a path, a node list, and a job's arguments together.
inline constexpr std::size_t max_text_bytes = 128 << 10;
/// For tasks, nodes, CPUs, devices and licences in one request.
inline constexpr std::uint32_t max_request_count = 16'777'216;

/// What a count of devices is multiplied by.
enum class Per { Node, Job, Task, Socket };

struct GresRequest {
  std::string name;  ///< `gpu`, in lower case.
  std::string type;  ///< Empty takes any type.
  std::uint32_t count = 1;
  Per per = Per::Node;

  bool operator==(const GresRequest&) const = default;
};

struct LicenseRequest {
  std::string name;
  std::uint32_t count = 1;
  bool is_bare = false;  ///< It was written without a count, and is shown so.

  bool operator==(const LicenseRequest&) const = default;
};

/// Which cores go with a job's devices: --gres-flags. It never changes which devices are free.
enum class Binding { Prefer, Enforce, Disable };

/// A count of 0 means that the user gave none.
struct Resources {
  std::uint32_t min_nodes = 0;
  std::uint32_t max_nodes = 0;  ///< `min_nodes` unless given.
  std::uint32_t tasks = 0;
  std::uint32_t tasks_per_node = 0;
  std::uint32_t cpus_per_task = 0;
  std::uint32_t min_cpus = 0;  ///< In all: NumCPUs. Tasks grow to reach it; none is spread over nodes.
  std::uint32_t min_cpus_per_node = 0;
  std::optional<Mebibytes> memory_per_node;  ///< 0 takes all of it.
  std::optional<Mebibytes> memory_per_cpu;
  std::vector<GresRequest> gres;
  Binding binding = Binding::Prefer;
  bool exclusive = false;
  std::string required_nodes;  ///< A host list.
  std::string excluded_nodes;  ///< A host list.
  std::vector<LicenseRequest> licenses;
  std::string constraint;  ///< An expression over node features, such as `(intel|amd)&ib`.
  std::string prefer;      ///< The same, tried first and given up if no such nodes are free.
  std::optional<Mebibytes> memory_per_gpu;
  Mebibytes tmp_disk = 0;  ///< This and the next two are the least that each node must have.
  std::uint32_t sockets_per_node = 0;
  std::uint32_t cores_per_socket = 0;
  std::uint32_t threads_per_core = 0;  ///< How many of each core's threads the tasks use.
  std::uint32_t tasks_per_core = 0;
  std::uint32_t tasks_per_socket = 0;
  std::uint32_t tasks_per_gpu = 0;
  std::uint32_t cpus_per_gpu = 0;
  std::uint32_t switches = 0;  ///< The most leaf switches, until `JobSettings::switch_wait` is over.
  bool contiguous = false;
  bool exclusive_to_user = false;  ///< Its nodes are shared only with the same user's jobs.

  bool operator==(const Resources&) const = default;
};

/// `ReservationGone` is lifted as a user's hold is.
enum class Hold { None, User, Administrator, ReservationGone };

/// When mail is sent. The numbers are stored: add at the end.
enum class MailEvent { Begin, End, Fail, Requeue, InvalidDependency, TimeLimit, Time90, Time80, Time50, ArrayTasks };

struct Mail {
  std::vector<MailEvent> events;
  std::string user;  ///< The job's owner unless given.

  bool operator==(const Mail&) const = default;
};

/// What an update can change, for some of an array's tasks or for all.
struct JobSettings {
  std::string name;
  std::string comment;
  std::string account;                  ///< The user's default unless given.
  std::string qos;                      ///< The association's default unless given. `a,b` runs under either.
  std::vector<std::string> partitions;  ///< The default partition unless given.
  Resources resources;
  std::optional<Minutes> time_limit;
  std::int32_t nice = 0;
  Hold hold = Hold::None;
  /// The administrator who set the time limit, which then passes every cap on it. Ignored in a submission.
  std::optional<Uid> time_limit_set_by;
  Dependencies dependencies;  ///< Those that are met drop out.
  std::optional<Time> begin;
  std::optional<Time> deadline;                    ///< The job ends as DEADLINE once it could no longer finish by then.
  std::optional<bool> requeue;                     ///< `Config::requeue_jobs` unless given.
  std::optional<bool> kill_on_invalid_dependency;  ///< The cluster's setting unless given.
  std::string reservation;
  std::optional<Seconds> switch_wait;     ///< At most, and unless given, `Config::max_switch_wait`.
  std::optional<std::uint32_t> priority;  ///< Replaces the computed one. Only an operator may set it.
  Mail mail;
  std::string admin_comment;   ///< Only an operator may set it.
  std::uint32_t restarts = 0;  ///< How often it has been requeued. Ignored in a submission.

  bool operator==(const JobSettings&) const = default;
};

/// `--signal`: sent once, `lead` before the time limit.
struct WarningSignal {
  std::uint32_t signal = 0;  ///< 0 for none.
  Seconds lead{60};
  bool script_only = false;

  bool operator==(const WarningSignal&) const = default;
};

/// How a node runs the script.
struct JobProgram {
  std::string command;  ///< The script's path as submitted; empty for --wrap and standard input.
  std::vector<std::string> arguments;
  std::string work_dir;  ///< Absolute.
  // File name patterns, relative to `work_dir`. Empty gives the default.
  std::string output;
  std::string error;
  std::string input;
  bool append_output = false;
  std::uint32_t umask = 022;
  std::string submit_dir;
  std::string submit_host;
  WarningSignal warning;
  std::string wckey;
  bool uses_login_environment = false;  ///< `--get-user-env`

  bool operator==(const JobProgram&) const = default;
};

/// The outline of an array as it was submitted.
struct ArrayOutline {
  TaskIndex first = 0;
  TaskIndex last = 0;
  TaskIndex step = 1;
  std::uint32_t count = 0;
};

/// The numbers are stored: add at the end.
enum class JobState {
  Pending,
  Running,
  Completing,
  Completed,
  Failed,
  Cancelled,
  Timeout,
  NodeFail,
  Suspended,
  Preempted,
  Deadline,
  Requeued
};

/// `PENDING` and `PD`.
std::string_view state_name(JobState state);
std::string_view state_code(JobState state);

inline bool has_ended(JobState state) {
  return state != JobState::Pending && state != JobState::Running && state != JobState::Completing &&
         state != JobState::Suspended;
}

std::vector<JobState> all_job_states();

/// A job, a whole array, a task by its own id, or some tasks of an array.
struct JobRef {
  JobId id{};
  std::optional<IndexSet> indices;

  /// Reads `7`, `7_3`, `7_[1-5,9]` or `7_*`.
  static std::optional<JobRef> parse(std::string_view text);
  std::string to_string() const;
};

/// Picks jobs. A job must match one entry of every list that is not empty.
struct JobFilter {
  std::vector<JobRef> jobs;
  std::vector<std::string> users;  ///< Names or numeric ids.
  std::vector<std::string> accounts;
  std::vector<std::string> partitions;
  std::vector<std::string> qos;
  std::vector<std::string> names;
  std::vector<JobState> states;
  std::vector<std::string> nodes;
  bool own = false;  ///< Only the caller's jobs.
  std::vector<std::string> reservations;
  std::vector<std::string> licenses;
  std::vector<std::string> wckeys;
};

/// What a file name pattern may refer to.
struct PatternValues {
  JobId id{};
  JobId array_id{};  ///< 0 outside an array.
  std::optional<TaskIndex> index;
  std::string_view name;
  std::string_view user;
  std::string_view node;
};

/// The absolute paths of a job's three streams, with `%j`, `%A`, `%a`, `%x`, `%u`, `%N` and the like filled in.
struct StreamPaths {
  std::string input;
  std::string output;
  std::string error;
};
StreamPaths stream_paths(const JobProgram& program, const PatternValues& values);

}  // namespace trestle
