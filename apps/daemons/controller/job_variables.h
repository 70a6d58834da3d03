// The environment variables that tell a job who it is and what it was given.
#pragma once

#include <string>

#include "trestle/config.h"
#include "trestle/executor.h"

namespace trestle::daemons {

/// `NAME=value` entries, each ended by a NUL byte. A variable for an option that was not given is left out.
std::string job_variables(const Launch& launch, const Config& config);

}  // namespace trestle::daemons
