#include "engine/cluster/reserved.h"

namespace trestle::engine {

std::optional<Time> Reserved::start_after(Time start) const {
  using std::chrono::days;
  if (has(ReservationFlag::Hourly)) return start + std::chrono::hours(1);
  if (has(ReservationFlag::Daily)) return start + days(1);
  if (has(ReservationFlag::Weekly)) return start + days(7);
  if (!has(ReservationFlag::Weekday) && !has(ReservationFlag::Weekend)) return std::nullopt;
  while (true) {
    start += days(1);
    const bool is_weekend =
        std::chrono::weekday(std::chrono::floor<days>(start + record.utc_offset)).iso_encoding() > 5;
    if (is_weekend == has(ReservationFlag::Weekend)) return start;
  }
}

const Reserved* find_reservation(const Reservations& reservations, ReservationId id) {
  const auto place = std::ranges::lower_bound(reservations, id, {}, &Reserved::id);
  return place != reservations.end() && place->id == id ? &*place : nullptr;
}

const Reserved* find_reservation(const Reservations& reservations, std::string_view name) {
  const auto place = std::ranges::find_if(reservations, [&](const Reserved& each) { return each.record.name == name; });
  return place != reservations.end() ? &*place : nullptr;
}

}  // namespace trestle::engine
