// The actors that are not owners. What they are given by reference must outlive the actor system.
#pragma once

#include <caf/fwd.hpp>

#include "actors/messages.h"

namespace trestle::actors {

// Commits and releases rounds, on a thread of its own. It hands queries to readers, which have threads too.
caf::actor spawn_journal(caf::actor_system& system, Delivery& delivery, const engine::History& history);

struct SequencerParts {
  engine::Sequencer& sequencer;
  const storage::Journal& journal;
  caf::actor journal_actor;
  Clock clock;
};

// Forms rounds from the parcels that it is sent, and plays them. On `Stop` it stops the others too.
caf::actor spawn_sequencer(caf::actor_system& system, SequencerParts parts);

inline Time system_time() { return std::chrono::floor<Time::duration>(std::chrono::system_clock::now()); }

}  // namespace trestle::actors
