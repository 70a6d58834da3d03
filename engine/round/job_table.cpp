#include "engine/round/job_table.h"

#include <absl/container/flat_hash_map.h>
#define XXH_INLINE_ALL
#include <xxhash.h>

#include <algorithm>

#include "engine/base/lists.h"
#include "engine/jobs/array_notes.h"

namespace trestle::engine {
namespace {

// Lists that keep gone entries are swept when those outnumber the others, so each entry is swept once.
bool wants_sweeping(std::size_t listed, std::size_t live) { return listed > 2 * live + 16; }

std::uint64_t hash_of(std::string_view name) { return XXH3_64bits(name.data(), name.size()); }

// Then it is `AccrualBook` that says when its tasks begin to gain age.
bool has_accrue_limit(const Profile& profile, const State& state) {
  return std::ranges::any_of(profile.routes,
                             [&](const Route& route) { return !state.terms_of(route).accrue_checks.empty(); });
}

bool same_profile(const Profile& left, const Profile& right, const State& state) {
  if (left.accrues_since != right.accrues_since &&
      (!left.accrues_since || !right.accrues_since || has_accrue_limit(right, state)))
    return false;
  const auto same_route = [](const Route& one, const Route& other) {
    return one.terms == other.terms && one.time_limit == other.time_limit;
  };
  return left.eligible.has_value() == right.eligible.has_value() && left.settings == right.settings &&
         std::ranges::equal(left.routes, right.routes, same_route);
}

void settle_eligibility(Profile& profile, const State& state) {
  const Time now = state.head.time;
  const JobSettings& settings = profile.settings;
  if (settings.hold != Hold::None || !settings.dependencies.empty() || settings.begin.value_or(now) > now) {
    profile.eligible = profile.accrues_since = std::nullopt;
  } else if (!profile.eligible) {
    profile.eligible = now;
    profile.accrues_since = has_accrue_limit(profile, state) ? std::nullopt : profile.eligible;
  }
}

void insert_segment(Job& job, Segment segment) {
  const auto place = std::ranges::upper_bound(job.segments, segment.profile->id, {},
                                              [](const Segment& each) { return each.profile->id; });
  job.segments.insert(place, std::move(segment));
}

}  // namespace

struct JobTable::Indexes {
  struct Namesakes {
    std::size_t count = 0;
    absl::InlinedVector<JobId, 1> ids;  // Among some that have gone.
  };

  absl::flat_hash_map<std::uint64_t, Namesakes> names;
};

JobTable::JobTable(State& state, Effects& effects, QueuePost& queues, Watchlist& watchlist, Payloads& payloads)
    : state_(state),
      effects_(effects),
      queues_(queues),
      watchlist_(watchlist),
      payloads_(payloads),
      indexes_(std::make_unique<Indexes>()) {}

JobTable::~JobTable() = default;

std::shared_ptr<const Origin> JobTable::share_origin(Origin origin) const {
  const UserJobs* user = state_.users.find(UserId{origin.uid});
  if (user != nullptr && *user->latest_origin == origin) return user->latest_origin;
  return std::make_shared<const Origin>(std::move(origin));
}

std::shared_ptr<const Profile> JobTable::adopt(std::shared_ptr<Profile> profile) {
  profile->id = state_.head.last_profile = ProfileId{raw(state_.head.last_profile) + 1};
  return effects_.profiles.emplace_back(std::move(profile));
}

std::shared_ptr<const Assignment> JobTable::adopt(std::shared_ptr<Assignment> assignment) {
  assignment->id = state_.head.last_assignment = AssignmentId{raw(state_.head.last_assignment) + 1};
  state_.has_had_sole_users |= assignment->is_exclusive_to_user();
  return effects_.assignments.emplace_back(std::move(assignment));
}

void JobTable::add(Job job, std::shared_ptr<Profile> profile, IndexSet indices) {
  state_.head.admitted_tasks += indices.size();
  changed_.push_back(job.id);
  if (const auto& array = job.submission->array; array && indices.ranges.size() > 1) {
    unshare<ArrayNotes>(job.notes).gaps = all_indices(*array).without(indices);
  }
  settle_eligibility(*profile, state_);
  job.segments.push_back({adopt(std::move(profile)), std::move(indices)});
  queues_.enter(job, *job.segments.front().profile);
  restore(std::move(job));
}

void JobTable::restore(Job job) {
  const JobId id = job.id;
  enlist(job);
  if (job.notes) {
    for (const auto& kept : job.notes->kept_ids)
      state_.kept_ids.put(kept.id, std::make_shared<TaskName>(id, kept.index));
  }
  state_.jobs.put(id, std::make_shared<Job>(std::move(job)));
  for (const Segment& segment : state_.jobs.find(id)->segments) {
    index_name(id, *segment.profile);
    watchlist_.enter(*segment.profile);
    if (!segment.profile->settings.dependencies.empty()) watchlist_.wake(id);
  }
}

void JobTable::revive(const Outcome& outcome) {
  Job job{.id = outcome.profile->submission->id, .submission = outcome.profile->submission};
  if (outcome.is_whole_array && outcome.notes) {
    job.notes = std::make_shared<ArrayNotes>(*outcome.notes);
    job.throttle = job.notes->throttle;
  }
  restore(std::move(job));
}

void JobTable::readmit(std::shared_ptr<Profile> profile, const IndexSet& indices) {
  const JobId id = profile->submission->id;
  state_.head.admitted_tasks += indices.size();
  forget_failures(state_.jobs.edit(id).notes, indices);
  watchlist_.forget(id);
  add_waiting(id, std::move(profile), indices);
}

void JobTable::keep_id(const Run& run) {
  Job& job = state_.jobs.edit(run.assignment->job);
  if (!job.submission->array || kept_id(job, run.index)) return;
  auto& kept = unshare<ArrayNotes>(job.notes).kept_ids;
  kept.insert(std::ranges::lower_bound(kept, run.index, {}, &ArrayNotes::KeptId::index), {run.index, run.task_id});
  state_.kept_ids.put(run.task_id, std::make_shared<TaskName>(job.id, run.index));
  watchlist_.forget(run.task_id);
}

void JobTable::restore(std::shared_ptr<Run> run) {
  Job& job = state_.jobs.edit(run->assignment->job);
  ++job.running;
  job.runs.push_back(run->id);
  index_name(job.id, *run->assignment->profile);
  list_on_nodes(*run);
  state_.has_had_sole_users |= run->assignment->is_exclusive_to_user();
  const RunId id = run->id;
  state_.runs.put(id, std::move(run));
}

void JobTable::list_on_nodes(const Run& run) {
  state_.for_each_resource(run, [&](NodeId resource) {
    std::vector<RunId>& runs = state_.node_runs.edit(resource);
    if (runs.size() == runs.capacity()) {
      std::erase_if(runs, [&](RunId id) { return state_.runs.find(id) == nullptr; });
      runs.reserve(2 * runs.size() + 8);
    }
    runs.push_back(run.id);
  });
}

void JobTable::enlist(const Job& job) {
  const Submission& submission = *job.submission;
  payloads_.hold(submission);
  state_.has_had_warnings |= submission.origin->program.warning.signal != 0;
  const UserId id{submission.origin->uid};
  if (state_.users.find(id) == nullptr) state_.users.put(id, std::make_shared<UserJobs>());
  UserJobs& user = state_.users.edit(id);
  user.latest_origin = submission.origin;
  ++user.count;
  const bool is_newest = user.ids.size() == 0 || user.ids[UserJobs::Position{user.ids.size() - 1}] < job.id;
  is_newest ? void(user.ids.push_back(job.id)) : sweep(user, job.id);
}

void JobTable::sweep(UserJobs& user, std::optional<JobId> added) const {
  decltype(user.ids) live;
  user.ids.for_each([&](UserJobs::Position, JobId id) {
    if (added && *added < id) live.push_back(*std::exchange(added, std::nullopt));
    if (state_.jobs.find(id) != nullptr) live.push_back(id);
  });
  if (added) live.push_back(*added);
  user.ids = std::move(live);
}

void JobTable::index_name(JobId id, const Profile& profile) {
  const std::uint64_t hash = hash_of(profile.settings.name);
  if (contains(state_.jobs.find(id)->name_hashes, hash)) return;
  state_.jobs.edit(id).name_hashes.push_back(hash);
  Indexes::Namesakes& namesakes = indexes_->names[hash];
  ++namesakes.count;
  namesakes.ids.push_back(id);
}

void JobTable::unindex_name(std::uint64_t hash) {
  const auto place = indexes_->names.find(hash);
  auto& [count, ids] = place->second;
  if (--count == 0) return indexes_->names.erase(place);
  const auto has_gone = [&](JobId id) { return state_.jobs.find(id) == nullptr; };
  if (wants_sweeping(ids.size(), count)) ids.erase(std::remove_if(ids.begin(), ids.end(), has_gone), ids.end());
}

std::vector<JobId> JobTable::named(std::string_view name) const {
  std::vector<JobId> ids;
  if (const auto place = indexes_->names.find(hash_of(name)); place != indexes_->names.end()) {
    std::ranges::copy_if(place->second.ids, std::back_inserter(ids),
                         [&](JobId id) { return state_.jobs.find(id) != nullptr; });
  }
  sort_and_deduplicate(ids);
  return ids;
}

bool JobTable::any_named(std::string_view name, absl::FunctionRef<bool(const Job&)> test) const {
  const auto place = indexes_->names.find(hash_of(name));
  return place != indexes_->names.end() && std::ranges::any_of(place->second.ids, [&](JobId id) {
           const Job* job = state_.jobs.find(id);
           return job != nullptr && test(*job);
         });
}

const std::shared_ptr<const Profile>& JobTable::add_waiting(JobId id, std::shared_ptr<Profile> profile,
                                                            IndexSet indices) {
  changed_.push_back(id);
  settle_eligibility(*profile, state_);
  Job& job = state_.jobs.edit(id);
  for (Segment& segment : job.segments) {
    if (same_profile(*segment.profile, *profile, state_)) return segment.indices.merge(indices), segment.profile;
  }
  const auto adopted = adopt(std::move(profile));
  job.segments.push_back({adopted, std::move(indices)});  // Its id is the highest.
  queues_.enter(job, *adopted);
  watchlist_.enter(*adopted);
  index_name(id, *adopted);
  return job.segments.back().profile;
}

void JobTable::remove_waiting(JobId id, ProfileId profile, const IndexSet& indices) {
  changed_.push_back(id);
  Job& job = state_.jobs.edit(id);
  Segment& segment = *Job::find_segment(job, profile);
  segment.indices = segment.indices.without(indices);
  if (!segment.indices.empty()) return;
  queues_.leave(job, *segment.profile);
  watchlist_.leave(*segment.profile);
  job.segments.erase(&segment);
}

void JobTable::set_throttle(JobId id, std::uint32_t throttle) {
  changed_.push_back(id);
  Job& job = state_.jobs.edit(id);
  for (const Segment& segment : job.segments) queues_.leave(job, *segment.profile);
  job.throttle = throttle;
  for (const Segment& segment : job.segments) queues_.enter(job, *segment.profile);
}

const Run& JobTable::start(Job& job, Segment& segment, std::shared_ptr<const Assignment> assignment, Grants grants) {
  Head& head = state_.head;
  const TaskIndex index = segment.indices.pop_front();
  if (segment.indices.empty()) {
    queues_.leave(job, *segment.profile);
    watchlist_.leave(*segment.profile);
    job.segments.erase(&segment);
  }
  // As in Slurm, an array's last task keeps the array's id.
  const auto next_id = [&] {
    const bool is_last = job.segments.empty() && state_.kept_ids.find(job.id) == nullptr;
    return is_last ? job.id : head.last_job = JobId{raw(head.last_job) + 1};
  };
  const auto kept = kept_id(job, index);
  const JobId task_id = kept ? *kept : next_id();
  head.last_run = RunId{raw(head.last_run) + 1};
  auto run = std::make_shared<Run>(head.last_run, task_id, head.last_job, index, false, std::nullopt, head.time,
                                   std::move(assignment), std::move(grants));
  if (wants_sweeping(job.runs.size(), job.running)) {
    const auto has_ended = [&](RunId id) { return state_.runs.find(id) == nullptr; };
    job.runs.erase(std::remove_if(job.runs.begin(), job.runs.end(), has_ended), job.runs.end());
  }
  ++job.running;
  job.runs.push_back(head.last_run);
  list_on_nodes(*run);
  state_.runs.put(head.last_run, run);
  return *effects_.started.emplace_back(std::move(run));
}

void JobTable::undo_start() {
  const SharedRun run = state_.runs.take(effects_.started.back()->id);
  effects_.started.pop_back();
  const auto& profile = run->assignment->profile;
  Job& job = state_.jobs.edit(run->assignment->job);
  --job.running;
  job.runs.pop_back();
  state_.for_each_resource(*run, [&](NodeId resource) { std::erase(state_.node_runs.edit(resource), run->id); });
  const IndexSet index = one_index(*job.submission, run->index);
  if (Segment* segment = Job::find_segment(job, profile->id)) {
    segment->indices.merge(index);
  } else {
    insert_segment(job, {profile, index});
    watchlist_.enter(*profile);
  }
  state_.head.last_run = RunId{raw(run->id) - 1};
  if (run->task_id != job.id && !kept_id(job, run->index)) state_.head.last_job = JobId{raw(run->task_id) - 1};
}

const Run& JobTable::replace(std::shared_ptr<Run> run) {
  index_name(run->assignment->job, *run->assignment->profile);
  state_.runs.put(run->id, run);
  return *effects_.changed_runs.emplace_back(std::move(run));
}

void JobTable::count_end(const EndedRun& ended) {
  const Assignment& assignment = *ended.run->assignment;
  Job& job = state_.jobs.edit(assignment.job);
  if (!ended.is_requeued) ++state_.head.ended_tasks;
  if (ended.state != JobState::Completed && !ended.is_requeued && job.submission->array) {
    note_failure(job.notes, *job.submission->array, ended.run->index, ended.status());
  }
  if (--job.running == 0 && job.segments.empty()) {
    drop(job, assignment.profile, ended.time);
  } else if (job.throttle > 0 && !job.segments.empty()) {
    queues_.stirrings().throttles.push_back(job.id);
  }
}

void JobTable::drop_waiting(DroppedTasks dropped) {
  const JobId id = dropped.profile->submission->id;
  remove_waiting(id, dropped.profile->id, dropped.indices);
  state_.head.ended_tasks += dropped.indices.size();
  Job& job = state_.jobs.edit(id);
  if (job.submission->array) note_failures(job.notes, dropped.indices);
  if (job.running == 0 && job.segments.empty()) drop(job, dropped.profile, dropped.time);
  effects_.dropped.push_back(std::move(dropped));
}

void JobTable::drop(Job& job, const std::shared_ptr<const Profile>& last, Time time) {
  if (job.throttle > 0) unshare<ArrayNotes>(job.notes).throttle = job.throttle;
  if (job.submission->array) effects_.finished_arrays.push_back({last, true, {}, time, job.notes});
  if (job.notes) {
    for (const auto& kept : job.notes->kept_ids) state_.kept_ids.take(kept.id);
  }
  const auto kept_alive = state_.jobs.take(job.id);
  for (const std::uint64_t hash : job.name_hashes) unindex_name(hash);
  payloads_.release(*job.submission);
  UserJobs& user = state_.users.edit(UserId{job.submission->origin->uid});
  if (wants_sweeping(user.ids.size(), --user.count)) sweep(user);
}

void JobTable::close_round() {
  sort_and_deduplicate(changed_);
  for (const JobId id : changed_) effects_.jobs.push_back({id, state_.jobs.share(id)});
  changed_.clear();
  replaced_runs_.clear();
}

}  // namespace trestle::engine
