#include "actors/job_events.h"

#include <algorithm>

#include "trestle/text.h"

namespace trestle::actors {
namespace {

using namespace engine;

bool any_wants_mail(const auto& profiles) {
  return std::ranges::any_of(profiles, [](const auto& profile) { return !profile->settings.mail.events.empty(); });
}

}  // namespace

JobEvents::JobEvents(const Restored& restored)
    : last_job_(restored.head.last_job), has_seen_mail_(any_wants_mail(restored.profiles)) {
  for (const auto& run : restored.runs) {
    if (run->is_suspended()) suspended_.insert(run->id);
    if (has_seen_mail_ && is_wanted(*run->assignment->profile)) recovered_.push_back(run);
  }
}

std::span<const JobEvent> JobEvents::of_round(const Effects& effects, bool wants_all) {
  events_.clear();
  completed_settings_.clear();
  partition_lists_.clear();
  if (!std::exchange(is_first_round_, false)) recovered_.clear();
  has_seen_mail_ = has_seen_mail_ || any_wants_mail(effects.profiles);
  wants_all_ = wants_all;
  const JobId last_earlier_job = std::exchange(last_job_, effects.head.last_job);
  const bool is_heard = wants_all || has_seen_mail_;

  for (const SharedRun& run : recovered_) add(Kind::Updated, *run);
  if (is_heard) add_submissions(effects, last_earlier_job);
  add_changed_runs(effects);
  if (!suspended_.empty()) {
    for (const EndedRun& ended : effects.ended) suspended_.erase(ended.run->id);
  }
  if (!is_heard) return {};
  add_ends(effects);
  add_updates(effects, last_earlier_job);
  add_drops_and_departures(effects);
  for (const SharedRun& run : effects.started) {
    if (is_wanted(*run->assignment->profile)) add(Kind::Started, *run);
  }
  return events_;
}

JobEvent& JobEvents::add(Kind kind, const Profile& profile, const IndexSet& indices) {
  const Submission& submission = *profile.submission;
  return events_.emplace_back(
      JobEvent{.kind = kind,
               .id = submission.id,
               .array_id = submission.array ? submission.id : JobId{},
               .indices = submission.array ? indices : IndexSet(),
               .uid = submission.origin->uid,
               .user = submission.origin->user,
               .settings = &profile.settings,
               .partition = profile.settings.partitions.size() > 1
                                ? partition_lists_.emplace_back(join(profile.settings.partitions))
                                : profile.routes.front().key.partition,
               .submit_time = submission.time});
}

JobEvent& JobEvents::add(Kind kind, const Run& run) {
  const Assignment& assignment = *run.assignment;
  const Profile& profile = *assignment.profile;
  JobEvent& event = add(kind, profile, {});
  event.id = run.task_id;
  if (event.array_id != JobId{}) event.indices = IndexSet::of(run.index, run.index);
  event.state = run.state();
  event.partition = profile.routes[assignment.route].key.partition;
  event.start_time = run.start;
  if (!profile.settings.mail.events.empty() && profile.settings.time_limit != assignment.time_limit) {
    JobSettings& settings = completed_settings_.try_emplace(assignment.id, profile.settings).first->second;
    settings.time_limit = assignment.time_limit;
    event.settings = &settings;
  }
  return event;
}

void JobEvents::add_departure_unless_array() {
  if (events_.back().array_id != JobId{}) return;
  JobEvent departure = events_.back();
  departure.kind = Kind::Left;
  events_.push_back(std::move(departure));
}

// A job may start or end in the round that admits it, so its record need not show what was submitted.
void JobEvents::add_submissions(const Effects& effects, JobId last_earlier_job) {
  JobId latest = last_earlier_job;
  for (const auto& profile : effects.profiles) {
    const Submission& submission = *profile->submission;
    if (submission.id <= latest) continue;
    latest = submission.id;
    if (!is_wanted(*profile)) continue;
    JobEvent& event = add(Kind::Submitted, *profile, {});
    if (!submission.array) continue;
    event.indices = {{{submission.array->first, submission.array->last}}, submission.array->step};
    const auto change = std::ranges::lower_bound(effects.jobs, submission.id, {}, &JobChange::id);
    const bool is_live = change != effects.jobs.end() && change->id == submission.id && change->job;
    const ArrayNotes* notes = is_live ? change->job->notes.get() : nullptr;
    for (const Outcome& array : is_live ? std::span<const Outcome>() : effects.finished_arrays) {
      if (array.profile->submission->id == submission.id) notes = array.notes.get();
    }
    if (notes != nullptr) event.indices = event.indices.without(notes->gaps);
  }
}

void JobEvents::add_changed_runs(const Effects& effects) {
  for (const SharedRun& run : effects.changed_runs) {
    Kind kind = Kind::Updated;
    if (run->is_suspended()) {
      if (suspended_.insert(run->id).second) kind = Kind::Suspended;
    } else if (suspended_.erase(run->id) > 0 && !run->ending) {
      kind = Kind::Resumed;
    }
    if (is_wanted(*run->assignment->profile)) add(kind, *run);
  }
}

void JobEvents::add_ends(const Effects& effects) {
  for (const EndedRun& ended : effects.ended) {
    if (!is_wanted(*ended.run->assignment->profile)) continue;
    JobEvent& event = add(ended.is_requeued ? Kind::Requeued : Kind::Ended, *ended.run);
    event.state = ended.state;
    event.exit_status = ended.exit_status;
    event.exit_signal = ended.exit_signal;
    if (!ended.is_requeued) add_departure_unless_array();
  }
}

// The effects say which jobs changed and not how. Tasks under a new profile were updated; if there are none, as after
// a merge or a new throttle, all the job's waiting tasks are named.
void JobEvents::add_updates(const Effects& effects, JobId last_earlier_job) {
  std::set<JobId> explained;
  for (const DroppedTasks& dropped : effects.dropped) explained.insert(dropped.profile->submission->id);
  std::set<JobId> requeued;
  for (const EndedRun& ended : effects.ended) {
    if (ended.is_requeued) requeued.insert(ended.run->assignment->job);
  }
  const auto is_new = [&](const Segment& segment) {
    return !effects.profiles.empty() && segment.profile->id >= effects.profiles.front()->id;
  };
  for (const auto& [id, job] : effects.jobs) {
    if (!job || requeued.contains(id)) continue;
    const bool has_new = std::ranges::any_of(job->segments, is_new);
    if (!has_new && explained.contains(id)) continue;
    for (const Segment& segment : job->segments) {
      if ((has_new && !is_new(segment)) || !is_wanted(*segment.profile)) continue;
      // What befalls a job in the round that admits it is part of its submission, unless it can then never start.
      if (id > last_earlier_job && !segment.profile->settings.dependencies.can_never_be_met()) continue;
      add(Kind::Updated, *segment.profile, segment.indices);
    }
  }
}

void JobEvents::add_drops_and_departures(const Effects& effects) {
  for (const DroppedTasks& dropped : effects.dropped) {
    if (!is_wanted(*dropped.profile)) continue;
    add(Kind::Ended, *dropped.profile, dropped.indices).state = dropped.state;
    add_departure_unless_array();
  }
  for (const Outcome& array : effects.finished_arrays) {
    if (!is_wanted(*array.profile)) continue;
    JobEvent& event = add(Kind::Left, *array.profile, {});
    event.state = array.went_well() ? JobState::Completed : JobState::Failed;
    event.exit_status = array.notes ? array.notes->exit_status : 0;
  }
}

}  // namespace trestle::actors
