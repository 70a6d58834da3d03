#include "engine/reservations/access.h"

#include <fmt/core.h>

#include <algorithm>

#include "engine/placement/placer.h"
#include "engine/reservations/node_choice.h"

namespace trestle::engine {
namespace {

// A list holds either those allowed or those denied.
template <class Matches>
bool passes(const std::vector<std::string>& list, Matches matches) {
  if (list.empty()) return true;
  return std::ranges::any_of(list, matches, name_in) != is_denial(list.front());
}

bool lies_within(const Policy& policy, std::string_view account, std::string_view outer) {
  if (account == outer) return true;
  const auto id = policy.find_account(account);
  const auto is_outer = [&](AssociationId above) { return policy[above].account == outer; };
  return id && std::ranges::any_of(policy.ancestors(policy[*id]), is_outer);
}

bool is_root(const State& state, Uid uid) { return uid == 0 || uid == state.cluster->config().administrator; }

bool could_hold(const Cluster& cluster, const Reserved& reserved, const Demand& demand) {
  NodeIndex index(cluster.partition(demand.partition));
  for (const NodeId node : reserved.nodes) {
    if (const auto position = cluster.position(node, demand.partition))
      index.open(*position, {}, cluster.hardware(node));
  }
  const auto is_reserved = [&](NodeId node) { return reserved.holds(node); };
  return std::ranges::all_of(demand.required_nodes, is_reserved) &&
         !place(demand, {cluster, NodeLedgers(cluster.node_count()), index}).empty();
}

}  // namespace

bool admits(const State& state, const Reservation& record, const Applicant& applicant) {
  const auto is_user = [&](std::string_view name) {
    return name == applicant.user || name == std::to_string(applicant.uid);
  };
  const auto is_group = [&](std::string_view name) {
    return name == applicant.group || contains(applicant.groups, name);
  };
  const auto is_account = [&](std::string_view name) { return lies_within(*state.policy, applicant.account, name); };
  return is_root(state, applicant.uid) ||
         (passes(record.users, is_user) && passes(record.groups, is_group) && passes(record.accounts, is_account));
}

bool is_open_to(const State& state, const Reservation& record, const Caller& caller) {
  const auto admits_in = [&](std::string_view account) {
    return admits(state, record, {caller.uid, caller.user, caller.group, caller.groups, account});
  };
  const Policy::Member* member = state.policy->find_member(caller.user);
  if (member == nullptr) return admits_in({});
  return std::ranges::any_of(member->associations,
                             [&](AssociationId id) { return admits_in((*state.policy)[id].account); });
}

void add_reservation_groups(const State& state, const Caller& caller, std::vector<std::string>& groups) {
  for (const Reserved& reserved : *state.reservations) {
    for (const std::string& entry : reserved.record.groups) {
      if (contains(caller.groups, name_in(entry))) groups.emplace_back(name_in(entry));
    }
  }
}

Result<const Reserved*> find_usable_reservation(const State& state, const Origin& origin, const JobSettings& settings,
                                                const Profile* before) {
  const std::string& name = settings.reservation;
  if (name.empty()) return nullptr;
  const Reserved* reserved = find_reservation(*state.reservations, name);
  if (reserved == nullptr) {
    const bool is_list = name.find(',') != std::string::npos;
    return fail(ErrorCode::InvalidReservation,
                is_list ? "a job may name one reservation" : fmt::format("there is no reservation {:.80}", name));
  }
  if (reserved->record.end() <= state.head.time)
    return fail(ErrorCode::InvalidReservation, fmt::format("reservation {} has ended", name));
  const bool was_admitted =
      before != nullptr && before->reservation == reserved->id && before->settings.account == settings.account;
  if (!was_admitted && !admits(state, reserved->record, Applicant::of(origin, settings.account))) {
    return fail(ErrorCode::ReservationDenied,
                fmt::format("reservation {} is not for user {} in account {}", name, origin.user, settings.account));
  }
  return reserved;
}

Result<> check_entry(const State& state, const Origin& origin, const Reserved* reserved, const Demand& demand) {
  const Cluster& cluster = *state.cluster;
  const PartitionConfig& partition = *cluster.partition(demand.partition).config;
  if (partition.root_only && !is_root(state, origin.uid))
    return fail(ErrorCode::AccessDenied, fmt::format("partition {} is for root only", partition.name));
  if (reserved == nullptr) {
    if (!partition.requires_reservation) return {};
    return fail(ErrorCode::AccessDenied, fmt::format("partition {} takes only jobs in a reservation", partition.name));
  }
  if (reserved->has(ReservationFlag::Flex) || reserved->has(ReservationFlag::AnyNodes)) return {};
  if (could_hold(cluster, *reserved, demand)) return {};
  return fail(ErrorCode::NodeConfiguration,
              fmt::format("in partition {}, the job does not fit on the nodes of reservation {} ({:.200})",
                          partition.name, reserved->record.name, fold_nodes(cluster, reserved->nodes)));
}

}  // namespace trestle::engine
