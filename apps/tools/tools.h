// The subcommands of `trestle` that need the engine's libraries and are not daemons.
#pragma once

#include <span>
#include <string>

#include "trestle/result.h"

namespace trestle::tools {

/// Each takes the words after its name.
Result<> audit(std::span<const std::string> words);
Result<> check(std::span<const std::string> words);
Result<> simulate(std::span<const std::string> words);

}  // namespace trestle::tools
