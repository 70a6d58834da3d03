// Works out what a reservation becomes under a command, or why it cannot. Changes nothing.
#pragma once

#include "engine/jobs/state.h"
#include "trestle/reservation.h"

namespace trestle::engine {

// `before` is null for a new one, which gets the id after `Head::last_reservation`.
Result<Reserved> plan_reservation(const State& state, const Reserved* before, const EditReservation& command);

// Finds a stored record's nodes and licences in today's configuration, and leaves out those that have gone.
Reserved index_reservation(const Cluster& cluster, ReservationId id, Reservation record);

}  // namespace trestle::engine
