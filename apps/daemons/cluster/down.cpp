// `trestle down`. It finds processes by the locks that they hold, so it never signals a stale id.
#include <glob.h>

#include <csignal>
#include <filesystem>
#include <span>
#include <vector>

#include "apps/daemons/cluster/cluster.h"
#include "apps/daemons/node/spool.h"
#include "trestle/text.h"

namespace trestle::daemons {
namespace {

constexpr Seconds stop_timeout{30};

std::string escape_wildcards(std::string_view path) {
  std::string escaped;
  for (const char letter : path) {
    if (std::string_view("*?[\\").find(letter) != std::string_view::npos) escaped += '\\';
    escaped += letter;
  }
  return escaped;
}

// True of an agent, and of the supervisors that it has forked.
bool serves_cluster(const Process& process, const std::string& conf_path) {
  const auto command_line = wire::read_file(concat("/proc/", process.id(), "/cmdline"));
  if (!command_line || !*command_line) return false;
  const std::vector<std::string_view> words = split(**command_line, '\0');
  std::error_code ignored;
  return words.size() > 1 && words[0].ends_with(node_program_name) &&
         std::filesystem::equivalent(words[1], conf_path, ignored);
}

// Goes by the files and not by slurm.conf's nodes, which may be faulty or have changed since the start.
std::vector<Process> node_processes(const std::string& lock_pattern, const std::string& conf_path) {
  std::vector<Process> processes;
  glob_t found{};
  if (::glob(lock_pattern.c_str(), GLOB_NOSORT, nullptr, &found) == 0) {
    for (const char* path : std::span(found.gl_pathv, found.gl_pathc)) {
      std::optional<Process> holder = Process::holding(path);
      if (holder && serves_cluster(*holder, conf_path)) processes.push_back(std::move(*holder));
    }
  }
  ::globfree(&found);
  return processes;
}

// SIGKILL does a daemon no harm: all that it has acknowledged is on disk.
Result<> stop(std::span<const Process> processes, Seconds patience) {
  for (const Process& process : processes) TRESTLE_TRY(process.signal(SIGTERM));
  const Deadline deadline = deadline_in(patience);
  for (const Process& process : processes) {
    if (process.wait(deadline)) continue;
    TRESTLE_TRY(process.signal(SIGKILL));
    if (!process.wait(deadline_in(stop_timeout))) return fail(concat("process ", process.id(), " does not end"));
  }
  return {};
}

}  // namespace

Result<> bring_down(const std::string& conf_path, RunningJobs jobs) {
  const Result<DaemonSettings> settings = wire::load_daemon_settings(conf_path);
  TRESTLE_TRY(settings);
  raise_open_file_limit();
  // The controller goes first, so that it starts nothing more and does not see its nodes leave.
  const std::optional<Process> controller = Process::holding(settings->controller_pid_file);
  if (controller) TRESTLE_TRY(stop({&*controller, 1}, stop_timeout));
  const auto agents = node_processes(node_path(escape_wildcards(settings->node_pid_file), "*"), conf_path);
  TRESTLE_TRY(stop(agents, stop_timeout));
  tell_user(controller || !agents.empty() ? "the cluster is down" : "the cluster was not running");

  const std::string spools = spool_path(escape_wildcards(settings->node_spool_dir), "*");
  const auto supervisors = node_processes(concat(spools, "/*", run_file_suffix), conf_path);
  if (jobs == RunningJobs::Kill) return stop(supervisors, settings->kill_wait + stop_timeout);
  if (!supervisors.empty()) {
    tell_user(concat(supervisors.size(), supervisors.size() == 1 ? " job runs" : " jobs run",
                     " on, for the next `trestle up` to take over or `trestle down --kill-jobs` to end"));
  }
  return {};
}

}  // namespace trestle::daemons
