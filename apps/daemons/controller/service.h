// The controller at work: a scheduler and the parts around it, from recovery to the last answer.
#pragma once

#include <string>

#include "apps/daemons/common/daemon.h"
#include "apps/daemons/controller/server.h"
#include "trestle/site.h"

namespace trestle::daemons {

/// Returns when the server stops. Each signal on `hangups` has it read the configuration again.
Result<> serve(Server& server, const std::string& conf_path, Site site, Descriptor hangups, Mode mode);

}  // namespace trestle::daemons
