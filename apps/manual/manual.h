// The texts that are made from the tables of commands, options and settings.
#pragma once

#include <string>
#include <string_view>

#include "apps/commands/programs/program.h"

namespace trestle::manual {

/// Manual pages, in roff.
std::string command_page(const commands::Program& program);
std::string trestle_page();

/// For bash. It serves `trestle` and each of Slurm's names.
std::string completion_script();

/// docs/compatibility.md
std::string compatibility_page();

}  // namespace trestle::manual
