// Tracks which agent serves each node, and turns a round's orders into frames.
#include "apps/daemons/controller/agents.h"

#include <algorithm>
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
  void add(const Launch& launch, const Site& site) {
    const Config& config = site.config;
    runs_.push_back(launch.run);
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
      batch_.kill_wait = site.daemons.kill_wait;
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

  std::vector<RunId> take_runs() { return std::move(runs_); }

  std::string take_frames() {
    seal_batch();
    if (!signals_.kills.empty()) frames_ += wire::to_frame<NodeMessage>(std::move(signals_));
    return std::move(frames_);
  }

 private:
  void seal_batch() {
    if (!batch_.runs.empty()) frames_ += wire::to_frame<NodeMessage>(std::exchange(batch_, {}));
  }

  std::string frames_;
  std::vector<RunId> runs_;
  JobId array_id_{};
  wire::StartRuns batch_;
  wire::SignalRuns signals_;
};

}  // namespace

void Agents::attach() {
  ids_.clear();
  const std::vector<NodeConfig>& nodes = core_.site.config.nodes;
  for (std::uint32_t id = 0; id < nodes.size(); ++id) ids_.emplace(nodes[id].name, NodeId{id});
  deliver();  // The last orders of the scheduler before.

  std::vector<Request> reports;
  for (auto entry = agents_.begin(); entry != agents_.end();) {
    const auto& [name, agent] = *entry;
    if (const Result<NodeId> id = find(name)) {
      reports.push_back({Caller(), ReportNode{*id, true, agent.incarnation, {agent.runs.begin(), agent.runs.end()}}});
      ++entry;
    } else {
      retire(name, agent);
      entry = agents_.erase(entry);
    }
  }
  if (!reports.empty()) core_.scheduler->send(std::move(reports), [](const std::vector<Reply>&) {});
}

void Agents::join(LinkId link, wire::Join join) {
  const Result<NodeId> id = find(join.node);
  if (!id) return core_.refuse(link, id.error());
  const std::string& name = join.node;
  // An agent dials only when it has no connection, so an older one is dead, whether or not that has been noticed.
  if (const auto older = agents_.extract(name)) {
    core_.refuse(older.mapped().link, {.detail = "another agent took this node"});
  }
  agents_.emplace(name, Agent{link, join.incarnation, {join.runs.begin(), join.runs.end()}});

  core_.server.keep(
      link, [this, name, link](std::string_view payload) { take_ends(name, link, payload); },
      [this, name, link] { leave(name, link); });
  log(concat("node ", name, " joined with ", join.runs.size(), " runs"));
  report(link, ReportNode{*id, true, std::move(join.incarnation), std::move(join.runs)}, [this, name, link] {
    if (Agent* agent = agent_at(name, link)) agent->takes_work = true;
    answer_waiters();
  });
}

void Agents::await(LinkId link, std::vector<std::string> names) {
  for (const std::string& name : names) {
    if (const Result<NodeId> id = find(name); !id) return core_.refuse(link, id.error());
  }
  waiters_.push_back({link, std::move(names)});
  answer_waiters();
}

void Agents::dismiss_all() {
  deliver();
  for (const auto& [name, agent] : std::exchange(agents_, {})) {
    core_.server.finish(agent.link, wire::to_frame<NodeMessage>(wire::Dismissal{"the cluster is being shut down"}));
  }
}

void Agents::dispatch(const Orders& orders) {
  std::map<NodeId, Parcel> parcels;
  for (const Launch& launch : orders.launches) parcels[launch.placements.front().node].add(launch, core_.site);
  for (const Kill& kill : orders.kills) parcels[kill.node].add(kill);
  for (auto& [node, parcel] : parcels) {
    Delivery delivery{core_.site.config.nodes[raw(node)].name, parcel.take_frames(), parcel.take_runs()};
    const std::lock_guard lock(outbox_mutex_);
    outbox_.push_back(std::move(delivery));
  }
  core_.server.post([this] { deliver(); });
}

Result<NodeId> Agents::find(const std::string& name) const {
  if (const auto id = ids_.find(name); id != ids_.end()) return id->second;
  return fail(concat("the controller knows no node ", name, "; `scontrol reconfigure` has it read slurm.conf again"));
}

Agents::Agent* Agents::agent_at(const std::string& name, LinkId link) {
  const auto entry = agents_.find(name);
  return entry != agents_.end() && entry->second.link == link ? &entry->second : nullptr;
}

void Agents::deliver() {
  std::vector<Delivery> deliveries;
  {
    const std::lock_guard lock(outbox_mutex_);
    deliveries.swap(outbox_);
  }
  for (Delivery& delivery : deliveries) {
    // Orders for a node that is away are dropped: the scheduler repeats them when it joins again.
    const auto entry = agents_.find(delivery.node);
    if (entry == agents_.end()) continue;
    entry->second.runs.insert(delivery.runs.begin(), delivery.runs.end());
    core_.server.send(entry->second.link, std::move(delivery.frames));
  }
}

// The answer is posted after the orders, so an agent never sees a launch after its end was acknowledged.
void Agents::report(LinkId link, Command command, Server::Task on_done) {
  core_.ask({Caller(), std::move(command)}, [this, link, on_done = std::move(on_done)](Reply reply) {
    if (const Result<Done> done = expect<Done>(std::move(reply)); !done) return core_.refuse(link, done.error());
    core_.server.send(link, wire::to_frame<NodeMessage>(Done()));
    if (on_done) on_done();
  });
}

void Agents::take_ends(const std::string& name, LinkId link, std::string_view payload) {
  Result<ReportEnds> ends = wire::from_frame<ReportEnds>(payload);
  if (!ends) return core_.refuse(link, ends.error());
  std::vector<RunId> runs(ends->ends.size());
  std::ranges::transform(ends->ends, runs.begin(), &RunEnd::run);
  report(link, std::move(*ends), [this, name, link, runs = std::move(runs)] {
    Agent* agent = agent_at(name, link);
    if (agent == nullptr) return;
    for (const RunId run : runs) agent->runs.erase(run);
  });
}

void Agents::leave(const std::string& name, LinkId link) {
  if (agent_at(name, link) == nullptr) return;
  log(concat("node ", name, " left"));
  report(link, ReportNode{ids_.at(name), false, std::move(agents_.extract(name).mapped().incarnation)});
}

// The scheduler has ended the node's runs as failed, and can give no order to a node that it does not know.
void Agents::retire(const std::string& name, const Agent& agent) {
  log(concat("node ", name, " was removed, with ", agent.runs.size(), " runs"));
  wire::SignalRuns signals;
  for (const RunId run : agent.runs) signals.kills.push_back({.run = run, .cause = KillCause::NodeFailed});
  core_.server.finish(agent.link,
                      wire::to_frame<NodeMessage>(std::move(signals)) +
                          wire::to_frame<NodeMessage>(wire::Dismissal{"this node was removed from slurm.conf"}));
}

void Agents::answer_waiters() {
  const auto takes_work = [&](const std::string& name) {
    const auto entry = agents_.find(name);
    return entry != agents_.end() && entry->second.takes_work;
  };
  for (Waiter& waiter : waiters_) {
    while (!waiter.missing.empty() && takes_work(waiter.missing.back())) waiter.missing.pop_back();
    if (waiter.missing.empty()) core_.confirm(waiter.link);
  }
  std::erase_if(waiters_,
                [&](const Waiter& waiter) { return waiter.missing.empty() || !core_.server.is_open(waiter.link); });
}

}  // namespace trestle::daemons
