// Policies that are valid, but are unlikely to do what their author meant.
#pragma once

#include <string>
#include <vector>

#include "trestle/config.h"
#include "trestle/status.h"

namespace trestle {

/// A line in plain words for each trap. `config` must be valid, and `policy` whole, as an administrator is given it.
std::vector<std::string> find_traps(const Config& config, const PolicyInfo& policy);

}  // namespace trestle
