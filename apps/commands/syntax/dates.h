// Dates and times of day, as --begin, --deadline, StartTime= and sacct's --starttime take them.
#pragma once

#include <optional>
#include <string_view>

#include "trestle/units.h"

namespace trestle::commands {

/// Settles what is left unsaid. `Ahead` takes the next such time of day, and the next such date without a year.
/// `Back` takes that time today, and the last such date.
enum class Looking { Ahead, Back };

/// Reads `now`, `now+90`, `now-2days`, or a day and a time of day, in local time. Either may be left out or come
/// first, and `T`, `-` or blanks may part them.
///   day:  `today`, `tomorrow`, `YYYY-MM-DD`, `MMDD[YY]`, `MM/DD[/YY]`, `MM.DD[.YY]`
///   time: `HH:MM[:SS][AM|PM]`, `4pm`, `midnight`, `elevenses`, `noon`, `fika`, `teatime`
/// Gives nothing for any other text, for a day that no calendar has, and outside the years 1970 to 9999.
std::optional<Time> parse_date(std::string_view text, Time now, Looking looking = Looking::Ahead);

Time current_time();

/// For messages: what `parse_date` takes.
inline constexpr std::string_view date_examples = "a time such as 16:00, now+1hour, tomorrow or 2030-01-20T12:34";

}  // namespace trestle::commands
