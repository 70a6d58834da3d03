// Jobs as `squeue` and `scontrol show job` print them.
#pragma once

#include <cstdint>
#include <optional>
#include <span>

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
};

struct JobRow {
  enum class Trait { Plain, NeedsDetails };

  const JobInfo* job = nullptr;
  const JobStyle* style = nullptr;
  std::optional<TaskIndex> index;  ///< Set if the row is one task of an array.
  std::uint32_t position = 0;      ///< In the order of ids and indices.
};

std::span<const Field<JobRow>> job_fields();

/// The rows in the order of ids and indices. They point into `jobs` and `style`.
Result<std::vector<JobRow>> job_rows(std::span<const JobInfo> jobs, const JobStyle& style);

/// `list` must be detailed. `with_shares` adds each node's CPUs and devices.
Result<> print_job_records(Output& output, const JobList& list, RecordStyle style, bool with_shares);

}  // namespace trestle::commands
