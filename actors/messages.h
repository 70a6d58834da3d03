// Every message between the actors. None leaves the process, so they carry pointers.
#pragma once

#include <atomic>
#include <caf/actor.hpp>
#include <caf/allowed_unsafe_message_type.hpp>
#include <memory>

#include "actors/delivery.h"
#include "engine/owners/mail.h"

namespace trestle::actors {

// To the sequencer: requests that arrived together.
struct Submit {
  std::shared_ptr<Parcel> parcel;
};

// Counts the answers of one exchange. The last owner tells the sequencer, which spares it a message from each.
struct RollCall {
  std::atomic<std::size_t> missing = 0;
  caf::actor sequencer;
};

// To an owner.
template <class Mail>
struct Letter {
  const engine::Exchange* exchange;
  Mail* mail;
  RollCall* roll_call;
};

struct Answered {};

// To the journal, which answers with `Committed`.
struct Commit {
  std::shared_ptr<FinishedRound> round;
};

struct Committed {};

// To a reader, once the snapshot's round is durable.
struct Read {
  std::shared_ptr<Reading> reading;
};

struct TimerDue {
  Time time;
};

// The actor finishes what it has been sent, and quits.
struct Stop {};

}  // namespace trestle::actors

CAF_ALLOW_UNSAFE_MESSAGE_TYPE(trestle::actors::Submit)
CAF_ALLOW_UNSAFE_MESSAGE_TYPE(trestle::actors::Letter<trestle::engine::CounterMail>)
CAF_ALLOW_UNSAFE_MESSAGE_TYPE(trestle::actors::Letter<trestle::engine::NodeMail>)
CAF_ALLOW_UNSAFE_MESSAGE_TYPE(trestle::actors::Letter<trestle::engine::QueueMail>)
CAF_ALLOW_UNSAFE_MESSAGE_TYPE(trestle::actors::Answered)
CAF_ALLOW_UNSAFE_MESSAGE_TYPE(trestle::actors::Commit)
CAF_ALLOW_UNSAFE_MESSAGE_TYPE(trestle::actors::Committed)
CAF_ALLOW_UNSAFE_MESSAGE_TYPE(trestle::actors::Read)
CAF_ALLOW_UNSAFE_MESSAGE_TYPE(trestle::actors::TimerDue)
CAF_ALLOW_UNSAFE_MESSAGE_TYPE(trestle::actors::Stop)
