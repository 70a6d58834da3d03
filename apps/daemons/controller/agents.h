// The controller's side of the node agents: it sends them the scheduler's orders, and passes their reports on.
#pragma once

#include <mutex>
#include <optional>
#include <string>
#include <unordered_map>
#include <unordered_set>
#include <vector>

#include "apps/daemons/controller/core.h"

namespace trestle::daemons {

/// `dispatch` runs on the scheduler's thread, and all else on the server's.
class Agents {
 public:
  explicit Agents(Core& core) : core_(core) {}

  /// Follows each opening of a scheduler, ahead of any other request. It reports the agents that are connected, so that
  /// their nodes never show as down, and dismisses those whose nodes have gone.
  void attach();

  /// The caller has made sure that the peer may pass as a node.
  void join(LinkId link, wire::Join join);

  /// Answers `Done` once all these nodes take work.
  void await(LinkId link, std::vector<std::string> names);

  /// Their jobs run on.
  void dismiss_all();

  void dispatch(const Orders& orders);

 private:
  struct Agent {
    LinkId link;
    std::string incarnation;
    std::unordered_set<RunId> runs;  // Those that it has or will get, until their ends are acknowledged.
    bool takes_work = false;
  };

  struct Delivery {
    std::string node;
    std::string frames;
    std::vector<RunId> runs;
  };

  struct Waiter {
    LinkId link;
    std::vector<std::string> missing;
  };

  Result<NodeId> find(const std::string& name) const;
  Agent* agent_at(const std::string& name, LinkId link);
  void deliver();
  void report(LinkId link, Command command, Server::Task on_done = {});
  void take_ends(const std::string& name, LinkId link, std::string_view payload);
  void leave(const std::string& name, LinkId link);
  void retire(const std::string& name, const Agent& agent);
  void answer_waiters();

  Core& core_;
  std::unordered_map<std::string, NodeId> ids_;
  std::unordered_map<std::string, Agent> agents_;
  std::vector<Waiter> waiters_;
  std::mutex outbox_mutex_;
  std::vector<Delivery> outbox_;
};

}  // namespace trestle::daemons
