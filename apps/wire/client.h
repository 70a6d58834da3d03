// A command's way to the controller.
#pragma once

#include <chrono>
#include <optional>
#include <string>
#include <vector>

#include "trestle/requests.h"

namespace trestle::wire {

/// Finds the cluster, sends one command and waits for the answer. If the controller stalls or restarts, asks again with
/// the same token for a bounded time, so that the change is made once. Failing to get an answer is an `Error` too.
/// A long list of jobs is read in parts and given whole, unless the query sets `most_jobs` itself.
Reply ask(const Command& command);

template <class Answer>
Result<Answer> ask_for(const Command& command) {
  return expect<Answer>(ask(command));
}

/// Blocks until the job, or the tasks named, have ended for good, which may be long ago. It does not poll, and it waits
/// for a controller that is away for as long as that takes.
Result<JobProgress> await_job(const JobRef& job);

/// As above, but gives nothing if the deadline comes first.
Result<std::optional<JobProgress>> await_job(const JobRef& job, std::chrono::steady_clock::time_point deadline);

struct Ping {
  std::string host;  ///< SlurmctldHost
  bool is_up = false;
};

/// Tries once. Fails only if there is no cluster to look for.
Result<Ping> ping();

}  // namespace trestle::wire
