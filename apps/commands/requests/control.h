// Reads `scontrol`'s command line.
#pragma once

#include <span>
#include <string_view>
#include <vector>

#include "apps/commands/syntax/options.h"

namespace trestle::commands {

struct Verb {
  /// Where the line says what the verb acts on: `show job 7`, but `update Nice=1 JobId=7`.
  enum class Entity { None, Next, AmongKeys };

  std::string_view name;
  std::size_t shortest = 1;
  Entity entity = Entity::None;
};

struct ControlLine : CommonOptions {
  Verb verb;                                ///< With no name if the line has none.
  std::vector<std::string_view> arguments;  ///< What follows the verb. Points into the words that were read.
  bool one_line = false;
  bool details = false;
  bool quiet = false;
  bool json = false;
  bool all = false;  ///< Also the partitions that are not listed for the caller.
};

std::span<const Option<ControlLine>> control_options();

Result<ControlLine> parse_control_line(Words words, Environment environment = {});

}  // namespace trestle::commands
