// An actor for each partition, QOS, association and node. Each is a shell around an owner, and the only one to touch
// it.
#pragma once

#include <caf/fwd.hpp>
#include <vector>

#include "actors/messages.h"
#include "engine/cluster/cluster.h"

namespace trestle::actors {

class OwnerActors {
 public:
  OwnerActors(caf::event_based_actor& sequencer, const engine::Cluster& cluster);

  // The sequencer gets `Answered` once every letter has been handled.
  void post(const engine::Exchange& exchange);

  // With no handle left, the actors end.
  void dismiss();

 private:
  template <class Mail>
  void send(const caf::actor& owner, const engine::Exchange& exchange, Mail* mail);

  caf::event_based_actor& sequencer_;
  std::vector<caf::actor> partitions_;
  std::vector<caf::actor> counter_owners_;
  std::vector<caf::actor> nodes_;
  RollCall roll_call_;
};

}  // namespace trestle::actors
