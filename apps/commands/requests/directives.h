// The text of a batch script, and its `#SBATCH` lines.
#pragma once

#include <string>
#include <string_view>

#include "apps/commands/requests/job_options.h"

namespace trestle::commands {

/// Drops what editors on other systems add, and refuses what no node could run.
Result<std::string> clean_script(std::string_view text);

/// Applies the directives above the first command, and warns of those that have no effect. An error names its line.
Result<> apply_directives(std::string_view script, std::string_view script_name, JobDraft& draft);

/// `text` with a keyboard's dashes, quotes and blanks in place of those that word processors and web pages put in.
std::string as_typed(std::string_view text);

}  // namespace trestle::commands
