// Turns `sbatch`'s command line, script and environment into a submission.
#pragma once

#include <functional>
#include <string>
#include <string_view>
#include <vector>

#include "apps/commands/syntax/options.h"
#include "trestle/requests.h"

namespace trestle::commands {

struct Submission : CommonOptions {
  SubmitJob job;  ///< Its `work_dir` is still as the user gave it, or empty.
  bool parsable = false;
  bool quiet = false;
};

/// Gives a script's text. An empty path means standard input.
using ScriptReader = std::function<Result<std::string>(const std::string& path)>;

/// `#SBATCH` lines are overridden by `SBATCH_*` variables, and both by the command line.
Result<Submission> parse_submission(Words words, Environment environment, const ScriptReader& read_script);

/// From the command line alone, with no script.
Result<SubmitJob> parse_bare_submission(Words words);

}  // namespace trestle::commands
