// Reads dates and times of day.
#include "apps/commands/syntax/dates.h"

#include <algorithm>
#include <ctime>
#include <string>
#include <utility>

#include "trestle/text.h"

namespace trestle::commands {
namespace {

using std::chrono::days;
using std::chrono::hours;
using std::chrono::sys_days;
using std::chrono::year_month_day;

constexpr Time end_of_time = sys_days{std::chrono::year{10'000} / 1 / 1};
constexpr std::size_t max_digits = 10;

constexpr std::pair<std::string_view, Seconds> units[] = {
    {"seconds", Seconds{1}}, {"secs", Seconds{1}}, {"minutes", Minutes{1}}, {"mins", Minutes{1}},
    {"hours", hours{1}},     {"days", days{1}},    {"weeks", days{7}}};

constexpr std::pair<std::string_view, hours> named_hours[] = {
    {"midnight", hours{0}}, {"elevenses", hours{11}}, {"noon", hours{12}}, {"fika", hours{15}}, {"teatime", hours{16}}};

/// The text that is still to be read, in lower case.
struct Reader {
  std::string_view rest;

  bool take(std::string_view word) {
    if (!rest.starts_with(word)) return false;
    rest.remove_prefix(word.size());
    return true;
  }

  void skip_blanks() { rest = trim(rest); }

  std::size_t count_digits() const { return std::min(rest.find_first_not_of("0123456789"), rest.size()); }

  /// Takes up to `most` digits. Gives -1, which no part of a date can be, if there is none.
  std::int64_t take_number(std::size_t most) {
    const std::string_view digits = rest.substr(0, std::min(count_digits(), most));
    rest.remove_prefix(digits.size());
    return parse_integer(digits).value_or(-1);
  }
};

struct Day {
  std::optional<std::int64_t> year;
  std::int64_t month = 0;
  std::int64_t day = 0;

  static Day of(year_month_day date) { return {int{date.year()}, unsigned{date.month()}, unsigned{date.day()}}; }
};

year_month_day local_date(Time time) {
  const std::time_t seconds = std::chrono::floor<Seconds>(time).time_since_epoch().count();
  std::tm parts{};
  localtime_r(&seconds, &parts);
  return std::chrono::year{parts.tm_year + 1900} / (parts.tm_mon + 1) / parts.tm_mday;
}

Day day_after(year_month_day date) { return Day::of(sys_days{date} + days{1}); }

std::optional<Time> local_time(const Day& day, Seconds time_of_day) {
  if (!day.year || day.month < 1 || day.day < 1) return std::nullopt;
  std::tm parts{};
  parts.tm_year = static_cast<int>(*day.year) - 1900;
  parts.tm_mon = static_cast<int>(day.month) - 1;
  parts.tm_mday = static_cast<int>(day.day);
  if (!(std::chrono::year{parts.tm_year + 1900} / (parts.tm_mon + 1) / parts.tm_mday).ok()) return std::nullopt;
  const std::chrono::hh_mm_ss clock(time_of_day);
  parts.tm_hour = static_cast<int>(clock.hours().count());
  parts.tm_min = static_cast<int>(clock.minutes().count());
  parts.tm_sec = static_cast<int>(clock.seconds().count());
  parts.tm_isdst = -1;
  return Time{Seconds{std::mktime(&parts)}};
}

/// Reads what follows `now`.
std::optional<Seconds> read_offset(Reader reader) {
  reader.skip_blanks();
  if (reader.rest.empty()) return Seconds{0};
  const bool is_back = reader.take("-");
  if (!is_back && !reader.take("+")) return std::nullopt;
  reader.skip_blanks();
  const std::int64_t count = reader.take_number(max_digits);
  if (count < 0) return std::nullopt;
  reader.skip_blanks();
  for (const auto& [name, length] : units) {
    if (name.starts_with(reader.rest)) return length * (is_back ? -count : count);
  }
  return std::nullopt;
}

/// This and `take_day` move the reader only if they find something.
std::optional<Seconds> take_time_of_day(Reader& reader) {
  for (const auto& [name, hour] : named_hours) {
    if (reader.take(name)) return hour;
  }
  Reader ahead = reader;
  std::int64_t hour = ahead.take_number(2);
  const bool has_minutes = ahead.take(":");
  const std::int64_t minute = has_minutes ? ahead.take_number(2) : 0;
  const std::int64_t second = has_minutes && ahead.take(":") ? ahead.take_number(2) : 0;
  if (ahead.count_digits() > 0 || std::min({hour, minute, second}) < 0) return std::nullopt;
  ahead.skip_blanks();
  const bool is_afternoon = ahead.take("pm");
  if (is_afternoon || ahead.take("am")) {
    if (hour > 12) return std::nullopt;
    hour = hour % 12 + (is_afternoon ? 12 : 0);
  } else if (!has_minutes) {
    return std::nullopt;
  }
  if (hour > 23 || minute > 59 || second > 59) return std::nullopt;
  reader = ahead;
  return hours{hour} + Minutes{minute} + Seconds{second};
}

std::optional<Day> take_day(Reader& reader, year_month_day today) {
  if (reader.take("today")) return Day::of(today);
  if (reader.take("tomorrow")) return day_after(today);
  Reader ahead = reader;
  Day day;
  const std::size_t digits = ahead.count_digits();
  const std::string_view after = ahead.rest.substr(digits);
  if (digits == 4 && after.starts_with('-') && after.find('-', 1) <= 3) {
    day.year = ahead.take_number(4);
    ahead.take("-");
    day.month = ahead.take_number(2);
    ahead.take("-");
    day.day = ahead.take_number(2);
  } else {
    const std::string_view mark = digits == 4 || digits == 6 ? "" : after.starts_with('.') ? "." : "/";
    day.month = ahead.take_number(2);
    if (!ahead.take(mark)) return std::nullopt;
    day.day = ahead.take_number(2);
    if (mark.empty() ? digits == 6 : ahead.take(mark)) {
      const std::size_t year_digits = ahead.count_digits();
      if (year_digits != 2 && year_digits != 4) return std::nullopt;
      day.year = ahead.take_number(4) + (year_digits == 2 ? 2000 : 0);
    }
  }
  if (ahead.count_digits() > 0) return std::nullopt;
  reader = ahead;
  return day;
}

std::optional<Time> in_nearest_year(Day day, Seconds time_of_day, Time now, Looking looking) {
  constexpr int longest_wait_for_leap_day = 8;
  const int this_year = int{local_date(now).year()};
  for (int distance = 0; distance <= longest_wait_for_leap_day; ++distance) {
    day.year = looking == Looking::Ahead ? this_year + distance : this_year - distance;
    const auto time = local_time(day, time_of_day);
    if (time && (looking == Looking::Ahead ? *time >= now : local_time(day, Seconds{0}) <= now)) return time;
  }
  return std::nullopt;
}

std::optional<Time> read_day_and_time(Reader reader, Time now, Looking looking) {
  const year_month_day today = local_date(now);
  std::optional<Seconds> time_of_day = take_time_of_day(reader);
  if (time_of_day && reader.rest.empty()) {
    const auto time = local_time(Day::of(today), *time_of_day);
    return looking == Looking::Back || time >= now ? time : local_time(day_after(today), *time_of_day);
  }
  if (time_of_day) reader.take("-");
  reader.skip_blanks();
  const auto day = take_day(reader, today);
  if (day && !time_of_day && !reader.rest.empty()) {
    if (!reader.rest.starts_with("teatime") && !reader.take("t")) reader.take("-");
    reader.skip_blanks();
    time_of_day = take_time_of_day(reader);
    if (!time_of_day) return std::nullopt;
  }
  if (!day || !reader.rest.empty()) return std::nullopt;
  const Seconds clock = time_of_day.value_or(Seconds{0});
  return day->year ? local_time(*day, clock) : in_nearest_year(*day, clock, now, looking);
}

}  // namespace

Time current_time() { return std::chrono::floor<Time::duration>(std::chrono::system_clock::now()); }

std::optional<Time> parse_date(std::string_view text, Time now, Looking looking) {
  const std::string lowered = lower_case(trim(text));
  Reader reader{lowered};
  now = std::chrono::floor<Seconds>(now);
  std::optional<Time> time;
  if (!reader.take("now")) {
    time = read_day_and_time(reader, now, looking);
  } else if (const auto offset = read_offset(reader)) {
    time = now + *offset;
  }
  // In zones east of Greenwich, 1970-01-01 begins before the epoch.
  if (!time || *time < Time{} - days{1} || *time >= end_of_time) return std::nullopt;
  return std::max(*time, Time{});
}

}  // namespace trestle::commands
