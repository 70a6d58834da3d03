#include "apps/support/subcommand.h"

#include <algorithm>
#include <csignal>
#include <vector>

#include "apps/wire/system.h"

namespace trestle::tools {

int run_subcommand(std::span<const Subcommand> subcommands, int argc, char** argv) {
  const auto named = std::ranges::find(subcommands, std::string_view(argc > 1 ? argv[1] : ""), &Subcommand::name);
  if (named == subcommands.end())
    return wire::exit_status_of(
        fail(concat("run this program through `trestle`, as in `trestle ", subcommands.front().name, "`")));
  const std::vector<std::string> words(argv + 2, argv + argc);
  const bool wants_help =
      std::ranges::any_of(words, [](const std::string& word) { return word == "--help" || word == "-h"; });
  if (wants_help) return wire::exit_status_of(print(named->usage));
  if (named->run != nullptr) return wire::exit_status_of(named->run(words));
  const Result<int> status = named->run_for_status(words);
  return status ? *status : wire::exit_status_of(fail(status.error()));
}

Result<> print(std::string_view text) {
  if (wire::write_all(STDOUT_FILENO, text)) return {};
  // The status of a death by SIGPIPE, which is how this ends unless the parent ignores that signal.
  if (errno == EPIPE) ::_exit(128 + SIGPIPE);
  return wire::fail_with_errno("cannot write to standard output");
}

}  // namespace trestle::tools
