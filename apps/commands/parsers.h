// The commands' parsers, for programs that take command lines as data. They do no I/O, and any thread may call them.
#pragma once

#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "apps/commands/syntax/dates.h"
#include "trestle/requests.h"

namespace trestle::commands {

/// Splits at blanks, with a shell's quotes and backslashes but no expansion. A word that opens with `#` ends the line.
Result<std::vector<std::string>> split_words(std::string_view line);

/// Reads a command line that changes something, by the same code as the command itself. `words[0]` is `sbatch`,
/// `scancel`, `scontrol` (for jobs) or `sacctmgr` (add, modify, delete); anything else is an error.
/// `sbatch` needs no script here: no file and no environment variable is read.
/// A time such as `now+1hour` counts from `now`.
Result<Command> parse_change(std::span<const std::string> words, Time now = current_time());

}  // namespace trestle::commands
