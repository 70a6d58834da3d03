// Nodes and partitions as `sinfo` and `scontrol` print them.
#pragma once

#include <cstdint>
#include <functional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "apps/commands/reports/fields.h"
#include "apps/commands/reports/output.h"
#include "trestle/status.h"

namespace trestle::commands {

/// In the order in which `sinfo -S t` sorts.
enum class NodeState { Idle, Allocated, Mixed, Drained, Draining };

NodeState state_of(const NodeInfo& node);

/// `gpu:a100:2(S:0-1)`, with the sockets next to the devices if gres.conf names their cores.
std::string node_gres_text(const NodeInfo& node);

/// `gpu:a100:1(IDX:0)`
std::string used_gres_text(const NodeInfo& node);

/// A row of `sinfo`: nodes that agree in what is shown.
struct NodeGroup {
  enum class Trait {
    Splits,  ///< Nodes that differ in it get rows of their own.
    Spans,   ///< Shows the least value, and `+` if there are others. Splits with `--exact`.
    Sums,
  };

  const PartitionInfo* partition = nullptr;
  std::vector<const NodeInfo*> nodes;  ///< In the order of their names. Empty for a partition with no nodes.
  std::int64_t partition_position = 0;
  std::int64_t first_node_position = 0;  ///< Among all nodes, in the order of their names.
};

std::span<const Field<NodeGroup>> node_fields();

struct NodeSelection {
  std::vector<std::string> partitions;         ///< Empty picks all.
  std::function<bool(const NodeInfo&)> picks;  ///< Null picks all nodes, and partitions that have none.
  bool row_for_each_node = false;
  bool exact = false;
};

void print_node_table(Output& output, const ClusterInfo& cluster, const Listing<NodeGroup>& listing,
                      const NodeSelection& selection);

void print_node_record(Output& output, const ClusterInfo& cluster, NodeId id, RecordStyle style);
void print_partition_record(Output& output, const ClusterInfo& cluster, const PartitionInfo& partition,
                            RecordStyle style);

/// `UP`
std::string_view partition_state_name(PartitionState state);

}  // namespace trestle::commands
