// `trestle up`.
#include <poll.h>

#include <array>
#include <csignal>
#include <filesystem>
#include <set>
#include <thread>
#include <vector>

#include "apps/daemons/cluster/cluster.h"
#include "apps/daemons/controller/controller.h"
#include "trestle/host_list.h"

namespace trestle::daemons {
namespace {

using namespace std::chrono_literals;

constexpr Seconds start_timeout = 60s;
constexpr Seconds attempt_timeout = 1s;
constexpr std::chrono::milliseconds pause_between_attempts = 10ms;

// A daemon that did not start has said why. It may only have lost a race with another `trestle up`.
Result<> confirm_start(const Descriptor& started, const std::string& pid_file, std::string_view what) {
  if (await_ready(started) || Process::holding(pid_file)) return {};
  return fail(concat(what, " did not start"));
}

Result<> ensure_controller(const std::string& conf_path, Site& site) {
  const std::string& pid_file = site.daemons.controller_pid_file;
  if (Process::holding(pid_file)) return {};
  // A fork of this program has its libraries loaded and the site read, which shortens a restart.
  const Result<Descriptor> started =
      start_detached([&] { return exit_status_of(run_controller(conf_path, std::move(site), Mode::Detached)); });
  TRESTLE_TRY(started);
  return confirm_start(*started, pid_file, "the controller");
}

int become_agent(const std::string& conf_path, const std::string& node) {
  std::error_code ignored;  // Without /proc, the path is wrong and `execl` says so.
  const std::string program =
      std::filesystem::read_symlink("/proc/self/exe", ignored).replace_filename(node_program_name);
  ::execl(program.c_str(), node_program_name, conf_path.c_str(), node.c_str(), "--detached", nullptr);
  return exit_status_of(fail_with_errno("cannot run ", program));
}

Result<> ensure_agents(const std::string& conf_path, const DaemonSettings& settings,
                       const std::vector<std::string>& nodes) {
  for (const std::string& node : nodes) {
    const std::string pid_file = node_path(settings.node_pid_file, node);
    if (Process::holding(pid_file)) continue;
    const Result<Descriptor> started = start_detached([&] { return become_agent(conf_path, node); });
    TRESTLE_TRY(started);
    TRESTLE_TRY(confirm_start(*started, pid_file, "node " + node));
  }
  return {};
}

Result<Done> await_nodes(const DaemonSettings& settings, const std::vector<std::string>& nodes) {
  Result<wire::Channel> channel = wire::Channel::dial(wire::socket_path(settings));
  TRESTLE_TRY(channel);
  const std::string frame = wire::to_frame(wire::Opening{wire::protocol_version, wire::AwaitNodes{nodes}});
  return expect<Done>(wire::exchange(*channel, frame, deadline_in(attempt_timeout)));
}

// One attempt is enough unless a daemon that seemed to run was in fact on its way out.
Result<> start_all(const std::string& conf_path, Site& site, const std::vector<std::string>& nodes) {
  for (const Deadline deadline = deadline_in(start_timeout);; std::this_thread::sleep_for(pause_between_attempts)) {
    TRESTLE_TRY(ensure_controller(conf_path, site));
    TRESTLE_TRY(ensure_agents(conf_path, site.daemons, nodes));
    const Result<Done> ready = await_nodes(site.daemons, nodes);
    if (ready) return {};
    if (ready.error().code != ErrorCode::Unavailable) return fail(ready.error());
    if (wire::has_passed(deadline)) {
      return fail(concat("the cluster takes no work after ", start_timeout.count(), " s: see ",
                         site.daemons.controller_log_file, " and ", site.daemons.node_log_file));
    }
  }
}

Result<> stay_until_stopped(const std::string& conf_path, const DaemonSettings& settings) {
  const Result<Descriptor> interrupts = watch_signals({SIGINT, SIGTERM, SIGHUP});
  TRESTLE_TRY(interrupts);
  tell_user("press Ctrl-C to bring it down");
  bool has_failed = true;
  if (const std::optional<Process> controller = Process::holding(settings.controller_pid_file)) {
    std::array<pollfd, 2> watched{{{interrupts->get(), POLLIN, 0}, {controller->descriptor(), POLLIN, 0}}};
    TEMP_FAILURE_RETRY(::poll(watched.data(), watched.size(), -1));
    has_failed = watched[1].revents != 0 && controller->reap().value_or(0) != 0;
  }
  TRESTLE_TRY(bring_down(conf_path, RunningJobs::Leave));
  if (has_failed) return fail("the controller failed: see " + settings.controller_log_file);
  return {};
}

}  // namespace

Result<std::vector<std::string>> local_nodes(const Site& site) {
  const Machine machine = measure_machine();
  std::vector<std::string> local;
  std::vector<std::string> remote;
  std::vector<std::string> oversized;
  for (const NodeConfig& node : site.config.nodes) {
    const bool is_local = is_this_host(node.host);
    (is_local ? local : remote).push_back(node.name);
    if (is_local && (node.cpus > machine.cpus || node.memory > machine.memory)) oversized.push_back(node.name);
  }
  if (local.size() > 1 && site.daemons.node_pid_file.find("%n") == std::string::npos) {
    return fail(concat("SlurmdPidFile needs a %n, since this host has several nodes: ", fold_hosts(local)));
  }
  if (!remote.empty()) tell_user("these nodes are on other hosts, and stay down: " + fold_hosts(remote), "note: ");
  if (!oversized.empty() && !site.daemons.config_overrides) {
    tell_user(concat("these nodes claim more than this host's ", machine.cpus, " CPUs and ", machine.memory,
                     " MiB: ", fold_hosts(oversized)),
              "warning: ");
  }
  return local;
}

Result<> start_nodes(const std::string& conf_path, std::string_view hosts) {
  const Result<Site> site = wire::load_site(conf_path);
  TRESTLE_TRY(site);
  const Result<std::vector<std::string>> named = expand_hosts(hosts);
  TRESTLE_TRY(named);
  std::set<std::string_view> local;
  for (const NodeConfig& node : site->config.nodes) {
    if (is_this_host(node.host)) local.insert(node.name);
  }
  for (const std::string& name : *named) {
    if (!local.contains(name)) return fail(concat(conf_path, " has no node ", name, " on this host"));
  }
  return ensure_agents(conf_path, site->daemons, *named);
}

Result<> bring_up(const wire::ConfLocation& conf, Mode mode) {
  if (conf.is_personal) TRESTLE_TRY(write_personal_conf(conf.path));
  Result<Site> site = wire::load_site(conf.path);
  TRESTLE_TRY(site);
  const Result<std::vector<std::string>> nodes = local_nodes(*site);
  TRESTLE_TRY(nodes);
  TRESTLE_TRY(start_all(conf.path, *site, *nodes));
  tell_user(concat("cluster ", site->config.cluster_name, " is up, with ", nodes->size(),
                   nodes->size() == 1 ? " node" : " nodes"));
  return mode == Mode::Foreground ? stay_until_stopped(conf.path, site->daemons) : Result<>();
}

}  // namespace trestle::daemons
