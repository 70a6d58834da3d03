// What a round can do. A submission or an update is planned first, which claims but changes no job, and is carried out
// once the owners have granted its claims.
#pragma once

#include <memory>
#include <vector>

#include "engine/plan/plan.h"
#include "engine/round/desk.h"

namespace trestle::engine {

struct SubmissionPlan {
  std::shared_ptr<const Origin> origin;
  std::shared_ptr<Profile> profile;
};

struct UpdatePlan {
  struct Waiting {
    ProfileId from{};
    IndexSet indices;
    std::shared_ptr<Profile> to;
  };
  struct Running {
    RunId run{};
    std::shared_ptr<Profile> to;  // Runs that shared an assignment share this too, and stand together.
  };
  struct OfJob {
    JobId id{};
    std::vector<Waiting> waiting;
    std::vector<Running> running;
    std::optional<std::uint32_t> throttle;
  };

  std::vector<OfJob> jobs;
  JobOutcomes outcomes;
};

// `planned` counts the submissions that are planned and not yet carried out.
Result<SubmissionPlan> plan_submission(Desk& desk, const Caller& caller, const SubmitJob& command, std::size_t planned);
Submitted carry_out(Desk& desk, SubmissionPlan plan, SubmitJob command);
Result<Forecast> try_submission(Desk& desk, const Caller& caller, const SubmitJob& command);

Result<UpdatePlan> plan_update(Desk& desk, const Caller& caller, const UpdateJobs& command);
JobOutcomes carry_out(Desk& desk, UpdatePlan plan);

Result<JobOutcomes> cancel(Desk& desk, const Caller& caller, const CancelJobs& command);

// Orders a run to end. It holds what it has until its node reports the end.
void kill(Desk& desk, RunId id, KillCause cause);
void drop_waiting(Desk& desk, DroppedTasks dropped);

// Gives whether any job was looked at.
bool review_waits(Desk& desk);

Result<JobOutcomes> control(Desk& desk, const Caller& caller, const ControlJobs& command);

// Has the task of a run that has ended wait again.
void requeue(Desk& desk, const Run& run);
// For the tasks that the filter names and that have lately ended. Gives the jobs that had any.
Result<std::vector<JobId>> requeue_ended(Desk& desk, const Caller& caller, const JobFilter& filter, bool holds,
                                         JobOutcomes& outcomes);

// No node may have an unsettled claim.
void suspend(Desk& desk, RunId id);
// Lets those go on that want to and can have CPUs.
void resume_runs(Desk& desk, std::span<const Promise> promises);

void end_runs(Desk& desk, const std::vector<RunEnd>& ends);

void take_node_report(Desk& desk, const ReportNode& report);

// Ends the jobs that are over their time or budget, and wakes those that wait for time to pass.
void fire_timers(Desk& desk);
// For `count` runs that started together, from this one on.
void watch_time_limit(Desk& desk, const Run& run, std::uint64_t count = 1);
// Sends the run its `--signal`, unless it has had it.
void warn(Desk& desk, RunId id);
void watch_budgets(Desk& desk);

struct PolicyOutcome {
  PolicyEdited answer;
  bool owners_must_adopt = false;  // The views have been counted anew.
};

// No claim may be unsettled.
Result<PolicyOutcome> edit_policy(Desk& desk, const Caller& caller, const EditPolicy& command);
Result<PolicyOutcome> load_policy(Desk& desk, const Caller& caller, LoadPolicy file);

// Carries out the command's changes to the minutes spent, for the records that it picked. The views must be recounted.
void change_usage(Desk& desk, const EditPolicy& command, const PolicyChanges& picked);

Result<PolicyOutcome> update_partition(Desk& desk, const Caller& caller, const UpdatePartition& command);

// Has the waiting jobs judged again on their revised terms. Gives whether the owners must adopt the views.
bool follow(Desk& desk, const TermsBook::Revision& revision);

// Sets every view to what the jobs imply, and keeps the usage. The owners must then adopt them.
void recount_views(Desk& desk);

// Puts the changes back into force whose partitions are still configured as they were.
void restore_partitions(Desk& desk, const std::vector<PartitionChange>& changes);

// Takes over what recovery found. The owners must then adopt the views.
void restore(Desk& desk, Restored restored);

}  // namespace trestle::engine
