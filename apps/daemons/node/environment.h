// The environment and the resource limits that a run's script starts with.
#pragma once

#include <sys/resource.h>

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "apps/wire/resource_limits.h"

namespace trestle::daemons {

/// Each argument holds entries in the form of `SubmitJob::environment`, and overrides those after it. `submitted` and
/// `login` lose what they say of another allocation. The result points into the arguments, and ends with a null.
std::vector<const char*> merge_environment(const std::string& own, const std::string& submitted,
                                           const std::string& login);

std::optional<std::string_view> find_variable(std::string_view entries, std::string_view name);

struct ChosenLimit {
  decltype(wire::ResourceLimit::resource) resource;
  rlimit limit;
};

/// The soft limits that `sbatch --propagate` put into `submitted`, each cut to this process's hard limit.
std::vector<ChosenLimit> propagated_limits(std::string_view submitted);

}  // namespace trestle::daemons
