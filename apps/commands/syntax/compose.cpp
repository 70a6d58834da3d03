// The one place where the commands compile {fmt}'s implementation.
#define FMT_HEADER_ONLY 1

#include "apps/commands/syntax/compose.h"

#include <fmt/format.h>

namespace trestle::commands {

std::string compose_from(fmt::string_view pattern, fmt::format_args values) { return fmt::vformat(pattern, values); }

}  // namespace trestle::commands
