// The one table of job options, for `sbatch`, `#SBATCH` lines, `SBATCH_*` variables and `scontrol update`.
#pragma once

#include <array>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "apps/commands/syntax/options.h"
#include "trestle/requests.h"

namespace trestle::commands {

/// Where options come from. Each overrides those before it.
enum class Source { Script, Variables, CommandLine };

/// What the options have said so far.
struct JobDraft : CommonOptions {
  UpdateJobs changes;    ///< What an update can say too. A submission makes these changes to the default settings.
  SubmitJob submission;  ///< The rest of a submission.

  // Devices by what their count goes with, a list for each `Per`, so that an option replaces only its own.
  using Devices = std::array<std::optional<std::vector<GresRequest>>, 3>;
  Devices gres;
  Devices gpus;

  std::optional<std::string> wrap;
  std::string exported = "ALL";
  bool parsable = false;
  bool quiet = false;

  Source source = Source::CommandLine;  ///< Of the options now being applied.
  Source memory_source = Source::Script;
};

/// A row with no name is a key of `scontrol update` only.
struct JobOption : Option<JobDraft> {
  std::string_view keys;  ///< Its names in `scontrol update`, separated by blanks.
};

std::span<const JobOption> job_options();

Result<SubmitJob> to_submission(JobDraft&& draft);
Result<UpdateJobs> to_update(JobDraft&& draft);

}  // namespace trestle::commands
