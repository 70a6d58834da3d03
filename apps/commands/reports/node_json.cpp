// `--json` for nodes, partitions, reservations and licences, under the keys of Slurm's REST interface.
#include <algorithm>

#include "apps/commands/reports/json.h"
#include "apps/commands/reports/nodes.h"
#include "apps/commands/requests/upkeep.h"
#include "apps/commands/syntax/compose.h"
#include "trestle/host_list.h"

namespace trestle::commands {
namespace {

std::int64_t seconds_of(Time time) { return std::chrono::floor<Seconds>(time).time_since_epoch().count(); }

void write_minutes(JsonWriter& json, std::string_view key, std::optional<Minutes> time) {
  json.wrapped(key, time ? std::optional<std::int64_t>(time->count()) : std::nullopt, time == unlimited_time);
}

void write_lists(JsonWriter& json, std::string_view key, std::span<const std::string> allowed,
                 std::span<const std::string> denied) {
  json.open_object(key);
  json.text("allowed", join(allowed));
  json.text("deny", join(denied));
  json.close();
}

void write_memory(JsonWriter& json, const MemoryDefault& memory) {
  json.wrapped("partition_memory_per_cpu", memory.per_cpu);
  json.wrapped("partition_memory_per_node", memory.per_node);
}

void write(JsonWriter& json, const ClusterView& view, const PartitionInfo& partition) {
  const PartitionConfig& config = partition.config;
  json.text("name", config.name);
  json.text("cluster", view.cluster.name);
  json.open_object("nodes");
  json.text("configured", view.node_list(config.nodes));
  json.number("total", config.nodes.size());
  json.close();
  json.open_object("cpus");
  json.number("total", view.cpus_of(partition));
  json.close();
  write_lists(json, "accounts", config.allow_accounts, config.deny_accounts);
  json.open_object("groups");
  json.text("allowed", join(config.allow_groups));
  json.close();
  json.open_object("qos");
  json.text("allowed", join(config.allow_qos));
  json.text("deny", join(config.deny_qos));
  json.text("assigned", config.qos);
  json.close();
  json.open_object("tres");
  json.text("configured", format_tres(partition.tres));
  json.close();
  json.open_object("defaults");
  write_memory(json, config.default_memory);
  write_minutes(json, "time", config.default_time);
  json.close();
  json.open_object("maximums");
  write_memory(json, config.max_memory);
  json.wrapped("cpus_per_node", config.max_cpus_per_node, !config.max_cpus_per_node);
  json.wrapped("nodes", config.max_nodes, !config.max_nodes);
  write_minutes(json, "time", config.max_time);
  json.close();
  json.open_object("minimums");
  json.number("nodes", config.min_nodes);
  json.close();
  json.open_object("priority");
  json.number("job_factor", config.priority_factor);
  json.number("tier", config.priority_tier);
  json.close();
  json.number("grace_time", config.grace_time.count());
  json.open_object("partition");
  json.texts("state", {{std::string(partition_state_name(config.state))}});
  json.close();
}

/// What the forms of a node before and since Slurm 23.02 have in common.
void write_node_basics(JsonWriter& json, const ClusterView& view, const NodeInfo& node) {
  const NodeConfig& config = node.config;
  json.text("name", config.name);
  json.text("hostname", config.host);
  json.text("address", config.host);
  json.texts("partitions", view.partitions_of(node));
  json.number("cpus", config.cpus);
  json.number("alloc_cpus", node.allocated_cpus);
  json.number("boards", 1);
  json.number("sockets", config.sockets);
  json.number("cores", config.cores_per_socket);
  json.number("threads", config.threads_per_core);
  json.number("real_memory", config.memory);
  json.number("alloc_memory", node.allocated_memory);
  json.number("temporary_disk", config.tmp_disk);
  json.number("weight", config.weight);
  json.text("gres", node_gres_text(node));
  json.text("gres_used", used_gres_text(node));
  json.text("tres", format_tres(node.configured_tres));
  json.text("tres_used", format_tres(node.allocated_tres));
  json.text("comment", node.note.comment);
  json.text("reason", node.note.reason);
  json.text("reason_set_by_user", node.note.reason_by);
}

std::uint32_t unallocated_cpus(const NodeInfo& node) {
  return node.config.cpus - std::min(node.config.cpus, node.allocated_cpus);
}

void write(JsonWriter& json, const ClusterView& view, const NodeInfo& node) {
  write_node_basics(json, view, node);
  json.texts("state", state_words(node));
  json.number("effective_cpus", node.config.cpus);
  json.number("alloc_idle_cpus", unallocated_cpus(node));
  json.wrapped("free_mem", std::nullopt);
  json.texts("features", node.config.features);
  json.texts("active_features", node.config.features);
  json.time("reason_changed_at", node.note.reason_time);
  json.text("reservation", node.reservation);
}

void write_older_form(JsonWriter& json, const ClusterView& view, const NodeInfo& node) {
  const std::vector<std::string> words = state_words(node);
  write_node_basics(json, view, node);
  json.text("state", lower_case(words.front()));
  json.texts("state_flags", std::span(words).subspan(1));
  json.number("idle_cpus", unallocated_cpus(node));
  json.text("features", join(node.config.features));
  json.text("active_features", join(node.config.features));
  json.number("reason_changed_at", seconds_of(node.note.reason_time));
}

void write(JsonWriter& json, const ClusterView& view, const Reservation& reservation) {
  const auto [cores, cpus] = ReservedHardware::of(view.cluster, reservation);
  json.text("name", reservation.name);
  json.time("start_time", reservation.start);
  json.time("end_time", reservation.end());
  json.text("node_list", fold_hosts(reservation.nodes));
  json.number("node_count", reservation.nodes.size());
  json.number("core_count", cores);
  json.text("tres", cpus == 0 ? "" : compose("cpu={}", cpus));
  json.text("licenses", reserved_licenses_text(reservation));
  json.text("features", reservation.features);
  json.text("partition", reservation.partition);
  json.texts("flags", flag_names(reservation.flags));
  json.text("users", join(reservation.users));
  json.text("groups", join(reservation.groups));
  json.text("accounts", join(reservation.accounts));
  json.text("comment", reservation.comment);
}

void write(JsonWriter& json, const ClusterView&, const LicenseInfo& license) {
  json.text("LicenseName", license.name);
  json.number("Total", license.total);
  json.number("Used", license.used);
  json.number("Free", std::max<std::int64_t>(license.total - license.used, 0));
  json.flag("Remote", false);
  json.number("Reserved", license.reserved);
}

void write_counts(JsonWriter& json, const StateCounts& counts) {
  json.number("allocated", counts.allocated);
  json.number("idle", counts.idle);
  json.number("other", counts.other());
  json.number("total", counts.total);
}

/// Its nodes agree in all of this.
void write(JsonWriter& json, const ClusterView& view, const NodeGroup& group) {
  const NodeInfo& first = *group.nodes.front();
  const auto open_span = [&](std::string_view key, auto value) {
    json.open_object(key);
    json.number("minimum", value);
    json.number("maximum", value);
  };
  json.open_object("node");
  json.texts("state", state_words(first));
  json.close();
  json.open_object("nodes");
  write_counts(json, StateCounts::of_nodes(group.nodes));
  for (const auto& [key, member] : {std::pair("nodes", &NodeConfig::name), {"hostnames", &NodeConfig::host}}) {
    json.open_list(key);
    for (const NodeInfo* node : group.nodes) json.text({}, node->config.*member);
    json.close();
  }
  json.close();
  open_span("cpus", first.config.cpus);
  write_counts(json, StateCounts::of_cpus(group.nodes));
  json.close();
  open_span("memory", first.config.memory);
  json.number("allocated", first.allocated_memory);
  json.close();
  const std::pair<std::string_view, std::int64_t> sizes[] = {{"sockets", first.config.sockets},
                                                             {"cores", first.config.cores_per_socket},
                                                             {"threads", first.config.threads_per_core},
                                                             {"disk", first.config.tmp_disk},
                                                             {"weight", first.config.weight}};
  for (const auto& [key, value] : sizes) {
    open_span(key, value);
    json.close();
  }
  json.open_object("features");
  json.text("total", join(first.config.features));
  json.text("active", join(first.config.features));
  json.close();
  json.open_object("gres");
  json.text("total", node_gres_text(first));
  json.text("used", used_gres_text(first));
  json.close();
  json.open_object("reason");
  json.text("description", first.note.reason);
  json.number("time", seconds_of(first.note.reason_time));
  json.text("user", first.note.reason_by);
  json.close();
  json.text("comment", first.note.comment);
  json.text("reservation", first.reservation);
  json.open_object("partition");
  write(json, view, *group.partition);
  json.close();
}

template <class Record>
void print_list(Output& output, const ClusterView& view, std::string_view key, std::span<const Record* const> records) {
  JsonWriter json(output);
  json.open_list(key);
  for (const Record* record : records) {
    json.open_object();
    write(json, view, *record);
    json.close();
  }
  json.close();
  json.time("last_update", view.cluster.now);
  json.finish("scontrol");
}

}  // namespace

// Exporters still read the `nodes` that `sinfo` printed before Slurm 23.02, so both forms are given.
void print_json(Output& output, const ClusterView& view, std::span<const NodeGroup> groups) {
  JsonWriter json(output);
  std::vector<const NodeInfo*> nodes;
  json.open_list("sinfo");
  for (const NodeGroup& group : groups) {
    if (group.nodes.empty()) continue;
    json.open_object();
    write(json, view, group);
    json.close();
    nodes.insert(nodes.end(), group.nodes.begin(), group.nodes.end());
  }
  json.close();
  std::ranges::sort(nodes);
  nodes.erase(std::unique(nodes.begin(), nodes.end()), nodes.end());
  json.open_list("nodes");
  for (const NodeInfo* node : nodes) {
    json.open_object();
    write_older_form(json, view, *node);
    json.close();
  }
  json.finish("sinfo");
}

void print_json(Output& output, const ClusterView& view, std::span<const NodeInfo* const> nodes) {
  print_list(output, view, "nodes", nodes);
}

void print_json(Output& output, const ClusterView& view, std::span<const PartitionInfo* const> partitions) {
  print_list(output, view, "partitions", partitions);
}

void print_json(Output& output, const ClusterView& view, std::span<const Reservation* const> reservations) {
  print_list(output, view, "reservations", reservations);
}

void print_json(Output& output, const ClusterView& view, std::span<const LicenseInfo* const> licenses) {
  print_list(output, view, "licenses", licenses);
}

}  // namespace trestle::commands
