// Runs a command: its streams, its errors and its exit status.
#include "apps/commands/programs/program.h"

#include <unistd.h>

#include <cerrno>
#include <csignal>
#include <cstring>

#include "apps/commands/syntax/compose.h"
#include "apps/wire/client.h"
#include "trestle/text.h"

namespace trestle::commands {
namespace {

/// Tools choose their flags by this number, so it names the Slurm whose commands these follow.
constexpr std::string_view slurm_version = "slurm 25.05.3";

bool write_all(int descriptor, std::string_view text) {
  while (!text.empty()) {
    const ssize_t written = write(descriptor, text.data(), text.size());
    if (written < 0 && errno != EINTR) return false;
    if (written > 0) text.remove_prefix(static_cast<std::size_t>(written));
  }
  return true;
}

Exit report(const Program& program, const Call& call, const Error& error) {
  if (error.reason == stop::help) {
    std::string text = compose("Usage: {} {}\n\nOptions:\n{}", program.name, program.usage, program.describe_options());
    text.pop_back();
    call.output.line(text);
    return Exit::Success;
  }
  if (error.reason == stop::version) {
    call.output.line(slurm_version);
    return Exit::Success;
  }
  if (error.reason == stop::usage) {
    call.say(compose("{}: {}", program.name, error.detail));
    call.say(compose("Try \"{} --help\" for more information", program.name));
    return program.on_bad_option;
  }
  call.complain(describe(error));
  return error.reason == stop::bad_value ? program.on_bad_option : Exit::Failure;
}

}  // namespace

void write_standard_output(std::string_view text) {
  if (write_all(STDOUT_FILENO, text)) return;
  // The status of a death by SIGPIPE, which is how this ends unless the parent ignores that signal.
  if (errno == EPIPE) _exit(128 + SIGPIPE);
  write_standard_error(compose("error: cannot write to standard output: {}\n", std::strerror(errno)));
  _exit(raw(Exit::Failure));
}

void write_standard_error(std::string_view text) { write_all(STDERR_FILENO, text); }

void Call::say(std::string_view text) const {
  output.flush();
  std::string lines;
  for (const std::string_view line : split(text, '\n')) lines.append(printable(std::string(line))).push_back('\n');
  write_standard_error(lines);
}

void Call::complain(std::string_view text) const { say(compose("{}: error: {}", name, text)); }

Result<std::optional<std::string>> Call::accept(const CommonOptions& options) const {
  for (const std::string& warning : options.warnings) say(compose("{}: warning: {}", name, warning));
  if (options.clusters.empty()) return std::nullopt;
  const auto cluster = wire::ask_for<ClusterInfo>(ClusterQuery{});
  TRESTLE_TRY(cluster);
  for (const std::string& wanted : options.clusters) {
    if (!is_one_of(wanted, "all") && !equals_ignoring_case(wanted, cluster->name)) {
      return fail(compose("No cluster '{}' is known: this is '{}'", wanted, cluster->name));
    }
  }
  return cluster->name;
}

Exit run(const Program& program, Words words, Environment environment) {
  Output output(write_standard_output);
  const Call call{program.name, words, environment, output};
  const Result<Exit> result = program.run(call);
  const Exit status = result ? *result : report(program, call, result.error());
  output.flush();
  return status;
}

Exit report_unknown_job(const Call& call) {
  call.say(compose("slurm_load_jobs error: {}", standard_text(ErrorCode::InvalidJobId)));
  return Exit::Failure;
}

std::string date_line() {
  return local_time_text(std::chrono::floor<Seconds>(std::chrono::system_clock::now()), "%a %b %d %T %Y");
}

}  // namespace trestle::commands
