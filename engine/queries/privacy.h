// What PrivateData hides from a caller. Operators see everything, and coordinators their accounts.
#pragma once

#include "engine/base/lists.h"
#include "engine/jobs/selection.h"

namespace trestle::engine {

// Whether listings show the partition without being asked for all.
inline bool is_listed_for(const PartitionConfig& partition, const Caller& caller) {
  const auto is_own = [&](const std::string& group) { return group == caller.group || contains(caller.groups, group); };
  return !partition.is_hidden &&
         (partition.allow_groups.empty() || std::ranges::any_of(partition.allow_groups, is_own));
}

class Privacy {
 public:
  Privacy(const State& state, const Caller& caller)
      : caller_(caller),
        rights_(caller, *state.policy, state.cluster->config()),
        hidden_(state.cluster->config().private_data) {
    if (rights_.is_operator()) hidden_ = {};
  }

  bool shows_job(const Profile& profile) const {
    return !hidden_.jobs || profile.submission->origin->uid == caller_.uid ||
           rights_.coordinates(profile.settings.account);
  }
  bool shows_cluster() const { return !hidden_.nodes && !hidden_.partitions; }
  bool shows_usage_of(std::string_view user, std::string_view account) const {
    return !hidden_.usage || is_own(user, account);
  }
  bool shows_association(std::string_view user, std::string_view account) const {
    return (!hidden_.users && !hidden_.accounts) || is_own(user, account);
  }
  bool shows_changes_by(std::string_view actor) const {
    return (!hidden_.users && !hidden_.accounts && !hidden_.usage) || actor == caller_.user;
  }

  void redact(Picked& picked) const {
    if (!hidden_.jobs) return;
    std::erase_if(picked.waiting, [&](const PickedSegment& each) { return !shows_job(*each.segment->profile); });
    std::erase_if(picked.running, [&](const Run* run) { return !shows_job(*run->assignment->profile); });
  }
  void redact(PolicyInfo& info) const;

 private:
  bool is_own(std::string_view user, std::string_view account) const {
    return user == caller_.user || rights_.coordinates(account);
  }

  const Caller& caller_;
  Rights rights_;
  PrivateData hidden_;
};

}  // namespace trestle::engine
