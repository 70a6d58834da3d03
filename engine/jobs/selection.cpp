#include "engine/jobs/selection.h"

#include <algorithm>
#include <numeric>
#include <ranges>

#include "engine/base/lists.h"
#include "trestle/text.h"

namespace trestle::engine {
namespace {

template <class List, class Test>
bool any_or_none(const List& list, Test test) {
  return list.empty() || std::ranges::any_of(list, test);
}

const Run* first_run_from(const State& state, std::uint64_t id) {
  const Run* found = nullptr;
  state.runs.visit_from(RunId{id}, [&](const Run& run) { return (found = &run), false; });
  return found;
}

// At most how many lone indices `part` picks because its step is not the array's. It lists none of them.
std::uint64_t lone_indices(const IndexSet& indices, const IndexSet& part) {
  if (part.empty() || indices.step % part.step == 0) return 0;
  const TaskIndex low = std::max(indices.front(), part.front());
  const TaskIndex high = std::min(indices.back(), part.back());
  if (low > high) return 0;
  return std::min({(high - low) / std::lcm(std::uint64_t{indices.step}, part.step) + 1, indices.size(), part.size()});
}

tl::unexpected<Error> refuse_ranges() {
  return fail(ErrorCode::InvalidArray,
              "the indices would cut the array into more than " + std::to_string(max_index_ranges) + " ranges");
}

}  // namespace

// An array task that has an id of its own is the first run to bear that mark.
std::optional<TaskName> find_task(const State& state, JobId id) {
  if (const TaskName* kept = state.kept_ids.find(id)) return *kept;
  std::uint64_t low = 0;
  for (std::uint64_t high = raw(state.head.last_run); low < high;) {
    const std::uint64_t middle = low + (high - low) / 2;
    const Run* run = first_run_from(state, middle);
    if (run != nullptr && run->id_mark < id) {
      low = raw(run->id) + 1;
    } else {
      high = middle;
    }
  }
  const Run* run = first_run_from(state, low);
  if (run == nullptr || run->task_id != id) return std::nullopt;
  return TaskName{run->assignment->job, run->index};
}

bool may_change(const Picked& picked, const Caller& caller, const Rights& rights) {
  const auto oversees = [&](const Profile& profile) { return rights.oversees(profile.settings.account); };
  return picked.job->submission->origin->uid == caller.uid ||
         (std::ranges::all_of(picked.waiting,
                              [&](const PickedSegment& each) { return oversees(*each.segment->profile); }) &&
          std::ranges::all_of(picked.running, [&](const Run* run) { return oversees(*run->assignment->profile); }));
}

Result<> check_filter(const JobFilter& filter) {
  for (const JobRef& ref : filter.jobs) {
    if (ref.indices && !ref.indices->well_formed()) return fail(ErrorCode::InvalidArray, "the indices are malformed");
  }
  return {};
}

Selection::Selection(const State& state, const JobFilter& filter, const Caller& caller)
    : state_(state), filter_(filter), caller_(caller.uid) {
  for (const JobRef& ref : filter.jobs) resolve(ref);
  for (const std::string& name : filter.nodes) {
    if (const auto node = state.cluster->find_node(name)) nodes_.push_back(*node);
  }
  sort_and_deduplicate(nodes_);
  sort_and_deduplicate(absent_);
}

void Selection::resolve(const JobRef& ref) {
  const Job* job = state_.jobs.find(ref.id);
  if (const auto task = job == nullptr && !ref.indices ? find_task(state_, ref.id) : std::nullopt) {
    named_[task->array].parts.push_back(IndexSet::of(task->index, task->index));
    return;
  }
  if (job == nullptr || (ref.indices && !job->submission->array)) absent_.push_back(ref.id);
  Named& named = named_[ref.id];
  named.whole |= !ref.indices;
  if (ref.indices && (job == nullptr || job->submission->array)) named.parts.push_back(*ref.indices);
}

Result<> Selection::check_ranges(JobId job, const IndexSet& indices) const {
  const auto named = named_.find(job);
  if (named == named_.end() || named->second.whole) return {};
  std::uint64_t lone = 0;
  for (const IndexSet& part : named->second.parts) lone += lone_indices(indices, part);
  return lone > max_index_ranges ? refuse_ranges() : Result<>();
}

Result<> Selection::check_ranges() const {
  for (const auto& [id, named] : named_) {
    const Job* job = named.whole ? nullptr : state_.jobs.find(id);
    if (job == nullptr) continue;
    std::uint64_t ranges = 0;
    std::uint64_t lone = 0;
    for (const Segment& segment : job->segments) {
      ranges += segment.indices.ranges.size();
      for (const IndexSet& part : named.parts) lone += lone_indices(segment.indices, part);
    }
    if (lone > max_index_ranges) return refuse_ranges();
    std::uint64_t cuts = lone;
    for (const IndexSet& part : named.parts) cuts += part.ranges.size();
    if (ranges + cuts <= max_index_ranges) continue;
    for (const Segment& segment : job->segments) {
      const IndexSet picked = named_indices(id, segment.indices);
      // What is picked may join another segment.
      const std::uint64_t others = picked.empty() ? 0 : ranges - segment.indices.ranges.size();
      const std::uint64_t most = std::max(others + picked.ranges.size(), segment.indices.without(picked).ranges.size());
      if (most > std::max<std::uint64_t>(ranges, max_index_ranges)) return refuse_ranges();
    }
  }
  return {};
}

std::vector<JobId> Selection::candidates(JobId from, std::size_t most) const {
  std::vector<JobId> ids;
  const auto add_if_live = [&](JobId id) {
    if (state_.jobs.find(id) != nullptr) ids.push_back(id);
  };
  const auto add_jobs_of = [&](const UserJobs& user) {
    if (!matches(*user.latest_origin)) return;
    const auto id_at = [&](std::size_t at) { return user.ids[UserJobs::Position{at}]; };
    const auto places = std::views::iota(std::size_t{0}, user.ids.size());
    const std::size_t earlier = ids.size();
    auto place = std::ranges::lower_bound(places, from, {}, id_at);
    for (; place != places.end() && ids.size() - earlier < most; ++place) add_if_live(id_at(*place));
  };
  if (!filter_.jobs.empty()) {
    for (const auto& [id, named] : named_) add_if_live(id);
  } else if (filter_.own) {
    if (const UserJobs* user = state_.users.find(UserId{caller_})) add_jobs_of(*user);
  } else if (!filter_.users.empty()) {
    state_.users.for_each(add_jobs_of);
    std::ranges::sort(ids);
    ids.resize(std::min(ids.size(), most));
  } else {
    state_.jobs.visit_from(from, [&](const Job& job) { return ids.push_back(job.id), ids.size() < most; });
  }
  return ids;
}

Picked Selection::pick(const Job& job) const {
  Picked picked{&job};
  for (const Segment& segment : job.segments) {
    IndexSet indices = named_indices(job.id, segment.indices);
    if (!indices.empty() && picks(*segment.profile, JobState::Pending))
      picked.waiting.push_back({&segment, std::move(indices)});
  }
  state_.for_each_run(job, [&](const Run& run) {
    if (picks(run, run.state())) picked.running.push_back(&run);
  });
  return picked;
}

bool Selection::may_name(JobId job, JobId task) const {
  return filter_.jobs.empty() || named_.contains(job) || named_.contains(task);
}

IndexSet Selection::named_indices(JobId job, const IndexSet& indices) const {
  if (filter_.jobs.empty()) return indices;
  const auto named = named_.find(job);
  if (named == named_.end()) return {};
  if (named->second.whole) return indices;
  IndexSet picked;
  for (const IndexSet& part : named->second.parts) {
    const bool overlaps = !part.empty() && part.front() <= indices.back() && part.back() >= indices.front();
    if (overlaps) picked.merge(indices.intersection(part));
  }
  return picked;
}

bool Selection::picks(const Run& run, JobState state) const {
  const Assignment& assignment = *run.assignment;
  const auto names_it = [&](JobId id) {
    const auto named = named_.find(id);
    const auto has_index = [&](const IndexSet& part) { return id == assignment.job && part.contains(run.index); };
    return named != named_.end() && (named->second.whole || std::ranges::any_of(named->second.parts, has_index));
  };
  const auto is_named_node = [&](const Grant& grant) { return std::ranges::binary_search(nodes_, grant.node); };
  return (filter_.jobs.empty() || names_it(assignment.job) || names_it(run.task_id)) &&
         (filter_.nodes.empty() || std::ranges::any_of(run.grants, is_named_node)) &&
         matches(*assignment.profile, {&assignment.profile->routes[assignment.route], 1}, state);
}

bool Selection::picks(const Profile& profile, JobState state) const {
  return filter_.nodes.empty() && matches(profile, profile.routes, state);
}

bool Selection::matches(const Origin& origin) const {
  return (!filter_.own || origin.uid == caller_) && any_or_none(filter_.users, [&](const std::string& user) {
           return user == origin.user || parse_integer(user) == origin.uid;
         });
}

bool Selection::matches(const Profile& profile, std::span<const Route> routes, JobState state) const {
  const JobSettings& settings = profile.settings;
  const auto fits = [&](const Route& route) {
    const auto is_its_qos = [&](const std::string& name) {
      const Policy& policy = *state_.policy;
      return equals_ignoring_case(name, policy.has(route.key.qos) ? policy[route.key.qos].name : settings.qos);
    };
    return (filter_.partitions.empty() || contains(filter_.partitions, route.key.partition)) &&
           any_or_none(filter_.qos, is_its_qos);
  };
  const auto asks_for = [&](const std::string& name) {
    return std::ranges::any_of(settings.resources.licenses,
                               [&](const LicenseRequest& each) { return equals_ignoring_case(each.name, name); });
  };
  return (filter_.states.empty() || contains(filter_.states, state)) &&
         (filter_.names.empty() || contains(filter_.names, settings.name)) && matches(*profile.submission->origin) &&
         any_or_none(filter_.accounts,
                     [&](const std::string& name) { return equals_ignoring_case(name, settings.account); }) &&
         (filter_.reservations.empty() || contains(filter_.reservations, settings.reservation)) &&
         (filter_.wckeys.empty() || contains(filter_.wckeys, profile.submission->origin->program.wckey)) &&
         any_or_none(filter_.licenses, asks_for) && std::ranges::any_of(routes, fits);
}

}  // namespace trestle::engine
