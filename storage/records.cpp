#include "storage/records.h"

#include <algorithm>
#include <unordered_map>

#include "engine/jobs/requested.h"

namespace trestle::storage {
namespace {

using namespace engine;

std::vector<std::string_view> node_names(const Config& config) {
  std::vector<std::string_view> names;
  names.reserve(config.nodes.size());
  for (const NodeConfig& node : config.nodes) names.emplace_back(node.name);
  return names;
}

template <class List>
auto& grown_to(List& list, std::size_t at) {
  if (list.size() <= at) list.resize(at + 1);
  return list[at];
}

}  // namespace

Records::Numbering::Numbering(const std::vector<std::string_view>& configured, std::vector<std::string>& known) {
  known.reserve(known.size() + configured.size());  // The map points into it.
  std::unordered_map<std::string_view, std::uint32_t> numbers;
  for (std::uint32_t number = 0; number < known.size(); ++number) numbers.emplace(known[number], number);
  for (const std::string_view name : configured) {
    const auto [place, is_new] = numbers.try_emplace(name, static_cast<std::uint32_t>(known.size()));
    if (is_new) known.emplace_back(name);
    grown_to(current, place->second) = static_cast<std::uint32_t>(stored.size());
    stored.push_back(place->second);
  }
}

Records::Records(const Cluster& cluster, Names& names)
    : nodes_(node_names(cluster.config()), names.nodes),
      tres_({cluster.tres().names().begin(), cluster.tres().names().end()}, names.tres),
      names_(names) {}

std::string_view Records::node_name(std::uint32_t stored) const {
  return stored < names_.nodes.size() ? std::string_view(names_.nodes[stored]) : "?";
}

std::vector<TresAmount> Records::describe(const StoredAmounts& stored) const {
  std::vector<TresAmount> described;
  described.reserve(first_named_tres);
  for (std::size_t at = 0; at < std::min(stored.size(), names_.tres.size()); ++at) {
    if (stored[at] != 0) described.push_back({names_.tres[at], stored[at]});
  }
  return described;
}

StoredAmounts Records::store(const Amounts& amounts) const {
  StoredAmounts stored;
  for (TresId tres = 0; tres < amounts.size(); ++tres) {
    if (amounts[tres] != 0) grown_to(stored, tres_.stored[tres]) = amounts[tres];
  }
  return stored;
}

StoredProfile Records::store(const std::shared_ptr<const Profile>& profile) const {
  StoredProfile stored{profile->submission, {profile, &profile->settings}, {},
                       profile->eligible,   profile->accrues_since,        profile->reservation};
  for (const Route& route : profile->routes) {
    stored.routes.push_back({route.key.association, route.key.qos, route.key.partition, route.time_limit,
                             route.demand ? store(requested_amounts(*route.demand)) : StoredAmounts()});
  }
  return stored;
}

Profile Records::load(ProfileId id, const StoredProfile& stored) {
  Profile profile{
      id, stored.submission, {}, stored.eligible, stored.accrues_since, stored.reservation, *stored.settings};
  for (const StoredRoute& route : stored.routes) {
    profile.routes.push_back({{route.association, route.qos, std::string(route.partition)}, route.time_limit});
  }
  return profile;
}

StoredJob Records::store(const Job& job) {
  StoredJob stored{job.id, job.throttle, {}, job.notes};
  for (const Segment& segment : job.segments) stored.segments.push_back({segment.profile->id, segment.indices});
  return stored;
}

StoredAssignment Records::store(const Assignment& assignment) const {
  return {assignment.profile->id, assignment.route, store(assignment.tres), assignment.usage_factor,
          assignment.time_limit};
}

Assignment Records::load(AssignmentId id, const StoredAssignment& stored,
                         std::shared_ptr<const Profile> profile) const {
  Assignment assignment{profile->submission->id, {}, stored.route,      {}, stored.usage_factor,
                        stored.time_limit,       id, std::move(profile)};
  for (std::size_t at = 0; at < stored.tres.size(); ++at) {
    if (const auto tres = tres_.find(at)) assignment.tres.at(*tres) = stored.tres[at];
  }
  return assignment;
}

StoredRun Records::store(const Run& run) const {
  const JobId job = run.assignment->job;
  StoredRun stored{run.id,
                   job,
                   run.task_id == job ? JobId{} : run.task_id,
                   run.id_mark == run.task_id ? JobId{} : run.id_mark,
                   run.index,
                   run.start,
                   run.assignment->id,
                   {},
                   run.is_overdue,
                   run.ending,
                   run.own_notes};
  for (const Grant& grant : run.grants) {
    stored.grants.push_back(
        {nodes_.stored[raw(grant.node)], grant.tasks, grant.cpus, grant.memory, grant.devices, grant.units.words});
  }
  return stored;
}

Run Records::load(const StoredRun& stored, std::shared_ptr<const Assignment> assignment) const {
  const JobId task_id = own_id(stored);
  Run run{stored.id,
          task_id,
          stored.id_mark == JobId{} ? task_id : stored.id_mark,
          stored.index,
          stored.is_overdue,
          stored.ending,
          stored.start,
          std::move(assignment),
          {},
          stored.notes};
  for (const StoredGrant& grant : stored.grants) {
    if (const auto node = nodes_.find(grant.node)) {
      run.grants.push_back({NodeId{*node}, grant.tasks, grant.cpus, grant.memory, grant.devices, {grant.units}});
    }
  }
  return run;
}

StoredEnd Records::store(const EndedRun& ended) const {
  return {store(*ended.run), ended.time - ended.run->start,
          ended.state,       ended.exit_status,
          ended.exit_signal, ended.failure,
          ended.is_requeued};
}

EndedRun Records::load(const StoredEnd& stored, std::shared_ptr<const Assignment> assignment) const {
  return {std::make_shared<const Run>(load(stored.run, std::move(assignment))),
          stored.run.start + stored.elapsed,
          stored.state,
          stored.exit_status,
          stored.exit_signal,
          std::string(stored.failure),
          stored.is_requeued};
}

StoredUsage Records::store(Source owner, const Tally& tally, Time now) const {
  StoredUsage stored{owner, tally.seconds_spent(wall_meter, now)};
  for (TresId tres = 0; tres < tres_.stored.size(); ++tres) {
    const double seconds = tally.seconds_spent(meter_of(tres), now);
    if (seconds != 0) grown_to(stored.tres_seconds, tres_.stored[tres]) = seconds;
  }
  return stored;
}

SavedUsage Records::load(const StoredUsage& stored, Time time) const {
  SavedUsage saved{stored.owner, {time, {stored.wall_seconds}}};
  for (std::size_t at = 0; at < stored.tres_seconds.size(); ++at) {
    if (const auto tres = tres_.find(at)) grown_to(saved.usage.seconds, meter_of(*tres)) = stored.tres_seconds[at];
  }
  return saved;
}

}  // namespace trestle::storage
