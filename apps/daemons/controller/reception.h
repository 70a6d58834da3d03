// Takes each new connection: settles who is calling and what they may ask for, and hands the request on.
#pragma once

#include <functional>
#include <string_view>

#include "apps/daemons/common/users.h"
#include "apps/daemons/controller/agents.h"
#include "apps/daemons/controller/event_streams.h"
#include "apps/daemons/controller/waiters.h"

namespace trestle::daemons {

/// Runs on the server's thread.
class Reception {
 public:
  /// Gets only the actions that the caller may ask for.
  using ActionHandler = std::function<void(LinkId, const Caller&, wire::Administer::Action)>;

  Reception(Core& core, Agents& agents, Waiters& waiters, EventStreams& streams, ActionHandler on_action)
      : core_(core), agents_(agents), waiters_(waiters), streams_(streams), on_action_(std::move(on_action)) {}

  void receive(LinkId link, wire::Peer peer, std::string_view payload);

 private:
  using Purpose = decltype(wire::Opening::purpose);

  Result<> permit(const Purpose& purpose, Uid caller) const;
  void identify(LinkId link, wire::Peer peer, Purpose purpose);
  void hand_on(LinkId link, const Caller& caller, Purpose purpose);
  void submit(LinkId link, const Caller& caller, wire::Ask ask);
  void administer(LinkId link, const Caller& caller, wire::Administer::Action action);

  Core& core_;
  Agents& agents_;
  Waiters& waiters_;
  EventStreams& streams_;
  ActionHandler on_action_;
  const Uid own_uid_ = ::geteuid();
  RecentAnswers<Caller> callers_;
};

}  // namespace trestle::daemons
