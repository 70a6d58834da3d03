// Nodes, partitions, reservations and licences as `sinfo` and `scontrol` print them.
#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "apps/commands/reports/fields.h"
#include "apps/commands/reports/output.h"
#include "trestle/status.h"

namespace trestle::commands {

/// What a report draws on.
struct ClusterView {
  const ClusterInfo& cluster;
  std::string time_pattern = standard_time_pattern;
  bool shows_unlisted = false;

  bool lists(const PartitionInfo& partition) const { return shows_unlisted || !partition.is_unlisted; }
  std::string time_text(Time time) const { return local_time_text(time, time_pattern.c_str()); }
  std::vector<std::string> partitions_of(const NodeInfo& node) const;
  std::string node_list(std::span<const NodeId> nodes) const;
  std::uint64_t cpus_of(const PartitionInfo& partition) const;
  std::string_view preempt_mode(const PartitionInfo& partition) const;
};

// States.

using NodeTest = bool (*)(const NodeInfo&);

/// What `sinfo -t` means by this name. Null if it is none.
NodeTest find_node_state(std::string_view name);

/// `drng$` and `draining$`.
std::string short_state(const NodeInfo& node);
std::string long_state(const NodeInfo& node);

/// `MIXED`, `DRAIN`, `RESERVED`: the base state, and then the flags.
std::vector<std::string> state_words(const NodeInfo& node);

/// What `sinfo -S t` sorts by.
std::int64_t state_rank(const NodeInfo& node);

bool is_future(const NodeInfo& node);

/// Nodes or CPUs. What is neither allocated nor idle takes no work.
struct StateCounts {
  std::uint64_t allocated = 0;
  std::uint64_t idle = 0;
  std::uint64_t total = 0;

  static StateCounts of_nodes(std::span<const NodeInfo* const> nodes);
  static StateCounts of_cpus(std::span<const NodeInfo* const> nodes);
  std::uint64_t other() const { return total - allocated - idle; }
};

/// `UP`
std::string_view partition_state_name(PartitionState state);

/// `gpu:a100:2(S:0-1)`, with the sockets next to the devices if gres.conf names their cores. Empty with none.
std::string node_gres_text(const NodeInfo& node);

/// `gpu:a100:1(IDX:0)`
std::string used_gres_text(const NodeInfo& node);

// The tables of `sinfo`.

/// A row of `sinfo`: nodes that agree in what is shown.
struct NodeGroup {
  enum class Trait {
    Splits,  ///< Nodes that differ in it get rows of their own.
    Spans,   ///< Shows the least value, and `+` if there are others. Splits with `--exact`.
    Sums,
  };

  const ClusterView* view = nullptr;
  const PartitionInfo* partition = nullptr;
  std::vector<const NodeInfo*> nodes;    ///< In the order of their names. Empty if none of the partition's is picked.
  std::int64_t first_node_position = 0;  ///< Among all nodes, in the order of their names.
};

std::span<const Field<NodeGroup>> node_fields();

struct NodeSelection {
  std::vector<std::string> partitions;  ///< Empty picks all that are listed.
  std::function<bool(const NodeInfo&)> picks;
  bool row_for_each_node = false;
  bool exact = false;
};

std::vector<NodeGroup> group_nodes(const ClusterView& view, const Listing<NodeGroup>& listing,
                                   const NodeSelection& selection);

void print_reservation_table(Output& output, const ClusterView& view, bool has_header);

// The records of `scontrol show`.

std::vector<std::string> node_record(const ClusterView& view, const NodeInfo& node, bool details);
std::vector<std::string> partition_record(const ClusterView& view, const PartitionInfo& partition);
std::vector<std::string> reservation_record(const ClusterView& view, const Reservation& reservation);

/// What a reservation's nodes add up to.
struct ReservedHardware {
  std::uint64_t cores = 0;
  std::uint64_t cpus = 0;

  static ReservedHardware of(const ClusterInfo& cluster, const Reservation& reservation);
};

std::string reserved_licenses_text(const Reservation& reservation);

/// A line for each switch; with a `name`, for the switch of that name or else for those above that node.
std::vector<std::string> topology_lines(const ClusterView& view, std::string_view name);

// Each of these prints a whole document of `--json`.

void print_json(Output& output, const ClusterView& view, std::span<const NodeGroup> groups);
void print_json(Output& output, const ClusterView& view, std::span<const NodeInfo* const> nodes);
void print_json(Output& output, const ClusterView& view, std::span<const PartitionInfo* const> partitions);
void print_json(Output& output, const ClusterView& view, std::span<const Reservation* const> reservations);
void print_json(Output& output, const ClusterView& view, std::span<const LicenseInfo* const> licenses);

}  // namespace trestle::commands
