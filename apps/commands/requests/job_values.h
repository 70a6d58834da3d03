// Reads the values of job options. An error names the option, and says what it takes.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "apps/commands/syntax/options.h"
#include "trestle/job.h"

namespace trestle::commands {

/// From 1 to `max_request_count`.
Result<std::uint32_t> count_of(const Given& given);

/// As `count_of`, and 0 for no limit.
Result<std::uint32_t> throttle_of(const Given& given);

Result<std::int32_t> nice_of(const Given& given);
Result<Minutes> time_limit_of(const Given& given);
Result<Mebibytes> memory_of(const Given& given);
Result<Binding> binding_of(const Given& given);

/// Whether `--open-mode` says to append.
Result<bool> appending_of(const Given& given);

/// `2` or `2-4`.
struct NodeRange {
  std::uint32_t min = 0;
  std::uint32_t max = 0;
};
Result<NodeRange> node_range_of(const Given& given);

/// `1-100:2%10`.
struct ArrayRequest {
  IndexSet indices;
  std::uint32_t throttle = 0;
};
Result<ArrayRequest> array_of(const Given& given);

/// `gpu`, `gpu:2` or `gpu:a100:2,nic`, perhaps after `gres/` or `gres:`; or `none`.
Result<std::vector<GresRequest>> gres_of(const Given& given, Per per);

/// `2` or `a100:2,v100:1`.
Result<std::vector<GresRequest>> gpus_of(const Given& given, Per per);

/// `matlab:2,ansys`.
Result<std::vector<LicenseRequest>> licenses_of(const Given& given);

}  // namespace trestle::commands
