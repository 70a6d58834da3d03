// The wording of what is said about options.
#include "apps/commands/syntax/options.h"

#include <algorithm>

#include "apps/commands/syntax/compose.h"

namespace trestle::commands {

tl::unexpected<Error> stop_for(std::string_view cause, std::string detail) {
  return fail(ErrorCode::Invalid, std::move(detail), std::string(cause));
}

tl::unexpected<Error> fail_plainly(std::string message) { return stop_for(stop::plainly, std::move(message)); }

tl::unexpected<Error> fail_at(Error error, std::string_view place) {
  error.detail += compose(" (in {})", place);
  return fail(std::move(error));
}

std::string Given::label() const { return std::string(is_key ? "" : "--").append(name); }

tl::unexpected<Error> Given::invalid(std::string_view expected) const {
  return stop_for(stop::bad_value, compose("Invalid {} {}: \"{}\" is not {}", label(),
                                           is_key ? "value" : "specification", value, expected));
}

Result<std::vector<std::string>> names_of(const Given& given) { return parse_names(given.label(), given.value); }

std::optional<Setting> find_any_variable(Environment environment, std::string_view names) {
  while (!names.empty()) {
    const std::string_view name = names.substr(0, names.find(' '));
    if (const auto value = find_variable(environment, name)) return Setting{name, Operator::Assign, *value};
    names.remove_prefix(std::min(names.size(), name.size() + 1));
  }
  return std::nullopt;
}

std::string OptionInfo::spelling() const {
  std::string text = letter != 0 ? compose("-{}, --{}", letter, name) : compose("--{}", name);
  if (value.empty() || value == "[]") return text;
  return text +
         (value.starts_with('[') && value.ends_with(']') ? compose("[={}", value.substr(1)) : compose("={}", value));
}

}  // namespace trestle::commands
