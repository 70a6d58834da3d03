// The controller's side of the node agents: it sends them the scheduler's orders, and passes their reports on.
#pragma once

#include <cstddef>
#include <optional>
#include <string>
#include <unordered_map>
#include <vector>

#include "apps/daemons/controller/server.h"
#include "apps/wire/protocol.h"
#include "trestle/scheduler.h"

namespace trestle::daemons {

/// The two functions of `Executor` run on the scheduler's thread, and all others on the server's.
class Agents final : public Executor {
 public:
  explicit Agents(Server& server) : server_(server) {}

  /// Comes before the server runs. The scheduler launches nothing until a node has joined.
  void attach(Scheduler& scheduler);

  /// The caller has made sure that the peer may pass as a node.
  void join(LinkId link, wire::Join join);
  void await(LinkId link, const wire::AwaitNodes& awaited);

  void dispatch(const Orders& orders) override;
  void halt(const Error& error) override;

  /// Why the scheduler halted, if it did.
  const std::optional<Error>& failure() const { return failure_; }

 private:
  struct Node {
    std::optional<LinkId> link;
    std::string incarnation;
    bool takes_work = false;
  };

  struct Waiter {
    LinkId link;
    std::vector<NodeId> missing;
  };

  Result<NodeId> find(const std::string& name) const;
  void report(LinkId link, Command command, Server::Task on_done = {});
  void take_ends(LinkId link, std::string_view payload);
  void leave(NodeId id, LinkId link);
  void answer_waiters();

  Server& server_;
  Scheduler* scheduler_ = nullptr;
  const Config* config_ = nullptr;  // A scheduler that is being destroyed still dispatches, and must not be called.
  std::unordered_map<std::string, NodeId> ids_;
  std::vector<Node> nodes_;
  std::vector<Waiter> waiters_;
  std::optional<Error> failure_;
};

}  // namespace trestle::daemons
