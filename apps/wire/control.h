// What a command may ask of the controller itself, and not of its scheduler.
#pragma once

#include <optional>

#include "apps/wire/socket.h"

namespace trestle::wire {

Result<RunningSettings> running_settings();

/// For the actions that are answered with `Done`.
Result<> administer(Administer::Action action);

class EventStream {
 public:
  /// Every change after its return is in the stream.
  static Result<EventStream> open(const Subscribe& subscription);

  /// Nothing if none has arrived. An error ends the stream: the controller has stopped, or has cut it off.
  Result<std::optional<Event>> next();

  /// Readable when more arrives.
  int descriptor() const { return channel_.descriptor(); }

 private:
  explicit EventStream(Channel channel) : channel_(std::move(channel)) {}

  Channel channel_;
};

}  // namespace trestle::wire
