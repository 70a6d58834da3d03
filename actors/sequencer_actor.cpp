#include <caf/event_based_actor.hpp>
#include <deque>

#include "actors/owner_actors.h"
#include "actors/spawn.h"

namespace trestle::actors {
namespace {

// One round syncs while the next is played. Requests that come meanwhile gather, so rounds grow with the load.
constexpr int max_rounds_in_flight = 2;
constexpr std::size_t max_requests_per_round = 16'384;

class SequencerActor final : public caf::event_based_actor {
 public:
  SequencerActor(caf::actor_config& config, SequencerParts parts)
      : event_based_actor(config), parts_(std::move(parts)) {}

  caf::behavior make_behavior() override {
    owners_.emplace(*this, *parts_.sequencer.state().cluster);
    return {[this](Answered) {
              if (!owners_->post_more()) proceed();
            },
            [this](const Submit& submit) {
              inbox_.push_back(submit.parcel);
              wake();
            },
            [this](Committed) {
              --rounds_in_flight_;
              wake();
            },
            [this](TimerDue timer) {
              if (armed_ != timer.time) return;
              armed_.reset();
              is_round_due_ = true;
              wake();
            },
            [this](Stop) {
              is_stopping_ = true;
              wake();
            }};
  }

 private:
  void wake() {
    if (!round_) proceed();
  }

  // Plays rounds until one needs its owners, or none can begin.
  void proceed() {
    while (round_ || begin_round()) {
      if (const engine::Exchange* exchange = parts_.sequencer.resume()) return owners_->post(*exchange);
      round_->outcome = parts_.sequencer.finish();
      arm_timer(round_->outcome.next_timer);
      ++rounds_in_flight_;
      send(parts_.journal_actor, Commit{std::move(round_)});
    }
    if (!is_stopping_ || rounds_in_flight_ > 0) return;
    owners_->dismiss();
    send(parts_.journal_actor, Stop());
    quit();
  }

  bool must_wait(const Parcel& parcel) const {
    return rounds_in_flight_ > 0 && std::ranges::any_of(parcel.requests, engine::reads_history, &Request::command);
  }

  bool begin_round() {
    if (rounds_in_flight_ == max_rounds_in_flight || (inbox_.empty() && (!is_round_due_ || is_stopping_))) return false;
    if (!inbox_.empty() && must_wait(*inbox_.front())) return false;
    round_ = std::make_shared<FinishedRound>();
    std::vector<Request> requests;
    std::optional<Time> time;
    is_round_due_ = false;
    // A parcel with a time has a round to itself, so that simulated rounds do not depend on timing.
    while (!time && !inbox_.empty() && requests.size() < max_requests_per_round) {
      Parcel& parcel = *inbox_.front();
      if (!round_->senders.empty() && (parcel.time || must_wait(parcel))) break;
      time = parcel.time;
      round_->senders.push_back({parcel.requests.size(), std::move(parcel.handler)});
      if (requests.empty()) {
        requests = std::move(parcel.requests);
      } else {
        std::ranges::move(parcel.requests, std::back_inserter(requests));
      }
      inbox_.pop_front();
    }
    const Time now = parts_.clock == Clock::System ? system_time() : time.value_or(Time());
    parts_.sequencer.begin(now, std::move(requests), parts_.journal.wants_checkpoint());
    return true;
  }

  // CAF waits on a steady clock, so a long wait is cut short in case the system's is set meanwhile.
  void arm_timer(std::optional<Time> due) {
    constexpr Seconds longest_wait{30};
    if (parts_.clock == Clock::Manual || !due || (armed_ && *armed_ <= *due)) return;
    const Time now = system_time();
    armed_ = std::clamp<Time>(*due, now, now + longest_wait);
    delayed_send(this, *armed_ - now + Time::duration(1), TimerDue{*armed_});
  }

  SequencerParts parts_;
  std::optional<OwnerActors> owners_;
  std::deque<std::shared_ptr<Parcel>> inbox_;
  std::shared_ptr<FinishedRound> round_;  // The one being played.
  int rounds_in_flight_ = 0;
  std::optional<Time> armed_;
  bool is_round_due_ = false;
  bool is_stopping_ = false;
};

}  // namespace

caf::actor spawn_sequencer(caf::actor_system& system, SequencerParts parts) {
  return system.spawn<SequencerActor>(std::move(parts));
}

}  // namespace trestle::actors
