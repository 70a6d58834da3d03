// Which nodes, cores and devices a request gets.
#include <gtest/gtest.h>

#include "engine/placement/placer.h"
#include "tests/support/workload.h"
#include "trestle/detail/concat.h"

namespace trestle::test {
namespace {

using namespace engine;

// The first partition of a cluster, and what is in use there.
struct Floor {
  explicit Floor(Config config) : cluster(std::move(config)) {}

  Grants place(const Resources& asked) {
    const auto demand = demands.derive(asked, PartitionId{});
    if (!demand) return {};
    const std::vector<NodeId>& nodes = cluster.partition(PartitionId{}).nodes;
    NodeIndex index(nodes.size());
    for (std::uint32_t at = 0; at < nodes.size(); ++at) index.open(at, ledgers[nodes[at]], cluster.hardware(nodes[at]));
    return engine::place(**demand, {cluster, ledgers, index});
  }

  Cluster cluster;
  DemandBook demands{cluster};
  NodeLedgers ledgers = NodeLedgers(cluster.node_count());
};

TEST(Placement, DealsOutTasksAndDevices) {
  // For each node: tasks, CPUs and the mask of devices.
  const std::vector<std::pair<Resources, std::string>> rows = {
      {{}, "1/1/0 "},
      {{.min_cpus = 4}, "1/4/0 "},
      {{.tasks = 8}, "8/8/0 "},
      {{.tasks = 9}, "8/8/0 1/1/0 "},
      {{.min_nodes = 2, .tasks = 4}, "2/2/0 2/2/0 "},
      {{.min_nodes = 2, .max_nodes = 3}, "1/1/0 1/1/0 1/1/0 "},
      {{.tasks = 6, .tasks_per_node = 3, .cpus_per_task = 2}, "3/6/0 3/6/0 "},
      {{.exclusive = true}, "1/8/15 "},
      {{.gres = {{"gpu", "v100", 2}}}, "1/1/12 "},
      {{.tasks = 3, .gres = {{"gpu", "", 1, Per::Task}}}, "3/3/7 "},
      {{.gres = {{"gpu", "a100", 3, Per::Job}}}, "1/1/3 1/1/1 "},
      {{.gres = {{"gpu", "a100", 3}}}, ""},
  };
  Floor floor(small_cluster());
  for (const auto& [asked, expected] : rows) {
    std::string shares;
    for (const Grant& grant : floor.place(asked))
      shares += concat(grant.tasks, "/", grant.cpus, "/", grant.devices, " ");
    EXPECT_EQ(shares, expected);
  }
}

TEST(Placement, NeverOverlapsAndNeverMissesASingleNode) {
  Workload dice(1, {});
  Floor floor(small_cluster(9));
  std::vector<Grant> held;
  for (int step = 0; step < 5000; ++step) {
    std::array<std::int64_t, 9> cpus{}, memory{}, gpus{};
    for (const Grant& grant : held) {
      cpus[raw(grant.node)] += grant.cpus;
      memory[raw(grant.node)] += grant.memory;
      gpus[raw(grant.node)] += std::popcount(grant.devices);
    }
    const bool is_single = dice.one_in(2);
    const Resources asked = is_single ? Resources{.cpus_per_task = 1 + dice.below(8),
                                                  .memory_per_node = 1 + dice.below(8000),
                                                  .gres = {{"gpu", "", dice.below(4)}}}
                                      : dice.resources();
    const Grants grants = floor.place(asked);
    for (std::size_t node = 0; is_single && grants.empty() && node < cpus.size(); ++node) {
      ASSERT_TRUE(cpus[node] + asked.cpus_per_task > 8 || memory[node] + *asked.memory_per_node > 8000 ||
                  gpus[node] + asked.gres[0].count > 4)
          << "step " << step;
    }
    for (const Grant& grant : grants) {
      ASSERT_LE(cpus[raw(grant.node)] + grant.cpus, 8);
      ASSERT_LE(memory[raw(grant.node)] + grant.memory, 8000);
      for (const Grant& other : held) {
        ASSERT_TRUE(other.node != grant.node ||
                    ((other.devices & grant.devices) == 0 && (other.units.word(0) & grant.units.word(0)) == 0));
      }
      floor.ledgers.edit(grant.node).take(held.emplace_back(grant));
    }
    while (!held.empty() && dice.below(5) < 2) {
      const auto freed = held.begin() + dice.below(held.size());
      floor.ledgers.edit(freed->node).give_back(*freed);
      held.erase(freed);
    }
  }
}

}  // namespace
}  // namespace trestle::test
