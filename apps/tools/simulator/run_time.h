// How long a job's tasks run. The figure travels with the job as its script's only argument, so a launch brings it
// back, and the simulator keeps no table of jobs.
#pragma once

#include <cstdint>
#include <optional>
#include <string_view>

#include "trestle/index_set.h"
#include "trestle/text.h"
#include "trestle/units.h"

namespace trestle::tools {

/// For a workload's seconds and run times: over 300 years, and far from any overflow.
inline constexpr Seconds max_seconds{10'000'000'000};

inline std::optional<Seconds> parse_seconds(std::string_view text) {
  const std::optional<std::int64_t> count = parse_integer(text);
  if (!count || *count < 0 || *count > max_seconds.count()) return std::nullopt;
  return Seconds(*count);
}

struct RunTime {
  Seconds shortest{};
  Seconds longest{};

  /// Reads `LOW` or `LOW-HIGH`.
  static std::optional<RunTime> parse(std::string_view text) {
    const std::size_t dash = text.find('-');
    const std::optional<Seconds> low = parse_seconds(text.substr(0, dash));
    const std::optional<Seconds> high = dash == std::string_view::npos ? low : parse_seconds(text.substr(dash + 1));
    if (!low || !high || *high < *low) return std::nullopt;
    return RunTime{*low, *high};
  }

  /// The factor is a prime, which scatters neighbouring tasks over the range.
  Seconds of_task(TaskIndex index) const {
    return shortest + Seconds(std::int64_t{index} * 7919 % ((longest - shortest).count() + 1));
  }
};

}  // namespace trestle::tools
