// What a command line of `sacct` asks for.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "apps/commands/requests/job_filters.h"
#include "trestle/requests.h"

namespace trestle::commands {

struct CountRange {
  std::int64_t least = 0;
  std::int64_t most = INT64_MAX;

  bool contains(std::int64_t count) const { return least <= count && count <= most; }
};

/// An item of `--jobs`: `7`, `7_3` or `7.batch`.
struct StepRef {
  JobRef job;
  std::string step;  ///< Empty for the job with all its steps.
};

struct HistoryLine : FilterOptions {
  Time now{};
  std::optional<Time> start;
  std::optional<Time> end;
  std::vector<StepRef> named;
  bool names_steps = false;
  bool all_users = false;
  bool with_requeued_runs = false;

  // The filters that a query cannot carry.
  std::vector<std::string> groups;
  std::vector<std::string> constraints;
  std::vector<std::string> reasons;
  CountRange nodes;
  CountRange cpus;
  std::optional<Minutes> least_time_limit;
  std::optional<Minutes> most_time_limit;

  std::string format;
  bool is_brief = false;
  bool is_long = false;
  bool jobs_only = false;
  bool each_task = false;
  bool truncates = false;
  bool no_header = false;
  bool parsable = false;
  bool parsable_without_end = false;
  std::string delimiter = "|";
  char unit = 0;  ///< One of `KMGTP`, or 0 for whichever suits.
  bool keeps_units = false;
  bool expands_patterns = false;
  bool lists_fields = false;
  bool lists_scripts = false;
  bool as_json = false;
  bool is_verbose = false;

  /// With Slurm's default window. Only root is shown other users' jobs without asking for them.
  Result<JobsQuery> query(bool is_root) const;

  /// Applies the filters that the query could not.
  bool picks(const JobInfo& job) const;

  /// `step` is empty for the job's own row.
  bool picks_row(const JobInfo& job, std::string_view step) const;
};

Result<HistoryLine> parse_history_line(Words words, Environment environment, Time now);
std::span<const Option<HistoryLine>> history_options();

}  // namespace trestle::commands
