// Reads the changes to jobs that `scontrol` can ask for.
#pragma once

#include <optional>
#include <variant>

#include "apps/commands/requests/control.h"
#include "apps/commands/syntax/dates.h"
#include "trestle/requests.h"

namespace trestle::commands {

struct JobChange {
  std::variant<UpdateJobs, ControlJobs> request;
  /// What the request cannot say of its jobs, such as their user. If set, they are those that this filter lists.
  std::optional<JobFilter> picks;

  Command command() &&;
};

/// For `update`, `hold`, `uhold`, `release`, `requeue`, `requeuehold`, `suspend` and `resume`.
Result<JobChange> parse_job_change(const ControlLine& line, Time now = current_time());

}  // namespace trestle::commands
