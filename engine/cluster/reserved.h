// A reservation, indexed for scheduling.
#pragma once

#include <optional>
#include <string_view>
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
  // The end of an occurrence whose runs may still overrun it. One that does not repeat stays listed until then.
  std::optional<Time> unsettled_end;

  bool has(ReservationFlag flag) const { return contains(record.flags, flag); }

  bool is_active(Time now) const { return record.start <= now && now < record.end(); }
  bool holds(NodeId node) const { return std::ranges::binary_search(nodes, node); }

  // When the occurrence after the one at `start` begins, if it repeats.
  std::optional<Time> start_after(Time start) const;
};

using Reservations = std::vector<Reserved>;  // By id.

// Null if there is none.
const Reserved* find_reservation(const Reservations& reservations, ReservationId id);
const Reserved* find_reservation(const Reservations& reservations, std::string_view name);

}  // namespace trestle::engine
