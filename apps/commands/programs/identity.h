// Lets root submit for another user. The controller believes only the kernel, so the command becomes that user.
#pragma once

#include <string>

#include "trestle/result.h"

namespace trestle::commands {

/// Each is a name, a number or empty. Without a group, the user's own is taken.
Result<> take_identity(const std::string& user, const std::string& group);

}  // namespace trestle::commands
