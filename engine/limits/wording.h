// Limits and their figures in plain words, for refusals and explanations.
#pragma once

#include <string>

#include "engine/accounts/policy.h"
#include "engine/cluster/cluster.h"
#include "engine/limits/judge.h"
#include "trestle/explanation.h"

namespace trestle::engine {

// `normal`, `physics`, `alice` or `batch`.
std::string name_of(Source source, const Policy& policy, const Cluster& cluster);

// `QOS normal`, `account physics`, `user alice in account physics` or `partition batch`.
std::string describe(Source source, const Policy& policy, const Cluster& cluster);

// The limit's name as its owner's commands spell it: an association's `MaxJobs` is a QOS's `MaxJobsPerUser`.
std::string_view name_of(const Check& check);

LimitFigures figures_of(const Check& check, std::optional<std::int64_t> used, const Policy& policy,
                        const Cluster& cluster);

// `MaxTRESPerUser of QOS normal is cpu=4`
std::string describe(const Check& check, const Policy& policy, const Cluster& cluster);

// A figure in the unit of its limit: `4`, `2G` or `01:00:00`.
std::string format_figure(const Check& check, std::int64_t figure);

// `MaxTRESPerUser of QOS normal is cpu=4, with 3 in use, and the job asks for 2`
std::string describe(const Finding& finding, const Policy& policy, const Cluster& cluster);

}  // namespace trestle::engine
