// The ways to pick jobs that `squeue`, `scancel` and `scontrol` share.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "apps/commands/syntax/options.h"
#include "trestle/job.h"

namespace trestle::commands {

struct FilterOptions : CommonOptions {
  JobFilter filter;
  /// Only states of Slurm's that no job here can have were named, which `filter` cannot say.
  bool matches_nothing = false;
};

/// Appends the jobs of `7,9_[1,3]`. An error is `complaint` followed by the id.
Result<> append_jobs(std::vector<JobRef>& jobs, std::string_view list, std::string_view complaint);

Result<> choose_states(FilterOptions& options, const Given& given);
Result<std::vector<std::string>> hosts_of(const Given& given);

template <auto Member>
inline constexpr auto filter_by = set_names<&FilterOptions::filter, Member>;

inline constexpr auto filter_by_state = [](auto& target, const Given& given) { return choose_states(target, given); };
inline constexpr auto filter_by_node = set_parsed<hosts_of, &FilterOptions::filter, &JobFilter::nodes>;
inline constexpr auto filter_by_caller = set_flag<&FilterOptions::filter, &JobFilter::own>;

}  // namespace trestle::commands
