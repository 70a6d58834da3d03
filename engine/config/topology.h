// Reads topology.conf.
#pragma once

#include <string>
#include <vector>

#include "nodes.h"

namespace trestle::conf {

/// A file that is missing, or that names no switch, is a fault.
std::vector<SwitchConfig> read_topology(const std::string& path, const FileReader& read_file, const NodeList& nodes,
                                        Findings& findings);

}  // namespace trestle::conf
