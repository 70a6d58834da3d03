// MaxCPUsPerNode holds for all of a partition's jobs on a node, so a node counts their CPUs apart.
#pragma once

#include <cstddef>
#include <cstdint>
#include <vector>

#include "trestle/config.h"
#include "trestle/result.h"

namespace trestle {

inline constexpr std::size_t max_cpu_caps = 6;

/// For each partition, which of its nodes' counters it takes, from 1 to `max_cpu_caps`; or 0 if it has no cap that one
/// of its nodes could pass. Fails if the counters run out. The partitions' node ids must be in range.
Result<std::vector<std::uint8_t>> cpu_cap_slots(const Config& config);

}  // namespace trestle
