// The reader of slurm.conf and gres.conf, on files held in memory.
#include "trestle/site.h"

#include <gmock/gmock.h>

#include <map>
#include <string>
#include <vector>

#include "trestle/detail/concat.h"
#include "trestle/text.h"

namespace trestle {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;
using testing::StartsWith;
using Files = std::map<std::string, std::string>;

FileReader reader_of(const Files& files) {
  return [files](const std::string& path) -> Result<std::optional<std::string>> {
    const auto file = files.find(path);
    return file == files.end() ? std::nullopt : std::optional(file->second);
  };
}

Result<Site> read(const std::string& slurm_conf, Files others = {}) {
  others["/etc/slurm.conf"] = slurm_conf;
  return read_site("/etc/slurm.conf", reader_of(others));
}

Site must_read(const std::string& slurm_conf, const Files& others = {}) {
  const Result<Site> site = read(slurm_conf, others);
  if (!site) throw std::runtime_error(site.error().detail);
  return *site;
}

std::vector<std::string> errors_of(const std::string& slurm_conf, const Files& others = {}) {
  const Result<Site> site = read(slurm_conf, others);
  if (site) return {};
  const std::vector<std::string_view> lines = split(site.error().detail, '\n');
  return {lines.begin(), lines.end()};
}

TEST(Syntax, EverySpellingOfALineMeansTheSame) {
  const std::string spellings[] = {
      "NodeName=n1 CPUs=4 Features=a,b\n",
      "NodeName=n1 CPUs=4 Features=a,b",
      "nodename=n1 cpus=4 FEATURES=a,b\n",
      "\xEF\xBB\xBFNodeName=n1 CPUs=4 Features=a,b\r\n\r\n",
      "# Old Macintosh\rNodeName=n1 CPUs=4 Features=a,b\r",
      " \tNodeName = n1\tCPUs= 4  Features =a,b \t\n",
      "NodeName=\"n1\" CPUs=4 Features=\"a, b\"\n",
      "# A comment\n\nNodeName=n1 CPUs=4 Features=a,b # CPUs=8\n",
      "NodeName=n1 \\\r\n  CPUs=4 \\ # why\n  Features=a,\\\nb\n",
      "NodeName=n1 Gres= CPUs=4 Features=a,b\n",
      "NodeName=DEFAULT CPUs=2 Features=a,b\nNodeName=default CPUs=4\nNodeName=n1\n",
  };
  for (const std::string& text : spellings) {
    SCOPED_TRACE(text);
    const Config config = must_read(text).config;
    ASSERT_EQ(config.nodes.size(), 1);
    EXPECT_EQ(config.nodes[0].name, "n1");
    EXPECT_EQ(config.nodes[0].cpus, 4);
    EXPECT_THAT(config.nodes[0].features, ElementsAre("a", "b"));
  }
}

TEST(Syntax, AHashMayBeQuotedOrEscaped) {
  const Config config = must_read("NodeName=a State=DOWN Reason=\"fan #2\"\nNodeName=b State=DOWN Reason=\\#3").config;
  EXPECT_EQ(config.nodes[0].drain_reason, "fan #2");
  EXPECT_EQ(config.nodes[1].drain_reason, "#3");
}

TEST(Include, ReadsRelativeToTheIncludingFileAndNamesItInErrors) {
  EXPECT_THAT(errors_of("include d/a.conf\nPartitionName=p Nodes=n1",
                        {{"/etc/d/a.conf", "Include \"b.conf\""}, {"/etc/d/b.conf", "NodeName=n1\nKillWait=soon"}}),
              ElementsAre(StartsWith("/etc/d/b.conf:2: KillWait=soon")));
}

TEST(Include, StopsAtACycleUnderAnotherName) {
  const FileReader endless = [](const std::string& path) -> Result<std::optional<std::string>> {
    return path.ends_with("gres.conf") ? "" : "Include ./slurm.conf";
  };
  EXPECT_THAT(read_site("slurm.conf", endless).error().detail, HasSubstr("files nest more than 16 deep"));
}

TEST(Nodes, CountsThatAreLeftOutFollowFromTheOthers) {
  const std::pair<std::string, std::string> rows[] = {
      {"", "1 = 1:1:1"},
      {"CPUs=8", "8 = 8:1:1"},
      {"CPUs=8 ThreadsPerCore=2", "8 = 4:1:2"},
      {"CPUs=32 CoresPerSocket=8 ThreadsPerCore=2", "32 = 2:8:2"},
      {"Sockets=2 CoresPerSocket=4 ThreadsPerCore=2", "16 = 2:4:2"},
      {"CPUs=8 Sockets=2 CoresPerSocket=4 ThreadsPerCore=2", "8 = 2:4:2"},
      {"CPUs=2 Sockets=2 CoresPerSocket=4", "2 = 2:4:1"},
      {"Boards=2 SocketsPerBoard=2 CoresPerSocket=3", "12 = 4:3:1"},
  };
  for (const auto& [settings, shape] : rows) {
    const NodeConfig node = must_read("NodeName=n " + settings).config.nodes.at(0);
    EXPECT_EQ(concat(node.cpus, " = ", node.sockets, ":", node.cores_per_socket, ":", node.threads_per_core), shape)
        << settings;
  }
}

TEST(Nodes, TakeTheirHostsInOrderOrShareOne) {
  std::vector<std::string> hosts;
  const Site site = must_read("NodeName=a\nNodeName=b[1-2] NodeHostname=h[8-9]\nNodeName=c[1-2] NodeHostname=one");
  hosts.reserve(site.config.nodes.size());
  for (const NodeConfig& node : site.config.nodes) hosts.push_back(node.host);
  EXPECT_THAT(hosts, ElementsAre("a", "h8", "h9", "one", "one"));
}

TEST(Nodes, AHundredThousandLoadFromALineEach) {
  std::string text = "PartitionName=all Nodes=n[1-100000]\n";
  for (int number = 1; number <= 100'000; ++number) text += concat("NodeName=n", number, " CPUs=64 Gres=gpu:2\n");
  const Config config = must_read(text, {{"/etc/gres.conf", "Name=gpu File=/dev/nvidia[0-1]"}}).config;
  EXPECT_EQ(config.partitions.at(0).nodes.size(), 100'000);
  EXPECT_EQ(config.nodes.back().devices.at(1).file, "/dev/nvidia1");
}

TEST(Gres, DevicesTakeTheirDetailsAndOrderFromGresConf) {
  struct Row {
    std::string gres;
    std::string gres_conf;
    std::vector<DeviceConfig> devices;
  };
  const Row rows[] = {
      {"gpu:2,FPGA", "", {{"gpu"}, {"gpu"}, {"fpga"}}},
      {"gpu:1g.5gb:1", "AutoDetect=nvml", {{"gpu", "1g.5gb"}}},
      {"gpu:2", "Name=gpu Type=A100 File=/dev/g[0-3]", {{"gpu", "a100", "/dev/g0"}, {"gpu", "a100", "/dev/g1"}}},
      {"gpu:t4:1,gpu:a100:1",
       "NodeName=n Name=gpu Type=a100 File=/dev/g0 Cores=0-1\nNodeName=n Name=gpu Type=t4 File=/dev/g1 Cores=2,3",
       {{"gpu", "a100", "/dev/g0", {0, 1}}, {"gpu", "t4", "/dev/g1", {2, 3}}}},
      {"gpu:t4", "NodeName=other Name=gpu File=/dev/g0\nName=gpu File=/dev/g1", {{"gpu", "t4", "/dev/g1"}}},
      {"", "Name=gpu File=/dev/g0", {}},
  };
  for (const Row& row : rows) {
    const Site site = must_read("NodeName=n CPUs=4 Gres=" + row.gres, {{"/etc/gres.conf", row.gres_conf}});
    EXPECT_EQ(site.config.nodes.at(0).devices, row.devices) << row.gres;
  }
}

TEST(Gres, AMismatchIsReportedOnceForItsLine) {
  EXPECT_THAT(errors_of("NodeName=n[1-50] CPUs=2 Gres=gpu:3",
                        {{"/etc/gres.conf", "Name=gpu File=/dev/g0 Cores=0-2\nName=gpu File=/dev/g0\nFile=/dev/g2"}}),
              ElementsAre("/etc/gres.conf:1: node n1: Cores goes up to 2, but the last core is 1",
                          "/etc/gres.conf:2: node n1: /dev/g0 is listed twice", "/etc/gres.conf:3: Name is missing",
                          "/etc/slurm.conf:1: node n1: Gres has more of gpu than gres.conf lists"));
}

TEST(Partitions, InheritDefaultsAndResolveNodesDefinedLater) {
  const Config config = must_read(R"(
      PartitionName=DEFAULT MaxTime=2-0 Nodes=ALL AllowAccounts=Physics
      PartitionName=first Default=YES QOS=Wide TRESBillingWeights="CPU=2,Mem=0.5G,GRES/gpu=10"
      PartitionName=second Nodes=n3,fast,n3 Default=YES MaxTime=INFINITE AllowAccounts=ALL OverSubscribe=EXCLUSIVE
      NodeSet=fast Feature=ssd
      NodeName=n1 Features=ssd
      NodeName=n[2-3]
      DownNodes=n2 Reason=fan)")
                            .config;
  const PartitionConfig& first = config.partitions.at(0);
  const PartitionConfig& second = config.partitions.at(1);
  EXPECT_THAT(first.nodes, ElementsAre(NodeId{0}, NodeId{1}, NodeId{2}));
  EXPECT_EQ(first.max_time, Minutes(2880));
  EXPECT_EQ(first.qos, "wide");
  EXPECT_THAT(first.allow_accounts, ElementsAre("physics"));
  EXPECT_EQ(first.billing_weights.at(1).weight, 0.5 / 1024);
  EXPECT_EQ(first.billing_weights.at(2).tres, "gres/gpu");
  EXPECT_FALSE(first.is_default);
  EXPECT_TRUE(second.is_default);
  EXPECT_THAT(second.nodes, ElementsAre(NodeId{0}, NodeId{2}));
  EXPECT_EQ(second.max_time, unlimited_time);
  EXPECT_THAT(second.allow_accounts, IsEmpty());
  EXPECT_TRUE(second.exclusive);
  EXPECT_EQ(config.nodes[1].drain_reason, "fan");
}

TEST(Cluster, ReadsItsSettings) {
  const Site site = must_read(R"(
      SlurmctldHost=head(10.0.0.1)
      SlurmctldHost=backup
      StateSaveLocation=state
      SlurmdSpoolDir=/spool/%n
      KillWait=5 KillWait=7
      NodeName=n
      SelectTypeParameters=CR_CPU
      AccountingStorageEnforce=limits
      Licenses=Matlab:3,ansys
      PriorityWeightQOS=10
      PriorityType=priority/basic)");
  EXPECT_EQ(site.daemons.controller_host, "head");
  EXPECT_EQ(site.daemons.controller_pid_file, "/etc/state/controller.pid");
  EXPECT_EQ(site.daemons.node_spool_dir, "/spool/%n");
  EXPECT_EQ(site.daemons.kill_wait, Seconds(7));
  EXPECT_EQ(site.config.allocation_unit, AllocationUnit::Cpu);
  EXPECT_FALSE(site.config.memory_is_consumable);
  EXPECT_TRUE(site.config.require_associations);
  EXPECT_EQ(site.config.licenses.at(0).name, "matlab");
  EXPECT_EQ(site.config.licenses.at(0).count, 3);
  EXPECT_EQ(site.config.licenses.at(1).count, 1);
  EXPECT_EQ(site.config.priority.qos_weight, 0);
}

TEST(Cluster, ReadsPriorityAndPreemption) {
  const auto site = must_read(R"(NodeName=n
      PreemptType=preempt/qos PreemptMode=suspend,gang PreemptExemptTime=0:30 PreemptParameters=send_user_signal
      SchedulerType=sched/builtin SchedulerParameters=bf_continue,bf_max_job_test=40,max_switch_wait=9
      DependencyParameters=kill_invalid_depend JobRequeue=0 ResvOverRun=UNLIMITED
      PriorityWeightAge=3 PriorityWeightTRES=CPU=10,GRES/gpu=-5 PriorityCalcPeriod=00:02:00
      PriorityFlags=no_normal_all,INCR_ONLY PriorityUsageResetPeriod=monthly
      PartitionName=p PreemptMode=OFF GraceTime=5)");
  const Config& config = site.config;
  EXPECT_TRUE(config.preemption.type == PreemptType::Qos && config.preemption.mode == PreemptMode::Suspend);
  EXPECT_TRUE(config.preemption.exempt_time == Seconds(30) && config.preemption.sends_user_signal);
  EXPECT_TRUE(config.protected_jobs == 40 && config.max_switch_wait == Seconds(9));
  EXPECT_TRUE(config.kill_on_invalid_dependency && !config.requeue_jobs);
  EXPECT_EQ(config.reservation_overrun, unlimited_time);
  EXPECT_TRUE(config.priority.is_multifactor && config.priority.age_weight == 3);
  EXPECT_TRUE((config.priority.tres_weights == std::vector<BillingWeight>{{"cpu", 10}, {"gres/gpu", -5}}));
  EXPECT_TRUE(config.priority.period == Minutes(2) && config.priority.usage_reset == UsageReset::Monthly);
  EXPECT_TRUE(config.priority.has_flag("NO_NORMAL_QOS"));
  EXPECT_TRUE(config.partitions[0].preempt_mode == PreemptMode::Off && config.partitions[0].grace_time == Seconds(5));
  EXPECT_THAT(site.unused, ElementsAre("/etc/slurm.conf:2: PreemptMode=gang (time slicing) has no effect",
                                       "/etc/slurm.conf:3: SchedulerType=sched/builtin has no effect",
                                       "/etc/slurm.conf:3: SchedulerParameters=bf_continue has no effect",
                                       "/etc/slurm.conf:6: PriorityFlags=INCR_ONLY has no effect"));
}

TEST(Cluster, ListsEachUnusedSettingOnce) {
  EXPECT_THAT(must_read("MpiDefault=pmix\nNodeName=a Port=1\nNodeName=b port=2\n"
                        "PartitionName=p OverSubscribe=FORCE:2 RootOnly=NO\nTaskPlugin=task/none")
                  .unused,
              ElementsAre("/etc/slurm.conf:1: MpiDefault has no effect", "/etc/slurm.conf:2: Port has no effect",
                          "/etc/slurm.conf:4: OverSubscribe=FORCE:2 has no effect"));
}

TEST(Cluster, ReadsDefaultsAndMaximaForPlacement) {
  const Site site = must_read(
      "MaxMemPerCPU=2000 DefCpuPerGPU=4\nNodeName=a CPUs=8\n"
      "PartitionName=p Nodes=a MaxMemPerNode=9 DefMemPerGPU=7 MaxCPUsPerNode=6 ExclusiveUser=YES "
      "OverSubscribe=FORCE:1");
  const PartitionConfig& partition = site.config.partitions.at(0);
  EXPECT_EQ(site.config.max_memory, MemoryDefault{.per_cpu = 2000});
  EXPECT_EQ(site.config.gpu_defaults, GpuDefaults{.cpus = 4});
  EXPECT_EQ(partition.max_memory, MemoryDefault{.per_node = 9});
  EXPECT_EQ(partition.gpu_defaults, GpuDefaults{.memory = 7});
  EXPECT_EQ(partition.max_cpus_per_node, 6);
  EXPECT_TRUE(partition.exclusive_to_user);
  EXPECT_THAT(site.unused, IsEmpty());

  std::string crowded = "NodeName=a CPUs=8\n";
  for (int count = 1; count <= 7; ++count) crowded += concat("PartitionName=p", count, " Nodes=a MaxCPUsPerNode=2\n");
  EXPECT_THAT(errors_of(crowded), ElementsAre(HasSubstr("p7: with MaxCPUsPerNode")));
}

TEST(Topology, ReadsSwitchesAndNamesTheirFaults) {
  const std::string conf = "TopologyPlugin=topology/tree\nNodeName=n[1-3]";
  const Site site = must_read(conf, {{"/etc/topology.conf",
                                      "SwitchName=top Switches=s[1-2]\nswitchname=s1 nodes=n[1,3] LinkSpeed=9\r\n"
                                      "SwitchName=s2 Nodes=n2"}});
  EXPECT_THAT(site.config.switches.at(0).switches, ElementsAre(1, 2));
  EXPECT_THAT(site.config.switches.at(1).nodes, ElementsAre(NodeId{0}, NodeId{2}));
  EXPECT_EQ(site.config.switches.at(1).link_speed, 9);

  EXPECT_THAT(errors_of(conf), ElementsAre(HasSubstr("the file does not exist")));
  const std::pair<std::string, std::string> rows[] = {
      {"Nodes=n1", ":1: SwitchName is missing"},
      {"SwitchName=a", ":1: switch a: expected either Nodes or Switches"},
      {"SwitchName=a Nodes=n4", ":1: no NodeName line defines n4"},
      {"SwitchName=a Switches=b", ":1: switch a: no SwitchName line defines b"},
      {"SwitchName=a Nodes=n1\nSwitchName=a Nodes=n2", ":2: switch a: already defined at /etc/topology.conf:1"},
      {"SwitchName=a Switches=b\nSwitchName=b Switches=b", ":2: switch b: it lies below itself"}};
  for (const auto& [text, cause] : rows) {
    EXPECT_THAT(errors_of(conf, {{"/etc/topology.conf", text}}), ElementsAre(HasSubstr(cause)));
  }
}

TEST(Errors, EachFaultyLineIsNamedWithItsCause) {
  const std::pair<std::string, std::string> rows[] = {
      {"KilWait=3", "KilWait=3: unknown key"},
      {"KillWait", "expected KEY=VALUE, but found 'KillWait'"},
      {"KillWait=1\u00a0MinJobAge=5", "no-break space"},
      {"KillWait=-1", "expected a whole number from 0 to"},
      {"ClusterName=\"open", "the closing quote is missing"},
      {"Include missing.conf", "/etc/missing.conf does not exist"},
      {"Include slurm.conf", "includes itself"},
      {"Licenses=a:1,a:2", "a is listed twice"},
      {"UsePAM=1", "UsePAM=1 is not supported"},
      {"ProctrackType=proctrack/cgroup", "is not supported"},
      {"JobSubmitPlugins=lua", "is not supported"},
      {"Prolog=/etc/prolog", "is not supported"},
      {"MaxMemPerCPU=lots", "expected a size in MiB"},
      {"AccountingStorageEnforce=limits,wckeys", "AccountingStorageEnforce=wckeys is not supported"},
      {"NodeName=a[1-4] CPUs=6 Sockets=2 CoresPerSocket=2", "CPUs=6 is not the number of threads (4)"},
      {"NodeName=a[3-9]", "node a3: already defined at /etc/slurm.conf:15"},
      {"NodeName=b[1-99999999999]", "more than 1000000 hosts"},
      {"NodeName=../c", "expected a name"},
      {"NodeName=d RealMemory=lots", "expected a size in MiB"},
      {"NodeName=e Gres=gpu:65", "at most 64 devices"},
      {"NodeName=f Sockets=65536 CoresPerSocket=65536", "at most 65536 threads"},
      {"NodeName=g[1-3] NodeHostname=h[1-2]", "names 2 hosts for 3 nodes"},
      {"PartitionName=p Nodes=a1,d,x[1-3]", "no NodeName line defines x[1-3]"},
      {"PartitionName=p", "partition p: already defined"},
      {"PartitionName=q MaxTime=soon", "expected a time"},
      {"PartitionName=r State=SIDEWAYS", "expected one of UP, DOWN, DRAIN, INACTIVE"},
      {"PartitionName=s AllocNodes=login1", "is not supported"},
      {"PartitionName=t DisableRootJobs=YES", "is not supported"},
      {"PartitionName=u TRESBillingWeights=CPU=nan", "expected a weight"},
      {"PartitionName=v MinNodes=3 MaxNodes=2", "MinNodes=3 is above MaxNodes=2"},
      {"PreemptMode=CANCEL,REQUEUE", "expected one of OFF"},
      {"PreemptMode=CANCEL,WITHIN", "PreemptMode=WITHIN is not supported"},
      {"PriorityCalcPeriod=0", "a minute or more"},
      {"PriorityFlags=FAST", "unknown flag FAST"},
      {"PriorityWeightTRES=CPU", "expected a weight"},
      {"SchedulerParameters=bf_max_job_test=all", "bf_max_job_test: expected a whole number"},
  };
  std::string text;
  for (const auto& [line, cause] : rows) text += line + "\n";
  const std::vector<std::string> errors = errors_of(text);
  ASSERT_EQ(errors.size(), std::size(rows)) << join(errors, "\n");
  for (std::size_t at = 0; at < errors.size(); ++at) {
    EXPECT_THAT(errors[at], StartsWith(concat("/etc/slurm.conf:", at + 1, ": ")));
    EXPECT_THAT(errors[at], HasSubstr(rows[at].second));
  }
}

TEST(Errors, AFileThatIsNotTextIsRefusedWhole) {
  EXPECT_THAT(errors_of(std::string("\xFF\xFEN\0o\0", 6)), ElementsAre(HasSubstr("is not plain text")));
}

TEST(Errors, AnEmptyFileIsNoCluster) {
  EXPECT_THAT(errors_of(""), ElementsAre("/etc/slurm.conf: there is no NodeName line"));
}

TEST(Skim, FindsTheDaemonsPastFaultyLines) {
  const Files files{{"/etc/slurm.conf", "nonsense\nNodeName=n[\nInclude gone\nMessageTimeout=x\nInclude more"},
                    {"/etc/more", "SlurmctldPidFile=/run/c.pid"}};
  const Result<DaemonSettings> settings = skim_site("/etc/slurm.conf", reader_of(files));
  ASSERT_TRUE(settings);
  EXPECT_EQ(settings->controller_pid_file, "/run/c.pid");
  EXPECT_EQ(settings->message_timeout, Seconds(10));
  EXPECT_EQ(skim_site("/none", reader_of(files)).error().detail, "/none does not exist");
}

}  // namespace
}  // namespace trestle
