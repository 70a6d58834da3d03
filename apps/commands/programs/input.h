// Reads standard input, and the files that a command line names.
#pragma once

#include <optional>
#include <string>

#include "trestle/result.h"

namespace trestle::commands {

/// A `FileSource`, for files of up to `max_script_bytes`.
Result<std::optional<std::string>> read_whole_file(const std::string& path);

/// `name` is for messages.
Result<std::string> read_to_end(int descriptor, const std::string& name);

}  // namespace trestle::commands
