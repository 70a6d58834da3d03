// The controller process: a scheduler, served on a socket.
#pragma once

#include <string>
#include <string_view>

#include "apps/daemons/common/daemon.h"
#include "trestle/site.h"

namespace trestle::daemons {

/// Serves until it is told to stop, or until the journal cannot be written. Call it before any thread starts.
Result<> run_controller(const std::string& conf_path, Site site, Mode mode);

/// Whether a host name from slurm.conf stands for this machine.
bool is_this_host(std::string_view name);

}  // namespace trestle::daemons
