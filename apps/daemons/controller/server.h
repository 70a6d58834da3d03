// The controller's connections: frames in and out, with limits that keep one user from harming the rest.
#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <string>
#include <string_view>

#include "apps/daemons/common/process.h"
#include "apps/wire/socket.h"

namespace trestle::daemons {

/// Names a connection, and is never reused. A call that names one which has closed does nothing.
enum class LinkId : std::uint64_t {};

/// Handlers run on the thread that calls `run`, and only that thread may call functions other than `post`.
class Server {
 public:
  /// Gets a connection's first frame. Nothing more is read from it unless `keep` is called.
  using OpeningHandler = std::function<void(LinkId, wire::Peer, std::string_view payload)>;
  using FrameHandler = std::function<void(std::string_view payload)>;
  using Task = std::function<void()>;

  /// Root and `administrator` are exempt from the limits on each user.
  static std::unique_ptr<Server> create(Descriptor listener, Descriptor stop_signals, Uid administrator);
  virtual ~Server() = default;

  /// Returns after `stop`, or when `stop_signals` is readable. No handler is called after that.
  virtual void run(OpeningHandler on_opening) = 0;
  virtual void stop() = 0;

  /// After `run`: runs the tasks that were posted, and spends a bounded time sending what is left.
  virtual void flush() = 0;

  /// Any thread may call it. Tasks run in the order posted.
  virtual void post(Task task) = 0;

  /// Runs a task that may block on a thread set aside for those.
  virtual void offload(Task task) = 0;

  /// From an opening's handler: keeps the connection for further frames.
  virtual void keep(LinkId link, FrameHandler on_frame, Task on_close) = 0;

  /// From an opening's handler: the connection has no deadline, and counts against a wider limit of its own, so that a
  /// user's waiting commands lock out none of the others. False if it is over that limit, and has been refused.
  virtual bool hold(LinkId link, Task on_close) = 0;

  /// Calls `on_signal` for each signal that arrives. Once only, and before `run`.
  virtual void watch(Descriptor signals, Task on_signal) = 0;

  virtual void send(LinkId link, std::string frames) = 0;

  /// Sends, and then closes.
  virtual void finish(LinkId link, std::string frames) = 0;

  virtual bool is_open(LinkId link) const = 0;

  /// The bytes that were sent, and that the peer has yet to take.
  virtual std::size_t backlog(LinkId link) const = 0;
};

}  // namespace trestle::daemons
