// Random requests on small random clusters, beside a search of every set of nodes with arithmetic of its own.
#include <gtest/gtest.h>

#include <random>
#include <utility>

#include "tests/engine/floor.h"
#include "trestle/detail/concat.h"

namespace trestle::test {
namespace {

using namespace engine;

class Trial {
 public:
  static constexpr std::uint32_t node_count = 6;

  explicit Trial(std::uint32_t seed) : random_(seed), floor(make_site()) {
    for (std::uint32_t jobs = below(9); jobs > 0; --jobs) {
      floor.start({.cpus_per_task = 1 + below(4),
                   .memory_per_node = 1 + below(3000),
                   .gres = {{"gpu", "", below(2) * below(3)}},
                   .required_nodes = concat("n", below(node_count))});
    }
  }

  std::uint32_t below(std::uint32_t bound) { return static_cast<std::uint32_t>(random_() % bound); }

  Resources request() {
    Resources asked{.memory_per_cpu = 1 + below(700)};
    if (below(2) == 0) asked.min_nodes = 1 + below(4);
    if (asked.min_nodes > 0 && below(4) == 0) asked.max_nodes = asked.min_nodes + below(3);
    if (below(2) == 0) asked.tasks = asked.min_nodes + 1 + below(12);
    if (below(3) == 0) asked.gres = {{"gpu", "", 1 + below(3), static_cast<Per>(below(3))}};
    if (!asked.gres.empty() && asked.gres[0].per == Per::Job) asked.gres[0].count += below(5);
    (!asked.gres.empty() && below(3) == 0 ? asked.cpus_per_gpu : asked.cpus_per_task) = 1 + below(2);
    if (below(2) == 0) asked.constraint = std::array{"a", "a|b", "[a|b]", "a*2", "[a*1&b*2]", "b*1"}[below(6)];
    if (below(8) == 0) asked.required_nodes = concat("n", below(node_count));
    if (below(8) == 0) asked.excluded_nodes = concat("n", below(node_count));
    if (below(6) == 0) asked.threads_per_core = 1;
    if (below(5) == 0) asked.switches = 1 + below(2);
    asked.contiguous = below(6) == 0;
    return asked;
  }

  // Of the nodes in `set`, a bit for each.
  bool suits(const Resources& asked, std::uint32_t set) const {
    const auto named = [](const std::string& name) { return name.empty() ? 0 : 1U << (name[1] - '0'); };
    if ((named(asked.required_nodes) & ~set) != 0 || (named(asked.excluded_nodes) & set) != 0) return false;
    if (asked.contiguous && !std::has_single_bit((set >> std::countr_zero(set)) + 1)) return false;
    const auto leaves = std::ranges::count_if(leaves_, [&](std::uint32_t leaf) { return (leaf & set) != 0; });
    if (asked.switches > 0 && leaves > asked.switches) return false;
    const std::uint32_t a = with_a_ & set;
    const std::uint32_t b = with_b_ & set;
    const std::map<std::string, bool> verdicts = {
        {"", true},
        {"a", a == set},
        {"a|b", (a | b) == set},
        {"[a|b]", a == set || b == set},
        {"a*2", std::popcount(a) >= 2},
        {"b*1", b != 0},
        {"[a*1&b*2]", a != 0 && std::popcount(b) >= 2 && std::popcount(a | b) >= 3}};
    return verdicts.at(asked.constraint);
  }

  // The CPUs and memory of a share.
  std::pair<std::uint32_t, Mebibytes> size(const Resources& asked, NodeId node, std::uint32_t tasks,
                                           std::uint32_t devices) const {
    const std::uint32_t threads = floor.cluster.node(node).threads_per_core;
    const std::uint32_t used = asked.threads_per_core > 0 ? 1 : threads;
    const std::uint32_t cpus = std::max(tasks * std::max(asked.cpus_per_task, 1U), devices * asked.cpus_per_gpu);
    const std::uint32_t cores = (cpus + used - 1) / used;
    return {cores * threads, *asked.memory_per_cpu * cores * used};
  }

  // The most nodes that the job can have, or 0.
  std::size_t search(const Resources& asked, const Demand& demand) const {
    std::size_t most = 0;
    for (std::uint32_t set = 1; set < 1U << node_count; ++set) {
      const auto count = static_cast<std::uint32_t>(std::popcount(set));
      if (count <= most || count < std::max(asked.min_nodes, 1U) || count > demand.max_nodes) continue;
      if (suits(asked, set) && can_deal(asked, set, asked.tasks > 0 ? asked.tasks : count, gpus_by_job(asked)))
        most = count;
    }
    return most;
  }

  static std::uint32_t gpus_by_job(const Resources& asked) {
    return !asked.gres.empty() && asked.gres[0].per == Per::Job ? asked.gres[0].count : 0;
  }

  static std::uint32_t gpus_on_node(const Resources& asked, std::uint32_t tasks, std::uint32_t of_the_job) {
    if (asked.gres.empty() || asked.gres[0].per == Per::Job) return of_the_job;
    return asked.gres[0].count * (asked.gres[0].per == Per::Task ? tasks : 1);
  }

 private:
  bool can_deal(const Resources& asked, std::uint32_t set, std::uint32_t tasks, std::uint32_t devices) const {
    if (set == 0) return tasks == 0 && devices == 0;
    const auto node = static_cast<NodeId>(std::countr_zero(set));
    const NodeConfig& config = floor.cluster.node(node);
    const NodeLedger& ledger = floor.ledgers[node];
    for (std::uint32_t own_tasks = 1; own_tasks <= std::min(tasks, config.cpus); ++own_tasks) {
      for (std::uint32_t own = gpus_by_job(asked) > 0 ? 1 : 0; own <= devices; ++own) {
        const std::uint32_t taken = gpus_on_node(asked, own_tasks, own);
        const auto [cpus, memory] = size(asked, node, own_tasks, taken);
        if (ledger.cpus + cpus > config.cpus || ledger.memory + memory > config.memory ||
            static_cast<std::uint32_t>(std::popcount(ledger.devices)) + taken > config.devices.size())
          break;
        if (can_deal(asked, set & (set - 1), tasks - own_tasks, devices - own)) return true;
      }
    }
    return false;
  }

  Config make_site() {
    Config config{.partitions = {{.name = "p"}}, .gres_types = {"gpu"}};
    with_a_ = below(64) | 1U << below(node_count);
    with_b_ = below(64) | 1U << below(node_count);
    if (below(2) == 0) config.switches = {{"x"}, {"y"}, {"z"}, {"top", {}, {0, 1, 2}}};
    for (std::uint32_t id = 0; id < node_count; ++id) {
      NodeConfig node{.name = concat("n", id), .sockets = 2, .cores_per_socket = 1 + below(3), .memory = 4000};
      node.threads_per_core = 1 + below(2);
      node.cpus = node.sockets * node.cores_per_socket * node.threads_per_core;
      node.weight = below(4) / 3;
      node.devices.resize(std::size_t{2} * below(3), {"gpu"});
      if ((with_a_ >> id & 1U) != 0) node.features.emplace_back("a");
      if ((with_b_ >> id & 1U) != 0) node.features.emplace_back("b");
      config.nodes.push_back(node);
      config.partitions[0].nodes.push_back(NodeId{id});
      if (config.switches.empty()) continue;
      const std::uint32_t leaf = id % 2 == 0 ? id / 2 : below(3);
      config.switches[leaf].nodes.push_back(NodeId{id});
      leaves_[leaf] |= 1U << id;
    }
    return config;
  }

  std::mt19937 random_;
  std::uint32_t with_a_ = 0;
  std::uint32_t with_b_ = 0;
  std::array<std::uint32_t, 3> leaves_{};

 public:
  Floor floor;
};

void expect_satisfied(const Trial& trial, const Resources& asked, const Demand& demand, const Grants& grants) {
  const Floor& floor = trial.floor;
  std::uint32_t set = 0;
  std::uint32_t tasks = 0;
  std::uint32_t devices = 0;
  for (const Grant& grant : grants) {
    const auto own = static_cast<std::uint32_t>(std::popcount(grant.devices));
    set |= 1U << raw(grant.node);
    tasks += grant.tasks;
    devices += own;
    EXPECT_TRUE(floor.ledgers[grant.node].has_room_for(grant, floor.cluster.hardware(grant.node)));
    EXPECT_EQ(own, Trial::gpus_on_node(asked, grant.tasks, Trial::gpus_by_job(asked) > 0 ? own : 0));
    EXPECT_EQ(std::pair(grant.cpus, grant.memory), trial.size(asked, grant.node, grant.tasks, own));
    EXPECT_EQ(grant.units.count() * floor.cluster.node(grant.node).threads_per_core, grant.cpus);
    EXPECT_TRUE(demand.may_use(grant.node));
    EXPECT_TRUE(std::cmp_less_equal(demand.node_need.cpus, grant.cpus) && demand.node_need.memory <= grant.memory &&
                std::cmp_less_equal(demand.node_need.devices, own));
  }
  EXPECT_EQ(std::popcount(set), grants.size());
  EXPECT_GE(grants.size(), asked.min_nodes);
  if (asked.min_nodes > 0) {
    EXPECT_LE(grants.size(), std::max(asked.min_nodes, asked.max_nodes));
  }
  EXPECT_TRUE(trial.suits(asked, set));
  EXPECT_EQ(tasks, asked.tasks > 0 ? asked.tasks : grants.size());
  if (Trial::gpus_by_job(asked) > 0) {
    EXPECT_EQ(devices, Trial::gpus_by_job(asked));
  }
  const Footprint taken = footprint_of(grants, demand, floor.cluster);
  for (TresId tres = 0; tres < floor.cluster.tres().size(); ++tres) {
    EXPECT_LE(demand.least.total[tres], taken.total[tres]);
    EXPECT_LE(demand.least.per_node[tres], taken.per_node[tres]);
  }
}

constexpr std::uint32_t seeds = 400;

TEST(Placement, SatisfiesEveryRequestThatSomeNodesCan) {
  int placed = 0;
  for (std::uint32_t seed = 0; seed < seeds && !HasFailure(); ++seed) {
    Trial trial(seed);
    for (int step = 0; step < 20 && !HasFailure(); ++step) {
      SCOPED_TRACE(concat("seed ", seed, ", step ", step));
      const Resources asked = trial.request();
      const auto demand = trial.floor.demands.derive(asked, PartitionId{});
      if (!demand) {
        if (asked.min_nodes > 0) {
          EXPECT_EQ(trial.search(asked, {.max_nodes = std::max(asked.min_nodes, asked.max_nodes)}), 0);
        }
        continue;
      }
      const Grants grants = trial.floor.place(**demand);
      const std::size_t most = trial.search(asked, **demand);
      EXPECT_EQ(grants.empty(), most == 0);
      if (grants.empty()) continue;
      ++placed;
      expect_satisfied(trial, asked, **demand, grants);
      if ((*demand)->wants_most_nodes) {
        EXPECT_EQ(grants.size(), most);
      }
    }
  }
  EXPECT_GT(placed, seeds * 4);
}

// Shows a floor's ledgers by their counts alone, and the nodes off its list as full.
struct CountingFence : Fence {
  CountingFence(const Floor& floor, const std::vector<NodeId>& list) {
    for (std::uint32_t node = 0; node < Trial::node_count; ++node) {
      NodeLedger& ledger = ledgers.emplace_back(floor.ledgers[NodeId{node}]);
      ledger.units = {};
      if (std::ranges::count(list, NodeId{node}) == 0) ledger.cpus = max_cpus_per_node;
    }
  }
  const NodeLedger& ledger(NodeId node) const override { return ledgers[raw(node)]; }

  std::vector<NodeLedger> ledgers;
};

TEST(Placement, SeesNodesOnlyThroughTheFence) {
  for (std::uint32_t seed = 0; seed < seeds; ++seed) {
    Trial trial(seed);
    const Floor idle(trial.floor.cluster.config());
    std::vector<NodeId> list = idle.cluster.partition(PartitionId{}).nodes;
    list.erase(list.begin() + trial.below(Trial::node_count));
    CountingFence fence(trial.floor, list);
    for (std::uint32_t node = 0; node < Trial::node_count; ++node) {
      trial.floor.ledgers.edit(NodeId{node}).cpus =
          std::min(fence.ledgers[node].cpus, idle.cluster.node(NodeId{node}).cpus);
    }
    for (int step = 0; step < 6; ++step) {
      const auto demand = trial.floor.demands.derive(trial.request(), PartitionId{});
      if (!demand) continue;
      fence.shortlist = step % 2 == 0 ? &list : nullptr;
      ASSERT_EQ(place(**demand, {idle.cluster, idle.ledgers, idle.index(), &fence}).empty(),
                trial.floor.place(**demand).empty())
          << "seed " << seed << ", step " << step;
    }
  }
}

TEST(Placement, AnArraysNextTaskGoesWhereAJobWould) {
  int followers = 0;
  for (std::uint32_t seed = 0; seed < 3 * seeds; ++seed) {
    Trial trial(seed);
    Floor& floor = trial.floor;
    Resources asked = trial.request();
    asked.min_nodes = asked.max_nodes = 0;
    asked.tasks %= 3;
    if (seed % 3 == 0) asked.prefer = "b";
    const auto demand = floor.demands.derive(asked, PartitionId{});
    const NodeIndex stale = floor.index();
    for (Grants grants = floor.start(asked); grants.size() == 1; ++followers) {
      const auto next = place_after(grants[0], **demand, {floor.cluster, floor.ledgers, stale});
      const auto fresh = place_after(grants[0], **demand, {floor.cluster, floor.ledgers, floor.index()});
      grants = floor.start(asked);
      for (const auto& grant : {next, fresh}) {
        ASSERT_EQ(grant.has_value(), grants.size() == 1) << "seed " << seed;
        ASSERT_TRUE(!grant || (grant->node == grants[0].node && grant->units == grants[0].units)) << "seed " << seed;
      }
    }
  }
  EXPECT_GT(followers, seeds);
}

}  // namespace
}  // namespace trestle::test
