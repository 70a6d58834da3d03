// Chooses the variables that a job takes with it.
#pragma once

#include <string_view>

#include "apps/commands/requests/job_options.h"

namespace trestle::commands {

/// Fills in the submission's environment from the submitter's, as `--export` says, and adds the variables that repeat
/// options. `from_file` holds the entries of `--export-file`, which replace `ALL`.
Result<> choose_environment(JobDraft& draft, Environment environment, std::string_view from_file);

}  // namespace trestle::commands
