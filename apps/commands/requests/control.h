// Reads `scontrol`'s command line, and the changes to jobs that it can ask for.
#pragma once

#include <span>
#include <string_view>
#include <vector>

#include "apps/commands/syntax/options.h"
#include "trestle/requests.h"

namespace trestle::commands {

enum class ControlVerb { Show, Ping, Update, Hold, UserHold, Release };

struct ControlLine : CommonOptions {
  ControlVerb verb = ControlVerb::Show;
  std::vector<std::string_view> arguments;  ///< What follows the verb. Points into the words that were read.
  bool one_line = false;
  bool details = false;
};

std::span<const Option<ControlLine>> control_options();

Result<ControlLine> parse_control_line(Words words);

/// Nothing unless the line updates a partition.
std::optional<UpdatePartition> parse_partition_change(const ControlLine& line);

/// For `update`, `hold`, `uhold` and `release`.
Result<UpdateJobs> parse_job_change(const ControlLine& line);

}  // namespace trestle::commands
