// Reads the conditions of `sacctmgr show transactions`.
#include <array>
#include <ctime>

#include "apps/commands/requests/accounting.h"
#include "apps/commands/syntax/compose.h"
#include "trestle/text.h"

namespace trestle::commands {
namespace {

constexpr std::array time_patterns = {
    "%Y-%m-%dT%H:%M:%S", "%Y-%m-%dT%H:%M", "%Y-%m-%d", "%m/%d/%y-%H:%M:%S", "%m/%d/%y-%H:%M", "%m/%d/%y", "%m/%d",
    "%H:%M:%S",          "%H:%M"};

constexpr std::pair<std::string_view, std::int64_t> seconds_per_unit[] = {
    {"seconds", 1}, {"minutes", 60}, {"hours", 3600}, {"days", 86'400}, {"weeks", 604'800}};

constexpr std::int64_t max_units = 1'000'000'000;

/// `-2days` or `+30`, which counts seconds.
std::optional<Seconds> parse_offset(std::string_view text) {
  if (text.empty()) return Seconds(0);
  if (text.front() != '-' && text.front() != '+') return std::nullopt;
  const std::size_t end = std::min(text.find_first_not_of("0123456789", 1), text.size());
  const auto count = parse_integer(text.substr(1, end - 1));
  if (!count || *count > max_units) return std::nullopt;
  for (const auto& [unit, seconds] : seconds_per_unit) {
    if (starts_with_ignoring_case(unit, text.substr(end)))
      return Seconds(*count * seconds * (text.front() == '-' ? -1 : 1));
  }
  return std::nullopt;
}

/// In local time. What the text leaves out is today's date and midnight.
std::optional<Time> parse_moment(const std::string& text, Time now) {
  if (starts_with_ignoring_case(text, "now")) {
    const auto offset = parse_offset(std::string_view(text).substr(3));
    return offset ? std::optional(now + *offset) : std::nullopt;
  }
  const std::time_t clock = std::chrono::floor<Seconds>(now).time_since_epoch().count();
  std::tm today{};
  localtime_r(&clock, &today);
  today = {.tm_mday = today.tm_mday, .tm_mon = today.tm_mon, .tm_year = today.tm_year, .tm_isdst = -1};
  if (is_one_of(text, "today midnight")) return Time(Seconds(std::mktime(&today)));
  for (const char* pattern : time_patterns) {
    std::tm parts = today;
    const char* rest = strptime(text.c_str(), pattern, &parts);
    if (rest == nullptr || *rest != '\0') continue;
    const int day = parts.tm_mday;
    const std::time_t moment = std::mktime(&parts);
    if (parts.tm_mday == day) return Time(Seconds(moment));  // Or else the month has no such day.
  }
  return std::nullopt;
}

std::vector<std::string>* list_for(TransactionSelection& selection, std::string_view key) {
  if (abbreviates(key, "Accounts", 3)) return &selection.query.accounts;
  if (abbreviates(key, "Actions", 4)) return &selection.query.actions;
  if (abbreviates(key, "Actors", 4)) return &selection.query.actors;
  if (abbreviates(key, "Users")) return &selection.query.users;
  return abbreviates(key, "Clusters") ? &selection.clusters : nullptr;
}

Result<> read_argument(TransactionSelection& selection, std::string_view word, Time now) {
  const Setting setting = unquoted_setting(word);
  const bool is_bare = setting.operation == Operator::None;
  const Given given{is_bare ? "ID" : setting.key, is_bare ? word : setting.value, true};
  std::vector<std::string>* list = list_for(selection, given.name);
  if (is_one_of(word, "where")) return {};
  if (abbreviates(word, "WithAssoc", 5)) {
    selection.with_associations = true;
  } else if (abbreviates(given.name, "Format")) {
    selection.format.append(",").append(given.value);
  } else if (abbreviates(given.name, "Start End")) {
    const auto moment = parse_moment(std::string(given.value), now);
    if (!moment) return given.invalid("a time such as 2026-03-07, 2026-03-07T14:05 or now-2days");
    (abbreviates(given.name, "Start") ? selection.query.start : selection.query.end) = moment;
  } else if (list != nullptr || abbreviates(given.name, "IDs Txn")) {
    const auto names = parse_names(word, given.value);
    TRESTLE_TRY(names);
    for (const std::string& name : *names) {
      if (list != nullptr) {
        list->push_back(name);
        continue;
      }
      const auto id = parse_integer(name);
      if (!id || *id < 0) return given.invalid("a transaction's number");
      selection.query.ids.push_back(static_cast<std::uint64_t>(*id));
    }
  } else {
    return fail_plainly(compose(" Unknown condition: {}", word));
  }
  return {};
}

}  // namespace

Result<TransactionSelection> parse_transaction_selection(const AccountingLine& line, Time now) {
  TransactionSelection selection{.with_associations = line.with_associations};
  for (const std::string_view word : line.arguments) TRESTLE_TRY(read_argument(selection, word, now));
  return selection;
}

}  // namespace trestle::commands
