// `sinfo`, and `scontrol` for nodes, partitions, reservations, licences, the topology and host lists.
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
                                  {"sinfo -h -p main -t idle,alloc -o %N", "n[1-3,10]\n"},
                                  {"sinfo -h -t 'alloc&~mix' -o '%P %D %N'", "main* 1 n1\ngpu 0 \n"},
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
  troubled.nodes[0].note = troubled.nodes[3].note = {
      .is_drained = true, .reason = "bad disk", .reason_by = "root", .reason_time = Time(Seconds(90))};
  troubled.nodes[2].responding = false;
  expect_printouts(
      troubled, {
                    {"sinfo -hN -p main -o '%N %t %T %E'",
                     "n1 drng draining bad disk\nn2 mix mixed none\nn3 drain drained bad disk\nn10 idle* idle* none\n"},
                    {"sinfo -h -p main -o '%F %C'", "2/0/2/4 5/3/8/16\n"},
                    {"sinfo -hR -o '%E %N'", "bad disk n[1,3]\n"},
                    {"sinfo -hd -o %N", "n10\n"},
                });
  const Variables in_seconds = {"SLURM_TIME_FORMAT=%s"};
  EXPECT_EQ(play("sinfo -hR -o '%U %H'", troubled, in_seconds).output, "root(0) 90\n");
  EXPECT_TRUE(play("scontrol -o show node n1", troubled, in_seconds).output.ends_with(" Reason=bad disk [root@90]\n"));
}

TEST(Sinfo, WordsEveryState) {
  struct Row {
    void (*set)(NodeInfo&);
    std::string_view words;
  };
  const Row rows[] = {
      {[](auto& n) { n.note.is_down = true; }, "down down down 0/0/1/1"},
      {[](auto& n) { n.note.is_down = true, n.responding = false; }, "down* down* down+not_responding 0/0/1/1"},
      {[](auto& n) { n.note.is_down = n.note.is_drained = true; }, "drain drained down+drain 0/0/1/1"},
      {[](auto& n) { n.note.is_failing = true; }, "fail fail idle+fail 0/0/1/1"},
      {[](auto& n) { n.note.is_failing = true, n.allocated_cpus = 4; }, "failg failing allocated+fail 1/0/0/1"},
      {[](auto& n) { n.is_completing = true, n.allocated_cpus = 4; }, "comp completing idle+completing 1/0/0/1"},
      {[](auto& n) { n.reservation = "r"; }, "resv reserved idle+reserved 0/1/0/1"},
      {[](auto& n) { n.reservation = "r", n.allocated_cpus = 1; }, "mix mixed mixed+reserved 1/0/0/1"},
      {[](auto& n) { n.is_in_maintenance = true; }, "maint maint idle+maintenance 0/1/0/1"},
      {[](auto& n) { n.is_in_maintenance = true, n.allocated_cpus = 4; },
       "alloc$ allocated$ allocated+maintenance 1/0/0/1"},
      {[](auto& n) { n.is_planned = true; }, "plnd planned idle+planned 0/1/0/1"},
      {[](auto& n) { n.is_planned = true, n.allocated_cpus = 1; }, "mix- mixed- mixed+planned 1/0/0/1"},
      {[](auto& n) { n.note.is_down = true, n.config.outage = NodeOutage::Future; }, "futr future future 0/0/1/1"},
  };
  for (const auto& [set, words] : rows) {
    ClusterInfo info = cluster();
    set(info.nodes[3]);
    EXPECT_EQ(play("sinfo -hNF -n n3 -O 'StateCompact: ,StateLong: ,StateComplete: ,NodeAIOT:'", info).output,
              std::string(words) + '\n');
  }
}

TEST(Sinfo, ListsAnUnlistedPartitionOnRequest) {
  ClusterInfo info = cluster();
  info.partitions[1].is_unlisted = true;
  expect_printouts(
      info, {{"sinfo -h -o %R", "main\n"}, {"sinfo -ah -o %R", "main\ngpu\n"}, {"sinfo -h -p gpu -o %R", "gpu\n"}});
  EXPECT_EQ(play("scontrol show partition gpu", info).status, 1);
  EXPECT_EQ(play("scontrol -a show partition gpu", info).status, 0);
}

TEST(Show, PrintsReservationsLicencesAndSwitches) {
  ClusterInfo info = cluster();
  info.reservations = {{.name = "class",
                        .duration = Minutes(90),
                        .nodes = {"n1", "n2"},
                        .licenses = {{"cad", 2}},
                        .users = {"ann"},
                        .flags = {ReservationFlag::SpecificNodes, ReservationFlag::Daily}}};
  info.licenses = {{"cad", 3, 1, 2}};
  info.switches = {{"top", {}, {1, 3}}, {"row", {}, {2}}, {"s1", {NodeId{0}, NodeId{1}}}, {"s2", {NodeId{4}}}};
  const Variables in_seconds = {"SLURM_TIME_FORMAT=%s"};
  EXPECT_EQ(play("scontrol show res", info, in_seconds).output,
            R"(ReservationName=class StartTime=0 EndTime=5400 Duration=01:30:00
   Nodes=n[1-2] NodeCnt=2 CoreCnt=8 Features=(null) PartitionName=(null) Flags=DAILY,SPEC_NODES
   TRES=cpu=8
   Users=ann Groups=(null) Accounts=(null) Licenses=cad:2 State=ACTIVE BurstBuffer=(null)
   MaxStartDelay=(null)

)");
  EXPECT_EQ(play("sinfo -T", info, in_seconds).output,
            "RESV_NAME     STATE           START_TIME             END_TIME     DURATION  NODELIST\n"
            "class        ACTIVE                    0                 5400     01:30:00  n[1-2]\n");
  expect_printouts(info, {{"scontrol show lic", "LicenseName=cad\n    Total=3 Used=1 Free=2 Reserved=2 Remote=no\n"},
                          {"scontrol show topology n2", R"(
SwitchName=top Level=2 LinkSpeed=1 Nodes=g1,n[1-2] Switches=row,s2
SwitchName=row Level=1 LinkSpeed=1 Nodes=n[1-2] Switches=s1
SwitchName=s1 Level=0 LinkSpeed=1 Nodes=n[1-2]
)"}});
  const std::pair<std::string_view, std::string_view> documents[] = {
      {"scontrol show lic --json", R"("Free": 2)"},
      {"scontrol show res --json", R"("node_list": "n[1-2]")"},
      {"scontrol show node g1 --json", R"("alloc_memory": 2048)"},
      {"scontrol show part --json", R"("assigned": "limited")"},
      {"sinfo --json", R"("state": "mixed")"}};
  for (const auto& [line, part] : documents) EXPECT_NE(play(line, info).output.find(part), std::string::npos) << line;
}

TEST(Control, ReadsChangesToNodesAndReservations) {
  const auto nodes = std::get<UpdateNodes>(
      play("scontrol update state=Drain node=n[1-2] reason='bad disk'", PolicyEdited{}).asked.at(0));
  EXPECT_TRUE(nodes.nodes == "n[1-2]" && nodes.state == UpdateNodes::State::Drain && nodes.reason == "bad disk");
  EXPECT_EQ(play("scontrol update NodeName=n1 State=IDLE", Error{ErrorCode::InvalidNodeState}).status, 0);
  EXPECT_EQ(play("scontrol update NodeName=n1 State=RESUME", Error{ErrorCode::InvalidNodeState}).errors,
            "slurm_update error: Invalid node state specified\n");

  const Transcript created = play(
      "scontrol create reservation start=now+1hour duration=2:00:00 user=ann,bob partition=main nodecnt=1k "
      "flags=maint,license_only",
      PolicyEdited{{"ann_1"}});
  EXPECT_EQ(created.output, "Reservation created: ann_1\n");
  const auto made = std::get<EditReservation>(created.asked.at(0));
  EXPECT_TRUE(made.name.empty() && made.start && made.duration == Minutes(120) && made.partition == "main");
  EXPECT_TRUE(made.node_count == 1024U && made.users.assign->size() == 2 && made.flags.add.size() == 2);
  const auto changed = std::get<EditReservation>(
      play("scontrol update Nodes+=n3 Res=class Duration-=5 Flags=-daily", PolicyEdited{}).asked.at(0));
  EXPECT_TRUE(changed.verb == PolicyVerb::Modify && changed.name == "class" && changed.duration_change == Minutes(-5));
  EXPECT_TRUE(changed.nodes.add.at(0) == "n3" && changed.flags.remove.at(0) == ReservationFlag::Daily);
  EXPECT_EQ(std::get<EditReservation>(play("scontrol delete reservation class", PolicyEdited{}).asked.at(0)).name,
            "class");

  expect_refusals({
      {"scontrol update NodeName=n1", "No changes specified\n"},
      {"scontrol update NodeName=n1 State=asleep", "Invalid input: State=asleep\n"},
      {"scontrol update NodeName=n1 Weight=3", "scontrol: error: Weight is not supported in an update."},
      {"scontrol create PartitionName=new",
       "scontrol: error: scontrol create is not supported for nodes and partitions."},
      {"scontrol create reservation Flags=magnetic", "scontrol: error: The flag magnetic is not supported"},
      {"scontrol create reservation Flags=week", "scontrol: error: Error parsing flags week"},
      {"scontrol create reservation CoreCnt=2", "scontrol: error: CoreCnt is not supported in a reservation"},
      {"scontrol create reservation StartTime=soon", "scontrol: error: Invalid StartTime value"},
      {"scontrol delete reservation", "scontrol: error: The reservation must be named"},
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
      {"sinfo --yaml", "sinfo: error: --yaml is not supported yet\n"},
  });
}

TEST(Show, PrintsNodesAndPartitions) {
  expect_printouts(cluster(), {
                                  {"scontrol show node g1", R"(
NodeName=g1 CoresPerSocket=2
   CPUAlloc=1 CPUEfctv=4 CPUTot=4 CPULoad=N/A
   AvailableFeatures=amd,ssd
   ActiveFeatures=amd,ssd
   Gres=gpu:a100:2(S:0-1)
   NodeAddr=localhost NodeHostName=localhost
   RealMemory=60000 AllocMem=2048 FreeMem=N/A Sockets=2 Boards=1
   State=MIXED ThreadsPerCore=1 TmpDisk=0 Weight=1
   Partitions=gpu
   CfgTRES=cpu=4,mem=60000M
   AllocTRES=cpu=1,mem=2G

)"},
                                  {"scontrol show partition=main", R"(
PartitionName=main
   AllowGroups=ALL AllowAccounts=ALL AllowQos=ALL
   AllocNodes=ALL Default=YES QoS=limited
   DefaultTime=NONE DisableRootJobs=NO ExclusiveUser=NO GraceTime=0 Hidden=NO
   MaxNodes=UNLIMITED MaxTime=2-00:00:00 MinNodes=0 LLN=NO MaxCPUsPerNode=UNLIMITED
   Nodes=n[1-3,10]
   PriorityJobFactor=1 PriorityTier=1 RootOnly=NO ReqResv=NO OverSubscribe=NO
   OverTimeLimit=NONE PreemptMode=OFF
   State=UP TotalCPUs=16 TotalNodes=4 SelectTypeParameters=NONE
   JobDefaults=(null)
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
