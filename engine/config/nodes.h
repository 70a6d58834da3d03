// Gathers the nodes of slurm.conf: its NodeName, NodeSet and DownNodes lines.
#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <span>
#include <string>
#include <unordered_map>
#include <vector>

#include "gres.h"
#include "keys.h"

namespace trestle::conf {

/// What one line says about its nodes. A count of 0 was not given.
struct NodeLine {
  Place place;
  std::vector<std::string> names;
  std::vector<std::string> hosts;
  NodeConfig shared{.cpus = 0, .sockets = 0};
  std::uint32_t boards = 1;
  std::uint32_t sockets_per_board = 0;
  std::string idle_state;  ///< The state, if it is one in which a node takes no jobs.
  std::string reason;
};

struct NodeSetLine {
  std::string name;
  std::vector<std::string> nodes;
  std::string feature;
};

class NodeList {
 public:
  explicit NodeList(Findings& findings) : findings_(findings) {}

  void read_nodes(std::span<const Setting> settings, const Place& place);
  void read_set(std::span<const Setting> settings, const Place& place);
  void read_down_nodes(std::span<const Setting> settings, const Place& place);

  /// The nodes that `names` stand for, ascending and each once. `ALL` and node sets may be among them.
  /// Call it after the last line, since a name may be used ahead of its definition.
  std::vector<NodeId> resolve(std::span<const std::string> names, const Place& place) const;

  std::vector<NodeConfig> finish(std::span<const GresLine> gres_lines) &&;

 private:
  void add(const std::string& name, const std::string& host, const NodeConfig& shared);

  Findings& findings_;
  NodeLine defaults_;
  std::vector<NodeConfig> nodes_;
  std::vector<Place> places_;  // Of the NodeName lines.
  std::vector<std::size_t> place_of_node_;
  std::unordered_map<std::string, NodeId> ids_;
  std::map<std::string, NodeSetLine> sets_;
  std::vector<NodeLine> down_lines_;
};

}  // namespace trestle::conf
