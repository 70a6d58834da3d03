// Reads the values of job options.
#include "apps/commands/requests/job_values.h"

#include <algorithm>
#include <csignal>
#include <cstring>

#include "apps/commands/syntax/compose.h"
#include "apps/commands/syntax/dates.h"
#include "trestle/quantities.h"
#include "trestle/text.h"

namespace trestle::commands {
namespace {

constexpr std::int32_t default_nice = 100;
constexpr std::int32_t max_nice = 2'147'483'645;
constexpr std::uint32_t top_priority = 0xFFFF'FFFD;
constexpr std::int64_t max_warning_lead = 65'535;

struct MailType {
  std::string_view names;  ///< Those that ask for it.
  MailEvent event;
};

constexpr MailType mail_types[] = {
    {"BEGIN ALL", MailEvent::Begin},
    {"END ALL", MailEvent::End},
    {"FAIL ALL", MailEvent::Fail},
    {"REQUEUE ALL", MailEvent::Requeue},
    {"INVALID_DEPEND ALL", MailEvent::InvalidDependency},
    {"TIME_LIMIT", MailEvent::TimeLimit},
    {"TIME_LIMIT_90", MailEvent::Time90},
    {"TIME_LIMIT_80", MailEvent::Time80},
    {"TIME_LIMIT_50", MailEvent::Time50},
    {"ARRAY_TASKS", MailEvent::ArrayTasks},
};

/// A `k` or an `m` at the end multiplies by 1,024 or by its square.
std::optional<std::uint32_t> parse_count(std::string_view text, std::uint32_t least) {
  const std::size_t suffix = text.empty() ? std::string_view::npos : std::string_view("kKmM").find(text.back());
  const int shift = suffix == std::string_view::npos ? 0 : suffix < 2 ? 10 : 20;
  const auto number = parse_integer(text.substr(0, text.size() - (shift == 0 ? 0 : 1)));
  if (!number || *number < least || *number > max_request_count >> shift) return std::nullopt;
  return static_cast<std::uint32_t>(*number << shift);
}

Result<std::uint32_t> count_from(const Given& given, std::uint32_t least) {
  if (const auto count = parse_count(given.value, least)) return *count;
  return fail(compose("Invalid numeric value \"{}\" for {}. It takes {} to {}.", given.value, given.label(), least,
                      max_request_count));
}

/// Reads `NAME[:TYPE][:COUNT]`. A type may begin with a digit, as `1g.5gb` does.
std::optional<GresRequest> parse_device(std::string_view text, Per per) {
  std::vector<std::string_view> parts = split(text, ':');
  if (parts.empty() || text.ends_with(':') || parse_integer(parts.front())) return std::nullopt;
  GresRequest request{.name = lower_case(parts.front()), .per = per};
  if (parts.size() == 3 || (parts.size() == 2 && (parse_integer(parts.back()) || parse_count(parts.back(), 0)))) {
    const auto count = parse_count(parts.back(), 0);
    if (!count) return std::nullopt;
    request.count = *count;
    parts.pop_back();
  }
  if (parts.size() > 2) return std::nullopt;
  if (parts.size() == 2) request.type = lower_case(parts.back());
  return request;
}

/// Each item of the list is read with `prefix` before it.
Result<std::vector<GresRequest>> parse_devices(const Given& given, Per per, std::string_view prefix) {
  std::vector<GresRequest> requests;
  for (std::string_view item : split(given.value, ',')) {
    if (item.starts_with("gres/") || item.starts_with("gres:")) item.remove_prefix(std::string_view("gres/").size());
    auto request = parse_device(std::string(prefix).append(item), per);
    if (!request) {
      return fail(ErrorCode::InvalidGres, compose("{}: \"{}\" is not {}", given.label(), item,
                                                  prefix.empty() ? "NAME[:TYPE][:COUNT]" : "[TYPE:]COUNT"));
    }
    if (request->count > 0) requests.push_back(std::move(*request));
  }
  return requests;
}

}  // namespace

Result<std::uint32_t> count_of(const Given& given) { return count_from(given, 1); }

Result<std::uint32_t> throttle_of(const Given& given) { return count_from(given, 0); }

Result<std::int32_t> nice_of(const Given& given) {
  if (given.value.empty()) return default_nice;
  const auto nice = parse_integer(given.value);
  if (!nice || *nice < -max_nice || *nice > max_nice) return given.invalid(compose("a number within +/-{}", max_nice));
  return static_cast<std::int32_t>(*nice);
}

Result<Minutes> time_limit_of(const Given& given) {
  const auto limit = parse_time_limit(given.value);
  if (!limit) return given.invalid("a time such as 90, 1:30:00 or 2-12");
  return *limit == Minutes{0} ? unlimited_time : *limit;
}

Result<Mebibytes> memory_of(const Given& given) {
  if (const auto size = parse_memory(given.value)) return *size;
  return given.invalid("a size such as 500M or 4G");
}

Result<Binding> binding_of(const Given& given) {
  if (equals_ignoring_case(given.value, "enforce-binding")) return Binding::Enforce;
  if (equals_ignoring_case(given.value, "disable-binding")) return Binding::Disable;
  return given.invalid("enforce-binding or disable-binding");
}

Result<bool> yes_or_no_of(const Given& given) {
  if (!given.has_value() || is_one_of(given.value, "yes y true 1")) return true;
  if (is_one_of(given.value, "no n false 0")) return false;
  return given.invalid("yes or no");
}

Result<Time> date_of(const Given& given, Time now) {
  if (const auto time = parse_date(given.value, now)) return *time;
  return given.invalid(date_examples);
}

Result<Dependencies> dependencies_of(const Given& given) {
  if (lower_case(given.value).find("afterburstbuffer") != std::string::npos) {
    return not_supported("A dependency on a burst buffer");
  }
  return Dependencies::parse(given.value);
}

Result<std::uint32_t> priority_of(const Given& given) {
  if (is_one_of(given.value, "TOP")) return top_priority;
  const auto priority = parse_integer(given.value);
  if (!priority || *priority < 0 || *priority > top_priority) {
    return given.invalid(compose("TOP or a number from 0 to {}", top_priority));
  }
  return static_cast<std::uint32_t>(*priority);
}

Result<> add_mail_events(std::vector<MailEvent>& events, const Given& given) {
  for (const std::string& name : split_list(given.value)) {
    // No job stages data out, so there is never such a mail to send.
    bool is_known = is_one_of(name, "NONE STAGE_OUT");
    if (is_one_of(name, "NONE")) events.clear();
    for (const auto& [names, event] : mail_types) {
      if (!is_one_of(name, names)) continue;
      is_known = true;
      if (std::ranges::count(events, event) == 0) events.insert(std::ranges::lower_bound(events, event), event);
    }
    if (!is_known) {
      return given.invalid(
          "a list of NONE, ALL, BEGIN, END, FAIL, REQUEUE, INVALID_DEPEND, TIME_LIMIT[_90|_80|_50] "
          "and ARRAY_TASKS");
    }
  }
  return {};
}

std::optional<std::uint32_t> parse_signal(std::string_view text) {
  const std::string_view name = text.substr(starts_with_ignoring_case(text, "SIG") ? 3 : 0);
  for (int signal = 1; signal < NSIG; ++signal) {
    const char* known = sigabbrev_np(signal);
    if (parse_integer(text) == signal || (known != nullptr && equals_ignoring_case(name, known))) {
      return static_cast<std::uint32_t>(signal);
    }
  }
  return std::nullopt;
}

Result<WarningSignal> warning_signal_of(const Given& given) {
  std::string_view text = given.value;
  const std::size_t colon = text.find(':');
  const std::string_view flags = colon == std::string_view::npos ? "" : text.substr(0, colon);
  text.remove_prefix(colon == std::string_view::npos ? 0 : colon + 1);
  const std::size_t at = text.find('@');
  const auto signal = parse_signal(text.substr(0, at));
  const auto lead = at == std::string_view::npos ? WarningSignal().lead.count() : parse_integer(text.substr(at + 1));
  // R only permits an overlap with a reservation, and a job can do without that.
  if (!signal || !lead || *lead < 0 || *lead > max_warning_lead || !(flags.empty() || is_one_of(flags, "B R BR RB"))) {
    return given.invalid(compose("[B:]SIGNAL[@SECONDS], with up to {} seconds", max_warning_lead));
  }
  return WarningSignal{*signal, Seconds{*lead}, is_one_of(flags, "B BR RB")};
}

Result<SwitchRequest> switches_of(const Given& given) {
  const std::size_t at = given.value.find('@');
  const auto count = count_from({given.name, given.value.substr(0, at), given.is_key}, 0);
  TRESTLE_TRY(count);
  if (at == std::string_view::npos) return SwitchRequest{*count};
  const auto wait = switch_wait_of({given.name, given.value.substr(at + 1), given.is_key});
  TRESTLE_TRY(wait);
  return SwitchRequest{*count, *wait};
}

Result<Seconds> switch_wait_of(const Given& given) {
  const auto rounded = parse_time_limit(given.value);
  if (!rounded) return given.invalid("a time such as 90, 1:30:00 or 2-12");
  const bool has_seconds = std::ranges::count(given.value, ':') > (given.value.find('-') == std::string::npos ? 0 : 1);
  const std::int64_t seconds = parse_integer(given.value.substr(given.value.rfind(':') + 1)).value_or(0) % 60;
  return *rounded - Seconds{has_seconds && seconds > 0 ? 60 - seconds : 0};
}

Result<std::array<std::uint32_t, 3>> node_layout_of(const Given& given) {
  std::array<std::uint32_t, 3> layout{};
  const std::vector<std::string_view> parts = split(given.value, ':');
  if (parts.empty() || parts.size() > layout.size()) return given.invalid("SOCKETS[:CORES[:THREADS]]");
  for (std::size_t at = 0; at < parts.size(); ++at) {
    if (parts[at] == "*") continue;
    // Each figure is a least, so the end of a range changes nothing.
    const auto count = count_of({given.name, parts[at].substr(0, parts[at].find('-', 1))});
    TRESTLE_TRY(count);
    layout[at] = *count;
  }
  return layout;
}

Result<bool> single_threading_of(const Given& given) {
  if (is_one_of(given.value, "multithread")) return false;
  if (is_one_of(given.value, "nomultithread compute_bound memory_bound")) return true;
  return fail(compose("unrecognized --hint argument \"{}\": it takes compute_bound, memory_bound or [no]multithread",
                      given.value));
}

Result<bool> appending_of(const Given& given) {
  if (!abbreviates(given.value, "append truncate")) return given.invalid("append or truncate");
  return abbreviates(given.value, "append");
}

Result<NodeRange> node_range_of(const Given& given) {
  if (given.value.find_first_of(",:") != std::string_view::npos) return not_supported("A list of node counts");
  const std::size_t dash = given.value.find('-');
  const auto min = parse_count(given.value.substr(0, dash), 0);
  const auto max = dash == std::string_view::npos ? min : parse_count(given.value.substr(dash + 1), 0);
  if (!min || !max || *min == 0) {
    return stop_for(stop::bad_value, compose("\"{}\" is not a valid node count", given.value));
  }
  if (*max < *min) {
    return stop_for(stop::bad_value, compose("Maximum node count {} is less than minimum node count {}", *max, *min));
  }
  return NodeRange{*min, *max};
}

Result<ArrayRequest> array_of(const Given& given) {
  const std::size_t percent = given.value.find('%');
  auto indices = IndexSet::parse(given.value.substr(0, percent));
  if (!indices) return fail(ErrorCode::InvalidArray, indices.error().detail);
  if (percent == std::string_view::npos) return ArrayRequest{std::move(*indices)};
  const auto throttle = parse_count(given.value.substr(percent + 1), 0);
  if (!throttle) {
    return fail(ErrorCode::InvalidArray, compose("\"{}\" is not a number of tasks", given.value.substr(percent)));
  }
  return ArrayRequest{std::move(*indices), *throttle};
}

Result<std::vector<GresRequest>> gres_of(const Given& given, Per per) {
  if (equals_ignoring_case(given.value, "none")) return {};
  return parse_devices(given, per, "");
}

Result<std::vector<GresRequest>> gpus_of(const Given& given, Per per) { return parse_devices(given, per, "gpu:"); }

Result<std::vector<LicenseRequest>> licenses_of(const Given& given) {
  if (given.value.find('|') != std::string_view::npos) return not_supported("A choice of licences with |");
  std::vector<LicenseRequest> requests;
  for (const std::string_view item : split(given.value, ',')) {
    const std::size_t colon = item.find(':');
    const auto count = colon == std::string_view::npos ? 1 : parse_count(item.substr(colon + 1), 1);
    if (!count || colon == 0) {
      return fail(ErrorCode::InvalidLicense, compose("{}: \"{}\" is not NAME[:COUNT]", given.label(), item));
    }
    requests.push_back({lower_case(item.substr(0, colon)), *count, colon == std::string_view::npos});
  }
  return requests;
}

}  // namespace trestle::commands
