// Reads and runs commands, a line at a time.
#include "apps/commands/programs/session.h"

#include <unistd.h>

#include "apps/commands/parsers.h"
#include "apps/commands/syntax/compose.h"
#include "trestle/text.h"

namespace trestle::commands {
namespace {

constexpr std::size_t max_line_bytes = 1 << 20;

Exit run_line(const Program& program, const Call& call, Words options, std::string_view line) {
  auto words = split_words(line);
  if (!words) {
    call.complain(words.error().detail);
    return Exit::Failure;
  }
  if (words->empty()) return Exit::Success;
  words->insert(words->begin(), options.begin(), options.end());
  return run(program, *words, call);
}

Result<Exit> run_lines(const Program& program, const Call& call, std::string_view flags) {
  Exit status = Exit::Success;
  std::vector<std::string> options(call.words.begin(), call.words.end());
  std::string command;
  while (true) {
    if (isatty(STDIN_FILENO) != 0) call.output.write(compose("{}: ", program.name));
    call.output.flush();
    const auto next = read_line();
    TRESTLE_TRY(next);
    const std::optional<std::string>& text = *next;
    if (!text) return status;
    const std::string_view line = trim(*text);
    if (is_one_of(line, "exit quit")) return status;
    if (line.empty()) continue;
    if (is_one_of(line, flags)) {
      options.insert(options.begin(), "--" + lower_case(line));
      continue;
    }
    if (line != "!!") command = line;
    if (run_line(program, call, options, command) != Exit::Success) status = Exit::Failure;
  }
}

}  // namespace

Result<std::optional<std::string>> read_line() {
  std::string line;
  char letter = 0;
  while (read(STDIN_FILENO, &letter, 1) == 1) {
    if (letter == '\n') return line;
    if (line.size() == max_line_bytes) return fail(compose("a line may have {} bytes", max_line_bytes));
    line.push_back(letter);
  }
  if (line.empty()) return std::nullopt;
  return line;
}

Result<Exit> read_commands(const Program& program, const Call& call, std::string_view flags) {
  // A line of nothing but options comes back here.
  static thread_local bool is_reading = false;
  if (is_reading) return fail("a command is needed, such as show");
  is_reading = true;
  Result<Exit> status = run_lines(program, call, flags);
  is_reading = false;
  return status;
}

}  // namespace trestle::commands
