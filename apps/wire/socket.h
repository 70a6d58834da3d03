// The controller's Unix socket: listening on it, and a blocking connection to it.
#pragma once

#include <chrono>
#include <optional>
#include <string>
#include <string_view>

#include "apps/wire/protocol.h"
#include "apps/wire/system.h"

namespace trestle::wire {

using Deadline = std::chrono::steady_clock::time_point;

inline Deadline deadline_in(std::chrono::milliseconds wait) { return std::chrono::steady_clock::now() + wait; }
inline bool has_passed(Deadline deadline) { return std::chrono::steady_clock::now() >= deadline; }

/// Waits for `poll` events. False if the deadline came first.
bool wait_for(int descriptor, short events, Deadline deadline);

/// Who is at the other end, by the kernel's word.
struct Peer {
  Uid uid = 0;
  Gid gid = 0;
};
Result<Peer> peer_of(int socket);

/// Moves a socket that already listens to `path`, so that whoever sees it there can connect. Any user may.
Result<Descriptor> listen_at(const std::string& path);

/// A failure that may pass, such as a controller that is away, has the code `Unavailable`.
class Channel {
 public:
  /// Refuses a listener that is not root, this user or the owner of the socket's folder: it would be sent scripts
  /// and environments, or give orders to a node.
  static Result<Channel> dial(const std::string& path);

  Result<> send(std::string_view frame, Deadline deadline);

  /// A frame's payload, valid until the next call, or nothing if the deadline comes first.
  Result<std::optional<std::string_view>> receive(Deadline deadline);

  int descriptor() const { return socket_.get(); }

 private:
  explicit Channel(Descriptor socket) : socket_(std::move(socket)) {}

  Descriptor socket_;
  FrameBuffer received_{max_reply_bytes};
};

/// Sends an opening and waits for its `Reply` or `Notice`, once.
template <class Answer = Reply>
Answer exchange(Channel& channel, std::string_view opening_frame, Deadline deadline);

}  // namespace trestle::wire
