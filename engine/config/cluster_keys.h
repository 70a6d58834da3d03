// The keys of slurm.conf that stand outside node and partition lines.
#pragma once

#include "keys.h"
#include "trestle/site.h"

namespace trestle::conf {

struct ClusterDraft {
  Config config;
  DaemonSettings daemons;
  bool has_controller_host = false;
  bool whole_nodes = false;  ///< SelectType=select/linear
  bool has_tree = false;     ///< TopologyPlugin=topology/tree
  Minutes half_life = std::chrono::days(7);
  bool multifactor = true;  ///< PriorityType
};

extern const KeyTable<ClusterDraft> cluster_keys;

/// Settles what depends on several keys, whose order in the file is free. Needs the partitions.
void finish(ClusterDraft& draft, std::string_view slurm_conf_path);

}  // namespace trestle::conf
