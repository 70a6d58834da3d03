// The resource limits that `sbatch --propagate` passes to a job's node, each in a variable of the job's environment.
#pragma once

#include <sys/resource.h>

#include <string_view>

namespace trestle::wire {

struct ResourceLimit {
  std::string_view name;
  decltype(RLIMIT_AS) resource;
};

inline constexpr ResourceLimit resource_limits[] = {
    {"AS", RLIMIT_AS},       {"CORE", RLIMIT_CORE},       {"CPU", RLIMIT_CPU},       {"DATA", RLIMIT_DATA},
    {"FSIZE", RLIMIT_FSIZE}, {"MEMLOCK", RLIMIT_MEMLOCK}, {"NOFILE", RLIMIT_NOFILE}, {"NPROC", RLIMIT_NPROC},
    {"RSS", RLIMIT_RSS},     {"STACK", RLIMIT_STACK}};

/// With a limit's name, it makes the name of the variable. The value is the soft limit, and -1 stands for none.
inline constexpr std::string_view limit_variable_prefix = "SLURM_RLIMIT_";

}  // namespace trestle::wire
