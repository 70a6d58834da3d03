// How the user's variables want jobs worded, for `squeue` and `scontrol show job`.
#pragma once

#include "apps/commands/programs/program.h"
#include "apps/commands/reports/jobs.h"

namespace trestle::commands {

/// Reads SLURM_TIME_FORMAT and SLURM_BITSTR_LEN.
inline JobStyle job_style(const Call& call) {
  const std::string_view length = find_variable(call.environment, "SLURM_BITSTR_LEN").value_or("");
  const auto bytes = length.empty() ? 0 : parse_integer(length).value_or(-1);
  if (bytes < 0) call.warn("SLURM_BITSTR_LEN is not a length, and is not used");
  return {.time_pattern = call.time_pattern(), .longest_indices = bytes < 0 ? 0 : static_cast<std::size_t>(bytes)};
}

}  // namespace trestle::commands
