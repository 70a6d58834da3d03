#include "apps/daemons/controller/site_change.h"

#include <set>

#include "apps/daemons/cluster/cluster.h"
#include "apps/daemons/controller/controller.h"
#include "trestle/text.h"

namespace trestle::daemons {
namespace {

// The daemons hold these files open, and find one another by them.
constexpr std::pair<std::string_view, std::string DaemonSettings::*> fixed_settings[] = {
    {"SlurmctldHost", &DaemonSettings::controller_host},
    {"SlurmctldLogFile", &DaemonSettings::controller_log_file},
    {"SlurmctldPidFile", &DaemonSettings::controller_pid_file},
    {"SlurmdLogFile", &DaemonSettings::node_log_file},
    {"SlurmdPidFile", &DaemonSettings::node_pid_file},
    {"SlurmdSpoolDir", &DaemonSettings::node_spool_dir},
    {"SlurmUser", &DaemonSettings::user},
    {"StateSaveLocation", &DaemonSettings::state_dir},
};

Result<> check_fixed_settings(const Site& running, const Site& edited) {
  std::vector<std::string> faults;
  const auto refuse = [&](std::string_view what) {
    faults.push_back(concat(what, " cannot change while the cluster runs"));
  };
  if (edited.config.cluster_name != running.config.cluster_name) refuse("ClusterName");
  for (const auto& [key, member] : fixed_settings) {
    if (edited.daemons.*member != running.daemons.*member) refuse(key);
  }
  // Running jobs hold their parts of a node by number.
  if (edited.config.allocation_unit != running.config.allocation_unit) {
    refuse("SelectTypeParameters' choice of CPU, core or socket");
  }
  return faults.empty() ? Result<>() : fail(join(faults, "\n"));
}

// `FILE:2: ...` becomes `FILE line 2: ...`, which is how Slurm's scontrol names a place.
Error with_lines_in_words(const Error& error) {
  std::vector<std::string> faults;
  for (const std::string_view fault : split(error.detail, '\n')) {
    const std::string_view place = fault.substr(0, fault.find(": "));
    const std::size_t colon = place.rfind(':');
    const bool has_line = colon != std::string_view::npos && parse_integer(place.substr(colon + 1));
    faults.push_back(has_line ? concat(fault.substr(0, colon), " line ", fault.substr(colon + 1)) : concat(fault));
  }
  return {.detail = join(faults, "\n")};
}

}  // namespace

Result<SiteChange> read_site_change(const std::string& conf_path, const Site& running) {
  Result<Site> site = wire::load_site(conf_path).map_error(with_lines_in_words);
  TRESTLE_TRY(site);
  TRESTLE_TRY(check_fixed_settings(running, *site));
  site->config.administrator = running.config.administrator;

  Result<std::vector<std::string>> nodes = local_nodes(*site);
  TRESTLE_TRY(nodes);
  std::set<std::string_view> known;
  for (const NodeConfig& node : running.config.nodes) {
    if (is_this_host(node.host)) known.insert(node.name);
  }
  std::erase_if(*nodes, [&](const std::string& name) { return known.contains(name); });
  return SiteChange{std::move(*site), std::move(*nodes)};
}

}  // namespace trestle::daemons
