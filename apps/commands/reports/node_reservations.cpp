// Prints `sinfo -T` and `scontrol show reservation`.
#include <algorithm>
#include <array>

#include "apps/commands/reports/job_text.h"
#include "apps/commands/reports/nodes.h"
#include "apps/commands/requests/upkeep.h"
#include "apps/commands/syntax/compose.h"
#include "trestle/host_list.h"

namespace trestle::commands {
namespace {

std::string state_of(const Reservation& reservation, Time now) {
  return reservation.start <= now && now < reservation.end() ? "ACTIVE" : "INACTIVE";
}

}  // namespace

ReservedHardware ReservedHardware::of(const ClusterInfo& cluster, const Reservation& reservation) {
  std::vector<std::string_view> names(reservation.nodes.begin(), reservation.nodes.end());
  std::ranges::sort(names);
  ReservedHardware sum;
  for (const NodeInfo& node : cluster.nodes) {
    if (!std::ranges::binary_search(names, node.config.name)) continue;
    sum.cores += std::uint64_t{node.config.sockets} * node.config.cores_per_socket;
    sum.cpus += node.config.cpus;
  }
  return sum;
}

std::string reserved_licenses_text(const Reservation& reservation) {
  return reservation.licenses.empty() ? "" : licenses_text({.licenses = reservation.licenses});
}

std::vector<std::string> reservation_record(const ClusterView& view, const Reservation& reservation) {
  const auto [cores, cpus] = ReservedHardware::of(view.cluster, reservation);
  std::vector<std::string> lines = {
      compose("ReservationName={} StartTime={} EndTime={} Duration={}", reservation.name,
              view.time_text(reservation.start), view.time_text(reservation.end()),
              format_long_duration(reservation.duration)),
      compose("Nodes={} NodeCnt={} CoreCnt={} Features={} PartitionName={} Flags={}",
              or_null(fold_hosts(reservation.nodes)), reservation.nodes.size(), cores, or_null(reservation.features),
              or_null(reservation.partition), join(flag_names(reservation.flags))),
      cpus == 0 ? "TRES=(null)" : compose("TRES=cpu={}", cpus),
      compose("Users={} Groups={} Accounts={} Licenses={} State={} BurstBuffer=(null)",
              or_null(join(reservation.users)), or_null(join(reservation.groups)), or_null(join(reservation.accounts)),
              or_null(reserved_licenses_text(reservation)), state_of(reservation, view.cluster.now)),
      "MaxStartDelay=(null)",
  };
  if (!reservation.comment.empty()) lines.push_back("Comment=" + reservation.comment);
  return lines;
}

void print_reservation_table(Output& output, const ClusterView& view, bool has_header) {
  const std::vector<Reservation>& reservations = view.cluster.reservations;
  if (reservations.empty()) {
    if (has_header) output.line("No reservations in the system");
    return;
  }
  const auto right = [](std::string header, std::size_t width) {
    return Column{
        .header = std::move(header), .width = width, .right_aligned = true, .suffix = "  ", .is_never_cut = true};
  };
  const Layout layout{.columns = {{.header = "RESV_NAME", .fits_cells = true, .suffix = "  "},
                                  right("STATE", 8),
                                  right("START_TIME", 19),
                                  right("END_TIME", 19),
                                  right("DURATION", 11),
                                  {.header = "NODELIST"}},
                      .has_header = has_header};
  using Row = std::array<std::string, 6>;
  std::vector<Row> rows;
  rows.reserve(reservations.size());
  for (const Reservation& each : reservations) {
    rows.push_back({each.name, state_of(each, view.cluster.now), view.time_text(each.start), view.time_text(each.end()),
                    format_long_duration(each.duration), or_null(fold_hosts(each.nodes))});
  }
  print_table(output, layout, rows.size(), [&](std::size_t row, std::size_t column) { return rows[row].at(column); });
}

}  // namespace trestle::commands
