// Words a job's values, and lays jobs out as rows.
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
  const std::string indices = row.job->indices.to_string();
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
    items.push_back(compose("{}:{}", request.name, request.count));
  }
  return or_null(join(items));
}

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
  return std::max(Seconds{0}, std::chrono::floor<Seconds>(until - *row.job->start_time));
}

std::optional<Time> end_time(const JobInfo& job) {
  if (job.end_time || !job.start_time || time_limit(job) == unlimited_time) return job.end_time;
  return *job.start_time + time_limit(job);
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

Result<std::vector<JobRow>> job_rows(std::span<const JobInfo> jobs, const JobStyle& style) {
  std::uint64_t count = 0;
  for (const JobInfo& job : jobs) count += style.row_for_each_task ? std::max<std::uint64_t>(1, job.indices.size()) : 1;
  if (count > max_job_rows) return fail(compose("{} rows are too many to list: the most is {}", count, max_job_rows));

  struct Placed {
    std::pair<JobId, TaskIndex> place;
    const JobInfo* job;
  };
  std::vector<Placed> placed;
  placed.reserve(count);
  for (const JobInfo& job : jobs) {
    const auto add = [&](TaskIndex index) { placed.push_back({{leading_id(job), index}, &job}); };
    if (job.indices.empty()) {
      add(0);
    } else if (style.row_for_each_task) {
      job.indices.for_each(add);
    } else {
      add(job.indices.front());
    }
  }
  std::ranges::sort(placed, {}, &Placed::place);

  std::vector<JobRow> rows;
  rows.reserve(count);
  for (const auto& [place, job] : placed) {
    const bool is_one_task = !job->indices.empty() && (style.row_for_each_task || job->has_started);
    const auto position = static_cast<std::uint32_t>(rows.size());
    rows.push_back({job, &style, is_one_task ? std::optional(place.second) : std::nullopt, position});
  }
  return rows;
}

}  // namespace trestle::commands
