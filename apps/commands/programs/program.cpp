// Runs a command: its streams, its errors and its exit status.
#include "apps/commands/programs/program.h"

#include "apps/commands/syntax/compose.h"
#include "trestle/text.h"

namespace trestle::commands {
namespace {

std::string help_text(const Program& program) {
  std::string text = compose("Usage: {} {}\n\nOptions:\n", program.name, program.usage);
  for (const OptionInfo& option : program.describe_options()) {
    if (option.help.empty()) continue;
    text += compose("  {:<32} {}\n", (option.letter == 0 ? "    " : "") + option.spelling(), option.help);
  }
  if (program.describe_commands != nullptr) {
    text += "\nCommands:\n";
    for (const std::string_view usage : program.describe_commands()) text += compose("  {}\n", usage);
  }
  if (!program.examples.empty()) text += "\nExamples:\n";
  for (const auto& [command, purpose] : examples_of(program)) text += compose("  {}\n      {}\n", command, purpose);
  return text;
}

Exit report(const Program& program, const Call& call, const Error& error) {
  if (error.reason == stop::help) {
    call.output.write(help_text(program));
    return Exit::Success;
  }
  if (error.reason == stop::version) {
    call.output.line(compose("slurm {}", slurm_release));
    return Exit::Success;
  }
  if (error.reason == stop::usage) {
    call.say(compose("{}: {}", program.name, error.detail));
    call.say(compose("Try \"{} --help\" for more information", program.name));
    return program.on_bad_option;
  }
  if (error.reason == stop::plainly) {
    call.say(error.detail);
  } else {
    call.complain(describe(error));
  }
  return error.reason == stop::bad_value ? program.on_bad_option : Exit::Failure;
}

}  // namespace

void Call::say(std::string_view text) const {
  output.flush();
  for (const std::string_view line : split(text, '\n')) errors.line(printable(std::string(line)));
  errors.flush();
}

void Call::complain(std::string_view text) const { say(compose("{}: error: {}", name, text)); }

void Call::warn(std::string_view text) const { say(compose("{}: warning: {}", name, text)); }

Result<std::optional<std::string>> Call::accept(const CommonOptions& options) const {
  for (const std::string& warning : options.warnings) warn(warning);
  if (options.clusters.empty()) return std::nullopt;
  const auto cluster = ask_for<ClusterInfo>(ClusterQuery{});
  TRESTLE_TRY(cluster);
  for (const std::string& wanted : options.clusters) {
    if (!is_one_of(wanted, "all") && !equals_ignoring_case(wanted, cluster->name)) {
      return fail(compose("No cluster '{}' known by database. This cluster is '{}'.", wanted, cluster->name));
    }
  }
  return cluster->name;
}

std::string Call::time_pattern() const {
  const std::string_view format = find_variable(environment, "SLURM_TIME_FORMAT").value_or("");
  if (format.find('%') != std::string_view::npos || format == relative_time_pattern) return std::string(format);
  if (!format.empty() && format != "standard") warn(compose("SLURM_TIME_FORMAT={} is not used", format));
  return standard_time_pattern;
}

std::span<const Program* const> programs() {
  static constexpr const Program* all[] = {&sbatch, &squeue,   &scancel, &scontrol, &sinfo,
                                           &sacct,  &sacctmgr, &sprio,   &sshare};
  return all;
}

const Program* find_program(std::string_view name) {
  for (const Program* program : programs()) {
    if (program->name == name) return program;
  }
  return nullptr;
}

std::vector<Example> examples_of(const Program& program) {
  std::vector<Example> examples;
  for (const std::string_view line : split(program.examples, '\n')) {
    const std::size_t mark = line.rfind(" # ");
    if (mark != std::string_view::npos) examples.push_back({trim(line.substr(0, mark)), trim(line.substr(mark + 2))});
  }
  return examples;
}

Exit run(const Program& program, Words words, const Surroundings& surroundings) {
  const Call call{surroundings, program.name, words};
  const Result<Exit> result = program.run(call);
  const Exit status = result ? *result : report(program, call, result.error());
  call.output.flush();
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
