// trestle-controller: what `trestle up`, `trestle down` and `trestle controller` run.
#include <string>
#include <vector>

#include "apps/daemons/cluster/cluster.h"
#include "apps/daemons/controller/controller.h"
#include "trestle/text.h"

namespace trestle::daemons {
namespace {

constexpr std::string_view usage = R"(usage: trestle up [--detach]       start the controller and this host's nodes
       trestle up --nodes HOSTS    start only these nodes' agents
       trestle down [--kill-jobs]  stop them; running jobs go on unless killed
       trestle controller          run the controller alone, in the foreground

The configuration is $SLURM_CONF, or else /etc/trestle/slurm.conf. With neither,
`trestle up` makes this machine a cluster of one node for the current user.
)";

Result<> run_controller_alone(const wire::ConfLocation& conf) {
  Result<Site> site = wire::load_site(conf.path);
  TRESTLE_TRY(site);
  return run_controller(conf.path, std::move(*site), Mode::Foreground);
}

Result<> run(const std::vector<std::string>& arguments) {
  if (!arguments.empty() && (arguments.back() == "--help" || arguments.back() == "-h")) {
    wire::write_all(STDOUT_FILENO, usage);
    return {};
  }
  const Result<wire::ConfLocation> conf = wire::locate_conf();
  TRESTLE_TRY(conf);
  const std::string command = join(arguments, " ");
  if (command == "up") return bring_up(*conf, Mode::Foreground);
  if (command == "up --detach" || command == "up -d") return bring_up(*conf, Mode::Detached);
  if (arguments.size() == 3 && command.starts_with("up --nodes ")) return start_nodes(conf->path, arguments[2]);
  if (command == "down") return bring_down(conf->path, RunningJobs::Leave);
  if (command == "down --kill-jobs") return bring_down(conf->path, RunningJobs::Kill);
  if (command == "controller") return run_controller_alone(*conf);
  return fail(concat("`trestle ", command, "` is not understood: try `trestle up --help`"));
}

}  // namespace
}  // namespace trestle::daemons

int main(int argc, char** argv) {
  return trestle::daemons::exit_status_of(trestle::daemons::run({argv + 1, argv + argc}));
}
