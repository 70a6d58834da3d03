// Host lists such as `n[01-16,20],rack[1-2]-gpu[1,3]`.
#pragma once

#include <cstddef>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "trestle/result.h"

namespace trestle {

inline constexpr std::size_t max_hosts = 1'000'000;
inline constexpr std::size_t max_host_name_bytes = 255;

/// The names in the order written. A list of more than `max_hosts` is refused before it is expanded.
Result<std::vector<std::string>> expand_hosts(std::string_view list);

/// Folds neighbours that differ only in their last number. Keeps the order and the padding.
std::string fold_hosts(std::span<const std::string> names);

/// Orders names as people do: `n2` before `n10`.
bool host_precedes(std::string_view left, std::string_view right);

}  // namespace trestle
