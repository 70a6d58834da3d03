// trestle-node: runs one node's jobs. `trestle up` starts one for each node of its host.
#include <string>
#include <vector>

#include "apps/daemons/common/daemon.h"
#include "apps/daemons/node/agent.h"
#include "apps/wire/site.h"

namespace trestle::daemons {
namespace {

Result<> run_node(const std::string& conf_path, const std::string& name, Mode mode) {
  const Result<Descriptor> stop_signals = become_daemon();
  TRESTLE_TRY(stop_signals);
  const Result<DaemonSettings> settings = wire::load_daemon_settings(conf_path);
  TRESTLE_TRY(settings);
  const Result<PidFile> pid_file = PidFile::claim(node_path(settings->node_pid_file, name));
  TRESTLE_TRY(pid_file);
  TRESTLE_TRY(open_log(node_path(settings->node_log_file, name)));
  Result<Spool> spool = Spool::claim(spool_path(settings->node_spool_dir, name));
  TRESTLE_TRY(spool);

  Runs runs({name, conf_path}, std::move(*spool));
  TRESTLE_TRY(runs.adopt());
  announce_ready(mode);
  log(concat("node ", name, " started"));
  Agent(wire::socket_path(*settings), runs).serve(*stop_signals);
  log(concat("node ", name, " stopped"));
  return {};
}

Result<> run(const std::vector<std::string>& arguments) {
  const bool is_detached = arguments.size() == 3 && arguments[2] == "--detached";
  if ((arguments.size() != 2 && !is_detached) || !arguments[0].starts_with('/')) {
    return fail("usage: trestle-node /PATH/slurm.conf NODE");
  }
  return run_node(arguments[0], arguments[1], is_detached ? Mode::Detached : Mode::Foreground)
      .map_error(
          [&](const Error& error) { return Error{.detail = concat("node ", arguments[1], ": ", error.detail)}; });
}

}  // namespace
}  // namespace trestle::daemons

int main(int argc, char** argv) {
  return trestle::daemons::exit_status_of(trestle::daemons::run({argv + 1, argv + argc}));
}
