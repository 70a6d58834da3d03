// Builds text with {fmt}. Its implementation is compiled once, and no shared library slows a command's start.
#pragma once

#include <fmt/core.h>

#include <string>

namespace trestle::commands {

std::string compose_from(fmt::string_view pattern, fmt::format_args values);

template <class... Values>
std::string compose(fmt::format_string<const Values&...> pattern, const Values&... values) {
  return compose_from(pattern, fmt::make_format_args(values...));
}

}  // namespace trestle::commands
