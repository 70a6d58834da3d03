#include "trestle/quantities.h"

#include <algorithm>
#include <charconv>
#include <cmath>

#include "trestle/text.h"

namespace trestle {
namespace {

constexpr std::string_view size_units = "kmgtp";

std::string two_digits(std::int64_t number) { return (number < 10 ? "0" : "") + std::to_string(number); }

std::optional<std::int64_t> parse_clock_field(std::string_view text) {
  const auto number = parse_integer(text);
  if (!number || text.starts_with('-') || *number > std::int64_t{1} << 40) return std::nullopt;
  return number;
}

// `first_unit` is the power of 1024 that K stands for: -1 for sizes in MiB, 1 for counts.
std::optional<std::int64_t> parse_scaled(std::string_view text, int first_unit) {
  double number = 0;
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), number, std::chars_format::fixed);
  if (error != std::errc() || text.starts_with('-')) return std::nullopt;
  if (const std::string unit = lower_case(text.substr(static_cast<std::size_t>(end - text.data()))); !unit.empty()) {
    const std::size_t position = size_units.find(unit[0]);
    const std::string_view rest = std::string_view(unit).substr(1);
    if (position == std::string_view::npos || !(rest.empty() || rest == "b" || rest == "ib")) return std::nullopt;
    number = std::ldexp(number, 10 * (static_cast<int>(position) + first_unit));
  }
  const bool is_whole = first_unit < 0 || number == std::floor(number);
  if (!is_whole || !(number <= static_cast<double>(max_amount))) return std::nullopt;
  return static_cast<std::int64_t>(std::ceil(number));
}

}  // namespace

std::optional<Minutes> parse_time_limit(std::string_view text) {
  if (text == "-1" || equals_ignoring_case(text, "unlimited") || equals_ignoring_case(text, "infinite")) {
    return unlimited_time;
  }
  const auto seconds = parse_seconds(text);
  return seconds ? std::optional(std::chrono::ceil<Minutes>(*seconds)) : std::nullopt;
}

std::optional<Seconds> parse_seconds(std::string_view text) {
  std::int64_t seconds = 0;
  const std::size_t dash = text.find('-');
  if (dash != std::string_view::npos) {
    const auto days = parse_clock_field(text.substr(0, dash));
    if (!days) return std::nullopt;
    seconds = *days * 86'400;
    text.remove_prefix(dash + 1);
  }
  const auto fields = split(text, ':');
  if (fields.size() > 3 || std::ssize(fields) != std::ranges::count(text, ':') + 1) return std::nullopt;
  std::int64_t unit = dash != std::string_view::npos || fields.size() == 3 ? 3600 : 60;
  for (const std::string_view field : fields) {
    const auto number = parse_clock_field(field);
    if (!number) return std::nullopt;
    seconds += *number * unit;
    unit /= 60;
  }
  return std::chrono::ceil<Minutes>(Seconds(seconds)) < unlimited_time ? std::optional(Seconds(seconds)) : std::nullopt;
}

std::string format_long_duration(Seconds duration) {
  const std::int64_t seconds = std::max<std::int64_t>(duration.count(), 0);
  const std::int64_t days = seconds / 86'400;
  return (days > 0 ? std::to_string(days) + '-' : "") + two_digits(seconds / 3600 % 24) + ':' +
         two_digits(seconds / 60 % 60) + ':' + two_digits(seconds % 60);
}

std::string format_short_duration(Seconds duration) {
  std::string text = format_long_duration(duration);
  if (text.starts_with("00:")) text.erase(0, 3);
  if (text.starts_with('0')) text.erase(0, 1);
  return text;
}

std::optional<Mebibytes> parse_memory(std::string_view text) { return parse_scaled(text, -1); }

std::string format_memory(Mebibytes size) {
  if (size == 0) return "0";
  std::string_view units = "MGTP";
  for (; size % 1024 == 0 && units.size() > 1; size /= 1024) units.remove_prefix(1);
  if (size > 1024 && size % 512 == 0 && units.size() > 1) return std::to_string(size / 1024) + ".50" + units[1];
  return std::to_string(size) + units[0];
}

Result<std::vector<TresAmount>> parse_tres(std::string_view text) {
  std::vector<TresAmount> amounts;
  for (const std::string& item : split_list(text)) {
    const std::size_t equals = item.find('=');
    if (equals == std::string::npos || equals == 0) {
      return fail("expected NAME=AMOUNT, such as cpu=4, not '" + item + "'");
    }
    const std::string name = lower_case(trim(std::string_view(item).substr(0, equals)));
    const std::string_view value = trim(std::string_view(item).substr(equals + 1));
    const auto amount = value == "-1" ? -1 : name == "mem" ? parse_memory(value) : parse_scaled(value, 1);
    if (!amount) return fail("'" + std::string(value) + "' is not an amount of " + name);
    amounts.push_back({name, *amount});
  }
  return amounts;
}

std::string format_tres(std::span<const TresAmount> amounts) {
  std::string text;
  for (const auto& [name, amount] : amounts) {
    if (!text.empty()) text += ',';
    text += name + '=' + (name == "mem" && amount > 0 ? format_memory(amount) : std::to_string(amount));
  }
  return text;
}

}  // namespace trestle
