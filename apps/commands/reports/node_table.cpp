// The fields of `sinfo -o` and `-O`, and the grouping of nodes into rows.
#include <map>

#include "apps/commands/reports/nodes.h"
#include "apps/commands/syntax/compose.h"
#include "trestle/host_list.h"

namespace trestle::commands {
namespace {

using Group = const NodeGroup&;
using Node = const NodeInfo&;

constexpr auto spans = NodeGroup::Trait::Spans;
constexpr auto sums = NodeGroup::Trait::Sums;

constexpr std::string_view all = "all";
constexpr std::string_view null = "(null)";
constexpr std::string_view not_known = "N/A";

/// For what all nodes of a row agree in.
template <auto Text>
std::string common(Group group) {
  return group.nodes.empty() ? "n/a" : Text(*group.nodes.front());
}

template <auto Text>
std::string common_or_null(Group group) {
  return or_null(group.nodes.empty() ? "" : Text(*group.nodes.front()));
}

template <auto Member>
std::int64_t least(Group group) {
  if (group.nodes.empty()) return 0;
  return std::ranges::min(group.nodes, {}, [](const NodeInfo* node) { return node->config.*Member; })->config.*Member;
}

template <auto Member>
std::string span(Group group) {
  const std::int64_t value = least<Member>(group);
  const bool varies =
      std::ranges::any_of(group.nodes, [&](const NodeInfo* node) { return node->config.*Member > value; });
  return compose("{}{}", value, varies ? "+" : "");
}

std::string shape(Group group) {
  return compose("{}:{}:{}", span<&NodeConfig::sockets>(group), span<&NodeConfig::cores_per_socket>(group),
                 span<&NodeConfig::threads_per_core>(group));
}

std::string node_list(Group group) {
  std::vector<std::string> names;
  names.reserve(group.nodes.size());
  for (const NodeInfo* node : group.nodes) names.push_back(node->config.name);
  return fold_hosts(names);
}

std::int64_t state_order(Group group) { return group.nodes.empty() ? -1 : state_rank(*group.nodes.front()); }

std::string complete_state(Node node) { return lower_case(join(state_words(node), "+")); }
std::string features(Node node) { return join(node.config.features); }
std::string host(Node node) { return node.config.host; }
std::string comment(Node node) { return node.note.comment; }
std::string reason(Node node) { return node.note.reason.empty() ? "none" : node.note.reason; }
std::string reason_by(Node node) { return node.note.reason_by.empty() ? "Unknown" : node.note.reason_by; }

/// A note keeps its author's name and not the number, which only root's is sure to be.
std::string reason_by_in_full(Node node) { return node.note.reason_by == "root" ? "root(0)" : reason_by(node); }

std::int64_t reason_moment(Group group) {
  return group.nodes.empty() ? 0 : group.nodes.front()->note.reason_time.time_since_epoch().count();
}

std::string reason_time(Group group) {
  return reason_moment(group) == 0 ? "Unknown" : group.view->time_text(group.nodes.front()->note.reason_time);
}

std::string reservation(Group group) { return group.nodes.empty() ? "" : group.nodes.front()->reservation; }

template <auto Count>
std::string counts_text(Group group) {
  const StateCounts counts = Count(group.nodes);
  return compose("{}/{}/{}/{}", counts.allocated, counts.idle, counts.other(), counts.total);
}

template <auto Count>
std::int64_t allocated(Group group) {
  return static_cast<std::int64_t>(Count(group.nodes).allocated);
}

std::string busy_and_idle_nodes(Group group) {
  const StateCounts counts = StateCounts::of_nodes(group.nodes);
  return compose("{}/{}", counts.allocated, counts.idle);
}

const PartitionConfig& partition(Group group) { return group.partition->config; }

std::string duration_text(Minutes limit) { return limit == unlimited_time ? "infinite" : format_short_duration(limit); }

std::string availability(Group group) { return lower_case(partition_state_name(partition(group).state)); }

std::string job_size(Group group) {
  const std::uint32_t min = std::max(1U, partition(group).min_nodes);
  const std::optional<std::uint32_t> max = partition(group).max_nodes;
  return max == min ? std::to_string(min) : compose("{}-{}", min, max ? std::to_string(*max) : "infinite");
}

std::string marked_name(Group group) { return partition(group).name + (partition(group).is_default ? "*" : ""); }

std::string most_cpus_per_node(Group group) {
  const std::optional<std::uint32_t> most = partition(group).max_cpus_per_node;
  return most ? std::to_string(*most) : "UNLIMITED";
}

template <auto Member>
std::int64_t partition_number(Group group) {
  return partition(group).*Member;
}

// clang-format off
constexpr Field<NodeGroup> fields[] = {
    {"Partition", 'P', "PARTITION", marked_name},
    {"PartitionName", 'R', "PARTITION", [](Group group) { return partition(group).name; }},
    // A sort key: the order of slurm.conf.
    {"#P", 0, "PARTITION", marked_name,
     [](Group group) -> std::int64_t { return group.partition - group.view->cluster.partitions.data(); }},
    {"Available", 'a', "AVAIL", availability},
    {"Time", 'l', "TIMELIMIT", [](Group group) { return duration_text(partition(group).max_time); },
     [](Group group) -> std::int64_t { return partition(group).max_time.count(); }},
    {"DefaultTime", 'L', "DEFAULTTIME",
     [](Group group) { return partition(group).default_time ? duration_text(*partition(group).default_time) : "n/a"; },
     [](Group group) -> std::int64_t { return partition(group).default_time.value_or(Minutes(0)).count(); }},
    {"Size", 's', "JOB_SIZE", job_size,
     [](Group group) -> std::int64_t { return partition(group).max_nodes.value_or(max_hosts + 1); }},
    {"Groups", 'g', "GROUPS",
     [](Group group) { return partition(group).allow_groups.empty() ? "all" : join(partition(group).allow_groups); }},
    {"OverSubscribe", 'h', "OVERSUBSCRIBE",
     [](Group group) { return std::string(partition(group).exclusive ? "EXCLUSIVE" : "NO"); }},
    {"PriorityTier Priority", 'p', "PRIO_TIER", nullptr, partition_number<&PartitionConfig::priority_tier>},
    {"PriorityJobFactor", 'I', "PRIO_JOB_FACTOR", nullptr, partition_number<&PartitionConfig::priority_factor>},
    {"Root", 'r', "ROOT", [](Group group) { return std::string(partition(group).root_only ? "yes" : "no"); }},
    {"PreemptMode", 'M', "PREEMPT_MODE",
     [](Group group) { return std::string(group.view->preempt_mode(*group.partition)); }},
    {"MaxCPUsPerNode", 'B', "MAX_CPUS_PER_NODE", most_cpus_per_node},
    {"AllocNodes", 'S', "ALLOCNODES", always<all>},
    {"Cluster", 'V', "CLUSTER", [](Group group) { return group.view->cluster.name; }},

    {"NodeList", 'N', "NODELIST", node_list, [](Group group) { return group.first_node_position; }, sums},
    {"Nodes", 'D', "NODES", nullptr, [](Group group) -> std::int64_t { return std::ssize(group.nodes); }, sums},
    {"NodeAI", 'A', "NODES(A/I)", busy_and_idle_nodes, allocated<StateCounts::of_nodes>, sums},
    {"NodeAIOT", 'F', "NODES(A/I/O/T)", counts_text<StateCounts::of_nodes>, allocated<StateCounts::of_nodes>, sums},
    {"CPUsState", 'C', "CPUS(A/I/O/T)", counts_text<StateCounts::of_cpus>, allocated<StateCounts::of_cpus>, sums},

    {"StateCompact", 't', "STATE", common<short_state>, state_order},
    {"StateLong", 'T', "STATE", common<long_state>, state_order},
    {"StateComplete", 0, "STATECOMPLETE", common<complete_state>, state_order},
    {"Reason", 'E', "REASON", common<reason>},
    {"TimeStamp", 'H', "TIMESTAMP", reason_time, reason_moment},
    {"User", 'u', "USER", common<reason_by>},
    {"UserLong", 'U', "USER", common<reason_by_in_full>},
    {"Comment", 0, "COMMENT", common_or_null<comment>},
    {"Reservation", 'i', "RESERVATION", reservation},
    {"NodeHost", 'n', "HOSTNAMES", common<host>},
    {"NodeAddr", 'o', "NODE_ADDR", common<host>},
    {"Features", 'f', "AVAIL_FEATURES", common_or_null<features>},
    {"features_act", 'b', "ACTIVE_FEATURES", common_or_null<features>},
    {"Gres", 'G', "GRES", common_or_null<node_gres_text>},
    {"GresUsed", 0, "GRES_USED", common_or_null<used_gres_text>},
    {"AllocMem", 0, "ALLOCMEM", nullptr,
     [](Group group) { return group.nodes.empty() ? 0 : group.nodes.front()->allocated_memory; }},

    {"CPUs", 'c', "CPUS", span<&NodeConfig::cpus>, least<&NodeConfig::cpus>, spans},
    {"Memory", 'm', "MEMORY", span<&NodeConfig::memory>, least<&NodeConfig::memory>, spans},
    {"Disk", 'd', "TMP_DISK", span<&NodeConfig::tmp_disk>, least<&NodeConfig::tmp_disk>, spans},
    {"Weight", 'w', "WEIGHT", span<&NodeConfig::weight>, least<&NodeConfig::weight>, spans},
    {"Sockets", 'X', "SOCKETS", span<&NodeConfig::sockets>, least<&NodeConfig::sockets>, spans},
    {"Cores", 'Y', "CORES", span<&NodeConfig::cores_per_socket>, least<&NodeConfig::cores_per_socket>, spans},
    {"Threads", 'Z', "THREADS", span<&NodeConfig::threads_per_core>, least<&NodeConfig::threads_per_core>, spans},
    {"SocketCoreThread", 'z', "S:C:T", shape, nullptr, spans},

    // Nodes do not report these. The words are Slurm's for a value that it lacks.
    {"CPUsLoad", 'O', "CPU_LOAD", always<not_known>},
    {"FreeMem", 'e', "FREE_MEM", always<not_known>},
    {"Version", 'v', "VERSION", always<not_known>},
    {"Port", 0, "PORT", always<not_known>},
    {"Extra", 0, "EXTRA", always<null>},
};
// clang-format on

/// Gathers nodes into rows: those that show the same text share one.
class Grouping {
 public:
  Grouping(const Listing<NodeGroup>& listing, const NodeSelection& selection)
      : listing_(listing), selection_(selection) {}

  /// Nodes must come in the order of their names. `single` has one node, or none.
  void add(NodeGroup single) {
    const auto [place, is_new] = row_of_key_.try_emplace(key_of(single), rows_.size());
    if (is_new || selection_.row_for_each_node) {
      rows_.push_back(std::move(single));
      return;
    }
    // A node in two partitions counts once in a row that covers both.
    std::vector<const NodeInfo*>& nodes = rows_[place->second].nodes;
    if (!single.nodes.empty() && (nodes.empty() || nodes.back() != single.nodes.front())) {
      nodes.push_back(single.nodes.front());
    }
  }

  std::vector<NodeGroup> rows() && { return std::move(rows_); }

 private:
  std::string key_of(Group single) const {
    std::string key;
    for (const Field<NodeGroup>* field : listing_.shown()) {
      if (field->trait == NodeGroup::Trait::Splits || (field->trait == spans && selection_.exact)) {
        key.append(field->show(single)).push_back('\n');
      }
    }
    return key;
  }

  const Listing<NodeGroup>& listing_;
  const NodeSelection& selection_;
  std::map<std::string, std::size_t> row_of_key_;
  std::vector<NodeGroup> rows_;
};

std::vector<NodeId> nodes_by_name(const ClusterInfo& cluster) {
  std::vector<NodeId> ids(cluster.nodes.size());
  std::ranges::generate(ids, [next = 0U]() mutable { return NodeId{next++}; });
  std::ranges::sort(ids, host_precedes,
                    [&](NodeId id) -> std::string_view { return cluster.nodes[raw(id)].config.name; });
  return ids;
}

}  // namespace

std::span<const Field<NodeGroup>> node_fields() { return fields; }

std::vector<NodeGroup> group_nodes(const ClusterView& view, const Listing<NodeGroup>& listing,
                                   const NodeSelection& selection) {
  struct Shown {
    const PartitionInfo* partition;
    bool has_a_row = false;
  };
  std::vector<Shown> partitions;
  for (const PartitionInfo& each : view.cluster.partitions) {
    if (selection.partitions.empty() ? view.lists(each)
                                     : std::ranges::count(selection.partitions, each.config.name) > 0)
      partitions.push_back({&each});
  }
  Grouping grouping(listing, selection);
  std::int64_t position = 0;
  for (const NodeId id : nodes_by_name(view.cluster)) {
    const NodeInfo& node = view.cluster.nodes[raw(id)];
    ++position;
    if (!selection.picks(node)) continue;
    for (Shown& shown : partitions) {
      if (!std::ranges::binary_search(shown.partition->config.nodes, id)) continue;
      grouping.add({&view, shown.partition, {&node}, position});
      shown.has_a_row = true;
    }
  }
  // A table that names partitions names them all.
  const auto names_partition = [](const Field<NodeGroup>* field) { return field->header == "PARTITION"; };
  if (!selection.row_for_each_node && std::ranges::any_of(listing.shown(), names_partition)) {
    for (const Shown& shown : partitions) {
      if (!shown.has_a_row) grouping.add({&view, shown.partition});
    }
  }
  return std::move(grouping).rows();
}

}  // namespace trestle::commands
