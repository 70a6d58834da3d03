// Reads the values of job options.
#include "apps/commands/requests/job_values.h"

#include <optional>

#include "apps/commands/syntax/compose.h"
#include "trestle/quantities.h"
#include "trestle/text.h"

namespace trestle::commands {
namespace {

constexpr std::int32_t default_nice = 100;
constexpr std::int32_t max_nice = 2'147'483'645;

std::optional<std::uint32_t> parse_count(std::string_view text, std::uint32_t least) {
  const auto number = parse_integer(text);
  if (!number || *number < least || *number > max_request_count) return std::nullopt;
  return static_cast<std::uint32_t>(*number);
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
  if (parts.size() == 3 || (parts.size() == 2 && parse_integer(parts.back()))) {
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

Result<bool> appending_of(const Given& given) {
  if (!abbreviates(given.value, "append truncate")) return given.invalid("append or truncate");
  return abbreviates(given.value, "append");
}

Result<NodeRange> node_range_of(const Given& given) {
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
    requests.push_back({lower_case(item.substr(0, colon)), *count});
  }
  return requests;
}

}  // namespace trestle::commands
