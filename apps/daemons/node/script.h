// Starts a run's script as its user.
#pragma once

#include <sys/types.h>

#include <span>
#include <string>
#include <string_view>

#include "apps/daemons/common/process.h"
#include "apps/wire/protocol.h"

namespace trestle::daemons {

/// All that one run needs.
struct RunPlan {
  const wire::StartRuns& shared;
  const wire::RunOrder& order;
  std::span<const Gid> groups;
  std::string_view node;
  std::string_view conf_path;
  Seconds kill_wait;
};

/// For the run's supervisor alone: it gives this process the job's groups, umask and working folder.
class Script {
 public:
  explicit Script(const RunPlan& plan) : plan_(plan) {}

  /// Gives the id of the script's process, which leads a new session. A failure is also told to the job.
  Result<pid_t> start(const std::string& path);

  /// Writes a line to the job's standard error, if that is open and will take it.
  void tell(std::string_view message) const;

 private:
  Result<> open_streams();
  Result<pid_t> start_as_user(const std::string& path);

  const RunPlan& plan_;
  Descriptor input_;
  Descriptor output_;
  Descriptor error_;
};

}  // namespace trestle::daemons
