// Commands from standard input, which `scontrol` and `sacctmgr` read when they are given none.
#pragma once

#include "apps/commands/programs/program.h"

namespace trestle::commands {

/// Nothing at the end of standard input. Reads no further than the line, as the next may answer a question.
Result<std::optional<std::string>> read_line();

/// Runs each line as a command with this call's options. As in Slurm, a failure does not stop the rest. A line that is
/// one of the blank-separated `flags` turns that option on for the lines below, and `!!` repeats the last command.
Result<Exit> read_commands(const Program& program, const Call& call, std::string_view flags = {});

}  // namespace trestle::commands
