// Starts a run's script as its user.
#pragma once

#include <sys/types.h>

#include <optional>
#include <span>
#include <string>
#include <string_view>

#include "apps/daemons/common/process.h"
#include "apps/daemons/common/users.h"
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
  const std::optional<Login>& login;  ///< Only if the job asks for the variables of a login.
};

/// For the run's supervisor alone: it gives this process the job's groups, umask and working folder.
class Script {
 public:
  explicit Script(const RunPlan& plan) : plan_(plan) {}

  /// Takes the job's groups and opens its streams. It comes before the calls below.
  Result<> prepare();

  /// Starts the user's shell as a login does, and has it print its environment. Once that process is over,
  /// `keep_login_variables` takes what it printed, and is false if it printed none.
  Result<pid_t> start_login_shell();
  bool keep_login_variables();

  /// Gives the id of the script's process, which leads a new session.
  Result<pid_t> start(const std::string& path);

  /// Writes a line to the job's standard error, if that is open and will take it.
  void tell(std::string_view message) const;

 private:
  Result<> open_streams();
  std::string own_variables() const;

  const RunPlan& plan_;
  Descriptor input_;
  Descriptor output_;
  Descriptor error_;
  Descriptor login_output_;
  std::string login_variables_;
};

}  // namespace trestle::daemons
