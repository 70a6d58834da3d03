// Tracks which agent serves each node, and turns a round's orders into frames.
#include "apps/daemons/controller/agents.h"

#include <map>

#include "apps/daemons/common/daemon.h"
#include "apps/daemons/controller/job_variables.h"

namespace trestle::daemons {
namespace {

using wire::NodeMessage;

constexpr std::size_t max_runs_per_message = 256;

// One round's orders for one node.
class Parcel {
 public:
  void add(const Launch& launch, const Config& config) {
    const bool shares_program = launch.array && launch.array_id == array_id_;
    if (!shares_program || batch_.runs.size() == max_runs_per_message) {
      seal_batch();
      array_id_ = launch.array_id;
      batch_ = {launch.uid,
                launch.gid,
                std::string(launch.user),
                *launch.program,
                std::string(launch.script),
                std::string(launch.environment)};
    }
    const PatternValues values{launch.id,
                               launch.array_id,
                               launch.array ? std::optional(launch.index) : std::nullopt,
                               launch.settings->name,
                               launch.user,
                               config.nodes[raw(launch.placements.front().node)].name};
    batch_.runs.push_back(
        {launch.run, launch.id, stream_paths(*launch.program, values), job_variables(launch, config)});
  }

  void add(const Kill& kill) { signals_.kills.push_back(kill); }

  std::string frames() && {
    seal_batch();
    if (!signals_.kills.empty()) frames_ += wire::to_frame<NodeMessage>(std::move(signals_));
    return std::move(frames_);
  }

 private:
  void seal_batch() {
    if (!batch_.runs.empty()) frames_ += wire::to_frame<NodeMessage>(std::exchange(batch_, {}));
  }

  std::string frames_;
  JobId array_id_{};
  wire::StartRuns batch_;
  wire::SignalRuns signals_;
};

}  // namespace

void Agents::attach(Scheduler& scheduler) {
  scheduler_ = &scheduler;
  config_ = &scheduler.config();
  const std::vector<NodeConfig>& nodes = config_->nodes;
  nodes_.resize(nodes.size());
  for (std::uint32_t id = 0; id < nodes.size(); ++id) ids_.emplace(nodes[id].name, NodeId{id});
}

void Agents::join(LinkId link, wire::Join join) {
  const Result<NodeId> found = find(join.node);
  if (!found) return server_.finish(link, wire::to_frame<NodeMessage>(found.error()));
  const NodeId id = *found;
  // An agent dials only when it has no connection, so an older one is dead, whether or not that has been noticed.
  const Node older = std::exchange(nodes_[raw(id)], {link, join.incarnation});
  if (older.link) {
    server_.finish(*older.link, wire::to_frame<NodeMessage>(Error{.detail = "another agent took this node"}));
  }

  server_.keep(
      link, [this, link](std::string_view payload) { take_ends(link, payload); },
      [this, id, link] { leave(id, link); });
  log(concat("node ", join.node, " joined with ", join.runs.size(), " runs"));
  report(link, ReportNode{id, true, std::move(join.incarnation), std::move(join.runs)}, [this, id, link] {
    Node& node = nodes_[raw(id)];
    if (node.link == link) node.takes_work = true;
    answer_waiters();
  });
}

void Agents::await(LinkId link, const wire::AwaitNodes& awaited) {
  Waiter waiter{link};
  for (const std::string& name : awaited.names) {
    const Result<NodeId> id = find(name);
    if (!id) return server_.finish(link, wire::to_frame<Reply>(id.error()));
    waiter.missing.push_back(*id);
  }
  waiters_.push_back(std::move(waiter));
  answer_waiters();
}

void Agents::dispatch(const Orders& orders) {
  std::map<NodeId, Parcel> parcels;
  for (const Launch& launch : orders.launches) parcels[launch.placements.front().node].add(launch, *config_);
  for (const Kill& kill : orders.kills) parcels[kill.node].add(kill);
  for (auto& [node, parcel] : parcels) {
    // Orders for a node that is away are dropped: the scheduler repeats them when it joins again.
    server_.post([this, id = node, frames = std::move(parcel).frames()]() mutable {
      if (const std::optional<LinkId> link = nodes_[raw(id)].link) server_.send(*link, std::move(frames));
    });
  }
}

void Agents::halt(const Error& error) {
  server_.post([this, error] {
    failure_ = error;
    server_.stop();
  });
}

Result<NodeId> Agents::find(const std::string& name) const {
  if (const auto id = ids_.find(name); id != ids_.end()) return id->second;
  return fail(concat("the controller knows no node ", name, "; it reads slurm.conf when it starts"));
}

// The answer takes the same queue as the orders, so an agent never sees a launch after its end was acknowledged.
void Agents::report(LinkId link, Command command, Server::Task on_done) {
  scheduler_->send({Caller(), std::move(command)}, [this, link, on_done = std::move(on_done)](Reply reply) {
    server_.post([this, link, on_done, done = expect<Done>(std::move(reply))] {
      if (!done) return server_.finish(link, wire::to_frame<NodeMessage>(done.error()));
      server_.send(link, wire::to_frame<NodeMessage>(Done()));
      if (on_done) on_done();
    });
  });
}

void Agents::take_ends(LinkId link, std::string_view payload) {
  Result<ReportEnds> ends = wire::from_frame<ReportEnds>(payload);
  if (!ends) return server_.finish(link, wire::to_frame<NodeMessage>(ends.error()));
  report(link, std::move(*ends));
}

void Agents::leave(NodeId id, LinkId link) {
  if (nodes_[raw(id)].link != link) return;
  log(concat("node ", config_->nodes[raw(id)].name, " left"));
  report(link, ReportNode{id, false, std::exchange(nodes_[raw(id)], {}).incarnation});
}

void Agents::answer_waiters() {
  for (Waiter& waiter : waiters_) {
    std::vector<NodeId>& missing = waiter.missing;
    while (!missing.empty() && nodes_[raw(missing.back())].takes_work) missing.pop_back();
    if (missing.empty()) server_.finish(waiter.link, wire::to_frame<Reply>(Done()));
  }
  std::erase_if(waiters_,
                [&](const Waiter& waiter) { return waiter.missing.empty() || !server_.is_open(waiter.link); });
}

}  // namespace trestle::daemons
