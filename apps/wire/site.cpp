// Where a cluster's files lie on this host.
#include "apps/wire/site.h"

#include <unistd.h>

#include <array>
#include <climits>
#include <cstdlib>

#include "apps/wire/system.h"

namespace trestle::wire {
namespace {

constexpr const char* system_conf = "/etc/trestle/slurm.conf";

std::string variable(const char* name) {
  const char* value = std::getenv(name);
  return value ? value : "";
}

}  // namespace

Result<Site> load_site(const std::string& slurm_conf_path) { return read_site(slurm_conf_path, read_file); }

Result<DaemonSettings> load_daemon_settings(const std::string& slurm_conf_path) {
  return skim_site(slurm_conf_path, read_file);
}

Result<ConfLocation> locate_conf() {
  if (const std::string named = variable("SLURM_CONF"); !named.empty()) {
    if (named.starts_with('/')) return ConfLocation{named};
    std::array<char, PATH_MAX> folder{};
    if (!::getcwd(folder.data(), folder.size())) return fail_with_errno("cannot find SLURM_CONF=", named);
    return ConfLocation{concat(folder.data(), "/", named)};
  }
  if (::access(system_conf, F_OK) == 0) return ConfLocation{system_conf};

  std::string state_home = variable("XDG_STATE_HOME");
  if (!state_home.starts_with('/')) {
    const std::string home = variable("HOME");
    if (!home.starts_with('/')) return fail("cannot find the cluster: set SLURM_CONF, or HOME for a personal one");
    state_home = home + "/.local/state";
  }
  // One for each host, since several may share a home folder.
  return ConfLocation{concat(state_home, "/trestle/", short_host_name(), "/slurm.conf"), true};
}

std::string short_host_name() {
  std::array<char, HOST_NAME_MAX + 1> name{};
  ::gethostname(name.data(), HOST_NAME_MAX);
  return {name.data(), std::strcspn(name.data(), ".")};
}

std::string socket_path(const DaemonSettings& settings) {
  constexpr std::string_view suffix = ".pid";
  std::string_view stem = settings.controller_pid_file;
  if (stem.ends_with(suffix)) stem.remove_suffix(suffix.size());
  return concat(stem, ".socket");
}

std::string journal_path(const std::string& state_dir) { return state_dir + "/journal"; }

}  // namespace trestle::wire
