// Words a job's values.
#include "apps/commands/reports/job_text.h"

#include <algorithm>

#include "apps/commands/syntax/compose.h"

namespace trestle::commands {

std::string time_text(const JobRow& row, std::optional<Time> time, std::string_view absent) {
  return time ? local_time_text(*time, row.style->time_pattern.c_str()) : std::string(absent);
}

std::string limit_text(Minutes limit, std::string (*format)(Seconds)) {
  return limit == unlimited_time ? "UNLIMITED" : format(limit);
}

std::string indices_text(const JobRow& row) {
  if (row.index) return std::to_string(*row.index);
  std::string indices = row.job->indices.to_string();
  if (const std::size_t longest = row.style->longest_indices; longest != 0 && indices.size() > longest) {
    constexpr std::string_view cut = "...";
    indices.resize(longest - std::min(longest, cut.size()));
    indices += cut;
  }
  return row.job->throttle == 0 ? indices : compose("{}%{}", indices, row.job->throttle);
}

std::string gres_text(const Resources& resources, Per per) {
  std::vector<std::string> items;
  for (const GresRequest& request : resources.gres) {
    if (request.per != per) continue;
    items.push_back(
        compose("gres/{}{}{}:{}", request.name, request.type.empty() ? "" : ":", request.type, request.count));
  }
  return join(items);
}

std::string licenses_text(const Resources& resources) {
  std::vector<std::string> items;
  items.reserve(resources.licenses.size());
  for (const LicenseRequest& request : resources.licenses) {
    items.push_back(request.is_bare ? request.name : compose("{}:{}", request.name, request.count));
  }
  return or_null(join(items));
}

std::string held_devices_text(const NodeShare& share) {
  std::vector<std::string> devices;
  devices.reserve(share.devices.size());
  for (const HeldDevices& held : share.devices) {
    devices.push_back(compose("{}{}{}:{}(IDX:{})", held.name, held.type.empty() ? "" : ":", held.type,
                              held.indices.size(), ranges_text(held.indices)));
  }
  return join(devices);
}

std::vector<std::string> mail_event_names(const Mail& mail) {
  constexpr std::pair<MailEvent, std::string_view> known[] = {
      {MailEvent::InvalidDependency, "INVALID_DEPEND"},
      {MailEvent::Begin, "BEGIN"},
      {MailEvent::End, "END"},
      {MailEvent::Fail, "FAIL"},
      {MailEvent::Requeue, "REQUEUE"},
      {MailEvent::Time50, "TIME_LIMIT_50"},
      {MailEvent::Time80, "TIME_LIMIT_80"},
      {MailEvent::Time90, "TIME_LIMIT_90"},
      {MailEvent::TimeLimit, "TIME_LIMIT"},
      {MailEvent::ArrayTasks, "ARRAY_TASKS"},
  };
  std::vector<std::string> names;
  for (const auto& [event, name] : known) {
    if (std::ranges::find(mail.events, event) != mail.events.end()) names.emplace_back(name);
  }
  return names;
}

std::string sharing_text(const Resources& resources) {
  if (resources.exclusive) return "NO";
  return resources.exclusive_to_user ? "USER" : "OK";
}

std::string count_or_any(std::uint32_t count) { return count == 0 ? "*" : std::to_string(count); }

std::string shape_text(const Resources& resources) {
  return compose("{}:{}:{}", count_or_any(resources.sockets_per_node), count_or_any(resources.cores_per_socket),
                 count_or_any(resources.threads_per_core));
}

std::string per_gpu_text(std::int64_t amount) { return amount == 0 ? "" : compose("gres/gpu:{}", amount); }

std::string ranges_text(std::span<const std::uint32_t> numbers) {
  IndexSet set;
  for (const std::uint32_t number : numbers) set.merge(IndexSet::of(number, number));
  return set.to_string();
}

JobId leading_id(const JobInfo& job) { return job.array_id == JobId{} ? job.id : job.array_id; }

Minutes time_limit(const JobInfo& job) { return job.settings.time_limit.value_or(unlimited_time); }

Seconds time_used(const JobRow& row) {
  if (!row.job->start_time) return Seconds{0};
  const Time until = row.job->end_time.value_or(row.style->now);
  return std::max(Seconds{0}, std::chrono::floor<Seconds>(until - *row.job->start_time) - row.job->suspended_for);
}

std::optional<Time> start_time(const JobRow& row) {
  const JobInfo& job = *row.job;
  if (job.state != JobState::Pending) return job.start_time;
  if (job.expected_start) return std::max(*job.expected_start, row.style->now);
  return job.settings.begin > row.style->now ? job.settings.begin : std::nullopt;
}

std::optional<Time> end_time(const JobRow& row) {
  const JobInfo& job = *row.job;
  const std::optional<Time> start = start_time(row);
  if (job.end_time || !start || time_limit(job) == unlimited_time) return job.end_time;
  return *start + time_limit(job) + job.suspended_for;
}

std::optional<Time> eligible_time(const JobRow& row) {
  const JobInfo& job = *row.job;
  return job.state == JobState::Pending && job.settings.begin > row.style->now ? job.settings.begin : job.eligible_time;
}

Time considered_time(const JobRow& row) {
  return row.job->start_time.value_or(row.job->end_time.value_or(row.style->now));
}

std::string partition_text(const JobRow& row) {
  return row.partition != nullptr ? *row.partition : join(row.job->settings.partitions);
}

std::uint32_t priority(const JobRow& row) {
  if (row.partition == nullptr || row.job->priority == 0) return row.job->priority;
  std::optional<std::uint32_t> highest;
  for (const PriorityFactors& factors : row.job->factors) {
    if (factors.partition == *row.partition) highest = std::max(highest.value_or(0), factors.priority);
  }
  return highest.value_or(row.job->priority);
}

std::span<const TresAmount> requested_tres(const JobInfo& job) {
  return job.requested_tres.empty() ? job.tres : job.requested_tres;
}

std::uint32_t most_nodes(const JobInfo& job) {
  return job.start_time ? job.nodes : std::max(job.nodes, job.settings.resources.max_nodes);
}

Mebibytes asked_memory(const JobInfo& job) { return job.memory.per_cpu.value_or(job.memory.per_node.value_or(0)); }

std::uint32_t cpus_per_task(const JobInfo& job) { return std::max(1U, job.settings.resources.cpus_per_task); }

std::uint32_t least_cpus_per_node(const JobInfo& job) {
  const Resources& resources = job.settings.resources;
  const std::uint64_t for_tasks = std::uint64_t{cpus_per_task(job)} * std::max(1U, resources.tasks_per_node);
  return static_cast<std::uint32_t>(std::clamp<std::uint64_t>(for_tasks, resources.min_cpus_per_node, UINT32_MAX));
}

StreamPaths streams(const JobRow& row) {
  const JobInfo& job = *row.job;
  if (!job.program) return {};
  return stream_paths(*job.program, {job.id, job.array_id, row.index, job.settings.name, job.user, job.batch_host});
}

}  // namespace trestle::commands
