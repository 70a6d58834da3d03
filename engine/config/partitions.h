// Gathers the PartitionName lines of slurm.conf.
#pragma once

#include <span>
#include <string>
#include <vector>

#include "keys.h"
#include "nodes.h"

namespace trestle::conf {

struct PartitionLine {
  Place place;
  PartitionConfig config;
  std::vector<std::string> nodes;
};

class PartitionList {
 public:
  explicit PartitionList(Findings& findings) : findings_(findings) {}

  void read(std::span<const Setting> settings, const Place& place);
  std::vector<PartitionConfig> finish(const NodeList& nodes) &&;

 private:
  Findings& findings_;
  PartitionLine defaults_;
  std::vector<PartitionLine> lines_;
};

}  // namespace trestle::conf
