// Who may use a reservation, and which jobs it could hold.
#pragma once

#include <span>
#include <string>
#include <string_view>

#include "engine/jobs/state.h"

namespace trestle::engine {

struct Applicant {
  Uid uid = 0;
  std::string_view user;
  std::string_view group;
  std::span<const std::string> groups;
  std::string_view account;

  static Applicant of(const Origin& origin, std::string_view account) {
    return {origin.uid, origin.user, origin.group, origin.groups, account};
  }
};

inline bool is_denial(std::string_view entry) { return entry.starts_with('-'); }
inline std::string_view name_in(std::string_view entry) { return entry.substr(is_denial(entry) ? 1 : 0); }

// The applicant must pass each list that is not empty. An account stands for those below it too. Root and SlurmUser
// always pass.
bool admits(const State& state, const Reservation& record, const Applicant& applicant);

// Whether the caller could use it in any of their accounts.
bool is_open_to(const State& state, const Reservation& record, const Caller& caller);

// Adds those of the caller's groups that some reservation names.
void add_reservation_groups(const State& state, const Caller& caller, std::vector<std::string>& groups);

// The reservation that a profile's settings name, if its owner may use it; null if they name none. For an update,
// `before` is the job as it stood.
Result<const Reserved*> find_usable_reservation(const State& state, const Origin& origin, const JobSettings& settings,
                                                const Profile* before);

// Refuses a job that is kept from the partition for want of a reservation or of root, or that the reservation's nodes
// could not hold even if all were idle. `reserved` may be null.
Result<> check_entry(const State& state, const Origin& origin, const Reserved* reserved, const Demand& demand);

}  // namespace trestle::engine
