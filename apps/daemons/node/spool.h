// A node's memory of its runs, which outlasts its agent.
//
//   incarnation   the boot's id and a random number
//   RUN.run       made before the script starts, and locked for as long as its supervisor lives. It gets the `RunEnd`,
//                 and goes when the controller has acknowledged that
//   RUN.script    readable by the job's user alone
//
// Nothing here is synced. Only a reboot can lose a write, and then the incarnation changes.
#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "apps/daemons/common/process.h"
#include "trestle/requests.h"

namespace trestle::daemons {

inline constexpr std::string_view run_file_suffix = ".run";

class Spool {
 public:
  /// Locks the folder. A supervisor inherits that lock and keeps it until `begin` is done, so the next agent cannot
  /// miss a run that its predecessor had only just started.
  static Result<Spool> claim(const std::string& path);

  const std::string& incarnation() const { return incarnation_; }
  Result<std::vector<RunId>> runs() const;
  std::optional<Process> supervisor_of(RunId run) const;

  /// Nothing if the supervisor left no end.
  std::optional<RunEnd> end_of(RunId run) const;
  void forget(RunId run) const;

  // These three are for the run's supervisor.

  /// No descriptor on failure, with the cause in `errno`. A run can begin only once.
  Descriptor begin(RunId run) const;
  /// Gives the script's path.
  Result<std::string> write_script(RunId run, std::string_view script, Uid owner) const;
  /// False on failure, with the cause in `errno`.
  static bool finish(const Descriptor& begun, const RunEnd& end);

 private:
  std::string file(RunId run, std::string_view suffix) const;

  std::string path_;
  Descriptor lock_;
  std::string incarnation_;
};

}  // namespace trestle::daemons
