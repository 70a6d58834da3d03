// A cancellation: takes a filter, drops the picked tasks that wait, and orders those that run to end or take a signal.
#include <csignal>

#include "engine/base/lists.h"
#include "engine/jobs/selection.h"
#include "engine/round/operations.h"

namespace trestle::engine {
namespace {

constexpr std::uint32_t max_signal = 64;

void cancel_tasks(Desk& desk, const Picked& picked, Uid by) {
  std::vector<DroppedTasks> drops;
  drops.reserve(picked.waiting.size());
  for (const auto& [segment, indices] : picked.waiting)
    drops.push_back({segment->profile, indices, desk.now(), JobState::Cancelled, by});
  for (DroppedTasks& dropped : drops) drop_waiting(desk, std::move(dropped));
  for (const Run* run : picked.running) {
    if (run->ending && run->notes().requeue == Requeue::No) continue;
    const bool was_ending = run->ending.has_value();
    desk.jobs.change_run(run->id, [&](Run& changed) {
      RunNotes& notes = changed.edit_notes();
      notes.requeue = Requeue::No;
      notes.cancelled_by = by;
      changed.ending = KillCause::Cancelled;
    });
    if (!was_ending) desk.effects.kills.push_back({run->id, run->grants.front().node, KillCause::Cancelled});
  }
}

std::vector<JobId> find_candidates(const Desk& desk, const Selection& selection, const JobFilter& filter) {
  if (!filter.jobs.empty() || filter.names.empty()) return selection.candidates();
  std::vector<JobId> ids;
  for (const std::string& name : filter.names) std::ranges::copy(desk.jobs.named(name), std::back_inserter(ids));
  sort_and_deduplicate(ids);
  return ids;
}

}  // namespace

void drop_waiting(Desk& desk, DroppedTasks dropped) {
  desk.claims.claim_places(*dropped.profile, -static_cast<std::int64_t>(dropped.indices.size()));
  desk.jobs.drop_waiting(std::move(dropped));
}

void kill(Desk& desk, RunId id, KillCause cause) {
  if (desk.state.runs.find(id)->ending) return;
  const Run& run = desk.jobs.change_run(id, [&](Run& changed) {
    changed.ending = cause;
    if (cause == KillCause::NodeFailed && changed.assignment->profile->may_requeue(desk.config()))
      changed.edit_notes().requeue = Requeue::Yes;
  });
  desk.effects.kills.push_back({id, run.grants.front().node, cause});
}

Result<JobOutcomes> cancel(Desk& desk, const Caller& caller, const CancelJobs& command) {
  TRESTLE_TRY(check_filter(command.filter));
  if (command.signal > max_signal) return fail("there is no signal " + std::to_string(command.signal));
  const bool cancels = command.signal == 0 || (command.signal == SIGKILL && !command.script_only);
  const Selection selection(desk.state, command.filter, caller);
  TRESTLE_TRY(selection.check_ranges());
  const Rights rights = desk.rights_of(caller);
  JobOutcomes outcomes;
  for (const JobId id : find_candidates(desk, selection, command.filter)) {
    const Picked picked = selection.pick(*desk.state.jobs.find(id));
    if (picked.empty()) continue;
    const auto refuse = [&](ErrorCode code) {
      if (!command.filter.jobs.empty()) outcomes.failures.push_back({std::to_string(raw(id)), {code}});
    };
    if (!may_change(picked, caller, rights)) {
      refuse(ErrorCode::AccessDenied);
    } else if (cancels) {
      cancel_tasks(desk, picked, caller.uid);
    } else if (picked.running.empty()) {
      refuse(ErrorCode::JobNotRunning);
    } else {
      for (const Run* run : picked.running) {
        desk.effects.kills.push_back({run->id, run->grants.front().node, KillCause::Signal, command.signal,
                                      command.script_only, command.whole_job});
      }
    }
  }
  return outcomes;
}

}  // namespace trestle::engine
