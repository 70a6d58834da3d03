// Lays jobs out as rows: one for each job, or for each of its tasks and partitions.
#include <algorithm>

#include "apps/commands/reports/job_text.h"
#include "apps/commands/syntax/compose.h"

namespace trestle::commands {
namespace {

bool is_split_by_partition(const JobInfo& job, const JobStyle& style) {
  return style.row_for_each_partition && job.state == JobState::Pending;
}

std::uint64_t most_rows(const JobInfo& job, const JobStyle& style) {
  const std::uint64_t tasks = style.row_for_each_task ? std::max<std::uint64_t>(1, job.indices.size()) : 1;
  return tasks * (is_split_by_partition(job, style) ? job.settings.partitions.size() : 1);
}

struct Placed {
  std::pair<JobId, TaskIndex> place;
  const JobInfo* job;
};

std::vector<Placed> in_order_of_ids(std::span<const JobInfo> jobs, const JobStyle& style) {
  std::vector<Placed> placed;
  placed.reserve(jobs.size());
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
  if (!std::ranges::is_sorted(placed, {}, &Placed::place)) std::ranges::sort(placed, {}, &Placed::place);
  return placed;
}

}  // namespace

Result<std::vector<JobRow>> job_rows(std::span<const JobInfo> jobs, const JobStyle& style, std::uint64_t earlier_rows) {
  std::uint64_t count = 0;
  for (const JobInfo& job : jobs) count += most_rows(job, style);
  if (earlier_rows + count > max_job_rows) {
    return fail(compose("{} rows are too many to list: the most is {}", earlier_rows + count, max_job_rows));
  }

  std::vector<JobRow> rows;
  rows.reserve(count);
  for (const auto& [place, job] : in_order_of_ids(jobs, style)) {
    JobRow row{.job = job, .style = &style};
    const bool is_requeued_task = job->settings.restarts > 0 && job->indices.size() == 1;
    if (!job->indices.empty() && (style.row_for_each_task || job->has_started || is_requeued_task))
      row.index = place.second;
    if (!is_split_by_partition(*job, style)) {
      rows.push_back(row);
      continue;
    }
    for (const std::string& partition : job->settings.partitions) {
      row.partition = &partition;
      if (style.partitions.empty() || std::ranges::count(style.partitions, partition) != 0) rows.push_back(row);
    }
  }
  return rows;
}

}  // namespace trestle::commands
