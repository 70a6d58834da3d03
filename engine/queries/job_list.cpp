// Describes jobs: those that wait, those that run, and those that have lately ended.
#include <algorithm>

#include "engine/base/lists.h"
#include "engine/jobs/array_notes.h"
#include "engine/jobs/requested.h"
#include "engine/jobs/selection.h"
#include "engine/priority/reports.h"
#include "engine/queries/past_jobs.h"
#include "engine/queries/privacy.h"
#include "engine/queries/queries.h"
#include "engine/queries/reasons.h"
#include "trestle/host_list.h"

namespace trestle::engine {
namespace {

NodeShare describe_share(const Grant& grant, const Cluster& cluster) {
  const NodeConfig& node = cluster.node(grant.node);
  const std::uint32_t cpus_per_unit = cluster.hardware(grant.node).cpus_per_unit;
  NodeShare share{node.name, grant.tasks, grant.cpus, grant.memory};
  grant.units.for_each([&](std::uint32_t unit) {
    share.cpu_ids.merge(IndexSet::of(unit * cpus_per_unit, (unit + 1) * cpus_per_unit - 1));
  });
  for (std::size_t at = 0; at < node.devices.size(); ++at) {
    if ((grant.devices >> at & 1U) == 0) continue;
    const DeviceConfig& device = node.devices[at];
    const auto is_alike = [&](const HeldDevices& held) { return held.name == device.name && held.type == device.type; };
    auto held = std::ranges::find_if(share.devices, is_alike);
    if (held == share.devices.end()) held = share.devices.insert(held, {device.name, device.type});
    const auto earlier = std::span(node.devices).first(at);
    held->indices.push_back(static_cast<std::uint32_t>(std::ranges::count(earlier, device.name, &DeviceConfig::name)));
  }
  return share;
}

std::string_view reason_for_end(const EndedRun& ended) {
  if (ended.state == JobState::Timeout) return "TimeLimit";
  if (ended.state == JobState::NodeFail) return "NodeDown";
  if (ended.state != JobState::Failed) return "None";
  return ended.failure.empty() ? "NonZeroExitCode" : "JobLaunchFailure";
}

// Memory by the GPU replaces the default, and what passes MaxMemPerCPU is divided among more CPUs.
void show_settled_memory(JobInfo& info, const Demand& demand) {
  Resources& shown = info.settings.resources;
  if (demand.refinements.memory_per_gpu > 0) info.memory = {};
  if (demand.memory.per_cpu && info.memory.per_cpu > demand.memory.per_cpu) shown.cpus_per_task = demand.cpus_per_task;
  if (demand.memory.per_cpu) info.memory = demand.memory;
  shown.min_cpus_per_node = demand.min_cpus_per_node;
}

void drop_unlisted(std::vector<JobInfo>& jobs, const State& state, const Caller& caller) {
  const Config& config = state.cluster->config();
  std::vector<std::string_view> unlisted;
  for (const PartitionConfig& partition : config.partitions) {
    if (!is_listed_for(partition, caller)) unlisted.emplace_back(partition.name);
  }
  if (unlisted.empty() || Rights(caller, *state.policy, config).is_operator()) return;
  std::erase_if(jobs, [&](const JobInfo& info) {
    return std::ranges::all_of(info.settings.partitions,
                               [&](const std::string& name) { return contains(unlisted, name); });
  });
}

class Lister {
 public:
  Lister(const State& state, const JobsQuery& query, JobList& list)
      : state_(state),
        cluster_(*state.cluster),
        detailed_(query.detailed),
        with_forecast_(query.with_forecast),
        list_(list),
        reasons_(state) {}

  void add(const Picked& picked) {
    const Job& job = *picked.job;
    for (const auto& [segment, indices] : picked.waiting) {
      const Profile& profile = *segment->profile;
      const std::size_t first_row = list_.jobs.size();
      JobInfo& info = add_unstarted(profile, indices);
      info.throttle = job.throttle;
      info.reason = reasons_.reason(job, profile);
      add_priority(info, state_, job, profile, list_.weights.is_multifactor);
      std::erase_if(info.settings.dependencies.list,
                    [&](const Dependency& each) { return is_met_unnoted(each, state_); });
      for (Dependency& each : info.settings.dependencies.list) {
        const Job* parent = state_.jobs.find(each.job);
        if (parent != nullptr && parent->submission->array && !each.index)
          each.index = max_task_index + 1;  // Shown as `_*`.
      }
      if (profile.settings.restarts > 0 && job.notes) set_kept_ids_apart(job);
      for (std::size_t row = first_row; with_forecast_ && row < list_.jobs.size(); ++row) {
        if (!Reasons::waits_for_resources(list_.jobs[row].reason)) continue;
        const Route& route =
            *std::ranges::find_if(profile.routes, [](const Route& each) { return each.demand != nullptr; });
        waiting_.push_back({rank_of(state_, job, profile, route), row, &job, &profile});
      }
    }
    for (const Run* run : picked.running) {
      JobInfo& info = add_started(*run);
      count_suspension(info, *run, list_.now);
      info.throttle = job.throttle;
      add_priority(info, state_, job, *run);
    }
  }

  void add(const EndedRun& ended) {
    JobInfo& info = add_started(*ended.run);
    info.state = ended.state;
    info.reason = reason_for_end(ended);
    info.end_time = ended.time;
    info.exit_status = ended.exit_status;
    info.exit_signal = ended.exit_signal;
    info.failure = ended.failure;
    info.was_requeued = ended.is_requeued;
    count_suspension(info, *ended.run, ended.time);
  }

  void add(const DroppedTasks& dropped, const IndexSet& indices) {
    JobInfo& info = add_unstarted(*dropped.profile, indices);
    info.state = dropped.state;
    info.cancelled_by = dropped.cancelled_by;
    if (dropped.state == JobState::Deadline) info.reason = "DeadLine";
    if (info.settings.dependencies.can_never_be_met()) info.reason = "DependencyNeverSatisfied";
    info.end_time = dropped.time;
  }

  void add_forecasts() {
    std::ranges::sort(waiting_, {}, [](const Waiting& each) { return std::tie(each.rank, each.row); });
    for (const auto& [rank, row, job, profile] : waiting_) {
      JobInfo& info = list_.jobs[row];
      auto expected = reasons_.forecasts().expect(*job, *profile, info.indices.empty() ? 0 : info.indices.front());
      if (!expected) continue;
      info.expected_start = expected->start;
      info.expected_nodes = std::move(expected->nodes);
    }
  }

 private:
  struct Waiting {
    Rank rank;
    std::size_t row;
    const Job* job;
    const Profile* profile;
  };

  static void count_suspension(JobInfo& info, const Run& run, Time until) {
    const RunNotes& notes = run.notes();
    info.suspended_for = std::chrono::floor<Seconds>(notes.suspended_for +
                                                     (until - std::min(notes.suspended_at.value_or(until), until)));
  }

  // Of the tasks last added, each that has been requeued is listed by itself, under the id that it had.
  void set_kept_ids_apart(const Job& job) {
    JobInfo whole = std::move(list_.jobs.back());
    list_.jobs.pop_back();
    const IndexSet indices = std::exchange(whole.indices, {});
    IndexSet apart{{}, indices.step};
    for (const auto& [index, id] : job.notes->kept_ids) {
      if (!indices.contains(index)) continue;
      apart.insert(index);
      JobInfo& info = list_.jobs.emplace_back(whole);
      info.id = id;
      info.indices = IndexSet::of(index, index);
    }
    whole.indices = indices.without(apart);
    if (!whole.indices.empty()) list_.jobs.push_back(std::move(whole));
  }

  JobInfo& add_common(const Profile& profile, const Route& route) {
    const Submission& submission = *profile.submission;
    const Origin& origin = *submission.origin;
    JobInfo& info = list_.jobs.emplace_back(JobInfo{.id = submission.id,
                                                    .array_id = submission.array ? submission.id : JobId{},
                                                    .uid = origin.uid,
                                                    .gid = origin.gid,
                                                    .user = origin.user,
                                                    .group = origin.group,
                                                    .settings = profile.settings,
                                                    .reason = "None",
                                                    .submit_time = submission.time});
    info.settings.time_limit = route.time_limit;
    info.eligible_time = profile.eligible;
    info.accrue_time = profile.accrues_since;
    info.may_requeue = profile.may_requeue(cluster_.config());
    info.wckey = origin.program.wckey;
    const Resources& asked = profile.settings.resources;
    info.memory = {asked.memory_per_cpu, asked.memory_per_node};
    if (const auto partition = cluster_.find_partition(route.key.partition);
        partition && !asked.memory_per_cpu && !asked.memory_per_node) {
      info.memory = cluster_.partition(*partition).default_memory;
    }
    if (route.demand) show_settled_memory(info, *route.demand);
    if (detailed_) info.program = origin.program;
    if (detailed_ && route.demand) info.requested_tres = cluster_.tres().describe(requested_amounts(*route.demand));
    return info;
  }

  JobInfo& add_unstarted(const Profile& profile, const IndexSet& indices) {
    const Route& first = profile.routes.front();
    JobInfo& info = add_common(profile, first);
    if (profile.submission->array) info.indices = indices;
    std::erase_if(info.settings.partitions, [&](const std::string& name) {
      return std::ranges::none_of(profile.routes, [&](const Route& route) { return route.key.partition == name; });
    });
    const Resources& asked = profile.settings.resources;
    info.nodes = first.demand ? first.demand->min_nodes : std::max(asked.min_nodes, 1U);
    info.tasks = first.demand ? first.demand->least_tasks()
                              : std::max(asked.tasks, info.nodes * std::max(asked.tasks_per_node, 1U));
    const std::uint32_t cpus_per_task = first.demand ? first.demand->cpus_per_task : std::max(asked.cpus_per_task, 1U);
    info.cpus = std::max({info.tasks * cpus_per_task, info.nodes * asked.min_cpus_per_node, asked.min_cpus});
    if (first.demand) info.cpus = std::max(info.cpus, static_cast<std::uint32_t>(first.demand->least_cpus()));
    if (detailed_ && first.demand) info.tres = cluster_.tres().describe(first.demand->least.total);
    return info;
  }

  JobInfo& add_started(const Run& run) {
    const Assignment& assignment = *run.assignment;
    const Route& route = assignment.profile->routes[assignment.route];
    JobInfo& info = add_common(*assignment.profile, route);
    info.id = run.task_id;
    if (assignment.profile->submission->array) info.indices = IndexSet::of(run.index, run.index);
    info.has_started = true;
    info.state = run.state();
    info.start_time = run.start;
    info.settings.time_limit = assignment.time_limit;
    info.suspend_time = run.notes().suspended_at;
    info.preempt_time = run.notes().preempted_at;
    info.preempted_for = run.notes().preempted_for;
    info.cancelled_by = run.notes().cancelled_by;
    info.settings.partitions = {route.key.partition};
    if (state_.policy->has(route.key.qos)) info.settings.qos = (*state_.policy)[route.key.qos].name;
    info.nodes = static_cast<std::uint32_t>(assignment.tres[node_tres]);
    info.cpus = static_cast<std::uint32_t>(assignment.tres[cpu_tres]);
    std::vector<std::string> names;
    for (const Grant& grant : run.grants) {
      info.tasks += grant.tasks;
      names.push_back(cluster_.node(grant.node).name);
      if (detailed_) info.shares.push_back(describe_share(grant, cluster_));
    }
    if (!names.empty()) info.batch_host = names.front();
    info.node_list = fold_hosts(names);
    if (detailed_) info.tres = cluster_.tres().describe(assignment.tres);
    return info;
  }

  const State& state_;
  const Cluster& cluster_;
  bool detailed_;
  bool with_forecast_;
  JobList& list_;
  Reasons reasons_;
  std::vector<Waiting> waiting_;
};

}  // namespace

Result<JobList> list_jobs(const State& state, const History& history, const Caller& caller, const JobsQuery& query) {
  TRESTLE_TRY(check_filter(query.filter));
  const Selection selection(state, query.filter, caller);
  TRESTLE_TRY(selection.check_ranges());
  JobList list{.now = state.head.time, .unknown = selection.absent()};
  if (query.with_factors) list.weights = *state.priorities->weights;
  Lister lister(state, query, list);
  const Describe describe{[&](const Picked& picked) { lister.add(picked); },
                          [&](const EndedRun& ended) { lister.add(ended); },
                          [&](const DroppedTasks& dropped, const IndexSet& indices) { lister.add(dropped, indices); }};
  if (query.since) {
    TRESTLE_TRY(list_period(state, history, caller, query, describe, list));
    return list;
  }
  const bool is_part = query.most_jobs > 0 && query.filter.jobs.empty();
  const std::vector<JobId> ids = selection.candidates(query.from, is_part ? query.most_jobs + 1UL : SIZE_MAX);
  if (query.filter.names.empty() && query.filter.states.empty()) list.jobs.reserve(ids.size());
  const Privacy privacy(state, caller);
  for (const JobId& id : ids) {
    if (is_part && (list.jobs.size() >= query.most_jobs || &id - ids.data() == query.most_jobs)) {
      list.more_from = id;
      break;
    }
    Picked picked = selection.pick(*state.jobs.find(id));
    privacy.redact(picked);
    lister.add(picked);
  }
  lister.add_forecasts();
  TRESTLE_TRY(list_lately_ended(state, history, caller, query, describe, list));
  if (query.only_listed_partitions) drop_unlisted(list.jobs, state, caller);
  return list;
}

}  // namespace trestle::engine
