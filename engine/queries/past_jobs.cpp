#include "engine/queries/past_jobs.h"

#include <fmt/core.h>

#include <algorithm>
#include <map>
#include <set>

#include "engine/base/lists.h"
#include "engine/queries/privacy.h"
#include "trestle/host_list.h"

namespace trestle::engine {
namespace {

// A task that was requeued has several records. This remembers the tasks of which a later one has been seen.
class Overtaken {
 public:
  void add(JobId job, std::uint32_t restarts, const IndexSet& indices) {
    if (restarts == 0) return;  // Nothing came before it.
    if (indices.front() == indices.back()) {
      single_.emplace(job, indices.front());
    } else {
      sets_.emplace(job, indices);
    }
  }

  void add(const State& state, const Job& job) {
    for (const Segment& segment : job.segments) add(job.id, segment.profile->settings.restarts, segment.indices);
    state.for_each_run(job, [&](const Run& run) {
      add(job.id, run.assignment->profile->settings.restarts, IndexSet::of(run.index, run.index));
    });
  }

  IndexSet others(JobId job, IndexSet indices) const {
    if (indices.empty()) return indices;
    IndexSet singles;
    const auto end = single_.upper_bound({job, indices.back()});
    for (auto each = single_.lower_bound({job, indices.front()}); each != end; ++each) singles.insert(each->second);
    if (!singles.empty()) indices = indices.without(singles);
    for (auto [each, last] = sets_.equal_range(job); each != last; ++each) indices = indices.without(each->second);
    return indices;
  }

 private:
  std::set<std::pair<JobId, TaskIndex>> single_;
  std::multimap<JobId, IndexSet> sets_;
};

// Turns the records that a filter picks into rows. It matches nodes and QOS by the names that history has kept, and
// leaves states to its user.
class PastRows {
 public:
  PastRows(const State& state, const Caller& caller, const JobsQuery& query, const Describe& describe, JobList& list)
      : state_(state),
        query_(query),
        filter_(loosened(query.filter)),
        selection_(state, filter_, caller),
        privacy_(state, caller),
        describe_(describe),
        list_(list),
        nodes_(query.filter.nodes.begin(), query.filter.nodes.end()) {
    for (const JobRef& ref : filter_.jobs) refs_.emplace(ref.id, &ref);
  }

  History::Search search(Time since) const {
    History::Search search{state_.head.sequence, since};
    for (const JobRef& ref : filter_.jobs) search.ids.push_back(ref.id);
    search.wants_some_of = [this](JobId array, IndexRange indices) {
      const auto names_some = [&](const auto& each) {
        const std::optional<IndexSet>& named = each.second->indices;
        return !named || reaches_into(*named, indices);
      };
      const auto [first, last] = refs_.equal_range(array);
      return std::any_of(first, last, names_some);
    };
    return search;
  }

  // Null if the run is not picked.
  JobInfo* add(const PastRun& past) {
    const auto is_named_node = [&](std::string_view node) { return nodes_.contains(node); };
    const Assignment& assignment = *past.run->assignment;
    if (!privacy_.shows_job(*assignment.profile)) return nullptr;
    if (!nodes_.empty() && std::ranges::none_of(past.nodes, is_named_node)) return nullptr;
    const bool has_lost_qos = !past.qos.empty() && past.qos != assignment.profile->settings.qos &&
                              !state_.policy->has(assignment.profile->routes[assignment.route].key.qos);
    const EndedRun ended = has_lost_qos ? under_qos(past, past.qos) : static_cast<const EndedRun&>(past);
    if (!selection_.picks(*ended.run, ended.state)) return nullptr;

    describe_.ended(ended);
    JobInfo& info = list_.jobs.back();
    if (past.nodes.size() > past.run->grants.size()) {
      info.node_list = fold_hosts(std::vector<std::string>(past.nodes.begin(), past.nodes.end()));
      info.batch_host = past.nodes.front();
      info.tasks = past.tasks;
    }
    if (query_.detailed && !past.held.empty()) info.tres.assign(past.held.begin(), past.held.end());
    if (query_.detailed) info.requested_tres.assign(past.requested.begin(), past.requested.end());
    return &info;
  }

  // Those of the record's tasks that are picked.
  IndexSet pick(const PastDrop& past) {
    const JobId job = past.profile->submission->id;
    if (status_) status_ = selection_.check_ranges(job, past.indices);
    const bool is_picked =
        status_ && nodes_.empty() && selection_.picks(*past.profile, past.state) && privacy_.shows_job(*past.profile);
    return is_picked ? selection_.named_indices(job, past.indices) : IndexSet();
  }

  JobInfo& add(const PastDrop& past, const IndexSet& indices) {
    describe_.dropped(past, indices);
    JobInfo& info = list_.jobs.back();
    for (const auto& [name, amount] : past.requested) {
      if (name == "cpu") info.cpus = static_cast<std::uint32_t>(amount);
      if (name == "node") info.nodes = static_cast<std::uint32_t>(amount);
    }
    if (query_.detailed) info.tres = info.requested_tres = {past.requested.begin(), past.requested.end()};
    return info;
  }

  const Result<>& status() const { return status_; }

 private:
  static JobFilter loosened(JobFilter filter) {
    filter.states.clear();
    filter.nodes.clear();
    return filter;
  }

  static EndedRun under_qos(EndedRun ended, std::string_view qos) {
    auto run = std::make_shared<Run>(*ended.run);
    auto assignment = std::make_shared<Assignment>(*run->assignment);
    auto profile = std::make_shared<Profile>(*assignment->profile);
    profile->settings.qos = qos;
    assignment->profile = std::move(profile);
    run->assignment = std::move(assignment);
    ended.run = std::move(run);
    return ended;
  }

  const State& state_;
  const JobsQuery& query_;
  JobFilter filter_;
  Selection selection_;
  Privacy privacy_;
  const Describe& describe_;
  JobList& list_;
  std::set<std::string_view> nodes_;
  std::multimap<JobId, const JobRef*> refs_;
  Result<> status_;
};

// Whether a row was in one of the states at some time of the period.
class Period {
 public:
  explicit Period(const JobsQuery& query)
      : filter_(query.filter), since_(*query.since), until_(query.until.value_or(Time::max())) {}

  bool holds(const JobInfo& job) const {
    const Time end = job.end_time.value_or(Time::max());
    // As in Slurm, a job that could not start yet is listed only if it is named.
    const std::optional<Time> eligible = job.eligible_time ? job.eligible_time : job.start_time;
    if (filter_.states.empty())
      return filter_.jobs.empty() ? eligible && overlaps(*eligible, end) : overlaps(job.submit_time, end);
    return std::ranges::any_of(filter_.states, [&](JobState state) {
      if (state == JobState::Pending) return eligible && overlaps(*eligible, job.start_time.value_or(end));
      if (state == JobState::Running) return job.start_time && overlaps(*job.start_time, end);
      if (state == JobState::Suspended) return job.suspend_time && overlaps(*job.suspend_time, end);
      if (state == JobState::Requeued && job.was_requeued) return overlaps(end, end);
      return state == job.state && (job.end_time ? overlaps(end, end) : overlaps(*job.start_time, end));
    });
  }

 private:
  bool overlaps(Time from, Time to) const { return from <= until_ && to >= since_; }

  const JobFilter& filter_;
  Time since_;
  Time until_;
};

std::size_t text_bytes(const JobInfo& job) {
  const JobSettings& settings = job.settings;
  std::size_t bytes = settings.name.size() + settings.comment.size() + settings.admin_comment.size() +
                      settings.resources.required_nodes.size() + settings.resources.excluded_nodes.size() +
                      settings.dependencies.list.size() * sizeof(Dependency) + job.node_list.size() +
                      job.failure.size() + job.indices.ranges.size() * sizeof(IndexRange);
  if (!job.program) return bytes;
  for (const std::string& argument : job.program->arguments) bytes += argument.size() + sizeof(std::string);
  return bytes + job.program->command.size() + job.program->work_dir.size() + job.program->output.size() +
         job.program->error.size() + job.program->input.size();
}

JobId job_of(const JobInfo& info) { return info.array_id == JobId{} ? info.id : info.array_id; }
IndexSet indices_of(const JobInfo& info) { return info.indices.empty() ? IndexSet::of(0, 0) : info.indices; }

// History comes in no order of ids, so a part that grows too long leaves its upper half to the next. Each part reads
// the same stretch of history again, which is why it may be longer than one of live jobs.
void halve(JobList& list) {
  const auto middle = list.jobs.begin() + std::ssize(list.jobs) / 2;
  std::ranges::nth_element(list.jobs, middle, {}, job_of);
  const JobId lowest = job_of(*std::ranges::min_element(list.jobs.begin(), middle, {}, job_of));
  list.more_from = std::max(job_of(*middle), JobId{raw(lowest) + 1});
  std::erase_if(list.jobs, [&](const JobInfo& row) { return job_of(row) >= *list.more_from; });
}

void keep_unknown(JobList& list, const std::set<JobId>& unknown) {
  list.unknown.assign(unknown.begin(), unknown.end());
}

Result<> strike_lately_ended(const State& state, const History& history, Time since, std::vector<JobId>& ids) {
  std::vector<JobId> unknown;
  for (const JobId id : ids) {
    const auto outcome = history.find_outcome(id, state.head.sequence);
    TRESTLE_TRY(outcome);
    if (!*outcome || (*outcome)->end < since) unknown.push_back(id);
  }
  ids = std::move(unknown);
  return {};
}

}  // namespace

Result<> list_lately_ended(const State& state, const History& history, const Caller& caller, const JobsQuery& query,
                           const Describe& describe, JobList& list) {
  const std::vector<JobState>& states = query.filter.states;
  const Time since = state.head.time - state.cluster->config().min_job_age;
  if (std::ranges::none_of(states, has_ended)) return strike_lately_ended(state, history, since, list.unknown);

  PastRows rows(state, caller, query, describe, list);
  std::set<JobId> unknown(list.unknown.begin(), list.unknown.end());
  History::Search search = rows.search(since);
  Overtaken overtaken;
  std::set<JobId> live;
  std::size_t most_rows = query.most_jobs > 0 && query.filter.jobs.empty() ? 16UL * query.most_jobs : SIZE_MAX;
  search.wants = [&](JobId job, JobId task) {
    unknown.erase(job);
    unknown.erase(task);
    if (list.jobs.size() > most_rows) {
      halve(list);
      most_rows = std::max(most_rows, 2 * list.jobs.size());  // One array is never cut.
    }
    if (job < query.from || (list.more_from && job >= *list.more_from)) return false;
    if (const Job* found = state.jobs.find(job); found != nullptr && live.insert(job).second)
      overtaken.add(state, *found);
    return true;
  };
  const auto latest_of = [&](const Profile& profile, const IndexSet& all, IndexSet picked) {
    picked = overtaken.others(profile.submission->id, std::move(picked));
    overtaken.add(profile.submission->id, profile.settings.restarts, all);
    return picked;
  };
  search.on_run = [&](const PastRun& past) {
    const IndexSet index = IndexSet::of(past.run->index, past.run->index);
    const bool is_latest = !latest_of(*past.run->assignment->profile, index, index).empty();
    if (is_latest && !past.is_requeued && contains(states, past.state)) rows.add(past);
  };
  search.on_dropped = [&](const PastDrop& past) {
    const IndexSet indices = latest_of(*past.profile, past.indices, rows.pick(past));
    if (!indices.empty() && contains(states, past.state)) rows.add(past, indices);
  };
  TRESTLE_TRY(history.search(search));
  keep_unknown(list, unknown);
  return rows.status();
}

Result<> list_period(const State& state, const History& history, const Caller& caller, const JobsQuery& query,
                     const Describe& describe, JobList& list) {
  const Period period(query);
  Overtaken overtaken;
  std::size_t bytes = 0;
  const auto is_full = [&] { return list.jobs.size() > max_period_rows || bytes > max_period_text_bytes; };
  const auto keep_rows_from = [&](std::size_t first) {
    const auto rows = std::ranges::subrange(list.jobs.begin() + static_cast<std::ptrdiff_t>(first), list.jobs.end());
    list.jobs.erase(std::ranges::remove_if(rows, [&](const JobInfo& row) { return !period.holds(row); }).begin(),
                    list.jobs.end());
    for (JobInfo& row : std::span(list.jobs).subspan(first)) {
      if (row.shares.size() > 1) row.shares = {row.shares.front()};
      bytes += text_bytes(row);
      if (!query.with_requeued_runs) overtaken.add(job_of(row), row.settings.restarts, indices_of(row));
    }
  };

  JobFilter live_filter = query.filter;
  const bool lists_waiting = live_filter.states.empty() || contains(live_filter.states, JobState::Pending);
  live_filter.states.clear();
  if (!lists_waiting) live_filter.states = {JobState::Running, JobState::Completing, JobState::Suspended};
  const Selection selection(state, live_filter, caller);
  const Privacy privacy(state, caller);
  for (const JobId id : selection.candidates()) {
    const Job& job = *state.jobs.find(id);
    if (is_full()) break;
    if (query.until && job.submission->time > *query.until) continue;
    Picked picked = selection.pick(job);
    privacy.redact(picked);
    const std::size_t first = list.jobs.size();
    describe.live(picked);
    keep_rows_from(first);
  }

  PastRows rows(state, caller, query, describe, list);
  std::set<JobId> unknown(list.unknown.begin(), list.unknown.end());
  History::Search search = rows.search(*query.since);
  search.submitted_by = query.until;
  search.has_enough = is_full;
  search.wants = [&](JobId job, JobId task) {
    unknown.erase(job);
    unknown.erase(task);
    return !is_full();
  };
  search.on_run = [&](const PastRun& past) {
    if (overtaken.others(past.run->assignment->job, IndexSet::of(past.run->index, past.run->index)).empty()) return;
    if (rows.add(past) != nullptr) keep_rows_from(list.jobs.size() - 1);
  };
  search.on_dropped = [&](const PastDrop& past) {
    const IndexSet indices = overtaken.others(past.profile->submission->id, rows.pick(past));
    if (indices.empty()) return;
    rows.add(past, indices);
    keep_rows_from(list.jobs.size() - 1);
  };
  TRESTLE_TRY(history.search(search));
  keep_unknown(list, unknown);
  if (is_full()) {
    return fail(
        fmt::format("the answer would have over {} jobs or {} MiB of text: ask for a shorter time, fewer users "
                    "or a part of the array",
                    max_period_rows, max_period_text_bytes >> 20U));
  }
  return rows.status();
}

}  // namespace trestle::engine
