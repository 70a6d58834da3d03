// The shape of a network of switches.
#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

#include "trestle/config.h"
#include "trestle/result.h"

namespace trestle {

inline constexpr std::size_t max_switches = 10'000;
inline constexpr std::uint32_t max_switch_level = 15;

/// 0 for a leaf, and otherwise one more than the highest switch below. The error is the position of a switch that lies
/// below itself, or else of one above `max_switch_level`. Every position in `switches` must be in range.
tl::expected<std::vector<std::uint32_t>, std::size_t> switch_levels(std::span<const SwitchConfig> switches);

}  // namespace trestle
