// A tool's command line.
#pragma once

#include <initializer_list>
#include <span>
#include <string>
#include <string_view>
#include <variant>
#include <vector>

#include "trestle/result.h"

namespace trestle::tools {

struct Option {
  std::string_view name;  ///< With its dashes.
  std::variant<bool*, std::string*> target;
};

/// Reads `--flag`, `--name VALUE` and `--name=VALUE` into their targets, and gives the other words.
/// A value is never empty.
Result<std::vector<std::string>> read_arguments(std::span<const std::string> words,
                                                std::initializer_list<Option> options);

}  // namespace trestle::tools
