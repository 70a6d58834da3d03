// A program that carries out some of `trestle`'s subcommands.
#pragma once

#include <span>
#include <string>
#include <string_view>

#include "trestle/result.h"

namespace trestle::tools {

struct Subcommand {
  std::string_view name;
  std::string_view usage;
  Result<> (*run)(std::span<const std::string> words) = nullptr;                ///< Takes the words after the name.
  Result<int> (*run_for_status)(std::span<const std::string> words) = nullptr;  ///< In its place: sets the exit status.
};

/// Runs the one that the first argument names, or prints its usage. Gives the exit status.
int run_subcommand(std::span<const Subcommand> subcommands, int argc, char** argv);

/// To standard output.
Result<> print(std::string_view text);

}  // namespace trestle::tools
