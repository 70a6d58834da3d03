// The cluster's settings as `scontrol show config` prints them.
#pragma once

#include <map>
#include <string>
#include <vector>

#include "cluster_keys.h"

namespace trestle::conf {

/// What the file says of each key, less the parts that have no effect. Keys are in lower case.
class WrittenSettings {
 public:
  void note(std::span<const Setting> settings);

  /// A line for each key that is read, and for each that may only switch a restriction off. `draft` must be finished.
  std::vector<ShownSetting> show(const ClusterDraft& draft, const std::string& slurm_conf_path) const;

 private:
  std::map<std::string, std::string> values_;
};

}  // namespace trestle::conf
