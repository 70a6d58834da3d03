// Reservations: takes a command or a timer, replaces the list, and sees to the jobs of those that end.
#include <fmt/core.h>

#include <algorithm>

#include "engine/reservations/access.h"
#include "engine/reservations/calendar.h"
#include "engine/reservations/editor.h"
#include "engine/reservations/node_choice.h"
#include "engine/round/operations.h"
#include "engine/round/upkeep.h"
#include "trestle/text.h"

namespace trestle::engine {
namespace {

void publish(Desk& desk, Reservations list) {
  desk.state.reservations = std::make_shared<const Reservations>(std::move(list));
  desk.queues.stirrings().time_passed = true;
}

void store(Desk& desk, const Reserved& reserved) {
  desk.effects.reservations.push_back({reserved.id, reserved.record, reserved.unsettled_end});
}

// With no `reserved`, the one of this id goes.
void replace(Desk& desk, ReservationId id, const Reserved* reserved) {
  Reservations list = *desk.state.reservations;
  std::erase_if(list, [&](const Reserved& each) { return each.id == id; });
  if (reserved != nullptr) {
    list.insert(std::ranges::upper_bound(list, id, {}, &Reserved::id), *reserved);
    store(desk, *reserved);
  } else {
    desk.effects.reservations.push_back({id});
  }
  publish(desk, std::move(list));
  desk.timers.review_reservations_at(desk.now());
}

void take_out(const State& state, Profile& profile, bool holds) {
  const auto needs_one = [&](const Route& route) {
    return route.demand && state.cluster->partition(route.demand->partition).config->requires_reservation;
  };
  profile.reservation = {};
  profile.settings.reservation.clear();
  if (profile.settings.hold == Hold::None && (holds || std::ranges::any_of(profile.routes, needs_one)))
    profile.settings.hold = Hold::ReservationGone;
}

template <class Picks>
void take_out_waiting(Desk& desk, ReservationId id, bool holds, Picks picks) {
  std::vector<Segment> segments;
  desk.state.jobs.for_each([&](const Job& job) {
    std::ranges::copy_if(job.segments, std::back_inserter(segments), [&](const Segment& segment) {
      return segment.profile->reservation == id && picks(*segment.profile);
    });
  });
  for (Segment& segment : segments) {
    const JobId job = segment.profile->submission->id;
    auto profile = std::make_shared<Profile>(*segment.profile);
    take_out(desk.state, *profile, holds);
    desk.jobs.remove_waiting(job, segment.profile->id, segment.indices);
    desk.jobs.add_waiting(job, std::move(profile), std::move(segment.indices));
  }
}

void turn_away_those_denied(Desk& desk, const Reserved& before, const Reservation& after) {
  const Reservation& record = before.record;
  if (record.users == after.users && record.groups == after.groups && record.accounts == after.accounts) return;
  take_out_waiting(desk, before.id, true, [&](const Profile& profile) {
    const Applicant owner = Applicant::of(*profile.submission->origin, profile.settings.account);
    return admits(desk.state, record, owner) && !admits(desk.state, after, owner);
  });
}

// A job that is being ended does not count.
Result<> check_unused(const State& state, const Reserved& reserved) {
  std::optional<JobId> user;
  state.runs.for_each([&](const Run& run) {
    if (!run.ending && run.assignment->profile->reservation == reserved.id) user = run.assignment->job;
  });
  state.jobs.for_each([&](const Job& job) {
    const auto names_it = [&](const Segment& segment) { return segment.profile->reservation == reserved.id; };
    if (!user && std::ranges::any_of(job.segments, names_it)) user = job.id;
  });
  if (!user) return {};
  return fail(ErrorCode::ReservationInUse, fmt::format("job {} runs or waits in it", raw(*user)));
}

Transaction transaction_on(std::string action, const Cluster& cluster, const Reserved& reserved) {
  const Reservation& record = reserved.record;
  std::string info = fmt::format("StartTime=uts{} Duration={} Nodes={:.2000}",
                                 std::chrono::floor<Seconds>(record.start).time_since_epoch().count(),
                                 format_long_duration(record.duration), fold_nodes(cluster, reserved.nodes));
  for (const auto& [key, names] :
       {std::pair("Users", &record.users), {"Groups", &record.groups}, {"Accounts", &record.accounts}}) {
    if (!names->empty()) info += fmt::format(" {}={:.2000}", key, join(*names));
  }
  return {.action = std::move(action), .where = record.name, .info = std::move(info)};
}

// Ends the runs of the occurrences whose overrun is over. Gives whether there was such an occurrence.
bool settle_ends(Desk& desk, Reserved& reserved) {
  const Seconds duration = reserved.record.duration;
  std::optional<Time> settled;
  while (reserved.unsettled_end && *reserved.unsettled_end + desk.config().reservation_overrun <= desk.now()) {
    settled = std::exchange(reserved.unsettled_end, std::nullopt);
    const std::optional<Time> next = reserved.start_after(*settled - duration);
    if (next && *next + duration <= desk.now()) reserved.unsettled_end = *next + duration;
  }
  if (!settled) return false;
  std::vector<RunId> overdue;
  desk.state.runs.for_each([&](const Run& run) {
    if (run.assignment->profile->reservation == reserved.id && run.start < *settled) overdue.push_back(run.id);
  });
  for (const RunId id : overdue) kill(desk, id, KillCause::TimeLimit);
  return true;
}

// Gives whether its record has changed.
bool end_occurrence(Desk& desk, Reserved& reserved) {
  Reservation& record = reserved.record;
  if (record.end() > desk.now()) return false;
  if (!reserved.unsettled_end && !reserved.has(ReservationFlag::Flex) &&
      desk.config().reservation_overrun != unlimited_time)
    reserved.unsettled_end = record.end();
  if (const auto next = first_start_ending_after(reserved, desk.now())) {
    record.start = *next;
  } else {
    take_out_waiting(desk, reserved.id, !reserved.has(ReservationFlag::NoHoldJobsAfter),
                     [](const Profile&) { return true; });
  }
  return true;
}

}  // namespace

Result<PolicyEdited> edit_reservation(Desk& desk, const Caller& caller, const EditReservation& command) {
  if (!desk.rights_of(caller).is_operator())
    return fail(ErrorCode::InvalidUser, "only an operator may change reservations");
  const auto list = desk.state.reservations;  // Keeps `before` alive.
  const Reserved* before = command.verb == PolicyVerb::Add ? nullptr : find_reservation(*list, command.name);
  if (command.verb != PolicyVerb::Add && before == nullptr)
    return fail(ErrorCode::InvalidReservation, fmt::format("there is no reservation {:.80}", command.name));
  if (command.verb == PolicyVerb::Delete) {
    TRESTLE_TRY(check_unused(desk.state, *before));
    replace(desk, before->id, nullptr);
    desk.put_on_record(caller, transaction_on("Remove Reservations", desk.cluster(), *before));
    return PolicyEdited{{command.name}};
  }
  if (before != nullptr && before->record.end() <= desk.now())
    return fail(ErrorCode::InvalidReservation, fmt::format("reservation {} has ended", command.name));

  const auto reserved = plan_reservation(desk.state, before, command);
  TRESTLE_TRY(reserved);
  desk.state.head.last_reservation = std::max(desk.state.head.last_reservation, reserved->id);
  replace(desk, reserved->id, &*reserved);
  if (before != nullptr) turn_away_those_denied(desk, *before, reserved->record);
  desk.put_on_record(caller, transaction_on(before != nullptr ? "Modify Reservations" : "Add Reservations",
                                            desk.cluster(), *reserved));
  return PolicyEdited{{reserved->record.name}};
}

void replace_lost_nodes(Desk& desk) {
  const auto list = desk.state.reservations;
  const auto is_in_service = [&](NodeId node) { return desk.state.is_in_service(node); };
  for (const Reserved& reserved : *list) {
    if (reserved.has(ReservationFlag::SpecificNodes) || reserved.has(ReservationFlag::Maintenance) ||
        reserved.record.end() <= desk.now() || std::ranges::all_of(reserved.nodes, is_in_service))
      continue;
    const EditReservation recount{.node_count = static_cast<std::uint32_t>(reserved.nodes.size())};
    if (const auto mended = plan_reservation(desk.state, &reserved, recount)) replace(desk, reserved.id, &*mended);
  }
}

void review_reservations(Desk& desk) {
  Reservations list;
  std::optional<Time> next;
  const auto wake_at = [&](Time time) {
    if (time > desk.now()) next = std::min(next.value_or(time), time);
  };
  for (Reserved reserved : *desk.state.reservations) {
    const bool has_ended = end_occurrence(desk, reserved);
    const bool has_settled = settle_ends(desk, reserved);
    if (reserved.record.end() <= desk.now() && !reserved.unsettled_end) {
      desk.effects.reservations.push_back({reserved.id});
      continue;
    }
    if (has_ended || has_settled) store(desk, reserved);
    wake_at(reserved.record.start);
    wake_at(reserved.record.end());
    if (reserved.unsettled_end) wake_at(*reserved.unsettled_end + desk.config().reservation_overrun);
    list.push_back(std::move(reserved));
  }
  publish(desk, std::move(list));
  desk.timers.review_reservations_at(next);
}

void leave_gone_reservation(const State& state, Profile& profile) {
  if (profile.reservation == ReservationId()) return;
  const Reserved* reserved = find_reservation(*state.reservations, profile.reservation);
  if (reserved == nullptr) return take_out(state, profile, true);
  if (!first_start_ending_after(*reserved, state.head.time))
    take_out(state, profile, !reserved->has(ReservationFlag::NoHoldJobsAfter));
}

void restore_reservations(Desk& desk, std::vector<ReservationChange> stored) {
  Reservations list;
  for (auto& [id, record, unsettled_end] : stored) {
    if (record)
      list.emplace_back(index_reservation(desk.cluster(), id, std::move(*record))).unsettled_end = unsettled_end;
  }
  if (list.empty()) return;
  publish(desk, std::move(list));
  desk.timers.review_reservations_at(desk.now());
}

}  // namespace trestle::engine
