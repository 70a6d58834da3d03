// Durations, memory sizes and amounts of trackable resources (TRES), as Slurm's users write them.
#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "trestle/result.h"
#include "trestle/units.h"

namespace trestle {

/// No amount, limit or size may be larger, so sums over a whole cluster cannot overflow.
inline constexpr std::int64_t max_amount = std::int64_t{1} << 50;

/// Reads `M`, `M:S`, `H:M:S`, `D-H`, `D-H:M` or `D-H:M:S`, rounded up to minutes.
/// `UNLIMITED`, `INFINITE` and `-1` give `unlimited_time`.
std::optional<Minutes> parse_time_limit(std::string_view text);

/// The same forms to the second, but none for no limit.
std::optional<Seconds> parse_seconds(std::string_view text);

/// `5:00`, `1:30:00` or `2-00:00:00`, as `squeue` and `sinfo` print.
std::string format_short_duration(Seconds duration);

/// `00:05:00` or `2-00:00:00`, as `scontrol` and `sacctmgr` print.
std::string format_long_duration(Seconds duration);

/// Reads `4096`, `4096K`, `512MB`, `4g` or `1.5T`, rounded up to MiB, which is also the default unit.
std::optional<Mebibytes> parse_memory(std::string_view text);

/// `8000M`, `2G` or `1.50G`: the largest unit that shows the size exactly, in wholes or halves.
std::string format_memory(Mebibytes size);

struct TresAmount {
  std::string name;  ///< `cpu`, `mem` (in MiB), `node`, `billing`, `gres/gpu`, `gres/gpu:a100` or `license/matlab`
  std::int64_t amount = 0;

  bool operator==(const TresAmount&) const = default;
};

/// Reads `cpu=4,mem=2G,gres/gpu=1`. Names come back in lower case. An amount of -1 is kept: it clears a limit.
Result<std::vector<TresAmount>> parse_tres(std::string_view text);

/// The reverse of `parse_tres`, in the order given.
std::string format_tres(std::span<const TresAmount> amounts);

}  // namespace trestle
