// Reads `scancel`'s command line.
#pragma once

#include <cstdint>
#include <span>
#include <string>

#include "apps/commands/requests/job_filters.h"
#include "trestle/requests.h"

namespace trestle::commands {

struct Cancellation : FilterOptions {
  std::uint32_t signal = 0;
  bool script_only = false;
  bool every_process = false;
  bool quiet = false;
  bool verbose = false;
  bool interactive = false;
  std::string node_file;  ///< Its nodes are yet to be put into the filter.

  CancelJobs request() const;
};

std::span<const Option<Cancellation>> cancel_options();

Result<Cancellation> parse_cancellation(Words words, Environment environment);

}  // namespace trestle::commands
