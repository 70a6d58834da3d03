// Turns `sbatch`'s command line, script and environment into a submission.
#pragma once

#include <string>
#include <vector>

#include "apps/commands/requests/job_options.h"
#include "apps/commands/requests/named_files.h"

namespace trestle::commands {

struct Submission : CommonOptions {
  SubmitJob job;  ///< Its `work_dir` and `command` may still be relative to the current folder.
  SubmitManner manner;
  std::vector<JobDraft::Use> uses;
};

/// `#SBATCH` lines are overridden by `SBATCH_*` variables, and both by the command line.
Result<Submission> parse_submission(Words words, Environment environment, const FileSource& read_file);

/// From the command line alone, with no script.
Result<SubmitJob> parse_bare_submission(Words words, Time now);

}  // namespace trestle::commands
