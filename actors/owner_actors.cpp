#include "actors/owner_actors.h"

#include <caf/event_based_actor.hpp>

#include "engine/owners/owners.h"

namespace trestle::actors {
namespace {

template <class Owner, class Mail>
class OwnerActor final : public caf::event_based_actor {
 public:
  OwnerActor(caf::actor_config& config, Owner owner) : event_based_actor(config), owner_(std::move(owner)) {}

  caf::behavior make_behavior() override {
    return {[this](const Letter<Mail>& letter) {
      owner_.handle(*letter.exchange, *letter.mail);
      if (letter.roll_call->missing.fetch_sub(1, std::memory_order_acq_rel) == 1)
        send(letter.roll_call->sequencer, Answered());
    }};
  }

 private:
  Owner owner_;
};

// An actor is first scheduled when it has mail.
template <class Mail, class Owner>
caf::actor spawn_owner(caf::actor_system& system, Owner owner) {
  return system.spawn<OwnerActor<Owner, Mail>, caf::lazy_init>(std::move(owner));
}

}  // namespace

OwnerActors::OwnerActors(caf::event_based_actor& sequencer, const engine::Cluster& cluster) : sequencer_(sequencer) {
  roll_call_.sequencer = caf::actor_cast<caf::actor>(&sequencer);
  while (partitions_.size() < cluster.partition_count()) {
    partitions_.push_back(spawn_owner<engine::QueueMail>(sequencer.system(), engine::QueueOwner()));
  }
  while (nodes_.size() < cluster.node_count()) {
    const engine::NodeOwner owner(cluster.hardware(engine::next_id<NodeId>(nodes_)));
    nodes_.push_back(spawn_owner<engine::NodeMail>(sequencer.system(), owner));
  }
}

template <class Mail>
void OwnerActors::send(const caf::actor& owner, const engine::Exchange& exchange, Mail* mail) {
  sequencer_.anon_send(owner, Letter<Mail>{&exchange, mail, &roll_call_});
}

void OwnerActors::post(const engine::Exchange& exchange) {
  roll_call_.missing.store(exchange.letters(), std::memory_order_relaxed);
  for (engine::QueueMail* mail : exchange.queues) send(partitions_[raw(mail->partition)], exchange, mail);
  for (engine::CounterMail* mail : exchange.counters) {
    while (counter_owners_.size() <= raw(mail->owner)) {
      counter_owners_.push_back(spawn_owner<engine::CounterMail>(sequencer_.system(), engine::CounterOwner()));
    }
    send(counter_owners_[raw(mail->owner)], exchange, mail);
  }
  for (engine::NodeMail* mail : exchange.nodes) send(nodes_[raw(mail->node)], exchange, mail);
}

void OwnerActors::dismiss() {
  partitions_.clear();
  counter_owners_.clear();
  nodes_.clear();
  roll_call_.sequencer = nullptr;
}

}  // namespace trestle::actors
