// Generic resources: what a node's Gres= declares, joined with what gres.conf says about each device.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "keys.h"

namespace trestle::conf {

/// Reads `gpu:a100:4,fpga` as one device for each unit.
Verdict read_gres(Value value, std::vector<DeviceConfig>& devices);

/// One line of gres.conf.
struct GresLine {
  Place place;
  std::optional<std::vector<std::string>> nodes;  ///< With none, it is for every node.
  std::string name;
  std::string type;
  std::vector<std::string> files;
  std::optional<std::uint32_t> count;
  std::vector<std::uint32_t> cores;
};

/// Nothing if the line is faulty or describes no device.
std::optional<GresLine> read_gres_line(const Line& line, Findings& findings);

/// Gives the node's devices the types, files and cores of `lines`, and their order. Devices of a name that no line
/// mentions stay as they are. `place` is the node's.
void describe_devices(NodeConfig& node, const Place& place, std::span<const GresLine* const> lines, Findings& findings);

}  // namespace trestle::conf
