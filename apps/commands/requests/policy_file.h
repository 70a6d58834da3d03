// Reads the text that `sacctmgr dump` writes.
#pragma once

#include <string>
#include <string_view>

#include "apps/commands/requests/accounting.h"

namespace trestle::commands {

/// What the words after `dump` or `load` ask for.
struct FileArguments {
  std::string path;
  std::string cluster;  ///< Empty unless given.
};

Result<FileArguments> parse_file_arguments(const AccountingLine& line);

/// `cluster`, unless empty, stands in for the name in the file. An error lists the bad lines by number.
Result<LoadPolicy> parse_policy_file(std::string_view text, std::string_view cluster);

}  // namespace trestle::commands
