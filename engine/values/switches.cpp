#include "trestle/switches.h"

#include <algorithm>

namespace trestle {

tl::expected<std::vector<std::uint32_t>, std::size_t> switch_levels(std::span<const SwitchConfig> switches) {
  constexpr std::uint32_t unsettled = max_switch_level + 1;
  std::vector<std::uint32_t> levels(switches.size(), unsettled);
  for (std::uint32_t level = 0; level < unsettled; ++level) {
    const auto is_lower = [&](std::uint32_t child) { return levels[child] < level; };
    for (std::size_t at = 0; at < switches.size(); ++at) {
      if (levels[at] == unsettled && std::ranges::all_of(switches[at].switches, is_lower)) levels[at] = level;
    }
  }
  auto faulty = static_cast<std::size_t>(std::ranges::find(levels, unsettled) - levels.begin());
  if (faulty == switches.size()) return levels;

  // The way down through unsettled switches ends in a loop, or at the lowest one that is too high.
  std::vector<bool> seen(switches.size());
  while (!seen[faulty]) {
    seen[faulty] = true;
    const auto& below = switches[faulty].switches;
    const auto next = std::ranges::find_if(below, [&](std::uint32_t child) { return levels[child] == unsettled; });
    if (next != below.end()) faulty = *next;
  }
  return tl::unexpected(faulty);
}

}  // namespace trestle
