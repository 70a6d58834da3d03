// Reads a site's slurm.conf, and the gres.conf beside it.
#pragma once

#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "trestle/config.h"
#include "trestle/result.h"
#include "trestle/units.h"

namespace trestle {

/// The settings that concern the programs and not the schedule. No path is empty; one that was written as relative
/// starts from slurm.conf's folder.
struct DaemonSettings {
  std::string controller_host = "localhost";
  std::string user;  ///< SlurmUser, or empty. `Config::administrator` is left for the host to look up.
  std::string state_dir;
  std::string controller_pid_file;
  std::string controller_log_file;
  // In these three, `%n` stands for the node's name and `%h` for its host's.
  std::string node_spool_dir;
  std::string node_pid_file;
  std::string node_log_file;
  Seconds kill_wait{30};
  Seconds message_timeout{10};
  bool config_overrides = false;  ///< Nodes may claim more than their host has.
  std::string mail_program;
  std::string mail_domain;
};

/// One key of slurm.conf and its value, as `scontrol show config` prints them.
struct ShownSetting {
  std::string key;
  std::string value;
};

struct Site {
  Config config;
  DaemonSettings daemons;
  std::vector<std::string> unused;  ///< A line to print for each setting that has no effect.
  std::vector<ShownSetting> shown;  ///< By key, with the defaults.
};

/// Gives a file's text, nothing if there is no such file, or an error that names the file and the cause.
using FileReader = std::function<Result<std::optional<std::string>>(const std::string& path)>;

/// The error's detail has a line for every fault, each of the form `FILE:LINE: what is wrong`.
Result<Site> read_site(const std::string& slurm_conf_path, const FileReader& read_file);

struct InspectedSite {
  Site site;  ///< As far as it could be read. It need not be valid if there are errors.
  std::vector<std::string> errors;
};

/// As `read_site`, but fails only if slurm.conf itself cannot be read.
Result<InspectedSite> inspect_site(const std::string& slurm_conf_path, const FileReader& read_file);

/// Applies `KEY=VALUE` settings. Those that would change what a waiting job gets of the nodes are refused by name.
Result<PartitionConfig> change_partition(PartitionConfig partition, const std::vector<std::string>& settings);

/// Reads only the daemons' settings, and passes over every faulty line. Fails if slurm.conf itself cannot be read.
Result<DaemonSettings> skim_site(const std::string& slurm_conf_path, const FileReader& read_file);

}  // namespace trestle
