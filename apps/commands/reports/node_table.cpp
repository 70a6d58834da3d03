// The fields of `sinfo -o` and `-O`, and the grouping of nodes into rows.
#include <array>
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

constexpr std::string_view no = "no";
constexpr std::string_view off = "OFF";
constexpr std::string_view unknown = "Unknown";
constexpr std::string_view not_measured = "N/A";

/// For what all nodes of a row agree in.
template <auto Text>
std::string common(Group group) {
  return group.nodes.empty() ? "n/a" : std::invoke(Text, *group.nodes.front());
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

template <bool IsLong>
std::string state_text(Node node) {
  constexpr std::array<std::string_view, 5> codes = {"idle", "alloc", "mix", "drain", "drng"};
  constexpr std::array<std::string_view, 5> names = {"idle", "allocated", "mixed", "drained", "draining"};
  return compose("{}{}", (IsLong ? names : codes).at(raw(state_of(node))), node.responding ? "" : "*");
}

std::int64_t state_order(Group group) { return group.nodes.empty() ? -1 : raw(state_of(*group.nodes.front())); }

std::string features(Node node) { return or_null(join(node.config.features)); }
std::string host(Node node) { return node.config.host; }
std::string reason(Node node) { return node.config.drain_reason.empty() ? "none" : node.config.drain_reason; }

/// What is neither allocated nor idle is out of service.
struct Counts {
  std::uint64_t allocated = 0;
  std::uint64_t idle = 0;
  std::uint64_t total = 0;

  void add(Node node, std::uint64_t in_use, std::uint64_t size) {
    allocated += in_use;
    if (node.responding && node.config.drain_reason.empty()) idle += size - in_use;
    total += size;
  }
  std::string text() const { return compose("{}/{}/{}/{}", allocated, idle, total - allocated - idle, total); }
};

Counts count_nodes(Group group) {
  Counts counts;
  for (const NodeInfo* node : group.nodes) counts.add(*node, node->allocated_cpus > 0 ? 1 : 0, 1);
  return counts;
}

std::string busy_and_idle_nodes(Group group) {
  const Counts counts = count_nodes(group);
  return compose("{}/{}", counts.allocated, counts.idle);
}

std::string cpu_counts(Group group) {
  Counts counts;
  for (const NodeInfo* node : group.nodes) counts.add(*node, node->allocated_cpus, node->config.cpus);
  return counts.text();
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

template <auto Member>
std::int64_t partition_number(Group group) {
  return partition(group).*Member;
}

// clang-format off
constexpr Field<NodeGroup> fields[] = {
    {"Partition", 'P', "PARTITION", marked_name},
    {"PartitionName", 'R', "PARTITION", [](Group group) { return partition(group).name; }},
    // A sort key: the order of slurm.conf.
    {"#P", 0, "PARTITION", marked_name, [](Group group) { return group.partition_position; }},
    {"Available", 'a', "AVAIL", availability},
    {"Time", 'l', "TIMELIMIT", [](Group group) { return duration_text(partition(group).max_time); },
     [](Group group) -> std::int64_t { return partition(group).max_time.count(); }},
    {"DefaultTime", 'L', "DEFAULTTIME",
     [](Group group) { return partition(group).default_time ? duration_text(*partition(group).default_time) : "n/a"; }},
    {"Size", 's', "JOB_SIZE", job_size},
    {"Groups", 'g', "GROUPS",
     [](Group group) { return partition(group).allow_groups.empty() ? "all" : join(partition(group).allow_groups); }},
    {"OverSubscribe", 'h', "OVERSUBSCRIBE",
     [](Group group) { return std::string(partition(group).exclusive ? "EXCLUSIVE" : "NO"); }},
    {"PriorityTier", 'p', "PRIO_TIER", nullptr, partition_number<&PartitionConfig::priority_tier>},
    {"PriorityJobFactor", 'I', "PRIO_JOB_FACTOR", nullptr, partition_number<&PartitionConfig::priority_factor>},
    {"Root", 'r', "ROOT", always<no>},
    {"PreemptMode", 'M', "PREEMPT_MODE", always<off>},

    {"NodeList", 'N', "NODELIST", node_list, [](Group group) { return group.first_node_position; }, sums},
    {"Nodes", 'D', "NODES", nullptr, [](Group group) -> std::int64_t { return std::ssize(group.nodes); }, sums},
    {"NodeAI", 'A', "NODES(A/I)", busy_and_idle_nodes, nullptr, sums},
    {"NodeAIOT", 'F', "NODES(A/I/O/T)", [](Group group) { return count_nodes(group).text(); }, nullptr, sums},
    {"CPUsState", 'C', "CPUS(A/I/O/T)", cpu_counts, nullptr, sums},

    {"StateCompact", 't', "STATE", common<state_text<false>>, state_order},
    {"StateLong", 'T', "STATE", common<state_text<true>>, state_order},
    {"Reason", 'E', "REASON", common<reason>},
    {"NodeHost", 'n', "HOSTNAMES", common<host>},
    {"Features", 'f', "AVAIL_FEATURES", common<features>},
    {"features_act", 'b', "ACTIVE_FEATURES", common<features>},
    {"Gres", 'G', "GRES", common<node_gres_text>},
    {"GresUsed", 0, "GRES_USED", common<used_gres_text>},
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
    {"CPUsLoad", 'O', "CPU_LOAD", always<not_measured>},
    {"FreeMem", 'e', "FREE_MEM", always<not_measured>},
    {"TimeStamp", 'H', "TIMESTAMP", always<unknown>},
    {"User", 'u', "USER", always<unknown>},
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

  std::span<const NodeGroup> rows() const { return rows_; }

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

void print_node_table(Output& output, const ClusterInfo& cluster, const Listing<NodeGroup>& listing,
                      const NodeSelection& selection) {
  std::vector<const PartitionInfo*> partitions;
  for (const PartitionInfo& candidate : cluster.partitions) {
    if (selection.partitions.empty() || std::ranges::count(selection.partitions, candidate.config.name) > 0) {
      partitions.push_back(&candidate);
    }
  }
  Grouping grouping(listing, selection);
  std::int64_t position = 0;
  for (const NodeId id : nodes_by_name(cluster)) {
    const NodeInfo& node = cluster.nodes[raw(id)];
    ++position;
    if (selection.picks && !selection.picks(node)) continue;
    for (const PartitionInfo* holder : partitions) {
      if (!std::ranges::binary_search(holder->config.nodes, id)) continue;
      grouping.add({holder, {&node}, holder - cluster.partitions.data(), position});
    }
  }
  for (const PartitionInfo* holder : partitions) {
    if (holder->config.nodes.empty() && !selection.picks && !selection.row_for_each_node) {
      grouping.add({holder, {}, holder - cluster.partitions.data()});
    }
  }
  listing.print(output, grouping.rows());
}

}  // namespace trestle::commands
