// The subcommands that follow jobs.
#pragma once

#include <span>
#include <string>
#include <vector>

#include "trestle/job.h"
#include "trestle/result.h"

namespace trestle::tools {

/// Gives the exit status.
Result<int> wait(std::span<const std::string> words);
Result<> status(std::span<const std::string> words);
Result<> events(std::span<const std::string> words);

/// Each word is a list such as `7,8_[1-3]`.
Result<std::vector<JobRef>> read_jobs(std::span<const std::string> words);

}  // namespace trestle::tools
