// What operators do to the machines: take nodes out of service and back, and reserve them.
#pragma once

#include <vector>

#include "engine/round/desk.h"

namespace trestle::engine {

Result<PolicyEdited> update_nodes(Desk& desk, const Caller& caller, const UpdateNodes& command);

// What the configuration has said of a node since the change takes the place of what it said before.
void restore_node_notes(Desk& desk, const std::vector<NodeChange>& changes);

Result<PolicyEdited> edit_reservation(Desk& desk, const Caller& caller, const EditReservation& command);

// Reservations that picked their nodes by count swap those that are out of service for others, if there are enough.
void replace_lost_nodes(Desk& desk);

// Begins, ends and repeats the reservations that are due, and sets the timer for the next.
void review_reservations(Desk& desk);

// For a task that is about to wait again: takes it out of its reservation, and holds it, if that has gone.
void leave_gone_reservation(const State& state, Profile& profile);

void restore_reservations(Desk& desk, std::vector<ReservationChange> stored);

}  // namespace trestle::engine
