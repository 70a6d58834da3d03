// `sinfo`, and `scontrol show` for nodes, partitions and host lists.
#include "tests/commands/play.h"

namespace trestle::commands {
namespace {

NodeInfo node(const std::string& name, std::uint32_t allocated_cpus) {
  return {.config = {.name = name, .host = "localhost", .cpus = 4, .sockets = 2, .cores_per_socket = 2, .memory = 8000},
          .responding = true,
          .allocated_cpus = allocated_cpus};
}

/// n1 is full, n2 is partly used, n3 and n10 are idle, and g1 has GPUs.
ClusterInfo cluster() {
  NodeInfo g1 = node("g1", 1);
  g1.config.memory = 60000;
  g1.config.features = {"amd", "ssd"};
  g1.config.devices = {{"gpu", "a100", "", {0, 1}}, {"gpu", "a100", "", {2, 3}}};
  g1.allocated_memory = 2048;
  g1.allocated_devices = 0b10;
  g1.configured_tres = {{"cpu", 4}, {"mem", 60000}};
  g1.allocated_tres = {{"cpu", 1}, {"mem", 2048}};
  const PartitionConfig main{.name = "main",
                             .nodes = {NodeId{0}, NodeId{1}, NodeId{2}, NodeId{3}},
                             .is_default = true,
                             .qos = "limited",
                             .max_time = Minutes{2880}};
  const PartitionConfig gpu{.name = "gpu", .nodes = {NodeId{1}, NodeId{4}}, .state = PartitionState::Down};
  return {"lab", {node("n1", 4), node("n2", 1), node("n10", 0), node("n3", 0), g1}, {{main, {{"cpu", 16}}}, {gpu}}};
}

TEST(Sinfo, GroupsNodesThatLookAlike) {
  expect_printouts(cluster(), {
                                  {"sinfo", R"(
PARTITION AVAIL  TIMELIMIT  NODES  STATE NODELIST
main*        up 2-00:00:00      1    mix n2
main*        up 2-00:00:00      1  alloc n1
main*        up 2-00:00:00      2   idle n[3,10]
gpu        down   infinite      2    mix g1,n2
)"},
                                  {"sinfo -s", R"(
PARTITION AVAIL  TIMELIMIT   NODES(A/I/O/T) NODELIST
main*        up 2-00:00:00          2/2/0/4 n[1-3,10]
gpu        down   infinite          2/0/0/2 g1,n2
)"},
                                  {"sinfo -h -o '%D %C'", "5 6/14/0/20\n"},
                                  {"sinfo -h -p gpu -o '%N %m'", "g1,n2 8000+\n"},
                                  {"sinfo -h -p gpu -e -o '%N %m'", "g1 60000\nn2 8000\n"},
                                  {"sinfo -h -t idle,alloc -o %N", "n[1,3,10]\n"},
                                  {"sinfo -p nowhere", "PARTITION AVAIL  TIMELIMIT  NODES  STATE NODELIST\n"},
                              });
}

TEST(Sinfo, ListsEachNodeInEachPartition) {
  expect_printouts(
      cluster(), {
                     {"sinfo -N -n n[1-2]",
                      "NODELIST   NODES PARTITION STATE \n"
                      "n1             1     main* alloc \n"
                      "n2             1     main* mix   \n"
                      "n2             1       gpu mix   \n"},
                     {"sinfo -hNl -n n3",
                      "n3             1     main*        idle 4       2:2:1   8000        0      1   (null) none       "
                      "         \n"},
                     {"sinfo -hN -n g1 -O 'Gres:|,GresUsed:|,AllocMem:'", "gpu:a100:2(S:0-1)|gpu:a100:1(IDX:1)|2048\n"},
                 });
}

TEST(Sinfo, ShowsNodesThatTakeNoWork) {
  ClusterInfo troubled = cluster();
  troubled.nodes[0].config.drain_reason = troubled.nodes[3].config.drain_reason = "bad disk";
  troubled.nodes[2].responding = false;
  expect_printouts(
      troubled, {
                    {"sinfo -hN -p main -o '%N %t %T %E'",
                     "n1 drng draining bad disk\nn2 mix mixed none\nn3 drain drained bad disk\nn10 idle* idle* none\n"},
                    {"sinfo -h -p main -o '%F %C'", "2/0/2/4 5/3/8/16\n"},
                    {"sinfo -hR -o '%E %N'", "bad disk n[1,3]\n"},
                    {"sinfo -hd -o %N", "n10\n"},
                });
}

TEST(Sinfo, ListsAPartitionWithNoNodes) {
  expect_printouts(ClusterInfo{.partitions = {{{.name = "empty"}}}}, {{"sinfo -h -o '%P %D %t'", "empty 0 n/a\n"}});
}

TEST(Sinfo, RefusesBadLines) {
  expect_refusals({
      {"sinfo -t x", "sinfo: error: Bad state string: \"x\"\n"},
      {"sinfo -O colour", "sinfo: error: Invalid node format specification: colour\n"},
      {"sinfo main", "sinfo: unexpected argument 'main'\n"},
      {"sinfo --json", "sinfo: error: --json is not supported yet\n"},
  });
}

TEST(Show, PrintsNodesAndPartitions) {
  expect_printouts(cluster(), {
                                  {"scontrol show node g1", R"(
NodeName=g1 CoresPerSocket=2
   CPUAlloc=1 CPUEfctv=4 CPUTot=4
   AvailableFeatures=amd,ssd
   ActiveFeatures=amd,ssd
   Gres=gpu:a100:2(S:0-1)
   NodeHostName=localhost
   RealMemory=60000 AllocMem=2048 Sockets=2 Boards=1
   State=MIXED ThreadsPerCore=1 TmpDisk=0 Weight=1
   Partitions=gpu
   CfgTRES=cpu=4,mem=60000M
   AllocTRES=cpu=1,mem=2G

)"},
                                  {"scontrol show partition=main", R"(
PartitionName=main
   AllowGroups=ALL AllowAccounts=ALL AllowQos=ALL
   AllocNodes=ALL Default=YES QoS=limited
   DefaultTime=NONE Hidden=NO
   MaxNodes=UNLIMITED MaxTime=2-00:00:00 MinNodes=0
   Nodes=n[1-3,10]
   PriorityJobFactor=1 PriorityTier=1 RootOnly=NO OverSubscribe=NO
   State=UP TotalCPUs=16 TotalNodes=4
   DefMemPerNode=UNLIMITED MaxMemPerNode=UNLIMITED
   TRES=cpu=16

)"},
                              });
}

TEST(Show, SaysOnStandardOutputWhatIsNotFound) {
  const Printout printouts[] = {{"scontrol show node n99", "Node n99 not found\n"},
                                {"scontrol show part nowhere", "Partition nowhere not found\n"}};
  for (const auto& [line, output] : printouts) {
    const Transcript transcript = play(line, cluster());
    EXPECT_EQ(transcript.output, output);
    EXPECT_EQ(transcript.status, 1);
  }
}

TEST(Show, FoldsAndUnfoldsHostLists) {
  expect_printouts(Done{}, {
                               {"scontrol show hostname n[09-10],big", "n09\nn10\nbig\n"},
                               {"scontrol show hostlist n3,n1,n2,big", "n[3,1-2],big\n"},
                               {"scontrol show hostlistsorted n3,n1,n2,big", "big,n[1-3]\n"},
                           });
  EXPECT_EQ(play("scontrol show hostnames", Done{}, {"SLURM_JOB_NODELIST=c[9-10]"}).output, "c9\nc10\n");
  expect_refusals({{"scontrol show hostnames", "scontrol: error: host list is empty\n"}});
}

}  // namespace
}  // namespace trestle::commands
