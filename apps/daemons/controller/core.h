// What all the controller's parts share.
#pragma once

#include <functional>
#include <memory>
#include <utility>

#include "apps/daemons/controller/server.h"
#include "trestle/scheduler.h"
#include "trestle/site.h"

namespace trestle::daemons {

/// A reconfiguration replaces the site and the scheduler within one task of the server's, so no part may keep a
/// reference to either, or a `NodeId`, from one task to the next.
struct Core {
  Server& server;
  Site site;                             ///< Changes only while there is no scheduler, whose threads may thus read it.
  std::unique_ptr<Scheduler> scheduler;  ///< Null once the controller is stopping.

  /// `then` runs on the server's thread. It is dropped if the controller is stopping: the client asks its successor.
  void ask(Request request, std::function<void(Reply)> then) {
    if (!scheduler) return;
    scheduler->send(std::move(request), [this, then = std::move(then)](Reply reply) {
      server.post([then, reply = std::move(reply)]() mutable { then(std::move(reply)); });
    });
  }

  /// `Error` and `Done` read the same in every kind of answer.
  void refuse(LinkId link, const Error& error) { server.finish(link, wire::to_frame<Reply>(error)); }
  void confirm(LinkId link) { server.finish(link, wire::to_frame<Reply>(Done())); }

  /// Whether the user is an administrator whatever the accounts say.
  bool is_owner(Uid user) const { return user == 0 || user == site.config.administrator; }
};

}  // namespace trestle::daemons
