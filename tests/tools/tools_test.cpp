// `trestle simulate`, `audit`, `check`, `why` and `limits`, from their command lines, on one node of four CPUs.
#include <algorithm>
#include <fstream>

#include "tests/daemons/cluster.h"
#include "trestle/detail/concat.h"

namespace trestle::test {
namespace {

using testing::AllOf;
using testing::HasSubstr;
using testing::Not;
using testing::StartsWith;

class Simulate : public ClusterTest {
 protected:
  Outcome play(const std::string& workload, const std::string& accounts = "", const std::string& options = "") const {
    std::ofstream(folder_ + "/workload") << workload;
    std::ofstream(folder_ + "/accounts") << accounts;
    return run(concat("rm -rf played; trestle simulate --conf slurm.conf --accounts accounts --state played",
                      " --runs runs.tsv workload ", options));
  }

  // Each run's name, index, start and end, sorted. The simulation must succeed.
  std::string runs_of(const std::string& workload, const std::string& accounts = "") const {
    const Outcome outcome = play(workload, accounts);
    EXPECT_EQ(outcome.status, 0) << outcome.output;
    return runs();
  }

  std::string runs() const { return must("tail -n +2 runs.tsv | cut -f 1,2,8,9 | tr '\\t' : | sort"); }
};

TEST_F(Simulate, WritesARowForEachNodeOfEachRun) {
  must("echo 'NodeName=n2 CPUs=4 RealMemory=1000 Gres=gpu:2' >> slurm.conf");
  EXPECT_EQ(
      play("7 alice run=30 sbatch -J 'two\tnodes' -N 2 --ntasks-per-node=1 -c 3 --mem=200 --gpus-per-node=2\n").status,
      0);
  EXPECT_EQ(must("head -1 runs.tsv; tail -n +2 runs.tsv | sort"),
            "name\tindex\tpartition\tnode\tcpus\tmem\tgpus\tstart\tend\n"
            "two nodes\t\tmain\tn1\t3\t200\t2\t7\t37\n"
            "two nodes\t\tmain\tn2\t3\t200\t2\t7\t37\n");
}

TEST_F(Simulate, LimitsOnMinutesActWhileNothingElseHappens) {
  // With decay, two minutes are spent just after second 120, and budgets are checked every 15 s.
  EXPECT_EQ(runs_of("0 alice run=9000 sbatch -J a -t 200\n", "modify qos normal set GrpWall=2\n"), "a::0:135\n");
  EXPECT_EQ(runs_of("0 alice run=590 sbatch -J a -t 10 --mem=1 --array=1-2\n",
                    "modify qos normal set GrpTRESRunMins=cpu=15\n"),
            "a:1:0:590\na:2:300:890\n");
}

TEST_F(Simulate, ATasksRunTimeFollowsFromItsIndex) {
  EXPECT_EQ(runs_of("0 alice run=10-19 sbatch -J a --array=1-2\n0 bob run=5-9 sbatch -J b\n0 bob sbatch -J c\n"),
            "a:1:0:19\na:2:0:18\nb::0:5\nc::0:60\n");
}

TEST_F(Simulate, WithinASecondEndsComeFirstThenCommandsThenStarts) {
  EXPECT_EQ(runs_of("0 alice run=10 sbatch -J a -c 4 --array=1-3\n10 root scontrol update jobname=a cpuspertask=2\n"),
            "a:1:0:10\na:2:10:20\na:3:10:20\n");
}

TEST_F(Simulate, RunsOfNoLengthFollowEachOtherInOneSecond) {
  EXPECT_EQ(runs_of("3 alice run=0 sbatch -J a -c 4 --array=1-3\n"), "a:1:3:3\na:2:3:3\na:3:3:3\n");
}

TEST_F(Simulate, TheAccountsLimitsHold) {
  EXPECT_EQ(runs_of("0 alice run=10 sbatch -J a --array=1-3\n",
                    "add account lab GrpTRES=cpu=2\nsacctmgr -i add user alice account=lab\n"),
            "a:1:0:10\na:2:0:10\na:3:10:20\n");
}

TEST_F(Simulate, TheAccountsMayBeADump) {
  const std::string dump =
      "# A dump\nParent - 'root'\n\nAccount - 'lab':GrpTRES=cpu=2\nParent - 'lab'\nUser - 'alice'\n";
  EXPECT_EQ(runs_of("0 alice run=10 sbatch -J a --array=1-3\n", dump), "a:1:0:10\na:2:0:10\na:3:10:20\n");
  EXPECT_THAT(play("", dump + "User - 'bob':MaxJobs=x\n").output, HasSubstr("accounts:7: "));
  EXPECT_THAT(play("", dump + "User - 'bob':QOS=missing\n").output, HasSubstr("accounts:7: "));
}

TEST_F(Simulate, ACancelledRunMakesRoomInThatSecond) {
  EXPECT_EQ(runs_of("0 alice run=100 sbatch -J a -c 2\n0 alice run=100 sbatch -J b -c 2\n"
                    "1 bob run=50 sbatch -J c -c 2\n5 alice scancel --name=a\n"),
            "a::0:5\nb::0:100\nc::5:55\n");
}

TEST_F(Simulate, ATimeLimitEndsARunThatIsLonger) {
  const std::string workload = "0 alice run=500 sbatch -J a -c 4 -t 1\n1 bob run=60 sbatch -J b -c 4 -t 1\n";
  EXPECT_EQ(runs_of(workload), "a::0:60\nb::60:120\n");
  must("echo OverTimeLimit=2 >> slurm.conf");
  EXPECT_EQ(runs_of(workload), "a::0:180\nb::180:240\n");
}

TEST_F(Simulate, AChangedTimeLimitCountsForARunUnderWay) {
  EXPECT_EQ(runs_of("0 alice run=500 sbatch -J longer -t 1\n0 alice run=500 sbatch -J shorter -t 20\n"
                    "0 alice run=500 sbatch -J spared -t 1\n"
                    "10 root scontrol update jobname=longer timelimit=3\n"
                    "10 root scontrol update jobname=shorter timelimit=2\n"
                    "10 root scontrol update jobname=spared timelimit=10\n"),
            "longer::0:180\nshorter::0:120\nspared::0:500\n");
}

TEST_F(Simulate, ARefusalNamesItsLineAndTheRestIsPlayed) {
  const Outcome outcome = play("0 alice run=5 sbatch -p nowhere\n1 alice run=5 sbatch -J a\n");
  EXPECT_EQ(outcome.status, 1);
  EXPECT_THAT(outcome.output, AllOf(HasSubstr("refused: workload:1: "), HasSubstr("1 command was refused")));
  EXPECT_EQ(runs(), "a::1:6\n");
}

TEST_F(Simulate, AnUpdateThatComesTooLateIsNoRefusal) {
  EXPECT_EQ(runs_of("0 alice run=10 sbatch -J a\n5 root scontrol update jobname=a numcpus=2\n"
                    "20 root scontrol update jobname=a numcpus=2\n9000 root scontrol update jobid=1 numcpus=2\n"),
            "a::0:10\n");
}

TEST_F(Simulate, TasksThatCanNeverStartAreCounted) {
  const Outcome outcome = play("0 alice run=5 sbatch --hold --array=1-7\n0 alice run=5 sbatch\n");
  EXPECT_EQ(outcome.status, 0);
  EXPECT_THAT(outcome.output, HasSubstr("7 tasks can never start: 7 JobHeldUser"));
}

TEST_F(Simulate, TakesFilesFromAnyEditor) {
  EXPECT_EQ(runs_of("\xEF\xBB\xBF"
                    "0\talice\trun=5\tsbatch -J a\r\n\r\n  \t\r\n# a comment\r\n2 alice run=5 sbatch -J b",
                    "\xEF\xBB\xBF"
                    "add account lab\r\n\r\n# a comment\r\nadd\tuser alice account=lab"),
            "a::0:5\nb::2:7\n");
  EXPECT_EQ(runs_of(""), "");
}

TEST_F(Simulate, AFaultInTheWorkloadNamesItsLine) {
  const std::pair<std::string, std::string> cases[] = {
      {"5 alice", "expected SECOND USER"},
      {"5 run=5 sbatch", "expected SECOND USER"},
      {"soon alice sbatch", "'soon' is not a second"},
      {"99999999999999 alice sbatch", "'99999999999999' is not a second"},
      {"4 alice sbatch", "second 4 follows second 5"},
      {"5 alice run=9-3 sbatch", "'run=9-3' is not a run time"},
      {"5 alice run=9 scancel 1", "only sbatch takes run="},
      {"5 alice squeue", "\"squeue\" is not sbatch"},
      {"5 alice sbatch --help", "this sbatch changes nothing"},
      {"5 alice sbatch -J 'open", "Unmatched"},
      {std::string("5 a\0", 4), "a NUL byte"},
  };
  for (const auto& [line, fault] : cases) {
    const Outcome outcome = play("5 alice run=1 sbatch\n\n" + line + "\n");
    EXPECT_EQ(outcome.status, 1) << line;
    EXPECT_THAT(outcome.output, HasSubstr("workload:3: " + fault));
  }
}

TEST_F(Simulate, EveryFaultInTheAccountsIsListedAndNothingIsMade) {
  const Outcome outcome = play("", "add planet mars\nadd account lab\nadd qos q MaxWall=never\n");
  EXPECT_EQ(outcome.status, 1);
  EXPECT_THAT(outcome.output,
              AllOf(HasSubstr("accounts:1: "), Not(HasSubstr("accounts:2")), HasSubstr("accounts:3: ")));
  must("test ! -e played -a ! -e runs.tsv");
}

TEST_F(Simulate, BadArgumentsAreRefusedAndHarmNothing) {
  must("echo '0 alice sbatch' > workload; mkdir used; touch used/file");
  const std::pair<std::string, std::string> cases[] = {
      {"workload", "needs --conf, --state and one workload file"},
      {"--state used workload", "new or empty folder"},
      {"--state new missing", "cannot read missing"},
      {"--state new used", "cannot read used"},
      {"--state new --runs ./workload workload", "would overwrite the input workload"},
      {"--state new --threads 0 workload", "--threads takes 1 to"},
      {"--state new --runs", "--runs needs a value"},
      {"--state new --fast workload", "no option --fast"},
      {"--state full --runs /dev/full workload", "cannot write /dev/full"},
  };
  for (const auto& [arguments, fault] : cases) {
    const Outcome outcome = run("trestle simulate --conf=slurm.conf " + arguments);
    EXPECT_EQ(outcome.status, 1) << arguments;
    EXPECT_THAT(outcome.output, HasSubstr(fault));
  }
  EXPECT_EQ(must("test ! -e new; ls used; cat workload"), "file\n0 alice sbatch\n");
}

// An idle user's run of no length makes the simulator await every round, so the first play has no overlap at all.
TEST_F(Simulate, NeitherOverlappingRoundsNorThreadsChangeTheRuns) {
  std::string workload;
  for (int job = 0; job < 60; ++job) {
    workload += concat(job * 3, " user", job % 5, " run=", 9 + job % 7, "-", 30 + job, " sbatch -J j", job, " -c ",
                       1 + job % 3, " -t 1 --array=1-8\n");
    if (job % 10 == 9) workload += concat(job * 3, " root scancel --name=j", job / 10, "\n");
  }
  const std::string expected = runs_of("0 idle run=0 sbatch --hold\n" + workload);
  EXPECT_GT(std::ranges::count(expected, '\n'), 400);
  for (const char* threads : {"--threads=1", "--threads=8"}) {
    EXPECT_EQ(play("0 idle run=999 sbatch --hold\n" + workload, "", threads).status, 0);
    EXPECT_EQ(runs(), expected) << threads;
  }
}

class Audit : public Simulate {};

TEST_F(Audit, CountsASimulationsTasks) {
  EXPECT_EQ(play("0 alice run=5 sbatch --array=1-9\n0 bob sbatch --hold --array=1-2\n").status, 0);
  EXPECT_THAT(must("trestle audit --state played --json"),
              AllOf(HasSubstr(R"("waiting": 2)"), HasSubstr(R"("ended": 9,)"), HasSubstr(R"("differences": [],)")));
}

TEST_F(Audit, AsksARunningClusterAndReadsAStoppedOnesState) {
  must("trestle up --detach; sbatch --hold --wrap true");
  EXPECT_THAT(must("trestle audit"), AllOf(StartsWith("tasks: 1 waiting, 0 running"), HasSubstr("differences: 0")));
  must("trestle down");
  EXPECT_THAT(must("trestle audit --state state"), StartsWith("tasks: 1 waiting, 0 running"));
}

TEST_F(Audit, SaysWhyItHasNothingToRead) {
  const Outcome no_cluster = run("trestle audit");
  EXPECT_EQ(no_cluster.status, 1);
  EXPECT_THAT(no_cluster.output, HasSubstr("no controller listens"));
  const Outcome no_state = run("trestle audit --state nowhere");
  EXPECT_EQ(no_state.status, 1);
  EXPECT_THAT(no_state.output, HasSubstr("nowhere/journal: No such file"));
}

using Explaining = ClusterTest;

TEST_F(Explaining, CheckListsErrorsUnusedSettingsAndTrapsTogether) {
  must("printf 'MaxJobCount=many\\nTreeWidth=5\\n' >> slurm.conf");
  must("printf 'modify qos normal set MaxTRES=cpu=2\\nadd qos x GrpTRES=fpga=1\\nadd user ann account=no\\n' > policy");
  const Outcome outcome = run("trestle check slurm.conf --accounts policy");
  EXPECT_EQ(outcome.status, 1);
  EXPECT_THAT(outcome.output,
              AllOf(HasSubstr("error: slurm.conf:"), HasSubstr("error: policy:2: "), HasSubstr("error: policy:3: "),
                    HasSubstr("TreeWidth has no effect"), HasSubstr("nothing caps them by user")));
}

TEST_F(Explaining, TheCommandThatWhySuggestsStartsTheJob) {
  must(
      "trestle up --detach && sacctmgr -i modify qos normal set MaxTRESPerUser=cpu=1 && sbatch -c 2 --wrap 'sleep 60'");
  EXPECT_THAT(must("trestle limits"), HasSubstr("MaxTRESPerUser  qos normal  cpu"));
  must("trestle why 1 | sed -n 's/.*to lift it: sacctmgr/sacctmgr -i/p' | sh -e");
  EXPECT_EQ(must("trestle why 1"), "Job 1 does not wait: it is RUNNING.\n");
}

}  // namespace
}  // namespace trestle::test
