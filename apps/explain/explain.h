// The subcommands that explain.
#pragma once

#include <span>
#include <string>

#include "trestle/quantities.h"
#include "trestle/result.h"

namespace trestle::tools {

Result<> why(std::span<const std::string> words);
Result<> limits(std::span<const std::string> words);

/// With a unit if the limit is one on memory as such, and not on memory times minutes.
inline std::string format_amount(std::string_view limit, std::string_view tres, std::int64_t amount) {
  const bool is_memory = tres == "mem" && limit.find("Mins") == std::string_view::npos;
  return is_memory && amount > 0 ? format_memory(amount) : std::to_string(amount);
}

}  // namespace trestle::tools
