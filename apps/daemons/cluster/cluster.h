// `trestle up` and `trestle down`: the cluster's processes on this host, as a whole.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "apps/daemons/common/daemon.h"
#include "apps/wire/site.h"

namespace trestle::daemons {

inline constexpr const char* node_program_name = "trestle-node";

/// Starts whatever is not running yet, and waits until all of it takes work. In the foreground it then stays until it
/// is interrupted or the controller ends, and brings the cluster down.
Result<> bring_up(const wire::ConfLocation& conf, Mode mode);

/// Starts the agents of these nodes of this host, where they are not running yet.
Result<> start_nodes(const std::string& conf_path, std::string_view hosts);

/// The nodes of this host. Says on standard error which others stay down, and which claim too much.
Result<std::vector<std::string>> local_nodes(const Site& site);

enum class RunningJobs { Leave, Kill };

/// Stops the controller and this host's agents, and waits for them. Works with a faulty slurm.conf.
Result<> bring_down(const std::string& conf_path, RunningJobs jobs);

/// Describes this machine as a cluster of one node, unless there is a file at `path` already.
Result<> write_personal_conf(const std::string& path);

struct Machine {
  std::uint32_t cpus = 1;
  Mebibytes memory = 1;
};
Machine measure_machine();

}  // namespace trestle::daemons
