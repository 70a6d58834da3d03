// The checks that a submission passes, and an update just the same.
#pragma once

#include <memory>
#include <string>
#include <vector>

#include "engine/round/desk.h"

namespace trestle::engine {

// Finds the routes that admit `tasks` tasks with the profile's settings, and fills in the default account, QOS and
// partition. For an update, `before` is the profile whose submit places the tasks already hold. Claims nothing.
Result<> admit(Desk& desk, const Origin& origin, Profile& profile, std::int64_t tasks, const Profile* before);

// What a request comes to on these terms, whose partition must exist.
Result<std::shared_ptr<const Demand>> derive_demand(DemandBook& demands, const Resources& asked, const Terms& terms);

// The checks on settings that need no route.
Result<> check_settings(const JobSettings& settings);
Result<> check_deadline(const Profile& profile, Time now);

// Why the job could not start on any of its routes even on an idle cluster. Empty if it could.
std::vector<std::string> find_warnings(const State& state, const Profile& profile);

}  // namespace trestle::engine
