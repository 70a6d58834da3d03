// Everything that can be asked of a scheduler, and what it answers.
// Members and alternatives are numbered by position on the wire: add at the end.
#pragma once

#include <concepts>
#include <cstdint>
#include <optional>
#include <string>
#include <variant>
#include <vector>

#include "trestle/explanation.h"
#include "trestle/job.h"
#include "trestle/policy.h"
#include "trestle/reservation.h"
#include "trestle/result.h"
#include "trestle/status.h"

namespace trestle {

/// Answered with `Submitted`.
struct SubmitJob {
  JobSettings settings;
  JobProgram program;
  std::optional<IndexSet> array;
  std::uint32_t throttle = 0;  ///< The most tasks that run at once; 0 for no limit.
  std::string script;
  std::string environment;  ///< `NAME=value` entries, each ended by a NUL byte.
  bool is_trial = false;    ///< Queues nothing, and is answered with `Forecast`.
};

/// Changes the fields that are set, in the tasks that wait. Running tasks take only the name, the comment and the time
/// limit. An update passes the same checks as a submission, and changes each job whole or not at all.
/// Answered with `JobOutcomes`.
struct UpdateJobs {
  std::vector<JobRef> jobs;
  std::string named;  ///< With no `jobs`: picks every job of this name that the caller may change.

  std::optional<std::string> name;
  std::optional<std::string> comment;
  std::optional<std::string> account;
  std::optional<std::string> qos;
  std::optional<std::vector<std::string>> partitions;
  std::optional<Minutes> time_limit;
  std::optional<Minutes> time_limit_change;  ///< `TimeLimit+=` and, negative, `TimeLimit-=`.
  std::optional<std::int32_t> nice;
  /// `None` releases. `Administrator` is `scontrol hold`, and makes a user's hold unless it is another user's job.
  std::optional<Hold> hold;
  std::optional<std::uint32_t> throttle;  ///< Of the whole array.
  std::optional<std::uint32_t> min_nodes;
  std::optional<std::uint32_t> max_nodes;
  std::optional<std::uint32_t> tasks;
  std::optional<std::uint32_t> tasks_per_node;
  std::optional<std::uint32_t> cpus_per_task;
  std::optional<std::uint32_t> min_cpus;
  std::optional<std::uint32_t> min_cpus_per_node;
  std::optional<Mebibytes> memory_per_node;  ///< Each of these two clears the other.
  std::optional<Mebibytes> memory_per_cpu;
  std::optional<std::vector<GresRequest>> gres;  ///< Replaces all of the job's.
  std::optional<std::string> required_nodes;
  std::optional<std::string> excluded_nodes;
  std::optional<std::vector<LicenseRequest>> licenses;
  std::optional<Dependencies> dependencies;
  std::optional<Time> begin;
  std::optional<Time> deadline;
  std::optional<Time> end_time;  ///< Sets the time limit of the tasks that run.
  std::optional<bool> requeue;
  std::optional<std::string> reservation;
  std::optional<std::string> constraint;
  std::optional<std::string> prefer;
  std::optional<bool> exclusive;
  std::optional<bool> contiguous;
  std::optional<Mebibytes> tmp_disk;
  std::optional<std::uint32_t> switches;
  std::optional<Seconds> switch_wait;
  std::optional<std::uint32_t> priority;  ///< A release gives the job its computed one again.
  std::optional<std::vector<MailEvent>> mail_events;
  std::optional<std::string> mail_user;
  std::optional<std::string> admin_comment;
};

/// Ends the jobs that the filter picks, or signals those that run. Another user's job is an error if it was named by
/// id, and is passed over otherwise. Cancelling a job that has ended or never was is no error. Answered with
/// `JobOutcomes`.
struct CancelJobs {
  JobFilter filter;
  std::uint32_t signal = 0;  ///< 0 cancels.
  bool script_only = false;  ///< Signals the script's own process, and not those that it started.
  bool whole_job = false;    ///< Signals every process. With neither of the two, a signal is for the job's steps.
};

/// Answered with `JobOutcomes`.
struct ControlJobs {
  enum class Action {
    Requeue,  ///< Ends the tasks that run, and has them wait again. Tasks that have lately ended wait again too.
    RequeueAndHold,
    Suspend,  ///< A suspended task gives up its CPUs, and keeps all else. For operators only, as is the next.
    Resume,   ///< It goes on as soon as it can have its CPUs back.
  };

  Action action = Action::Requeue;
  std::vector<JobRef> jobs;
};

/// Changes all the nodes or none, but `Resume` passes over those in service if any is not. For administrators only.
/// Answered with `PolicyEdited`.
struct UpdateNodes {
  enum class State { Drain, Down, Fail, Resume, Undrain };

  std::string nodes;  ///< A host list, or `ALL`.
  std::optional<State> state;
  std::optional<std::string> reason;
  std::optional<std::string> comment;
};

/// Changes a partition's limits, state, QOS, priority or access lists, until its line in the configuration changes.
/// For administrators only. Answered with `PolicyEdited`.
struct UpdatePartition {
  std::string name;
  std::vector<std::string> settings;  ///< As slurm.conf writes them: `MaxTime=60`.
};

struct RunEnd {
  RunId run{};
  std::uint32_t exit_status = 0;
  std::uint32_t exit_signal = 0;
  bool lost = false;         ///< The node cannot say what became of it: the job ends as NODE_FAIL.
  std::string failure;       ///< Why it could not be run, if so. The job ends as FAILED.
  std::optional<Time> time;  ///< When it ended, if that was before this report.
};

/// Says that runs are over and their processes gone. A repeated report changes nothing. For administrators only.
/// Answered with `Done`, after which the reporter may forget them.
struct ReportEnds {
  std::vector<RunEnd> ends;
};

/// Says that a node takes work, or no longer does. For administrators only. Answered with `Done`.
///
/// Of the node's runs, those not in `runs` never reached it and are launched again, unless `incarnation` has changed:
/// then they may have run, and end as NODE_FAIL. Kills are repeated, and a run that is not the node's is killed.
struct ReportNode {
  NodeId node{};
  bool responding = true;
  std::string incarnation;  ///< Changes whenever the node may have forgotten a run, as after a reboot.
  std::vector<RunId> runs;  ///< Every run that it has, or whose end is not yet acknowledged.
};

/// Answered with `JobList`. Jobs that ended within `Config::min_job_age` are listed if the filter names their state.
struct JobsQuery {
  JobFilter filter;
  bool detailed = false;
  bool with_forecast = false;
  bool with_factors = false;
  /// With `since`, lists from history the jobs that were in one of the filter's states at some time between these two.
  std::optional<Time> since;
  std::optional<Time> until;
  bool with_requeued_runs = false;  ///< With `since`. Otherwise a task is listed once, as it last stood.
  /// Without `since`, a long list may be read in parts: from this job or array on, and about this many (0 for all).
  JobId from{};
  std::uint32_t most_jobs = 0;
  /// Leaves out jobs whose partitions are all hidden, or for other groups than the caller's. Operators see them still.
  bool only_listed_partitions = false;
};

/// Answered with `Explanation`.
struct WhyQuery {
  JobRef job;
};

/// Answered with `LimitsInEffect`. Empty members stand for the caller, the default account and QOS, and all partitions.
struct LimitsQuery {
  std::string user;
  std::string account;
  std::string partition;
  std::string qos;
};

/// Answered with `ClusterInfo`.
struct ClusterQuery {};

/// Answered with `PolicyInfo`.
struct PolicyQuery {
  bool with_usage = false;
};

/// Recounts every counter and node from the jobs, and compares with what their owners hold. For administrators only.
/// Answered with `AuditReport`.
struct AuditQuery {};

/// Answered with `TransactionList`: the latest that match, up to 10,000 of them or 16 MiB. An empty list picks all.
struct TransactionsQuery {
  std::vector<std::uint64_t> ids;
  std::vector<std::string> actors;
  std::vector<std::string> actions;
  std::vector<std::string> accounts;
  std::vector<std::string> users;
  std::optional<Time> start;
  std::optional<Time> end;  ///< The first moment that is left out.
};

/// Answered with `JobProgress`, also long after the job has ended.
struct ProgressQuery {
  JobRef job;
};

/// Answered with `Script`, to the job's owner or an operator.
struct ScriptQuery {
  JobRef job;
};

/// Answered with `ShareList`.
struct SharesQuery {};

using Command =
    std::variant<SubmitJob, UpdateJobs, CancelJobs, EditPolicy, ReportEnds, ReportNode, JobsQuery, WhyQuery,
                 LimitsQuery, UpdatePartition, ClusterQuery, PolicyQuery, AuditQuery, LoadPolicy, TransactionsQuery,
                 ControlJobs, UpdateNodes, EditReservation, ProgressQuery, ScriptQuery, SharesQuery>;

/// Queries change nothing, and are answered off the rounds' path.
template <class Kind>
concept QueryCommand =
    std::same_as<Kind, JobsQuery> || std::same_as<Kind, ClusterQuery> || std::same_as<Kind, PolicyQuery> ||
    std::same_as<Kind, AuditQuery> || std::same_as<Kind, WhyQuery> || std::same_as<Kind, LimitsQuery> ||
    std::same_as<Kind, TransactionsQuery> || std::same_as<Kind, ProgressQuery> || std::same_as<Kind, ScriptQuery> ||
    std::same_as<Kind, SharesQuery>;

struct Request {
  Caller caller;
  Command command;
  /// Unless 0: a change that this user has already made with this token is not made again, and gets its first answer.
  std::uint64_t token = 0;
};

/// How long a token is remembered. A client must give up retrying well before that.
inline constexpr Seconds token_lifetime{300};

struct Done {};

struct Submitted {
  JobId id{};
  std::vector<std::string> warnings;  ///< Why the job cannot start under today's limits, whatever else ends.
};

/// Where and when a job would start if it were submitted now.
struct Forecast {
  JobId id{};  ///< The one that it would get.
  std::string partition;
  std::optional<Time> start;  ///< None if no start can be foreseen.
  std::string nodes;
  std::uint32_t cpus = 0;
  std::vector<std::string> warnings;
};

struct Script {
  std::string text;
};

struct JobFailure {
  std::string job;  ///< As `JobRef::to_string` gives it.
  Error error;
};

struct JobOutcomes {
  std::vector<JobFailure> failures;  ///< The other jobs were changed.
};

struct AssociationName {
  std::string account;
  std::string user;
  std::string partition;
  std::string parent;
};

/// The answer to `EditPolicy`.
struct PolicyEdited {
  std::vector<std::string> records;  ///< A line for each record added, changed or deleted. Empty if there was none.
  std::string cluster;
  /// The QOS, accounts or users that were added or deleted, or changed in what does not belong to an association.
  std::vector<std::string> names;
  std::vector<AssociationName> associations;
};

using Reply =
    std::variant<Error, Done, Submitted, JobOutcomes, PolicyEdited, JobList, ClusterInfo, PolicyInfo, AuditReport,
                 Explanation, LimitsInEffect, TransactionList, Forecast, JobProgress, Script, ShareList>;

template <class Answer>
Reply as_reply(Result<Answer> result) {
  return result ? Reply(std::move(*result)) : Reply(std::move(result.error()));
}

/// The answer of the expected kind, or the error that came in its place.
template <class Answer>
Result<Answer> expect(Reply reply) {
  if (auto* answer = std::get_if<Answer>(&reply)) return std::move(*answer);
  if (auto* error = std::get_if<Error>(&reply)) return fail(std::move(*error));
  return fail("the answer does not fit the request");
}

}  // namespace trestle
