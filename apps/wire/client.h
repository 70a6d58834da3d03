// A command's way to the controller.
#pragma once

#include <string>
#include <vector>

#include "trestle/requests.h"

namespace trestle::wire {

/// Finds the cluster, sends one command and waits for the answer. If the controller stalls or restarts, asks again with
/// the same token for a bounded time, so that the change is made once. Failing to get an answer is an `Error` too.
Reply ask(const Command& command);

template <class Answer>
Result<Answer> ask_for(const Command& command) {
  return expect<Answer>(ask(command));
}

struct Ping {
  std::string host;  ///< SlurmctldHost
  bool is_up = false;
};

/// Tries once. Fails only if there is no cluster to look for.
Result<Ping> ping();

}  // namespace trestle::wire
