// Bringing a cluster up and down, and what survives a crash.
#include "tests/daemons/cluster.h"

namespace trestle::test {
namespace {

using testing::AllOf;
using testing::HasSubstr;
using testing::StartsWith;

class Lifecycle : public ClusterTest {
 protected:
  // Job 1 logs its start, and ends with status 7 once there is a file `go`.
  void start_waiting_job() const {
    must("trestle up --detach");
    must("sbatch --wrap 'echo started >> log; until test -e go; do sleep 0.02; done; exit 7'");
    await("test -s log");
  }

  void expect_job_ended_once() const {
    EXPECT_EQ(end_of(1), "FAILED 7:0");
    EXPECT_EQ(must("cat log"), "started\n");
    must("trestle audit");
  }
};

TEST_F(Lifecycle, WithNoConfigurationThisMachineBecomesACluster) {
  if (::access("/etc/trestle/slurm.conf", F_OK) == 0) GTEST_SKIP() << "this host has a cluster of its own";
  names_conf_ = false;
  EXPECT_THAT(run("squeue").output, HasSubstr("`trestle up`"));
  must("trestle up --detach; sbatch -o out --wrap 'squeue -h -o %i'");
  EXPECT_EQ(end_of(1), "COMPLETED 0:0");
  EXPECT_EQ(must("cat out"), "1\n");
  must("trestle down");
  EXPECT_THAT(run("squeue").output, HasSubstr("`trestle up`"));
}

TEST_F(Lifecycle, ALongPathWithBlanksWorks) {
  must("echo \"StateSaveLocation=\\\"$(printf 'a b%.0s' $(seq 60))\\\"\" >> slurm.conf");
  must("trestle up --detach; sbatch --wrap true");
  EXPECT_EQ(end_of(1), "COMPLETED 0:0");
}

TEST_F(Lifecycle, AJobOutlivesTheController) {
  start_waiting_job();
  crash("state/controller.pid");
  must("trestle up --detach; touch go");
  expect_job_ended_once();
}

TEST_F(Lifecycle, ANewAgentAdoptsAJobAndCanCancelIt) {
  start_waiting_job();
  crash("state/nodes/n1.pid");
  must("trestle up --detach; scancel 1");
  EXPECT_THAT(end_of(1), StartsWith("CANCELLED"));
  EXPECT_EQ(must("cat log"), "started\n");
}

TEST_F(Lifecycle, AnEndWaitsWhileAgentAndControllerAreBothAway) {
  start_waiting_job();
  crash("state/nodes/n1.pid");
  crash("state/controller.pid");
  must("touch go");
  await("test -s state/nodes/n1/*.run");
  must("trestle up --detach");
  expect_job_ended_once();
}

TEST_F(Lifecycle, DownLeavesJobsRunning) {
  start_waiting_job();
  EXPECT_THAT(must("trestle down"), HasSubstr("1 job runs on"));
  must("trestle up --detach; touch go");
  expect_job_ended_once();
}

TEST_F(Lifecycle, DownCanKillJobsAndNeedsNoSoundConfiguration) {
  start_waiting_job();
  must("cp slurm.conf good; sed -i 's/^NodeName=n1/NodeName=n[/' slurm.conf; squeue; trestle down --kill-jobs");
  EXPECT_EQ(must("trestle down"), "trestle: the cluster was not running\n");
  must("mv good slurm.conf; trestle up --detach");
  EXPECT_EQ(end_of(1), "FAILED 0:15");
}

TEST_F(Lifecycle, DownSparesTheProcessThatAStalePidFileNames) {
  must("mkdir state; sleep 40 & echo $! > state/controller.pid; trestle down; kill -USR1 $!; wait $! || test $? = 138");
}

TEST_F(Lifecycle, InTheForegroundAnInterruptBringsTheClusterDown) {
  must("trestle up 2> said & until grep -qs Ctrl-C said; do sleep 0.02; done; sinfo; kill -INT $!; wait $!");
  EXPECT_EQ(must("trestle down"), "trestle: the cluster was not running\n");
}

TEST_F(Lifecycle, ASecondControllerIsRefusedAndHarmsNothing) {
  const std::string pid = must("trestle up --detach 2> /dev/null; cat state/controller.pid");
  const Outcome same_files = run("trestle controller");
  EXPECT_EQ(same_files.status, 1);
  EXPECT_THAT(same_files.output, HasSubstr("already running"));
  const Outcome same_state =
      run("(cat slurm.conf; echo SlurmctldPidFile=other.pid) > other.conf; SLURM_CONF=other.conf trestle up --detach");
  EXPECT_EQ(same_state.status, 1);
  EXPECT_THAT(same_state.output, HasSubstr("state/journal"));
  EXPECT_EQ(must("trestle up --detach 2> /dev/null; cat state/controller.pid"), pid);
  must("sbatch --wrap true");
  EXPECT_EQ(end_of(1), "COMPLETED 0:0");
}

TEST_F(Lifecycle, ABadConfigurationListsEveryErrorAndStartsNothing) {
  const Outcome refused = run("printf 'KilWait=1\\nUsePAM=1\\n' >> slurm.conf; trestle up --detach");
  EXPECT_EQ(refused.status, 1);
  EXPECT_THAT(refused.output, AllOf(HasSubstr("slurm.conf:8: KilWait=1: unknown key"),
                                    HasSubstr("slurm.conf:9: UsePAM=1 is not supported")));
  must("test ! -e state");
}

}  // namespace
}  // namespace trestle::test
