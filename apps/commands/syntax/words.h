// The small pieces of a command line: keywords, `Key=Value` words and environment variables.
#pragma once

#include <cstddef>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "trestle/result.h"

namespace trestle::commands {

using Words = std::span<const std::string>;

/// `NAME=value` entries.
using Environment = std::span<const std::string_view>;

std::optional<std::string_view> find_variable(Environment environment, std::string_view name);

/// Whether `word` is one of the blank-separated `names`, in any letter case.
bool is_one_of(std::string_view word, std::string_view names);

/// Whether `word` has at least `shortest` letters and begins one of the blank-separated `names`, in any letter case.
bool abbreviates(std::string_view word, std::string_view names, std::size_t shortest = 1);

enum class Operator { None, Assign, Add, Remove };

/// `Key`, `Key=Value`, `Key+=Value` or `Key-=Value`. The views point into the word.
struct Setting {
  std::string_view key;
  Operator operation = Operator::None;
  std::string_view value;

  static Setting of(std::string_view word);
};

/// The names of a list that picks something. An empty list would pick everything, and so is an error about `label`.
Result<std::vector<std::string>> parse_names(std::string_view label, std::string_view list);

/// Refuses what Slurm takes and Trestle does not.
tl::unexpected<Error> not_supported(std::string_view what);

}  // namespace trestle::commands
