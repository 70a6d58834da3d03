// What `--json` prints. Keys are only ever added, and times are seconds since 1970.
#pragma once

#include <string>

#include "trestle/explanation.h"
#include "trestle/status.h"

namespace trestle::tools {

std::string as_json(const AuditReport& report);
std::string as_json(const Explanation& explanation);
std::string as_json(const LimitsInEffect& limits);

}  // namespace trestle::tools
