// Which nodes, cores and devices a request gets.
#include <gmock/gmock.h>

#include "tests/engine/floor.h"
#include "trestle/detail/concat.h"
#include "trestle/host_list.h"
#include "trestle/site.h"

namespace trestle::test {
namespace {

using namespace engine;

Config site(const std::string& slurm_conf, const std::string& topology = "", const std::string& gres = "") {
  const std::string text = concat("DefMemPerCPU=100\nPartitionName=p Nodes=ALL\n",
                                  topology.empty() ? "" : "TopologyPlugin=topology/tree\n", slurm_conf);
  const auto read = read_site("/slurm.conf", [&](const std::string& path) -> Result<std::optional<std::string>> {
    return path == "/slurm.conf" ? text : path == "/gres.conf" ? gres : topology;
  });
  if (!read) throw std::runtime_error(read.error().detail);
  return read->config;
}

// A floor that puts its placements into words.
struct Stage : Floor {
  using Floor::Floor;

  // The refusal, or what `show` makes of the grants.
  std::string answer(const Resources& asked, const auto& show, PartitionId id = {}) {
    const auto demand = demands.derive(asked, id);
    return demand ? show(place(**demand)) : describe(demand.error());
  }

  std::string nodes(const Resources& asked) {
    return answer(asked, [&](const Grants& grants) {
      std::vector<std::string> names;
      for (const Grant& grant : grants) names.push_back(cluster.node(grant.node).name);
      return names.empty() ? "waits" : fold_hosts(names);
    });
  }

  // For each node: tasks, CPUs, memory, and the masks of devices and of units.
  std::string shares(const Resources& asked, PartitionId id = {}) {
    const auto show = [](const Grants& grants) {
      std::string text;
      for (const Grant& grant : grants) {
        text += concat(text.empty() ? "" : " ", grant.tasks, "/", grant.cpus, "/", grant.memory, "/", grant.devices,
                       "/", grant.units.word(0));
      }
      return grants.empty() ? "waits" : text;
    };
    return answer(asked, show, id);
  }
};

// An answer that starts with `~` is a part of a refusal.
using Rows = std::vector<std::pair<Resources, std::string>>;

void expect_rows(const Rows& rows, const auto& answer) {
  for (const auto& [asked, expected] : rows) {
    if (expected.starts_with('~')) {
      EXPECT_THAT(answer(asked), testing::HasSubstr(expected.substr(1)));
    } else {
      EXPECT_EQ(answer(asked), expected);
    }
  }
}

void expect_nodes(Stage& floor, const Rows& rows) {
  expect_rows(rows, [&](const Resources& asked) { return floor.nodes(asked); });
}

void expect_shares(Stage& floor, const Rows& rows, std::uint32_t partition = 0) {
  expect_rows(rows, [&](const Resources& asked) { return floor.shares(asked, PartitionId{partition}); });
}

std::vector<GresRequest> gpus(std::uint32_t count, Per per = Per::Node, std::string type = "") {
  return {{"gpu", std::move(type), count, per}};
}

Config gpu_site(const std::string& partitions = "") {
  return site("NodeName=g[1-2] Sockets=2 CoresPerSocket=4 RealMemory=8000 Gres=gpu:a100:2,gpu:v100:2\n" + partitions,
              "", "Name=gpu Type=a100 Count=2 Cores=0-3\nName=gpu Type=v100 Count=2 Cores=4-7");
}

TEST(Placement, DealsOutTasksAndDevices) {
  Stage floor(gpu_site());
  expect_shares(floor, {{{}, "1/1/100/0/1"},
                        {{.min_cpus = 4}, "1/4/400/0/15"},
                        {{.tasks = 9}, "8/8/800/0/255 1/1/100/0/1"},
                        {{.min_nodes = 2, .tasks = 4}, "2/2/200/0/3 2/2/200/0/3"},
                        {{.min_nodes = 1, .max_nodes = 3}, "1/1/100/0/1 1/1/100/0/1"},
                        {{.tasks = 6, .tasks_per_node = 3, .cpus_per_task = 2}, "3/6/600/0/63 3/6/600/0/63"},
                        {{.exclusive = true}, "1/8/800/15/255"},
                        {{.gres = gpus(2, Per::Node, "v100")}, "1/1/100/12/16"},
                        {{.tasks = 3, .gres = gpus(1, Per::Task)}, "3/3/300/7/7"},
                        {{.gres = gpus(3, Per::Job, "a100")}, "1/1/100/3/1 1/1/100/1/1"},
                        {{.gres = gpus(3, Per::Node, "a100")}, "~these devices"},
                        {{.cpus_per_task = 6, .gres = gpus(2), .binding = Binding::Enforce}, "1/6/600/5/63"},
                        {{.tasks = 2, .gres = gpus(1, Per::Socket), .sockets_per_node = 2}, "2/2/200/5/17"},
                        {{.gres = gpus(3, Per::Socket), .sockets_per_node = 1}, "~too few"},
                        {{.gres = gpus(1, Per::Socket)}, "~need a count of sockets"},
                        {{.gres = gpus(2, Per::Job), .cpus_per_gpu = 3}, "1/6/600/3/63"},
                        {{.gres = gpus(3, Per::Job), .cpus_per_gpu = 4}, "1/8/800/3/255 1/4/400/1/15"},
                        {{.cpus_per_task = 1, .gres = gpus(1), .cpus_per_gpu = 2}, "~mutually exclusive"},
                        {{.gres = gpus(2), .memory_per_gpu = 1500}, "1/1/3000/3/1"},
                        {{.gres = gpus(1), .exclusive = true, .memory_per_gpu = 1500}, "1/8/6000/15/255"},
                        {{.memory_per_gpu = 1500}, "~no GPU is asked for"},
                        {{.gres = gpus(5, Per::Job), .tasks_per_gpu = 2}, "8/8/800/15/255 2/2/200/1/3"},
                        {{.tasks = 4, .tasks_per_gpu = 2}, "4/4/400/3/15"},
                        {{.tasks = 4, .gres = gpus(1), .tasks_per_gpu = 2}, "2/2/200/1/3 2/2/200/1/3"},
                        {{.tasks = 3, .tasks_per_gpu = 2}, "~no multiple of 2"},
                        {{.tasks = 6, .gres = gpus(2, Per::Job), .tasks_per_gpu = 2}, "~do not agree"},
                        {{.tasks = 5, .tasks_per_socket = 2}, "4/4/400/0/51 1/1/100/0/1"}});
}

TEST(Placement, FollowsThePartitionsDefaultsAndMaxima) {
  Stage floor(
      gpu_site("PartitionName=DEFAULT Nodes=ALL\nPartitionName=a DefCpuPerGPU=2 DefMemPerGPU=1000\n"
               "PartitionName=b MaxMemPerCPU=500\nPartitionName=c MaxMemPerNode=1000"));
  expect_shares(floor,
                {{{}, "1/1/100/0/1"},
                 {{.gres = gpus(2)}, "1/4/2000/3/15"},
                 {{.tasks = 3, .gres = gpus(1)}, "3/3/1000/1/7"},
                 {{.cpus_per_task = 1, .memory_per_node = 50, .gres = gpus(2)}, "1/1/50/3/1"}},
                1);
  expect_shares(floor,
                {{{.memory_per_cpu = 500}, "1/1/500/0/1"},
                 {{.memory_per_cpu = 1250}, "1/3/1251/0/7"},
                 {{.tasks = 2, .memory_per_node = 1250}, "2/3/1250/0/7"},
                 {{.gres = gpus(1), .memory_per_gpu = 1000}, "1/2/1000/1/3"},
                 {{.memory_per_node = 0}, "~MaxMemPerCPU"}},
                2);
  expect_shares(floor,
                {{{.memory_per_node = 0}, "1/1/1000/0/1"},
                 {{.tasks = 2, .memory_per_cpu = 600}, "1/1/600/0/1 1/1/600/0/1"},
                 {{.memory_per_node = 1001}, "~MaxMemPerNode is 1000M"}},
                3);
}

TEST(Placement, CapsTheCpusOfEachPartitionOnANode) {
  Stage floor(
      site("NodeName=n CPUs=8 RealMemory=8000\nPartitionName=DEFAULT Nodes=ALL\n"
           "PartitionName=a MaxCPUsPerNode=3\nPartitionName=b MaxCPUsPerNode=4"));
  EXPECT_THAT(floor.shares({.cpus_per_task = 4}, PartitionId{1}), testing::HasSubstr("MaxCPUsPerNode=3"));
  EXPECT_EQ(floor.start({}).size(), 1);
  EXPECT_EQ(floor.start({.cpus_per_task = 3}, PartitionId{2}).size(), 1);
  const Grants first = floor.start({.cpus_per_task = 2}, PartitionId{1});
  EXPECT_EQ(floor.shares({.cpus_per_task = 2}, PartitionId{1}), "waits");
  EXPECT_EQ(floor.index(PartitionId{1}).free_cpus(), 1);
  floor.ledgers.edit(NodeId{0}).give_back(first.at(0));
  EXPECT_EQ(floor.start({.cpus_per_task = 3}, PartitionId{1}).size(), 1);
}

TEST(Placement, LaysTasksOutOverCoresAndThreads) {
  const std::string node = "NodeName=n Sockets=2 CoresPerSocket=2 ThreadsPerCore=2 RealMemory=8000\n";
  Stage cores(site(node));
  expect_shares(cores, {{{.cpus_per_task = 3}, "1/4/400/0/3"},
                        {{.tasks = 3, .tasks_per_core = 1}, "3/6/600/0/7"},
                        {{.tasks = 2, .cpus_per_task = 3, .tasks_per_core = 1}, "2/8/800/0/15"},
                        {{.tasks = 2, .threads_per_core = 1}, "2/4/200/0/3"},
                        {{.tasks = 2, .tasks_per_socket = 1}, "2/4/400/0/5"},
                        {{.cpus_per_task = 5, .threads_per_core = 1}, "~5 CPUs"},
                        {{.threads_per_core = 4}, "~4 threads a core"}});
  EXPECT_EQ(cores.start({.tasks = 2, .threads_per_core = 1}).at(0).idle_cpus, 2);

  Stage threads(site(node + "SelectTypeParameters=CR_CPU_Memory"));
  threads.start({});
  expect_shares(threads, {{{}, "1/1/100/0/2"}, {{.threads_per_core = 1}, "1/2/100/0/12"}});
}

TEST(Placement, ReadsFeatureExpressions) {
  Stage floor(
      site("NodeName=DEFAULT CPUs=2 RealMemory=4000\nNodeName=n1 Weight=4 Features=intel,ib TmpDisk=9\n"
           "NodeName=n2 Weight=3 Features=intel,ssd\nNodeName=n3 Weight=2 Features=amd,ib,ssd\n"
           "NodeName=n4 Weight=1 Features=amd"));
  expect_nodes(floor, {{{.constraint = " intel , ib"}, "n1"},
                       {{.min_nodes = 2, .constraint = "intel|amd&ib"}, "n[1,3]"},
                       {{.min_nodes = 3, .constraint = "intel|(amd&ib)"}, "n[1-3]"},
                       {{.min_nodes = 2, .constraint = "[ssd|amd]"}, "n[2-3]"},
                       {{.min_nodes = 3, .constraint = "[ssd|amd]"}, "~too few suitable"},
                       {{.min_nodes = 3, .constraint = "intel*2"}, "n[1-2,4]"},
                       {{.constraint = "[ssd*1&amd*2]"}, "n[2-4]"},
                       {{.required_nodes = "n4", .constraint = "intel*1"}, "n[2,4]"},
                       {{.min_nodes = 1, .constraint = "intel*2"}, "~the features need 2 nodes"},
                       {{.required_nodes = "n4", .constraint = "intel"}, "~n4 is required"},
                       {{.constraint = "intel&amd"}, "~too few nodes with the features intel&amd"},
                       {{.constraint = "amd|Intel"}, "~Invalid feature specification: no node has the feature Intel"},
                       {{.constraint = "ib&"}, "~expected a feature, at character 4"},
                       {{.constraint = "(ib]"}, "~expected &, | or )"},
                       {{.constraint = "ib ssd"}, "~expected & or |"},
                       {{.constraint = "ib*0"}, "~expected a count"},
                       {{.constraint = "(ib*1)*2"}, "~cannot follow"},
                       {{.constraint = std::string(4000, '(')}, "~at most 16 levels"},
                       {{.prefer = "ib"}, "n3"},
                       {{.constraint = "intel", .prefer = "ib"}, "n1"},
                       {{.constraint = "amd", .prefer = "intel"}, "n2"},
                       {{.min_nodes = 3, .prefer = "ib"}, "n[2-4]"},
                       {{.prefer = "arm"}, "~Invalid preferred feature"},
                       {{.tmp_disk = 5}, "n1"},
                       {{.min_nodes = 2, .excluded_nodes = "n3", .contiguous = true}, "n[1-2]"},
                       {{.required_nodes = "n[1,3]", .contiguous = true}, "n[1-3]"}});
  floor.start({.min_nodes = 2, .exclusive = true, .constraint = "ib"});
  expect_nodes(floor, {{{.prefer = "ib"}, "n4"}, {{.constraint = "ib"}, "waits"}});
}

TEST(Placement, PacksSmallJobsAndKeepsThemOffGpus) {
  Stage floor(site("NodeName=DEFAULT CPUs=4 RealMemory=4000\nNodeName=g Gres=gpu:1\nNodeName=n[1-3]"));
  floor.start({.gres = gpus(1)});
  floor.start({.required_nodes = "n3"});
  expect_nodes(floor, {{{}, "n3"}, {{.cpus_per_task = 4}, "n1"}, {{.excluded_nodes = "n3"}, "n1"}});
  floor.start({.tasks = 11});
  EXPECT_EQ(floor.nodes({}), "g");
}

TEST(Placement, TakesTheSwitchThatFitsBest) {
  Stage floor(site("NodeName=n[1-13] RealMemory=1000\nNodeName=g[1-2] RealMemory=1000 Gres=gpu:1",
                   "SwitchName=a Nodes=n[1-4]\nSwitchName=b Nodes=n[5-7]\nSwitchName=c Nodes=n[8-9]\n"
                   "SwitchName=d Nodes=n[10-13]\nSwitchName=g Nodes=g[1-2]\n"
                   "SwitchName=left Switches=a,b,c\nSwitchName=top Switches=left,d"));
  expect_nodes(floor, {{{}, "n8"},
                       {{.min_nodes = 3}, "n[5-7]"},
                       {{.tasks = 4}, "n[1-4]"},
                       {{.min_nodes = 2, .excluded_nodes = "n8"}, "n[5-6]"},
                       {{.min_nodes = 6}, "n[1-4,8-9]"},
                       {{.min_nodes = 2, .required_nodes = "n13"}, "n[10,13]"},
                       {{.min_nodes = 2, .max_nodes = 20}, "n[1-13]"},
                       {{.min_nodes = 2, .max_nodes = 20, .switches = 2}, "n[1-4,10-13]"},
                       {{.min_nodes = 5, .switches = 1}, "waits"},
                       {{.min_nodes = 14}, "~under one switch"}});
}

}  // namespace
}  // namespace trestle::test
