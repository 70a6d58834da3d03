// What `--json` prints. Keys are only ever added, and times are seconds since 1970.
#pragma once

#include <string>

#include "apps/wire/protocol.h"
#include "trestle/explanation.h"
#include "trestle/status.h"

namespace trestle::tools {

std::string as_json(const AuditReport& report);
std::string as_json(const Explanation& explanation);
std::string as_json(const LimitsInEffect& limits);

/// These two take one line each, so that a stream of them can be read line by line.
std::string as_json_line(const JobProgress& progress);
std::string as_json_line(const wire::Event& event);

}  // namespace trestle::tools
