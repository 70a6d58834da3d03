// Jobs as `squeue` and `scontrol show job` print them.
#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string>

#include "apps/commands/reports/fields.h"
#include "apps/commands/reports/output.h"
#include "trestle/status.h"

namespace trestle::commands {

/// More rows than this are refused, as `squeue -r` could otherwise exhaust memory.
inline constexpr std::uint64_t max_job_rows = 20'000'000;

struct JobStyle {
  Time now{};
  bool row_for_each_task = false;
  bool converts_units = true;
  std::string time_pattern = standard_time_pattern;
  std::size_t longest_indices = 0;  ///< Longer lists of indices are cut short, unless this is 0.
  /// For fields with `NeedsCluster`, and for `row_for_each_partition`.
  const ClusterInfo* cluster = nullptr;
  bool row_for_each_partition = false;      ///< Of a job that waits. A partition's tier then outranks any priority.
  std::span<const std::string> partitions;  ///< Unless empty, only these get such rows.
};

struct JobRow {
  enum class Trait { Plain, NeedsDetails, NeedsForecast, NeedsCluster };

  const JobInfo* job = nullptr;
  const JobStyle* style = nullptr;
  std::optional<TaskIndex> index;          ///< Set if the row is one task of an array.
  const std::string* partition = nullptr;  ///< Set if the row is for one of the job's partitions.
};

std::span<const Field<JobRow>> job_fields();

/// The rows in the order of ids and indices. They point into `jobs` and `style`. `earlier_rows` count toward
/// the limit.
Result<std::vector<JobRow>> job_rows(std::span<const JobInfo> jobs, const JobStyle& style,
                                     std::uint64_t earlier_rows = 0);

/// The job must be detailed. `with_shares` adds each node's CPUs and devices.
void print_job_record(Output& output, const JobRow& row, RecordStyle style, bool with_shares);

/// The jobs must be detailed, and their style must have the cluster.
void print_jobs_as_json(Output& output, std::span<const JobRow> rows, Time now, std::string_view program);

}  // namespace trestle::commands
