// Reads `scontrol`'s changes to nodes, partitions and reservations.
#pragma once

#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "trestle/requests.h"

namespace trestle::commands {

using Arguments = std::span<const std::string_view>;

struct NodeChange {
  UpdateNodes command;
  bool may_be_in_service = false;  ///< `State=IDLE`, which unlike `RESUME` is no error for a node that works.
};

Result<NodeChange> parse_node_change(Arguments words);
Result<UpdatePartition> parse_partition_change(Arguments words);
Result<EditReservation> parse_reservation_change(PolicyVerb verb, Arguments words, Time now);

/// `MAINT`, `SPEC_NODES`: in the order in which Slurm lists them.
std::vector<std::string> flag_names(std::span<const ReservationFlag> flags);

}  // namespace trestle::commands
