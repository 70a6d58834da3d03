// The subcommands of `trestle` that are not Slurm's.
#pragma once

#include <string_view>

namespace trestle::commands {

/// A subcommand that another program in libexec/trestle carries out.
struct Delegate {
  std::string_view name;
  std::string_view program;
  std::string_view summary;
};

inline constexpr Delegate delegates[] = {
    {"up", "trestle-controller", "start the controller and this host's nodes"},
    {"down", "trestle-controller", "stop them"},
    {"controller", "trestle-controller", "run only the controller"},
    {"status", "trestle-follow", "show how far a job or an array has got"},
    {"wait", "trestle-follow", "block until jobs have ended, and give their status"},
    {"events", "trestle-follow", "stream changes to jobs as lines of JSON"},
    {"why", "trestle-explain", "list everything in a waiting job's way"},
    {"limits", "trestle-explain", "show the limits in effect, and the room left"},
    {"check", "trestle-tools", "find errors and traps in a configuration and a policy"},
    {"audit", "trestle-tools", "recount every counter and node from the jobs"},
    {"simulate", "trestle-tools", "play a workload on a virtual clock"},
};

}  // namespace trestle::commands
