#include "actors/owner_actors.h"

#include <caf/event_based_actor.hpp>
#include <caf/logger.hpp>

#include "engine/owners/owners.h"

namespace trestle::actors {
namespace {

// Letters go out in waves, so that an actor is still in the cache when it runs.
constexpr std::size_t wave_size = 128;

template <class Owner, class Mail>
class OwnerActor final : public caf::event_based_actor {
 public:
  OwnerActor(caf::actor_config& config, Owner owner) : event_based_actor(config), owner_(std::move(owner)) {}

  // A behavior of its own would cost each actor two more cache misses for each letter, which is most of a letter's
  // cost. So all share one that takes nothing, and letters go to the default handler, which is told its actor.
  caf::behavior make_behavior() override {
    static const caf::behavior shared{[](Stop) {}};
    set_default_handler([](caf::scheduled_actor* self, caf::message_view& message) -> caf::result<caf::message> {
      static_cast<OwnerActor*>(self)->handle(message.content().get_as<Letter<Mail>>(0));
      return caf::delegated<caf::message>();
    });
    return shared;
  }

 private:
  void handle(const Letter<Mail>& letter) {
    owner_.handle(*letter.exchange, *letter.mail);
    if (letter.roll_call->missing.fetch_sub(1, std::memory_order_acq_rel) == 1)
      send(letter.roll_call->sequencer, Answered());
  }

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

const caf::actor& OwnerActors::owner_of(const engine::QueueMail& mail) { return partitions_[raw(mail.partition)]; }
const caf::actor& OwnerActors::owner_of(const engine::NodeMail& mail) { return nodes_[raw(mail.node)]; }

const caf::actor& OwnerActors::owner_of(const engine::CounterMail& mail) {
  while (counter_owners_.size() <= raw(mail.owner)) {
    counter_owners_.push_back(spawn_owner<engine::CounterMail>(sequencer_.system(), engine::CounterOwner()));
  }
  return counter_owners_[raw(mail.owner)];
}

template <class Owner, class Mail>
void OwnerActors::send(const std::vector<Mail*>& letters, std::size_t& position) {
  const std::size_t first = std::clamp(sent_, position, position + letters.size()) - position;
  const std::size_t last = std::clamp(sent_ + wave_size, position, position + letters.size()) - position;
  position += letters.size();
  const auto prefetch_owner = [&](const Mail* mail) {
    engine::prefetch_bytes(caf::actor_cast<caf::actor_control_block*>(owner_of(*mail)),
                           sizeof(caf::actor_storage<OwnerActor<Owner, Mail>>));
    if constexpr (requires { mail->claims; }) engine::prefetch(mail->claims.data());
  };
  engine::pipeline(
      std::span(letters).subspan(first, last - first), engine::prefetch<Mail>, prefetch_owner,
      [&](Mail* mail) { sequencer_.anon_send(owner_of(*mail), Letter<Mail>{exchange_, mail, &roll_call_}); });
}

void OwnerActors::post(const engine::Exchange& exchange) {
  // CAF's log is off, but a thread that has a logger still takes its lock several times for each message.
  caf::logger::set_current_actor_system(nullptr);
  exchange_ = &exchange;
  sent_ = 0;
  post_more();
}

bool OwnerActors::post_more() {
  if (sent_ >= exchange_->letters()) return false;
  roll_call_.missing.store(std::min(wave_size, exchange_->letters() - sent_), std::memory_order_relaxed);
  std::size_t position = 0;
  send<engine::QueueOwner>(exchange_->queues, position);
  send<engine::CounterOwner>(exchange_->counters, position);
  send<engine::NodeOwner>(exchange_->nodes, position);
  sent_ += wave_size;
  return true;
}

void OwnerActors::dismiss() {
  partitions_.clear();
  counter_owners_.clear();
  nodes_.clear();
  roll_call_.sequencer = nullptr;
}

}  // namespace trestle::actors
