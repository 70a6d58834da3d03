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

  // The sequencer gets `Answered` when the letters sent so far have been handled, and must then call `post_more`,
  // until that has none to send.
  void post(const engine::Exchange& exchange);
  bool post_more();

  // With no handle left, the actors end.
  void dismiss();

 private:
  const caf::actor& owner_of(const engine::QueueMail& mail);
  const caf::actor& owner_of(const engine::CounterMail& mail);
  const caf::actor& owner_of(const engine::NodeMail& mail);

  // Sends those of the letters that belong to this wave. `position` counts through all the exchange's letters.
  template <class Owner, class Mail>
  void send(const std::vector<Mail*>& letters, std::size_t& position);

  const engine::Exchange* exchange_ = nullptr;
  std::size_t sent_ = 0;
  caf::event_based_actor& sequencer_;
  std::vector<caf::actor> partitions_;
  std::vector<caf::actor> counter_owners_;
  std::vector<caf::actor> nodes_;
  RollCall roll_call_;
};

}  // namespace trestle::actors
