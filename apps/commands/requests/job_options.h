// The one table of job options, for `sbatch`, `#SBATCH` lines, `SBATCH_*` variables and `scontrol update`.
#pragma once

#include <array>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "apps/commands/syntax/dates.h"
#include "apps/commands/syntax/options.h"
#include "trestle/requests.h"

namespace trestle::commands {

/// Where options come from. Each overrides those before it.
enum class Source { Script, Variables, CommandLine };

/// The options that concern `sbatch` itself, and not the job.
struct SubmitManner {
  bool parsable = false;
  bool quiet = false;
  bool verbose = false;
  bool waits = false;
  bool lists_gres = false;  ///< `--gres=help`
  std::string user;         ///< Root may submit as another user, or with another group.
  std::string group;
  std::string propagated;  ///< The resource limits to pass on to the job.
};

struct JobOption;

/// What the options have said so far.
struct JobDraft : CommonOptions {
  UpdateJobs changes;    ///< What an update can say too. A submission makes these changes to the default settings.
  SubmitJob submission;  ///< The rest of a submission.
  SubmitManner manner;

  // Devices by what their count goes with, a list for each `Per`, so that an option replaces only its own.
  using Devices = std::array<std::optional<std::vector<GresRequest>>, 4>;
  Devices gres;
  Devices gpus;

  std::optional<std::string> wrap;
  std::string exported = "ALL";
  std::string export_file;
  std::string node_file;
  bool hints_at_one_thread = false;
  bool ignores_pbs = false;

  Time now = current_time();
  Source source = Source::CommandLine;  ///< Of the options now being applied.

  struct Use {
    const JobOption* option;
    std::string value;
    Source source;
  };
  std::vector<Use> uses;  ///< In the order applied.

  /// The last use of any of the options in the blank-separated `names`, or null.
  const Use* last_use(std::string_view names) const;
};

/// A row with no name is a key of `scontrol update` only.
struct JobOption : Option<JobDraft> {
  std::string_view keys;          ///< Its names in `scontrol update`, separated by blanks.
  std::string_view job_variable;  ///< The variable in which the job finds the option's text.
};

std::span<const JobOption> job_options();

/// Also notes the use in the draft.
Result<> apply_option(const JobOption& option, JobDraft& draft, const Given& given);

/// Checks the options against each other. It may add warnings to the draft.
Result<SubmitJob> to_submission(JobDraft& draft);
Result<UpdateJobs> to_update(JobDraft&& draft);

}  // namespace trestle::commands
