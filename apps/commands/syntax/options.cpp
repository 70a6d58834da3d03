// The wording of what is said about options.
#include "apps/commands/syntax/options.h"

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

std::string help_line(std::string_view name, char letter, std::string_view value, std::string_view help) {
  std::string spelling = letter != 0 ? compose("-{}, --{}", letter, name) : compose("    --{}", name);
  if (value.starts_with('[')) {
    if (value != "[]") spelling += compose("[={}", value.substr(1));
  } else if (!value.empty()) {
    spelling += compose("={}", value);
  }
  return compose("  {:<32} {}\n", spelling, help);
}

}  // namespace trestle::commands
