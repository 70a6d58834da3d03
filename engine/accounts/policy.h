// The QOS, the account tree and the users, as they stand.
#pragma once

#include <functional>
#include <map>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "engine/base/ids.h"
#include "trestle/policy.h"

namespace trestle::engine {

inline constexpr std::string_view root_name = "root";
inline constexpr std::string_view enrolment_account = "default";
inline constexpr std::size_t max_account_depth = 64;

// Records to put, in order. An empty one is deleted.
struct PolicyChanges {
  template <class Key, class Record>
  struct Change {
    Key key;
    std::optional<Record> record;
  };

  std::vector<Change<QosId, Qos>> qos;
  std::vector<Change<AssociationId, Association>> associations;
  std::vector<Change<std::string, User>> users;

  bool empty() const { return qos.empty() && associations.empty() && users.empty(); }
  void append(const PolicyChanges& later);
};

class Policy {
 public:
  struct Member {
    User user;
    std::vector<AssociationId> associations;
  };

  // What a new cluster starts with: the QOS `normal`, and the account and the user `root`.
  static PolicyChanges founding_records();

  void apply(const PolicyChanges& changes);

  // A deleted record leaves a gap, so its id is not given out again.
  const std::vector<std::optional<Qos>>& all_qos() const { return qos_; }
  const std::vector<std::optional<Association>>& all_associations() const { return associations_; }
  const std::map<std::string, Member, std::less<>>& members() const { return members_; }

  bool has(QosId id) const { return raw(id) < qos_.size() && qos_[raw(id)]; }
  bool has(AssociationId id) const { return raw(id) < associations_.size() && associations_[raw(id)]; }
  const Qos& operator[](QosId id) const { return *qos_[raw(id)]; }
  const Association& operator[](AssociationId id) const { return *associations_[raw(id)]; }

  std::optional<QosId> find_qos(std::string_view name) const;
  std::optional<AssociationId> find_account(std::string_view name) const;
  const Member* find_member(std::string_view user) const;

  // The user's association for exactly this partition; an empty name asks for the general one.
  std::optional<AssociationId> find_association(const Member& member, std::string_view account,
                                                std::string_view partition) const;

  // The one that a job in this partition uses: the partition's own, or else the general one.
  std::optional<AssociationId> association_for(const Member& member, std::string_view account,
                                               std::string_view partition) const {
    const auto own = find_association(member, account, partition);
    return own ? own : find_association(member, account, {});
  }

  // The accounts above an association, nearest first. It need not be in the tree yet.
  std::vector<AssociationId> ancestors(const Association& association) const;

  // With the QOS list, default QOS, priorities and limits that it inherits.
  Association effective(Association association) const;

  // These three take an association's own record.
  std::uint32_t inherited(const Association& association, std::optional<std::uint32_t> Association::* number) const;
  bool allows_qos(const Association& association, std::string_view qos) const;
  std::string_view default_qos(const Association& association) const;

 private:
  const Association* parent_of(const Association& association) const;
  std::span<const std::string> allowed_qos(const Association& association) const;
  void put(AssociationId id, const std::optional<Association>& record);

  std::vector<std::optional<Qos>> qos_;
  std::vector<std::optional<Association>> associations_;
  std::map<std::string, QosId, std::less<>> qos_by_name_;
  std::map<std::string, AssociationId, std::less<>> accounts_;
  std::map<std::string, Member, std::less<>> members_;
};

// A QOS's per-account or per-user limits for one holder: its own values, and the general ones where it has none.
Limits limits_for_holder(const Qos& qos, Scope scope, std::string_view holder);

}  // namespace trestle::engine
