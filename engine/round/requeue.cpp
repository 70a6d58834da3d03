// A requeue: takes tasks that have run, and has them wait again under the ids that they had.
#include <map>
#include <ranges>
#include "engine/jobs/array_notes.h"
#include "engine/jobs/selection.h"
#include "engine/round/admission.h"
#include "engine/round/dependencies.h"
#include "engine/round/operations.h"
#include "engine/round/upkeep.h"

namespace trestle::engine {
namespace {

std::shared_ptr<Profile> next_attempt(const State& state, const Profile& before, bool holds) {
  auto profile = std::make_shared<Profile>(before);
  profile->eligible.reset();
  profile->settings.dependencies = {};
  if (holds && before.settings.hold == Hold::None) profile->settings.hold = Hold::User;
  ++profile->settings.restarts;
  leave_gone_reservation(state, *profile);
  return profile;
}

// A task that requeues itself must not have the history of its whole array read.
bool is_all_live(const State& state, const JobRef& ref, const Caller& caller) {
  const Job* job = state.jobs.find(ref.id);
  if (job == nullptr) return find_task(state, ref.id).has_value();
  if (!job->submission->array) return true;
  const JobFilter filter{{ref}};
  const Picked picked = Selection(state, filter, caller).pick(*job);
  std::uint64_t live = picked.running.size();
  for (const PickedSegment& each : picked.waiting) live += each.indices.size();
  return live == (ref.indices ? ref.indices->size() : job->submission->array->count);
}

// The tasks of one job that have lately ended, as they last ended.
class EndedTasks {
 public:
  // History is read from the newest back.
  void add(const Job* live, const std::shared_ptr<const Profile>& profile, IndexSet indices, SharedRun run,
           const State& state) {
    if (groups_.empty() && seen_.empty() && live != nullptr) {
      seen_.step = indices.step;
      state.for_each_run(*live, [&](const Run& each) { seen_.insert(each.index); });
      for (const Segment& segment : live->segments) seen_.merge(segment.indices);
    }
    if (!run) indices = indices.without(seen_);
    if (run ? seen_.contains(run->index) : indices.empty()) return;
    Group& group = groups_[profile->id];
    group.profile = profile;
    for (IndexSet* set : {&seen_, &group.indices}) {
      set->step = indices.step;
      run ? set->insert(run->index) : set->merge(indices);
    }
    if (run) group.runs.push_back(std::move(run));
  }

  bool empty() const { return groups_.empty(); }

  Result<> requeue(Desk& desk, const Caller& caller, bool holds) {
    for (auto& [id, group] : groups_) {
      const Submission& submission = *group.profile->submission;
      if (submission.origin->uid != caller.uid && !desk.rights_of(caller).oversees(group.profile->settings.account)) {
        return fail(ErrorCode::AccessDenied);
      }
      if (!group.profile->may_requeue(desk.config())) return fail(ErrorCode::Disabled);
      if (!desk.payloads.has_those_of(submission)) return fail(ErrorCode::InvalidJobId);
      auto profile = next_attempt(desk.state, *group.profile, holds);
      const auto tasks = static_cast<std::int64_t>(group.indices.size());
      TRESTLE_TRY(admit(desk, *submission.origin, *profile, tasks, nullptr));
      const auto outcome = find_outcome(desk, submission.id);
      TRESTLE_TRY(outcome);
      if (*outcome != nullptr) desk.jobs.revive(Outcome(**outcome));
      profile->submission = desk.state.jobs.find(submission.id)->submission;
      desk.claims.claim_places(*profile, tasks, true);
      std::ranges::sort(group.runs, {}, &Run::index);
      for (const SharedRun& run : group.runs) desk.jobs.keep_id(*run);
      desk.jobs.readmit(std::move(profile), group.indices);
    }
    return {};
  }

 private:
  struct Group {
    std::shared_ptr<const Profile> profile;
    IndexSet indices;
    std::vector<SharedRun> runs;
  };

  IndexSet seen_;
  std::map<ProfileId, Group> groups_;
};

}  // namespace

void requeue(Desk& desk, const Run& run) {
  auto profile = next_attempt(desk.state, *run.assignment->profile, run.notes().requeue == Requeue::Held);
  const auto has_lost_its_owners = [&](const Route& route) {
    return !desk.policy().has(route.key.association) || !desk.policy().has(route.key.qos);
  };
  profile->routes.erase(std::remove_if(profile->routes.begin(), profile->routes.end(), has_lost_its_owners),
                        profile->routes.end());
  const bool has_lost_its_reservation = profile->reservation != ReservationId{} &&
                                        find_reservation(*desk.state.reservations, profile->reservation) == nullptr;
  if (has_lost_its_reservation) profile->settings.hold = Hold::ReservationGone;
  desk.claims.claim_places(*profile, 1, true);
  desk.jobs.keep_id(run);
  const IndexSet index = one_index(*profile->submission, run.index);
  desk.jobs.add_waiting(run.assignment->job, std::move(profile), index);
}

Result<std::vector<JobId>> requeue_ended(Desk& desk, const Caller& caller, const JobFilter& filter, bool holds,
                                         JobOutcomes& outcomes) {
  const State& state = desk.state;
  const Selection selection(state, filter, caller);
  std::map<JobId, EndedTasks> jobs;
  History::Search search{.last_sequence = state.head.sequence, .since = desk.now() - desk.config().min_job_age};
  for (const JobRef& ref : filter.jobs) {
    if (!is_all_live(state, ref, caller)) search.ids.push_back(ref.id);
  }
  if (search.ids.empty()) return std::vector<JobId>();
  search.wants = [&](JobId job, JobId task) { return selection.may_name(job, task); };
  const auto on_run = [&](const EndedRun& ended) {
    const Assignment& assignment = *ended.run->assignment;
    if (ended.is_requeued || !selection.picks(*ended.run, ended.state)) return;
    jobs[assignment.job].add(state.jobs.find(assignment.job), assignment.profile,
                             one_index(*assignment.profile->submission, ended.run->index), ended.run, state);
  };
  const auto on_dropped = [&](const DroppedTasks& dropped) {
    const JobId id = dropped.profile->submission->id;
    if (!selection.check_ranges(id, dropped.indices)) return;
    IndexSet indices = selection.named_indices(id, dropped.indices);
    if (!indices.empty()) jobs[id].add(state.jobs.find(id), dropped.profile, std::move(indices), nullptr, state);
  };
  std::ranges::for_each(desk.effects.dropped | std::views::reverse, on_dropped);
  std::ranges::for_each(desk.effects.ended | std::views::reverse, on_run);
  search.on_run = on_run;
  search.on_dropped = on_dropped;
  TRESTLE_TRY(desk.history->search(search));

  std::vector<JobId> found;
  for (auto& [id, tasks] : jobs) {
    if (tasks.empty()) continue;
    found.push_back(id);
    if (Result<> done = tasks.requeue(desk, caller, holds); !done)
      outcomes.failures.push_back({std::to_string(raw(id)), std::move(done.error())});
  }
  return found;
}

}  // namespace trestle::engine
