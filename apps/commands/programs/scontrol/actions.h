// What `scontrol` can do. Each subject lists its actions in a file of its own, and scontrol.cpp picks among them.
#pragma once

#include <cstddef>
#include <limits>
#include <span>
#include <string_view>
#include <vector>

#include "apps/commands/programs/program.h"
#include "apps/commands/requests/control.h"

namespace trestle::commands {

/// One command, on its way to its action.
struct Order {
  const Call& call;
  const ControlLine& line;
  /// What follows `show ENTITY` or `write ENTITY`; for other verbs, all that follows the verb.
  std::vector<std::string_view> arguments;

  std::string_view subject() const { return arguments.empty() ? "" : arguments.front(); }
  RecordStyle style() const { return line.one_line ? RecordStyle::OneLine : RecordStyle::Block; }

  /// Slurm prints this on standard output.
  Exit not_found(std::string_view kind, std::string_view name) const;
};

struct Action {
  static constexpr std::size_t any_number = std::numeric_limits<std::size_t>::max();

  std::string_view verb;
  std::string_view entity;   ///< Its names, separated by blanks. Empty if the verb takes none.
  std::size_t shortest = 0;  ///< The fewest letters that name the entity.
  Result<Exit> (*run)(const Order&) = nullptr;
  std::string_view usage;  ///< A line of --help, if any.
  std::size_t most_arguments = any_number;
  bool prints_json = false;  ///< Otherwise --json is refused.
};

// The first action that fits is taken, so `update JobId=7 Partition=long` changes a job.
std::span<const Action> job_actions();
std::span<const Action> node_actions();
std::span<const Action> usage_actions();
std::span<const Action> host_actions();
std::span<const Action> daemon_actions();

}  // namespace trestle::commands
