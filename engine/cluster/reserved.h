// A reservation, indexed for scheduling.
#pragma once

#include <optional>
#include <vector>

#include "engine/base/ids.h"
#include "engine/base/lists.h"
#include "engine/cluster/tres.h"
#include "trestle/reservation.h"

namespace trestle::engine {

struct Reserved {
  ReservationId id{};
  Reservation record;
  std::vector<NodeId> nodes;  // Ascending.
  Amounts licenses;

  bool has(ReservationFlag flag) const { return contains(record.flags, flag); }

  // When the occurrence after the one at `start` begins, if it repeats.
  std::optional<Time> start_after(Time start) const;
};

using Reservations = std::vector<Reserved>;  // By id.

}  // namespace trestle::engine
