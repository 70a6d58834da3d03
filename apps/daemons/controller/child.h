// Runs another program from the controller, which has many threads and may be too large to fork.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "apps/daemons/common/process.h"

namespace trestle::daemons {

struct ChildProgram {
  std::vector<std::string> arguments;  ///< The first is its path. No shell sees any of them.
  std::vector<std::string> environment;
  std::optional<wire::Peer> user;  ///< Only root may name one.
  Seconds time_limit{};            ///< Then it is killed, with its process group.
};

/// Blocks until it has ended, and fails unless its status is 0. Its input is empty, and its output goes where the
/// controller's errors do.
Result<> run_child(const ChildProgram& program);

}  // namespace trestle::daemons
