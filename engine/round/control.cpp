// Takes a command to requeue, suspend or resume jobs, and carries it out on the tasks that it fits.
#include "engine/base/lists.h"
#include "engine/jobs/selection.h"
#include "engine/round/operations.h"

namespace trestle::engine {
namespace {

using Verb = ControlJobs::Action;

Result<> order_requeue(Desk& desk, const Picked& picked, bool holds) {
  for (const Run* run : picked.running) {
    if (!run->assignment->profile->may_requeue(desk.config())) return fail(ErrorCode::Disabled);
  }
  for (const Run* run : picked.running) {
    desk.jobs.change_run(run->id,
                         [&](Run& changed) { changed.edit_notes().requeue = holds ? Requeue::Held : Requeue::Yes; });
    kill(desk, run->id, KillCause::Requeued);
  }
  return {};
}

Result<> order_pause(Desk& desk, const Picked& picked, bool resumes) {
  bool has_acted = false;
  for (const Run* run : picked.running) {
    if (run->ending || (resumes && !run->is_suspended())) continue;
    has_acted = true;
    if (!run->is_suspended()) suspend(desk, run->id);
    desk.jobs.change_run(run->id, [&](Run& changed) { changed.edit_notes().wants_to_resume = resumes; });
    if (resumes) desk.resuming.push_back(run->id);
  }
  if (has_acted) return {};
  return fail(resumes ? ErrorCode::JobNotSuspended : ErrorCode::Disabled);
}

}  // namespace

Result<JobOutcomes> control(Desk& desk, const Caller& caller, const ControlJobs& command) {
  if (command.action < Verb::Requeue || command.action > Verb::Resume) return fail("unknown action");
  if (command.jobs.empty()) return fail(ErrorCode::InvalidJobId, "no job is named");
  const JobFilter filter{command.jobs};
  TRESTLE_TRY(check_filter(filter));
  TRESTLE_TRY(Selection(desk.state, filter, caller).check_ranges());
  const bool holds = command.action == Verb::RequeueAndHold;
  const bool requeues = holds || command.action == Verb::Requeue;
  JobOutcomes outcomes;
  Result<std::vector<JobId>> had_ended;
  if (requeues) had_ended = requeue_ended(desk, caller, filter, holds, outcomes);
  TRESTLE_TRY(had_ended);

  const Selection selection(desk.state, filter, caller);
  const Rights rights = desk.rights_of(caller);
  const auto act = [&](const Picked& picked) -> Result<> {
    if (requeues ? !may_change(picked, caller, rights) : !rights.is_operator()) return fail(ErrorCode::AccessDenied);
    if (picked.running.empty()) return fail(picked.empty() ? ErrorCode::InvalidJobId : ErrorCode::JobNotRunning);
    return requeues ? order_requeue(desk, picked, holds) : order_pause(desk, picked, command.action == Verb::Resume);
  };
  for (const JobId id : selection.absent()) {
    if (desk.state.jobs.find(id) != nullptr || contains(*had_ended, id)) continue;
    const bool has_been = !requeues && raw(id) >= desk.config().first_job_id && id <= desk.state.head.last_job;
    outcomes.failures.push_back(
        {std::to_string(raw(id)), {has_been ? ErrorCode::JobFinished : ErrorCode::InvalidJobId}});
  }
  for (const JobId id : selection.candidates()) {
    const Picked picked = selection.pick(*desk.state.jobs.find(id));
    if (picked.running.empty() && contains(*had_ended, id)) continue;
    if (Result<> done = act(picked); !done)
      outcomes.failures.push_back({std::to_string(raw(id)), std::move(done.error())});
  }
  return outcomes;
}

}  // namespace trestle::engine
