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
  bool is_clean = false;
};

Result<FileArguments> parse_file_arguments(const AccountingLine& line);

/// Whether a line opens as those of a dump do, such as `Account - `.
bool is_policy_line(std::string_view text);

/// A warning for each unused setting of the file, at the first line that gives it: `line 3: Comment is not used`.
std::vector<std::string> unused_settings(const LoadPolicy& file);

/// `cluster`, unless empty, stands in for the name in the file. An error lists the bad lines by number.
Result<LoadPolicy> parse_policy_file(std::string_view text, std::string_view cluster);

}  // namespace trestle::commands
