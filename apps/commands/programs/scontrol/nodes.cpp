// `scontrol` for nodes, partitions, reservations, licences and the topology.
#include <map>

#include "apps/commands/programs/scontrol/actions.h"
#include "apps/commands/reports/nodes.h"
#include "apps/commands/requests/upkeep.h"
#include "apps/commands/syntax/compose.h"
#include "trestle/host_list.h"

namespace trestle::commands {
namespace {

template <Result<Exit> (*Show)(const Order&, const ClusterView&)>
Result<Exit> with_cluster(const Order& order) {
  const auto cluster = order.call.ask_for<ClusterInfo>(ClusterQuery{});
  TRESTLE_TRY(cluster);
  return Show(order, {*cluster, order.call.time_pattern(), order.line.all});
}

/// All records, or the one that the command names.
template <class Record, class NameOf>
std::vector<const Record*> pick(const Order& order, const std::vector<Record>& records, NameOf name_of) {
  std::vector<const Record*> picked;
  for (const Record& record : records) {
    if (order.arguments.empty() || std::invoke(name_of, record) == order.subject()) picked.push_back(&record);
  }
  return picked;
}

template <class Record, class Lines>
Exit print(const Order& order, const ClusterView& view, const std::vector<const Record*>& records, Lines lines_of) {
  if (order.line.json) {
    print_json(order.call.output, view, records);
  } else {
    for (const Record* record : records) print_record(order.call.output, lines_of(view, *record), order.style());
  }
  return Exit::Success;
}

Result<Exit> show_nodes(const Order& order, const ClusterView& view) {
  const auto names = expand_hosts(order.subject());
  TRESTLE_TRY(names);
  std::vector<const NodeInfo*> nodes;
  std::map<std::string_view, const NodeInfo*> by_name;
  for (const NodeInfo& node : view.cluster.nodes) {
    by_name.emplace(node.config.name, &node);
    if (order.arguments.empty()) nodes.push_back(&node);
  }
  const auto missing = std::ranges::find_if(*names, [&](const std::string& name) { return !by_name.contains(name); });
  std::transform(names->begin(), missing, std::back_inserter(nodes), [&](const auto& name) { return by_name[name]; });
  if (missing == names->end() || !order.line.json) {
    print(order, view, nodes,
          [&](const ClusterView&, const NodeInfo& node) { return node_record(view, node, order.line.details); });
  }
  return missing == names->end() ? Exit::Success : order.not_found("Node", *missing);
}

Result<Exit> show_partitions(const Order& order, const ClusterView& view) {
  auto partitions = pick(order, view.cluster.partitions, [](const auto& each) { return each.config.name; });
  std::erase_if(partitions, [&](const PartitionInfo* partition) { return !view.lists(*partition); });
  if (partitions.empty() && !order.arguments.empty()) return order.not_found("Partition", order.subject());
  return print(order, view, partitions, partition_record);
}

Result<Exit> show_reservations(const Order& order, const ClusterView& view) {
  const auto reservations = pick(order, view.cluster.reservations, &Reservation::name);
  if (reservations.empty() && !order.arguments.empty()) return order.not_found("Reservation", order.subject());
  if (reservations.empty() && !order.line.json) order.call.output.line("No reservations in the system");
  return print(order, view, reservations, reservation_record);
}

Result<Exit> show_licenses(const Order& order, const ClusterView& view) {
  Output& output = order.call.output;
  std::vector<const LicenseInfo*> licenses;
  for (const LicenseInfo& license : view.cluster.licenses) {
    if (order.arguments.empty() || equals_ignoring_case(license.name, order.subject())) licenses.push_back(&license);
  }
  if (order.line.json) {
    print_json(output, view, licenses);
    return Exit::Success;
  }
  if (view.cluster.licenses.empty()) output.line("No licenses configured in Slurm.");
  for (const LicenseInfo* license : licenses) {
    output.line(compose("LicenseName={}{}Total={} Used={} Free={} Reserved={} Remote=no", license->name,
                        order.line.one_line ? " " : "\n    ", license->total, license->used,
                        std::max<std::int64_t>(license->total - license->used, 0), license->reserved));
  }
  return Exit::Success;
}

Result<Exit> show_topology(const Order& order, const ClusterView& view) {
  const std::vector<std::string> lines = topology_lines(view, order.subject());
  if (lines.empty() && !order.arguments.empty())
    return fail(compose("Topology information contains no switch or node named {}", order.subject()));
  for (const std::string& line : lines) order.call.output.line(line);
  return Exit::Success;
}

Result<Exit> conclude_update(const Result<PolicyEdited>& answer) {
  if (!answer) return fail_plainly("slurm_update error: " + describe(answer.error()));
  return Exit::Success;
}

Result<Exit> update_nodes(const Order& order) {
  const auto change = parse_node_change(order.arguments);
  TRESTLE_TRY(change);
  const auto answer = order.call.ask_for<PolicyEdited>(change->command);
  if (answer || !change->may_be_in_service || answer.error().code != ErrorCode::InvalidNodeState)
    return conclude_update(answer);
  UpdateNodes rest = change->command;
  rest.state.reset();
  return rest.comment ? conclude_update(order.call.ask_for<PolicyEdited>(rest)) : Exit::Success;
}

Result<Exit> update_partition(const Order& order) {
  const auto change = parse_partition_change(order.arguments);
  TRESTLE_TRY(change);
  return conclude_update(order.call.ask_for<PolicyEdited>(*change));
}

template <PolicyVerb Verb>
Result<Exit> change_reservation(const Order& order) {
  const auto command =
      parse_reservation_change(Verb, order.arguments, std::chrono::floor<Seconds>(std::chrono::system_clock::now()));
  TRESTLE_TRY(command);
  const auto answer = order.call.ask_for<PolicyEdited>(*command);
  if (!answer) {
    const std::string cause = describe(answer.error());
    if (Verb == PolicyVerb::Delete)
      return fail_plainly(compose("delete_reservation ReservationName={}: {}", command->name, cause));
    return fail_plainly(
        compose("Error {} the reservation: {}", Verb == PolicyVerb::Add ? "creating" : "updating", cause));
  }
  if (Verb == PolicyVerb::Add) order.call.output.line(printable("Reservation created: " + join(answer->records)));
  if (Verb == PolicyVerb::Modify) order.call.output.line("Reservation updated.");
  return Exit::Success;
}

Result<Exit> point_to_configuration(const Order& order) {
  return fail(
      compose("scontrol {} is not supported for nodes and partitions. Edit slurm.conf and run scontrol reconfigure",
              order.line.verb.name));
}

// A reservation may name a partition and nodes, so its actions come first.
constexpr Action actions[] = {
    {"show", "nodes nodename", 1, with_cluster<show_nodes>, "show node [HOSTS]", 1, true},
    {"show", "partitions partitionname", 1, with_cluster<show_partitions>, "show partition [NAME]", 1, true},
    {"show", "reservations reservationname", 1, with_cluster<show_reservations>, "show reservation [NAME]", 1, true},
    {"show", "licenses", 1, with_cluster<show_licenses>, "show licenses [NAME]", 1, true},
    {"show", "topology", 1, with_cluster<show_topology>, "show topology [SWITCH | NODE]", 1},
    {"create", "ReservationName", 3, change_reservation<PolicyVerb::Add>,
     "create ReservationName=NAME StartTime=TIME Duration=TIME Users=LIST Nodes=HOSTS [KEY=VALUE...]"},
    {"update", "ReservationName", 3, change_reservation<PolicyVerb::Modify>,
     "update ReservationName=NAME KEY=VALUE..."},
    {"delete", "ReservationName", 3, change_reservation<PolicyVerb::Delete>, "delete ReservationName=NAME"},
    {"update", "NodeName", 3, update_nodes, "update NodeName=HOSTS [State=STATE] [Reason=TEXT] [Comment=TEXT]"},
    {"update", "PartitionName", 3, update_partition, "update PartitionName=NAME KEY=VALUE..."},
    {"create", "NodeName PartitionName", 3, point_to_configuration},
    {"delete", "NodeName PartitionName", 3, point_to_configuration},
};

}  // namespace

std::span<const Action> node_actions() { return actions; }

}  // namespace trestle::commands
