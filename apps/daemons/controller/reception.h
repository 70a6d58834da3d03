// Takes each new connection: settles who is calling and what they may ask for, and hands the request on.
#pragma once

#include <string_view>

#include "apps/daemons/common/users.h"
#include "apps/daemons/controller/agents.h"
#include "apps/daemons/controller/server.h"
#include "trestle/scheduler.h"

namespace trestle::daemons {

/// Runs on the server's thread.
class Reception {
 public:
  Reception(Server& server, Scheduler& scheduler, Agents& agents)
      : server_(server), scheduler_(&scheduler), agents_(agents) {}

  void receive(LinkId link, wire::Peer peer, std::string_view payload);

  /// Comes before the scheduler goes. A request that is still being looked at is dropped, and its client asks again.
  void close() { scheduler_ = nullptr; }

 private:
  Result<> permit(const wire::Opening& opening, Uid caller) const;
  void identify(LinkId link, wire::Peer peer, wire::Ask ask);
  void submit(LinkId link, const Caller& caller, wire::Ask ask);
  void refuse(LinkId link, const Error& error);

  Server& server_;
  Scheduler* scheduler_;
  Agents& agents_;
  const Uid own_uid_ = ::geteuid();
  RecentAnswers<Caller> callers_;
};

}  // namespace trestle::daemons
