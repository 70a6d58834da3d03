// The `trestle` program. It is each Slurm command, by the name of its link or by its first argument, and it hands all
// else to larger programs, so that their libraries do not slow the commands' start.
#include <unistd.h>

#include <array>
#include <cerrno>
#include <climits>
#include <csignal>
#include <cstring>

#include "apps/commands/programs/delegates.h"
#include "apps/commands/programs/program.h"
#include "apps/commands/syntax/compose.h"
#include "apps/wire/client.h"

namespace trestle::commands {
namespace {

bool write_all(int descriptor, std::string_view text) {
  while (!text.empty()) {
    const ssize_t written = write(descriptor, text.data(), text.size());
    if (written < 0 && errno != EINTR) return false;
    if (written > 0) text.remove_prefix(static_cast<std::size_t>(written));
  }
  return true;
}

void write_standard_error(std::string_view text) { write_all(STDERR_FILENO, text); }

/// Ends the process if standard output cannot be written: quietly if its reader has gone.
void write_standard_output(std::string_view text) {
  if (write_all(STDOUT_FILENO, text)) return;
  // The status of a death by SIGPIPE, which is how this ends unless the parent ignores that signal.
  if (errno == EPIPE) _exit(128 + SIGPIPE);
  write_standard_error(compose("error: cannot write to standard output: {}\n", std::strerror(errno)));
  _exit(raw(Exit::Failure));
}

std::string usage() {
  std::string text = "Usage: trestle COMMAND [ARGUMENTS]\n\nThe cluster:\n";
  for (const Delegate& delegate : delegates) text += compose("  {:<12}{}\n", delegate.name, delegate.summary);
  text += "\nSlurm's commands:\n";
  for (const Program* program : programs()) text += compose("  {:<12}{}\n", program->name, program->summary);
  return text + "\nEach command takes --help.\n";
}

Exit complain(std::string_view text) {
  write_standard_error(compose("trestle: error: {}\n", text));
  return Exit::Failure;
}

/// Replaces this process, and so returns only on failure.
Exit hand_over(const Delegate& delegate, char** arguments) {
  std::array<char, PATH_MAX> buffer{};
  if (readlink("/proc/self/exe", buffer.data(), buffer.size() - 1) < 0) {
    return complain(compose("cannot find this program through /proc/self/exe: {}", std::strerror(errno)));
  }
  const std::string_view self = buffer.data();
  const std::string_view bin = self.substr(0, self.rfind('/'));
  std::string path = compose("{}/libexec/trestle/{}", bin.substr(0, bin.rfind('/')), delegate.program);
  arguments[0] = path.data();
  execv(path.c_str(), arguments);
  return complain(compose("cannot run {}: {}", path, std::strerror(errno)));
}

Exit dispatch(Words words, char** arguments, Environment environment) {
  Output output(write_standard_output);
  Output errors(write_standard_error);
  const Surroundings surroundings{environment, output, errors, wire::ask};
  const std::string_view path = words.empty() ? std::string_view() : words.front();
  if (const Program* program = find_program(path.substr(path.rfind('/') + 1))) {
    return run(*program, words.subspan(1), surroundings);
  }
  if (words.size() < 2) {
    write_standard_error(usage());
    return Exit::Failure;
  }
  const std::string_view name = words[1];
  if (const Program* program = find_program(name)) return run(*program, words.subspan(2), surroundings);
  for (const Delegate& delegate : delegates) {
    if (delegate.name == name) return hand_over(delegate, arguments);
  }
  if (name == "--help" || name == "-h" || name == "help") {
    write_standard_output(usage());
  } else if (name == "--version" || name == "-V" || name == "version") {
    write_standard_output("trestle " TRESTLE_VERSION "\n");
  } else {
    return complain(compose("there is no command '{}'; `trestle --help` lists them", printable(words[1])));
  }
  return Exit::Success;
}

}  // namespace
}  // namespace trestle::commands

int main(int count, char** arguments) {
  const std::vector<std::string> words(arguments, arguments + count);
  std::vector<std::string_view> environment;
  for (char** entry = environ; *entry != nullptr; ++entry) environment.emplace_back(*entry);
  return static_cast<int>(trestle::commands::dispatch(words, arguments, environment));
}
