#include "engine/reservations/editor.h"

#include <fmt/core.h>

#include <algorithm>

#include "engine/reservations/access.h"
#include "engine/reservations/calendar.h"
#include "engine/reservations/node_choice.h"
#include "trestle/text.h"

namespace trestle::engine {
namespace {

using enum ReservationFlag;
using Names = std::vector<std::string>;

constexpr std::size_t max_reservations = 4096;
constexpr std::size_t max_name_bytes = 255;
constexpr std::size_t max_comment_bytes = 1024;
constexpr std::size_t max_list_entries = 10'000;
constexpr Seconds longest_duration = std::chrono::days(36'500);
constexpr Seconds unlimited_duration = std::chrono::days(365);
// `StartTime=now` is read by the client's clock, and the request may have been retried.
constexpr Minutes lateness_allowed{10};

tl::unexpected<Error> invalid_time(std::string_view cause) {
  return fail(fmt::format("Invalid time specified: {}", cause));
}

bool is_name(std::string_view text) {
  const auto is_unfit = [](unsigned char byte) { return byte < ' ' || byte == ',' || byte == 0x7F; };
  return !text.empty() && text.size() <= max_name_bytes && std::ranges::none_of(text, is_unfit);
}

// `+=` allows and `-=` denies: each takes a name off a list of the other kind, and else puts it on.
Result<> change_access(Names& list, const ListChange<std::string>& change, ErrorCode code) {
  if (list.size() + change.assign.value_or(Names()).size() + change.add.size() + change.remove.size() >
      max_list_entries)
    return fail(code, fmt::format("a reservation's list may have {} names", max_list_entries));
  if (change.assign) list = *change.assign;
  const bool allows = !list.empty() && !is_denial(list.front());
  const bool denies = !list.empty() && !allows;
  for (const std::string& name : change.add) {
    if (!denies || is_denial(name)) list.push_back(name);
    if (denies) std::erase(list, '-' + name);
  }
  for (const std::string& name : change.remove) {
    if (allows || is_denial(name)) {
      std::erase(list, name);
    } else {
      list.push_back('-' + name);
    }
  }
  for (auto name = list.begin(); name != list.end(); ++name) {
    list.erase(std::remove(name + 1, list.end(), *name), list.end());
    if (!is_name(name_in(*name))) return fail(code, fmt::format("'{:.80}' is no name", *name));
    if (is_denial(*name) != is_denial(list.front())) return fail(code, "a list cannot both allow and deny");
  }
  return {};
}

ListChange<std::string> in_lower_case(ListChange<std::string> change) {
  for (Names* names : {change.assign ? &*change.assign : &change.add, &change.add, &change.remove})
    std::ranges::transform(*names, names->begin(), lower_case);
  return change;
}

class Editor {
 public:
  Editor(const State& state, const Reserved* before, const EditReservation& command)
      : state_(state),
        cluster_(*state.cluster),
        before_(before),
        command_(command),
        draft_(before != nullptr ? *before : Reserved{ReservationId{raw(state.head.last_reservation) + 1}}) {}

  Result<Reserved> run() && {
    TRESTLE_TRY(change_texts());
    TRESTLE_TRY(change_flags());
    TRESTLE_TRY(change_times());
    TRESTLE_TRY(change_people());
    if (before_ == nullptr) TRESTLE_TRY(give_name());
    TRESTLE_TRY(change_licenses());
    TRESTLE_TRY(change_nodes());
    TRESTLE_TRY(check_nodes());
    record_.nodes = node_names(cluster_, draft_.nodes);
    return std::move(draft_);
  }

 private:
  Time now() const { return state_.head.time; }

  void set_flag(ReservationFlag flag, bool is_set) {
    std::erase(record_.flags, flag);
    if (is_set) record_.flags.insert(std::ranges::upper_bound(record_.flags, flag), flag);
  }

  Result<> change_texts() {
    record_.comment = command_.comment.value_or(record_.comment);
    record_.features = command_.features.value_or(record_.features);
    record_.partition = command_.partition.value_or(record_.partition);
    if (std::max(record_.comment.size(), record_.features.size()) > max_comment_bytes)
      return fail(fmt::format("a reservation's comment or features may have {} bytes", max_comment_bytes));
    if (command_.partition && !record_.partition.empty() && !cluster_.find_partition(record_.partition))
      return fail(ErrorCode::InvalidPartition, fmt::format("there is no partition {:.80}", record_.partition));
    return {};
  }

  // As in Slurm, `Flags=` adds to those that it has. The three that tell how its nodes were chosen follow the nodes.
  Result<> change_flags() {
    const auto change = [&](const std::vector<ReservationFlag>& flags, bool is_set) -> Result<> {
      for (const ReservationFlag flag : flags) {
        if (flag < Maintenance || flag > Weekly) return fail("unknown reservation flag");
        if (flag == PartitionNodes && is_set && record_.partition.empty())
          return fail(ErrorCode::InvalidPartition, "Flags=PART_NODES needs a PartitionName");
        if (flag != SpecificNodes && (!is_set || (flag != AllNodes && flag != PartitionNodes))) set_flag(flag, is_set);
      }
      return {};
    };
    if (command_.flags.assign) TRESTLE_TRY(change(*command_.flags.assign, true));
    TRESTLE_TRY(change(command_.flags.add, true));
    TRESTLE_TRY(change(command_.flags.remove, false));
    if (std::ranges::count_if(record_.flags, [](ReservationFlag flag) { return flag >= Hourly; }) > 1)
      return fail("a reservation repeats in one way: HOURLY, DAILY, WEEKDAY, WEEKEND or WEEKLY");
    return {};
  }

  Result<> change_start() {
    if (!command_.start) return before_ != nullptr ? Result<>() : fail("A start time must be given");
    if (before_ != nullptr && *command_.start == record_.start) return {};
    if (before_ != nullptr && before_->is_active(now())) return fail("Reservation already started");
    if (*command_.start < now() - lateness_allowed) return invalid_time("the start lies in the past");
    if (*command_.start > now() + longest_duration) return invalid_time("the start is more than 100 years away");
    record_.start = *command_.start;
    const Seconds day = std::chrono::days(1);
    record_.utc_offset = std::clamp(command_.utc_offset.value_or(record_.utc_offset), -day, day);
    return {};
  }

  // A new start keeps the duration.
  Result<> change_times() {
    TRESTLE_TRY(change_start());
    if (before_ == nullptr && !command_.end && !command_.duration) return fail("An end time or duration must be given");
    const auto bounded = [](Minutes time) { return std::clamp(time, -unlimited_time, unlimited_time); };
    if (command_.duration)
      record_.duration = command_.duration == unlimited_time ? unlimited_duration : bounded(*command_.duration);
    if (command_.end) record_.duration = std::chrono::floor<Seconds>(std::max(*command_.end, Time()) - record_.start);
    record_.duration += bounded(command_.duration_change.value_or(Minutes(0)));
    // The time that it has already lasted cannot be taken back.
    if (before_ != nullptr && before_->is_active(now()) && record_.duration >= Seconds(0))
      record_.duration = std::max({record_.duration, std::chrono::ceil<Seconds>(now() - record_.start), Seconds(1)});
    if (record_.duration <= Seconds(0)) return invalid_time("it would end before it starts");
    if (record_.duration > longest_duration) return invalid_time("it would last more than 100 years");
    if (before_ == nullptr && record_.end() <= now()) return invalid_time("the end lies in the past");
    if (const auto period = period_of(draft_); period && record_.duration > *period) {
      return invalid_time(
          fmt::format("it would last longer than the {} after which it repeats", format_long_duration(*period)));
    }
    return {};
  }

  Result<> change_people() {
    TRESTLE_TRY(change_access(record_.users, command_.users, ErrorCode::InvalidUser));
    TRESTLE_TRY(change_access(record_.groups, command_.groups, ErrorCode::Invalid));
    TRESTLE_TRY(change_access(record_.accounts, in_lower_case(command_.accounts), ErrorCode::InvalidAccount));
    if (record_.users.empty() && record_.groups.empty() && record_.accounts.empty()) {
      return fail(before_ == nullptr ? "Either Users/Groups and/or Accounts must be specified"
                                     : "Reservation request lacks users, groups or accounts");
    }
    if (!record_.users.empty() && !record_.groups.empty()) return fail("Users and Groups are mutually exclusive");
    for (const std::string& entry : record_.accounts) {
      if ((before_ == nullptr || !contains(before_->record.accounts, entry)) &&
          !state_.policy->find_account(name_in(entry)))
        return fail(ErrorCode::InvalidAccount, fmt::format("there is no account {}", name_in(entry)));
    }
    // Where users are enrolled at first use, the engine cannot know them all.
    if (!cluster_.config().require_associations) return {};
    for (const std::string& entry : record_.users) {
      const std::string_view name = name_in(entry);
      if ((before_ == nullptr || !contains(before_->record.users, entry)) && !parse_integer(name) &&
          state_.policy->find_member(name) == nullptr)
        return fail(ErrorCode::InvalidUser, fmt::format("user {} is in no account", name));
    }
    return {};
  }

  Result<> give_name() {
    if (state_.reservations->size() >= max_reservations)
      return fail(fmt::format("there may be {} reservations", max_reservations));
    record_.name = command_.name;
    for (const Names* names : {&record_.accounts, &record_.groups, &record_.users}) {
      if (record_.name.empty() && !names->empty())
        record_.name = fmt::format("{:.200}_{}", name_in(names->front()), raw(draft_.id));
    }
    if (!is_name(record_.name))
      return fail(fmt::format("a reservation's name has up to {} bytes, and no comma", max_name_bytes));
    if (find_reservation(*state_.reservations, record_.name) != nullptr)
      return fail("Duplicate reservation name: " + record_.name);
    return {};
  }

  bool is_rescheduled() const {
    return before_ == nullptr || record_.start != before_->record.start ||
           record_.duration > before_->record.duration || record_.flags != before_->record.flags;
  }

  Result<> change_licenses() {
    if (command_.licenses) {
      if (command_.licenses->size() > max_list_entries) return fail(ErrorCode::InvalidLicense, "the list is too long");
      record_.licenses = *command_.licenses;
      for (LicenseRequest& license : record_.licenses) {
        license.name = lower_case(license.name);
        if (!cluster_.tres().find(TresCatalog::license_name(license.name)))
          return fail(ErrorCode::InvalidLicense, fmt::format("there is no licence {:.80}", license.name));
      }
      draft_.licenses = index_reservation(cluster_, draft_.id, {.licenses = record_.licenses}).licenses;
    }
    if (record_.licenses.empty() || (!command_.licenses && !is_rescheduled())) return {};
    Amounts taken;
    for (const Reserved& other : *state_.reservations) {
      if (other.id != draft_.id && other.record.end() > now() && coincide(draft_, other)) taken.add(other.licenses);
    }
    for (const auto& [name, total] : cluster_.config().licenses) {
      const TresId tres = *cluster_.tres().find(TresCatalog::license_name(name));
      if (draft_.licenses[tres] == 0 || draft_.licenses[tres] + taken[tres] <= total) continue;
      return fail(ErrorCode::InvalidLicense,
                  fmt::format("{} of {} are asked for; there are {}, and {} are reserved then", draft_.licenses[tres],
                              name, total, taken[tres]));
    }
    return {};
  }

  void mark_nodes(bool are_named, bool are_all) {
    set_flag(SpecificNodes, are_named);
    set_flag(AllNodes, are_all && record_.partition.empty());
    set_flag(PartitionNodes, are_all && !record_.partition.empty());
  }

  Result<> change_nodes() {
    const ListChange<std::string>& change = command_.nodes;
    const bool is_cleared = change.assign && change.assign->empty();
    const bool is_silent_on_nodes = change.empty() && !command_.node_count;
    const bool was_picked = before_ != nullptr && !before_->has(SpecificNodes) && !before_->nodes.empty();
    if (is_silent_on_nodes && command_.partition && !record_.partition.empty() &&
        (before_ == nullptr ? !draft_.has(AnyNodes) : before_->has(PartitionNodes))) {
      return name_nodes({Names{"ALL"}});
    }
    if (is_silent_on_nodes && command_.partition && record_.partition.empty()) set_flag(PartitionNodes, false);
    if (!change.empty() && !is_cleared) TRESTLE_TRY(name_nodes(change));
    if (command_.node_count) return pick(*command_.node_count);
    // `Nodes=` with no names has as many picked anew, and so has a change to what they were picked by.
    if (is_cleared || (is_silent_on_nodes && was_picked && (command_.features || command_.partition)))
      return pick(static_cast<std::uint32_t>(draft_.nodes.size()));
    return {};
  }

  Result<> name_nodes(const ListChange<std::string>& change) {
    const auto assigned = find_nodes(cluster_, change.assign.value_or(Names()), record_.partition);
    const auto added = find_nodes(cluster_, change.add, record_.partition);
    const auto removed = find_nodes(cluster_, change.remove, record_.partition);
    for (const auto* found : {&assigned, &added, &removed}) TRESTLE_TRY(*found);
    std::vector<NodeId>& nodes = draft_.nodes;
    if (change.assign) nodes = *assigned;
    nodes.insert(nodes.end(), added->begin(), added->end());
    sort_and_deduplicate(nodes);
    std::erase_if(nodes, [&](NodeId node) { return std::ranges::binary_search(*removed, node); });

    const bool says_all =
        change.assign && change.assign->size() == 1 && equals_ignoring_case(change.assign->front(), "ALL");
    if (says_all) {
      auto fitting = with_features(cluster_, draft_, std::move(nodes));
      TRESTLE_TRY(fitting);
      nodes = std::move(*fitting);
    }
    mark_nodes(true, says_all && nodes == all_nodes(cluster_, record_.partition));
    return {};
  }

  // From the nodes that it has or names, and if those are too few, from its partition or the default one.
  Result<> pick(std::uint32_t count) {
    const bool is_named = command_.nodes.assign && !command_.nodes.assign->empty();
    std::vector<NodeId> candidates = draft_.nodes;
    if (count > (is_named ? candidates.size() : 0)) {
      const PartitionConfig* fallback = cluster_.default_partition();
      if (record_.partition.empty() && draft_.nodes.empty() && fallback != nullptr) record_.partition = fallback->name;
      if (command_.partition && !is_named) candidates.clear();
      std::ranges::copy(all_nodes(cluster_, record_.partition), std::back_inserter(candidates));
      sort_and_deduplicate(candidates);
    }
    const auto fitting = with_features(cluster_, draft_, std::move(candidates));
    TRESTLE_TRY(fitting);
    if (fitting->size() < count) {
      return fail(ErrorCode::NodeConfiguration,
                  fmt::format("{} nodes are asked for, and {} has {}{}", count,
                              record_.partition.empty() ? "the cluster" : "partition " + record_.partition,
                              fitting->size(), record_.features.empty() ? "" : " with these features"));
    }
    const bool keeps_named = is_named && count >= draft_.nodes.size();
    const std::vector<NodeId> kept = keeps_named ? draft_.nodes : before_ ? before_->nodes : std::vector<NodeId>();
    auto picked = pick_nodes(state_, draft_, *fitting, kept, count);
    TRESTLE_TRY(picked);
    mark_nodes(is_named && *picked == draft_.nodes, false);
    draft_.nodes = std::move(*picked);
    return {};
  }

  // What it already had at these times is not judged again.
  Result<> check_nodes() {
    if (draft_.nodes.empty() && record_.licenses.empty()) return fail("Nodes, NodeCnt or Licenses must be specified");
    if (draft_.nodes.empty()) set_flag(AnyNodes, true);
    std::vector<NodeId> added = draft_.nodes;
    if (before_ != nullptr) std::erase_if(added, [&](NodeId node) { return before_->holds(node); });
    TRESTLE_TRY(check_unreserved(state_, draft_, is_rescheduled() ? draft_.nodes : added));
    const bool starts_sooner = before_ != nullptr && record_.start < before_->record.start;
    return check_free_in_time(state_, draft_, starts_sooner ? draft_.nodes : added);
  }

  const State& state_;
  const Cluster& cluster_;
  const Reserved* before_;
  const EditReservation& command_;
  Reserved draft_;
  Reservation& record_ = draft_.record;
};

}  // namespace

Result<Reserved> plan_reservation(const State& state, const Reserved* before, const EditReservation& command) {
  return Editor(state, before, command).run();
}

Reserved index_reservation(const Cluster& cluster, ReservationId id, Reservation record) {
  Reserved reserved{id, std::move(record)};
  for (const LicenseRequest& license : reserved.record.licenses) {
    if (const auto tres = cluster.tres().find(TresCatalog::license_name(license.name)))
      reserved.licenses.at(*tres) += license.count;
  }
  if (reserved.has(AllNodes)) {
    reserved.nodes = all_nodes(cluster);
  } else if (reserved.has(PartitionNodes)) {
    reserved.nodes = all_nodes(cluster, reserved.record.partition);
  } else {
    for (const std::string& name : reserved.record.nodes) {
      if (const auto node = cluster.find_node(name)) reserved.nodes.push_back(*node);
    }
    std::ranges::sort(reserved.nodes);
  }
  reserved.record.nodes = node_names(cluster, reserved.nodes);
  return reserved;
}

}  // namespace trestle::engine
