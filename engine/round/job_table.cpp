#include "engine/round/job_table.h"

#include <absl/container/btree_map.h>
#include <absl/container/flat_hash_map.h>
#define XXH_INLINE_ALL
#include <xxhash.h>

#include <algorithm>

#include "engine/base/lists.h"

namespace trestle::engine {
namespace {

// Lists that keep gone entries are swept when those outnumber the others, so each entry is swept once.
bool wants_sweeping(std::size_t listed, std::size_t live) { return listed > 2 * live + 16; }

std::uint64_t hash_of(std::string_view name) { return XXH3_64bits(name.data(), name.size()); }

bool same_profile(const Profile& left, const Profile& right) {
  const auto same_route = [](const Route& one, const Route& other) {
    return one.terms == other.terms && one.time_limit == other.time_limit;
  };
  return left.settings == right.settings && std::ranges::equal(left.routes, right.routes, same_route);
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
  absl::btree_map<PayloadKey, std::size_t> payload_holders;
};

JobTable::JobTable(State& state, Effects& effects, QueuePost& queues)
    : state_(state), effects_(effects), queues_(queues), indexes_(std::make_unique<Indexes>()) {}

JobTable::~JobTable() = default;

PayloadKey JobTable::keep_payload(Uid owner, std::string bytes) {
  if (bytes.empty()) return {};
  const XXH128_hash_t hash = XXH3_128bits(bytes.data(), bytes.size());
  const PayloadKey key{owner, hash.high64, hash.low64};
  if (indexes_->payload_holders.try_emplace(key).second) effects_.payloads.push_back({key, std::move(bytes)});
  return key;
}

void JobTable::release_payload(const PayloadKey& key) {
  if (key.empty()) return;
  const auto holders = indexes_->payload_holders.find(key);
  if (--holders->second > 0) return;
  indexes_->payload_holders.erase(holders);
  effects_.payloads.push_back({key});
}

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
  return effects_.assignments.emplace_back(std::move(assignment));
}

void JobTable::add(Job job) {
  state_.head.admitted_tasks += job.segments.front().indices.size();
  changed_.push_back(job.id);
  queues_.enter(job, *job.segments.front().profile);
  restore(std::move(job));
}

void JobTable::restore(Job job) {
  const JobId id = job.id;
  enlist(job);
  state_.jobs.put(id, std::make_shared<Job>(std::move(job)));
  for (const Segment& segment : state_.jobs.find(id)->segments) index_name(id, *segment.profile);
}

void JobTable::restore(std::shared_ptr<Run> run) {
  Job& job = state_.jobs.edit(run->assignment->job);
  ++job.running;
  job.runs.push_back(run->id);
  index_name(job.id, *run->assignment->profile);
  list_on_nodes(*run);
  const RunId id = run->id;
  state_.runs.put(id, std::move(run));
}

void JobTable::list_on_nodes(const Run& run) {
  for (const Grant& grant : run.grants) {
    std::vector<RunId>& runs = state_.node_runs.edit(grant.node);
    if (runs.size() == runs.capacity()) {
      std::erase_if(runs, [&](RunId id) { return state_.runs.find(id) == nullptr; });
      runs.reserve(2 * runs.size() + 8);
    }
    runs.push_back(run.id);
  }
}

void JobTable::enlist(const Job& job) {
  const Submission& submission = *job.submission;
  for (const PayloadKey& key : {submission.script, submission.environment}) {
    if (!key.empty()) ++indexes_->payload_holders[key];
  }
  const UserId id{submission.origin->uid};
  if (state_.users.find(id) == nullptr) state_.users.put(id, std::make_shared<UserJobs>());
  UserJobs& user = state_.users.edit(id);
  user.latest_origin = submission.origin;
  ++user.count;
  user.ids.push_back(job.id);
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
  std::ranges::sort(ids);
  return ids;
}

void JobTable::add_waiting(JobId id, std::shared_ptr<Profile> profile, IndexSet indices) {
  changed_.push_back(id);
  Job& job = state_.jobs.edit(id);
  for (Segment& segment : job.segments) {
    if (same_profile(*segment.profile, *profile)) return segment.indices.merge(indices);
  }
  const auto adopted = adopt(std::move(profile));
  insert_segment(job, {adopted, std::move(indices)});
  queues_.enter(job, *adopted);
  index_name(id, *adopted);
}

void JobTable::remove_waiting(JobId id, ProfileId profile, const IndexSet& indices) {
  changed_.push_back(id);
  Job& job = state_.jobs.edit(id);
  Segment& segment = *Job::find_segment(job, profile);
  segment.indices = segment.indices.without(indices);
  if (!segment.indices.empty()) return;
  queues_.leave(job, *segment.profile);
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
    job.segments.erase(&segment);
  }
  // As in Slurm, an array's last task keeps the array's id.
  const JobId task_id = job.segments.empty() ? job.id : head.last_job = JobId{raw(head.last_job) + 1};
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
  for (const Grant& grant : run->grants) std::erase(state_.node_runs.edit(grant.node), run->id);
  const IndexSet index{{{run->index, run->index}}, job.submission->array ? job.submission->array->step : 1};
  if (Segment* segment = Job::find_segment(job, profile->id)) {
    segment->indices.merge(index);
  } else {
    insert_segment(job, {profile, index});
  }
  state_.head.last_run = RunId{raw(run->id) - 1};
  if (run->task_id != job.id) state_.head.last_job = JobId{raw(run->task_id) - 1};
}

const Run& JobTable::replace(std::shared_ptr<Run> run) {
  index_name(run->assignment->job, *run->assignment->profile);
  state_.runs.put(run->id, run);
  return *effects_.changed_runs.emplace_back(std::move(run));
}

void JobTable::count_end(JobId id) {
  ++state_.head.ended_tasks;
  Job& job = state_.jobs.edit(id);
  if (--job.running == 0 && job.segments.empty()) {
    drop(job);
  } else if (job.throttle > 0 && !job.segments.empty()) {
    queues_.stirrings().throttles.push_back(job.id);
  }
}

void JobTable::retire_if_done(JobId id) {
  const Job& job = *state_.jobs.find(id);
  if (job.running == 0 && job.segments.empty()) drop(job);
}

void JobTable::drop(const Job& job) {
  const auto kept_alive = state_.jobs.take(job.id);
  for (const std::uint64_t hash : job.name_hashes) unindex_name(hash);
  release_payload(job.submission->script);
  release_payload(job.submission->environment);
  UserJobs& user = state_.users.edit(UserId{job.submission->origin->uid});
  if (!wants_sweeping(user.ids.size(), --user.count)) return;
  decltype(user.ids) live;
  user.ids.for_each([&](UserJobs::Position, JobId id) {
    if (state_.jobs.find(id) != nullptr) live.push_back(id);
  });
  user.ids = std::move(live);
}

void JobTable::close_round() {
  sort_and_deduplicate(changed_);
  for (const JobId id : changed_) effects_.jobs.push_back({id, state_.jobs.share(id)});
  changed_.clear();
  replaced_runs_.clear();
}

}  // namespace trestle::engine
