// What the Slurm commands have in common: how they are called, and how they reach their user.
#pragma once

#include <functional>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "apps/commands/reports/output.h"
#include "apps/commands/syntax/options.h"
#include "trestle/requests.h"

namespace trestle::commands {

/// Tools choose their flags by this number, so it names the Slurm whose commands these follow.
inline constexpr std::string_view slurm_release = "26.05.3";

enum class Exit { Success = 0, Failure = 1, BadOption = 255 };

/// A command's ways to its user and to the controller. Tests replace them.
struct Surroundings {
  Environment environment;
  Output& output;
  Output& errors;
  std::function<Reply(const Command&)> ask;
};

/// One run of a command.
struct Call : Surroundings {
  std::string_view name;
  Words words;  ///< Without the name.

  template <class Answer>
  Result<Answer> ask_for(const Command& command) const {
    return expect<Answer>(ask(command));
  }

  /// Writes a line to standard error, after any output so far.
  void say(std::string_view text) const;
  void complain(std::string_view text) const;
  void warn(std::string_view text) const;

  /// Prints the options' warnings, and checks `--clusters`. Gives the cluster's name if that option was used.
  Result<std::optional<std::string>> accept(const CommonOptions& options) const;

  /// The `strftime` pattern that SLURM_TIME_FORMAT asks for.
  std::string time_pattern() const;
};

struct Program {
  std::string_view name;
  std::string_view summary;
  std::string_view usage;  ///< What follows the name in --help, before the options.
  std::vector<OptionInfo> (*describe_options)();
  Result<Exit> (*run)(const Call&);
  Exit on_bad_option = Exit::Failure;
  std::string_view examples;  ///< A line for each: a command, then ` # ` and what it does.
  std::vector<std::string_view> (*describe_commands)() = nullptr;  ///< A line of usage for each, if it has any.
};

extern const Program sacct;
extern const Program sacctmgr;
extern const Program sbatch;
extern const Program scancel;
extern const Program scontrol;
extern const Program sinfo;
extern const Program sprio;
extern const Program squeue;
extern const Program sshare;

std::span<const Program* const> programs();

/// Null if there is none of this name.
const Program* find_program(std::string_view name);

struct Example {
  std::string_view command;
  std::string_view purpose;
};

std::vector<Example> examples_of(const Program& program);

/// Runs `program`, and reports an error or answers --help and --version.
Exit run(const Program& program, Words words, const Surroundings& surroundings);

/// Says, in the words that tools look for, that the one job asked about does not exist.
Exit report_unknown_job(const Call& call);

/// `Sat Mar 07 14:05:00 2026`, which opens a long listing.
std::string date_line();

}  // namespace trestle::commands
