// Small tools for the text of Slurm's files and commands, where letter case rarely matters.
#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace trestle {

/// These three touch ASCII letters only.
std::string lower_case(std::string_view text);
bool equals_ignoring_case(std::string_view left, std::string_view right);
bool starts_with_ignoring_case(std::string_view text, std::string_view prefix);

/// Without the blanks, tabs and line ends around it.
std::string_view trim(std::string_view text);

/// The pieces between separators, without the empty ones. They point into `text`.
std::vector<std::string_view> split(std::string_view text, char separator);

/// As `split` on commas, with each piece trimmed and copied.
std::vector<std::string> split_list(std::string_view text);

std::string join(std::span<const std::string> pieces, std::string_view separator = ",");

/// A decimal number that is the whole of `text`, or nothing.
std::optional<std::int64_t> parse_integer(std::string_view text);

}  // namespace trestle
