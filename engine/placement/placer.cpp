#include "engine/placement/placer.h"

#include <algorithm>

#include "engine/placement/carve.h"

namespace trestle::engine {
namespace {

std::uint32_t divide_up(std::uint32_t total, std::uint32_t parts) { return (total + parts - 1) / parts; }

// The share of each node if the job is spread evenly over `nodes`; with 0, the smallest share that a node can have.
Share even_share(const Demand& demand, std::uint32_t nodes) {
  Share share{nodes > 0 && demand.tasks > 0 ? divide_up(demand.tasks, nodes) : demand.min_tasks_per_node};
  for (const DeviceDemand& wanted : demand.devices) {
    share.job_devices.push_back(wanted.per != Per::Job ? 0 : nodes > 0 ? divide_up(wanted.count, nodes) : 1);
  }
  return share;
}

// The partition's nodes that a job may try, in order, and what the allowance has left as it takes them.
class Search {
 public:
  Search(const Demand& demand, const NodeView& nodes, const Allowance* allowance)
      : demand_(demand), nodes_(nodes), allowance_(allowance) {
    if (allowance == nullptr) return;
    left_ = allowance->total;
    uncounted_left_ = allowance->uncounted_nodes;
  }

  // Calls `visit` until it returns true.
  template <class Visit>
  void each_node(const Share& share, Visit visit) const {
    NodeNeed need = demand_.node_need;
    need.cpus = std::max(need.cpus, NodeNeed::of(std::int64_t{share.tasks} * demand_.cpus_per_task, 0, 0).cpus);
    const auto is_optional = [&](NodeId node) {
      return !std::ranges::binary_search(demand_.required_nodes, node) && demand_.may_use(node);
    };
    if (allowance_ != nullptr) {
      for (const NodeId node : allowance_->counted_nodes) {
        if (is_optional(node) && is_open(node) && visit(node)) return;
      }
    }
    if (nodes_.fence != nullptr && nodes_.fence->shortlist != nullptr) {
      for (const NodeId node : *nodes_.fence->shortlist) {
        if (uncounted_left_ > 0 && is_optional(node) && !is_counted(node) && is_open(node) && visit(node)) return;
      }
      return;
    }
    const std::vector<NodeId>& members = nodes_.cluster.partition(demand_.partition).nodes;
    for (auto at = nodes_.index.find(0, need); at && uncounted_left_ > 0; at = nodes_.index.find(*at + 1, need)) {
      const NodeId node = members[*at];
      if (is_optional(node) && !is_counted(node) && visit(node)) return;
    }
  }

  bool is_open(NodeId node) const {
    const auto position = nodes_.cluster.position(node, demand_.partition);
    return position && nodes_.index.may_hold(*position, demand_.node_need);
  }

  std::optional<Grant> try_share(NodeId node, const Share& share) const {
    const Hardware& make = nodes_.cluster.hardware(node);
    if (allowance_ == nullptr) return carve(demand_, share, node, make, nodes_.ledger(node), nullptr);
    Amounts room = *left_;
    room.lower_to(allowance_->per_node);
    return carve(demand_, share, node, make, nodes_.ledger(node), &room);
  }

  // The most of the job that the node could hold. `least` must fit.
  Share largest_share(NodeId node, const Share& least) const {
    const Hardware& make = nodes_.cluster.hardware(node);
    const NodeLedger& ledger = nodes_.ledger(node);
    const Amounts* cap = allowance_ != nullptr ? &allowance_->per_node : nullptr;
    Share most = least;
    most.tasks = std::max(least.tasks, task_capacity(demand_, make, ledger, cap));
    while (most.tasks > least.tasks && !try_share(node, most)) --most.tasks;
    for (std::size_t at = 0; at < demand_.devices.size(); ++at) {
      if (demand_.devices[at].per != Per::Job) continue;
      const DeviceMask free = make.devices_by_tres[demand_.devices[at].tres] & ~ledger.devices;
      std::uint32_t& count = most.job_devices[at] = static_cast<std::uint32_t>(std::popcount(free));
      while (count > least.job_devices[at] && !try_share(node, most)) --count;
    }
    return most;
  }

  // With `times` -1, takes the charge back.
  void charge(const Grant& grant, std::int64_t times = 1) {
    if (allowance_ == nullptr) return;
    left_->add(tres_of(grant, nodes_.cluster.hardware(grant.node)), -times);
    if (!is_counted(grant.node)) uncounted_left_ -= times;
  }

 private:
  bool is_counted(NodeId node) const {
    return allowance_ != nullptr && std::ranges::binary_search(allowance_->counted_nodes, node);
  }

  const Demand& demand_;
  const NodeView& nodes_;
  const Allowance* allowance_;
  std::optional<Amounts> left_;
  std::int64_t uncounted_left_ = max_amount;
};

// Gives every node the same share, on the job's least number of nodes or, for a range, on as many as there are.
Grants place_evenly(const Demand& demand, Search search) {
  const Share share = even_share(demand, demand.min_nodes);
  const std::size_t wanted = demand.wants_most_nodes ? demand.max_nodes : demand.min_nodes;
  Grants grants;
  const auto take = [&](NodeId node) {
    if (auto grant = search.try_share(node, share)) search.charge(grants.emplace_back(std::move(*grant)));
    return grants.size() == wanted;
  };
  for (const NodeId node : demand.required_nodes) {
    if (search.is_open(node)) take(node);
  }
  if (grants.size() < demand.required_nodes.size()) return {};
  if (grants.size() < wanted) search.each_node(share, take);
  if (grants.size() < demand.min_nodes) grants.clear();
  return grants;
}

// Gathers nodes until they can hold the job between them, and then deals out its tasks and devices.
class UnevenPlacement {
 public:
  UnevenPlacement(const Demand& demand, Search search)
      : demand_(demand), search_(std::move(search)), least_(even_share(demand, 0)), whole_(even_share(demand, 1)) {
    capacity_.job_devices.resize(demand.devices.size());
  }

  Grants run() {
    for (const NodeId node : demand_.required_nodes) {
      if (!search_.is_open(node) || !consider(node)) return {};
    }
    const std::size_t wanted = demand_.wants_most_nodes ? demand_.max_nodes : demand_.min_nodes;
    const auto is_enough = [&] { return picks_.size() >= wanted && holds_the_job(); };
    if (!is_enough()) search_.each_node(least_, [&](NodeId node) { return consider(node) && is_enough(); });
    return picks_.size() >= demand_.min_nodes && holds_the_job() ? deal() : Grants();
  }

 private:
  struct Pick {
    Grant least;
    Share most;
  };

  // Devices are scarcer than CPUs, so they decide which of two nodes is the better.
  static auto strength(const Pick& pick) { return std::tie(pick.most.job_devices, pick.most.tasks); }

  bool holds_the_job() const {
    return capacity_.tasks >= demand_.tasks &&
           std::ranges::equal(capacity_.job_devices, whole_.job_devices, std::greater_equal());
  }

  void count(const Pick& pick, int times) {
    search_.charge(pick.least, times);
    capacity_.tasks += pick.most.tasks * static_cast<std::uint32_t>(times);
    for (std::size_t at = 0; at < capacity_.job_devices.size(); ++at) {
      capacity_.job_devices[at] += pick.most.job_devices[at] * static_cast<std::uint32_t>(times);
    }
  }

  // Adds the node. If the job has its most nodes already, the weakest makes way for a stronger one.
  bool consider(NodeId node) {
    auto least = search_.try_share(node, least_);
    if (!least) return false;
    Pick pick{std::move(*least), search_.largest_share(node, least_)};
    if (picks_.size() == demand_.max_nodes) {
      const auto first_optional = picks_.begin() + std::ssize(demand_.required_nodes);
      const auto weakest = std::ranges::min_element(first_optional, picks_.end(), std::less(), strength);
      if (weakest == picks_.end() || !(strength(*weakest) < strength(pick))) return false;
      count(*weakest, -1);
      picks_.erase(weakest);
    }
    count(picks_.emplace_back(std::move(pick)), 1);
    return true;
  }

  // Each node takes what it can, as long as the least share is left for each of the others.
  Grants deal() {
    for (const Pick& pick : picks_) search_.charge(pick.least, -1);
    Grants grants;
    Share left = whole_;
    for (const Pick& pick : picks_) {
      const auto later_nodes = static_cast<std::uint32_t>(picks_.size() - grants.size() - 1);
      Share share = least_;
      if (demand_.tasks > 0) share.tasks = std::min(pick.most.tasks, left.tasks - later_nodes * least_.tasks);
      left.tasks -= share.tasks;
      for (std::size_t at = 0; at < share.job_devices.size(); ++at) {
        if (demand_.devices[at].per != Per::Job) continue;
        share.job_devices[at] = std::min(pick.most.job_devices[at], left.job_devices[at] - later_nodes);
        left.job_devices[at] -= share.job_devices[at];
      }
      auto grant = search_.try_share(pick.least.node, share);
      if (!grant) return {};
      search_.charge(grants.emplace_back(std::move(*grant)));
    }
    return grants;
  }

  const Demand& demand_;
  Search search_;
  Share least_;
  Share whole_;
  Share capacity_;
  std::vector<Pick> picks_;
};

}  // namespace

Grants place(const Demand& demand, const NodeView& nodes, const Allowance* allowance) {
  const auto by_job = [](const DeviceDemand& wanted) { return wanted.per == Per::Job; };
  const auto divides = [&](const DeviceDemand& wanted) {
    return !by_job(wanted) || wanted.count % demand.min_nodes == 0;
  };
  const bool has_totals = demand.tasks > 0 || std::ranges::any_of(demand.devices, by_job);
  const bool can_be_even = !has_totals || (!demand.wants_most_nodes && demand.tasks % demand.min_nodes == 0 &&
                                           std::ranges::all_of(demand.devices, divides));
  Grants grants;
  if (can_be_even) grants = place_evenly(demand, Search(demand, nodes, allowance));
  if (grants.empty() && has_totals && demand.max_nodes > 1) {
    grants = UnevenPlacement(demand, Search(demand, nodes, allowance)).run();
  }
  if (grants.size() > 1) std::ranges::sort(grants, {}, &Grant::node);
  return grants;
}

std::optional<Grant> place_after(const Grant& previous, const Demand& demand, const NodeView& nodes) {
  const Share share = even_share(demand, 1);
  const auto try_node = [&](NodeId node) {
    return carve(demand, share, node, nodes.cluster.hardware(node), nodes.ledger(node), nullptr);
  };
  std::optional<Grant> grant = try_node(previous.node);
  if (grant || !demand.required_nodes.empty()) return grant;
  const std::vector<NodeId>& members = nodes.cluster.partition(demand.partition).nodes;
  for (auto at = nodes.cluster.position(previous.node, demand.partition);
       !grant && (at = nodes.index.find(*at + 1, demand.node_need));) {
    if (demand.may_use(members[*at])) grant = try_node(members[*at]);
  }
  return grant;
}

bool holds_least_share(const Demand& demand, NodeId node, const Hardware& make, const NodeLedger& ledger) {
  return carve(demand, even_share(demand, demand.max_nodes == 1 ? 1 : 0), node, make, ledger, nullptr).has_value();
}

std::uint32_t task_capacity(const Demand& demand, const Hardware& make, const NodeLedger& ledger, const Amounts* cap) {
  const auto within_cap = [&](TresId tres, std::int64_t free) { return cap ? std::min(free, (*cap)[tres]) : free; };
  std::int64_t cpus = within_cap(cpu_tres, ledger.free_cpus(make));
  if (demand.memory.per_cpu) {
    const Mebibytes memory = within_cap(memory_tres, std::min(ledger.free_memory(make), make.memory));
    cpus = std::min(cpus, memory / *demand.memory.per_cpu);
  }
  std::int64_t tasks = (cpus - cpus % make.cpus_per_unit) / demand.cpus_per_task;
  for (const DeviceDemand& wanted : demand.devices) {
    if (wanted.per != Per::Task) continue;
    const int free = std::popcount(make.devices_by_tres[wanted.tres] & ~ledger.devices);
    tasks = std::min(tasks, within_cap(wanted.tres, free) / wanted.count);
  }
  return static_cast<std::uint32_t>(std::clamp<std::int64_t>(tasks, 0, demand.max_tasks_per_node));
}

}  // namespace trestle::engine
