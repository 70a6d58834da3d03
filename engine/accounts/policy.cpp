#include "engine/accounts/policy.h"

#include <algorithm>

#include "engine/base/lists.h"

namespace trestle::engine {
namespace {

constexpr std::string_view normal_qos = "normal";

template <class Map>
auto find_id(const Map& ids, std::string_view name) -> std::optional<typename Map::mapped_type> {
  const auto place = ids.find(name);
  if (place == ids.end()) return std::nullopt;
  return place->second;
}

const std::string& parent_name(const Association& association) {
  return association.user.empty() ? association.parent : association.account;
}

}  // namespace

void PolicyChanges::append(const PolicyChanges& later) {
  qos.insert(qos.end(), later.qos.begin(), later.qos.end());
  associations.insert(associations.end(), later.associations.begin(), later.associations.end());
  users.insert(users.end(), later.users.begin(), later.users.end());
}

PolicyChanges Policy::founding_records() {
  const std::string root(root_name);
  const std::string normal(normal_qos);
  const Association account{
      .account = root, .description = "default root account", .organization = root, .qos = std::vector{normal}};
  return {{{QosId{0}, Qos{normal, "Normal QOS default"}}},
          {{AssociationId{0}, account}, {AssociationId{1}, Association{root, root}}},
          {{root, User{root, root, AdminLevel::Administrator}}}};
}

void Policy::apply(const PolicyChanges& changes) {
  for (const auto& [id, record] : changes.qos) {
    if (has(id)) qos_by_name_.erase((*this)[id].name);
    if (record) qos_by_name_[record->name] = id;
    qos_.resize(std::max<std::size_t>(qos_.size(), raw(id) + 1));
    qos_[raw(id)] = record;
  }
  for (const auto& [id, record] : changes.associations) put(id, record);
  for (const auto& [name, record] : changes.users) {
    if (record) {
      members_[name].user = *record;
    } else {
      members_.erase(name);
    }
  }
}

void Policy::put(AssociationId id, const std::optional<Association>& record) {
  const bool stays_listed = has(id) && record && (*this)[id].user == record->user;
  if (has(id) && !stays_listed) {
    const Association& old = (*this)[id];
    if (old.user.empty()) {
      accounts_.erase(old.account);
    } else {
      std::erase(members_[old.user].associations, id);
    }
  }
  if (record && !stays_listed) {
    if (record->user.empty()) {
      accounts_[record->account] = id;
    } else {
      members_[record->user].associations.push_back(id);
    }
  }
  associations_.resize(std::max<std::size_t>(associations_.size(), raw(id) + 1));
  associations_[raw(id)] = record;
}

std::optional<QosId> Policy::find_qos(std::string_view name) const { return find_id(qos_by_name_, name); }

std::optional<AssociationId> Policy::find_account(std::string_view name) const { return find_id(accounts_, name); }

const Policy::Member* Policy::find_member(std::string_view user) const {
  const auto place = members_.find(user);
  return place == members_.end() ? nullptr : &place->second;
}

std::optional<AssociationId> Policy::find_association(const Member& member, std::string_view account,
                                                      std::string_view partition) const {
  for (const AssociationId id : member.associations) {
    if ((*this)[id].account == account && (*this)[id].partition == partition) return id;
  }
  return std::nullopt;
}

const Association* Policy::parent_of(const Association& association) const {
  const auto parent = find_account(parent_name(association));
  return parent ? &(*this)[*parent] : nullptr;
}

std::vector<AssociationId> Policy::ancestors(const Association& association) const {
  std::vector<AssociationId> chain;
  for (auto id = find_account(parent_name(association)); id; id = find_account((*this)[*id].parent)) {
    chain.push_back(*id);
  }
  return chain;
}

Association Policy::effective(Association association) const {
  for (const AssociationId id : ancestors(association)) {
    const Association& above = (*this)[id];
    if (!association.qos) association.qos = above.qos;
    if (association.default_qos.empty()) association.default_qos = above.default_qos;
    if (!association.priority) association.priority = above.priority;
    if (!association.min_priority_to_reserve) association.min_priority_to_reserve = above.min_priority_to_reserve;
    for (const LimitValue& value : above.limits) {
      if (rule_of(value.limit).scope != Scope::Group && !find_value(association.limits, value.limit, value.tres)) {
        apply_changes(association.limits, {&value, 1});
      }
    }
  }
  return association;
}

std::uint32_t Policy::inherited(const Association& association,
                                std::optional<std::uint32_t> Association::* number) const {
  for (const Association* level = &association; level != nullptr; level = parent_of(*level)) {
    if (level->*number) return *(level->*number);
  }
  return 0;
}

std::span<const std::string> Policy::allowed_qos(const Association& association) const {
  for (const Association* level = &association; level != nullptr; level = parent_of(*level)) {
    if (level->qos) return *level->qos;
  }
  return {};
}

bool Policy::allows_qos(const Association& association, std::string_view qos) const {
  return contains(allowed_qos(association), qos);
}

std::string_view Policy::default_qos(const Association& association) const {
  for (const Association* level = &association; level != nullptr; level = parent_of(*level)) {
    if (!level->default_qos.empty()) return level->default_qos;
  }
  const auto allowed = allowed_qos(association);
  return allowed.size() == 1 ? std::string_view(allowed[0]) : normal_qos;
}

Limits limits_for_holder(const Qos& qos, Scope scope, std::string_view holder) {
  Limits limits = qos.limits;
  std::erase_if(limits, [&](const LimitValue& value) { return rule_of(value.limit).scope != scope; });
  for (const OwnLimits& own : scope == Scope::Account ? qos.account_limits : qos.user_limits) {
    if (own.holder == holder) apply_changes(limits, own.limits);
  }
  return limits;
}

}  // namespace trestle::engine
