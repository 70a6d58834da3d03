// Finds a cluster's configuration on this host, and reads it from disk.
#pragma once

#include <string>

#include "trestle/result.h"
#include "trestle/site.h"

namespace trestle::wire {

using trestle::Site;

/// Reads slurm.conf and the gres.conf beside it. The error's detail has one line for each fault.
Result<Site> load_site(const std::string& slurm_conf_path);

/// Reads only what it takes to reach the daemons, whatever else is wrong with the file.
Result<DaemonSettings> load_daemon_settings(const std::string& slurm_conf_path);

struct ConfLocation {
  std::string path;          ///< Absolute.
  bool is_personal = false;  ///< It belongs to this user's own cluster, and `trestle up` may have yet to write it.
};

/// $SLURM_CONF, else /etc/trestle/slurm.conf if that exists, else the personal cluster's.
Result<ConfLocation> locate_conf();

/// This host's name up to the first dot.
std::string short_host_name();

/// The controller's socket: its pid file's path, with `.socket` in place of `.pid`.
std::string socket_path(const DaemonSettings& settings);

/// Where the store lies in a StateSaveLocation, or in the state folder of a simulation.
std::string journal_path(const std::string& state_dir);

}  // namespace trestle::wire
