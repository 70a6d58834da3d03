// Commands that would let a job pass a limit. Every name in them is quoted for a shell.
#pragma once

#include <string>
#include <vector>

#include "engine/accounts/policy.h"
#include "engine/cluster/cluster.h"
#include "engine/limits/judge.h"

namespace trestle::engine {

std::string shell_word(std::string_view text);

// What the job's owner can do comes first, and then what an administrator can.
std::vector<std::string> find_remedies(const Finding& finding, const TermsKey& terms, const std::string& job,
                                       Minutes time_limit, const Policy& policy, const Cluster& cluster);

}  // namespace trestle::engine
