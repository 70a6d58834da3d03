#include "engine/reservations/calendar.h"

#include <algorithm>

namespace trestle::engine {

using std::chrono::weeks;

std::optional<Seconds> period_of(const Reserved& reserved) {
  using enum ReservationFlag;
  if (reserved.has(Hourly)) return std::chrono::hours(1);
  if (reserved.has(Daily) || reserved.has(Weekday) || reserved.has(Weekend)) return std::chrono::days(1);
  return reserved.has(Weekly) ? std::optional<Seconds>(weeks(1)) : std::nullopt;
}

// The first occurrence may fall on any day. From the second on, every week is alike.
std::optional<Time> first_start_ending_after(const Reserved& reserved, Time time) {
  const Reservation& record = reserved.record;
  if (record.end() > time) return record.start;
  std::optional<Time> start = reserved.start_after(record.start);
  if (!start) return std::nullopt;
  *start += std::max(weeks(0), std::chrono::floor<weeks>(time - (*start + record.duration)));
  while (start && *start + record.duration <= time) start = reserved.start_after(*start);
  return start;
}

bool coincide(const Reserved& one, const Reserved& other) {
  const Time both_begun = std::max(one.record.start, other.record.start);
  for (Time time = both_begun; time < both_begun + weeks(3);) {
    const std::optional<Time> first = first_start_ending_after(one, time);
    const std::optional<Time> second = first_start_ending_after(other, time);
    if (!first || !second) return false;
    time = std::min(*first + one.record.duration, *second + other.record.duration);
    if (std::max(*first, *second) < time) return true;
  }
  return false;
}

}  // namespace trestle::engine
