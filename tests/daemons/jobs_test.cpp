// How a node runs a job: its identity, environment and streams, and how it ends.
#include "tests/daemons/cluster.h"
#include "trestle/detail/concat.h"

namespace trestle::test {
namespace {

using testing::ContainsRegex;
using testing::HasSubstr;
using testing::StartsWith;

class Jobs : public ClusterTest {
 protected:
  void SetUp() override {
    ClusterTest::SetUp();
    must("trestle up --detach");
  }
};

TEST_F(Jobs, GetTheirEnvironmentFolderAndStreams) {
  must(R"sh(mkdir sub; echo fed > sub/in; umask 027
            printf '#!/bin/sh\necho "$1|$MINE|$SLURM_JOB_ID|$SLURM_CPUS_ON_NODE"; umask; basename $PWD; cat; echo bad >&2' > job
            MINE='a b' sbatch -c 2 -D sub -i in -o logs/%j.out -e err job 'first argument')sh");
  EXPECT_EQ(end_of(1), "COMPLETED 0:0");
  EXPECT_EQ(must("cat sub/logs/1.out sub/err"), "first argument|a b|1|2\n0027\nsub\nfed\nbad\n");
}

TEST_F(Jobs, InheritNoDescriptorAndNoSignalSetting) {
  must("trestle down; trap '' INT USR1; trestle up --detach 7< slurm.conf");
  must("sbatch -o out --wrap 'ls /proc/$$/fd -I 10; stat -c %a $0; exec grep -E \"^Sig(Blk|Ign)\" /proc/self/status'");
  EXPECT_EQ(end_of(1), "COMPLETED 0:0");
  EXPECT_EQ(must("cat out"), "0\n1\n2\n500\nSigBlk:\t0000000000000000\nSigIgn:\t0000000000000000\n");
}

TEST_F(Jobs, GetTheOpenFileLimitThatTheClusterWasStartedWith) {
  must("trestle down; ulimit -Sn 300; trestle up --detach");
  must("sbatch -o out --wrap 'ulimit -Sn'");
  EXPECT_EQ(end_of(1), "COMPLETED 0:0");
  EXPECT_EQ(must("cat out"), "300\n");
}

TEST_F(Jobs, SeeOnlyTheirOwnGpusAndNotTheSubmittersAllocation) {
  must(R"sh(export CUDA_VISIBLE_DEVICES=7 SLURM_ARRAY_TASK_ID=9 SLURM_JOB_GPUS=7
            show='echo "${CUDA_VISIBLE_DEVICES-unset}|${SLURM_JOB_GPUS-unset}|${SLURM_ARRAY_TASK_ID-unset}"'
            sbatch -o both --gpus=2 --wrap "$show"; sbatch -o neither --wrap "$show")sh");
  await("! squeue -h | grep -q .");
  EXPECT_EQ(must("cat both neither"), "0,1|0,1|unset\n|unset|unset\n");
}

TEST_F(Jobs, KnowTheirProcessAndGetTheLimitsAskedFor) {
  must(R"sh(ulimit -Ss 4000 -Sn 200
            sbatch -o out --propagate=stack --wrap 'echo $((SLURM_TASK_PID - $$)) $HOSTNAME $(ulimit -s); test $(ulimit -n) != 200')sh");
  EXPECT_EQ(end_of(1), "COMPLETED 0:0");
  EXPECT_EQ(must("cat out"), "0 n1 4000\n");
}

TEST_F(Jobs, AreToldHowManyTasksTheirCpusHoldUnlessTheyAskedForANumber) {
  must(
      R"sh(for tasks in '' -c2 -n1; do sbatch -W --exclusive $tasks --wrap 'echo $SLURM_TASKS_PER_NODE >> out'; done)sh");
  EXPECT_EQ(must("cat out"), "4\n2\n1\n");
}

TEST_F(Jobs, GetALoginsVariablesBeneathTheirOwn) {
  must(R"sh(export MINE=1; show='echo "${MINE-unset}|${HOME-unset}|$LOGNAME"'
            sbatch -o named --export=LOGNAME=own --wrap "$show"; sbatch -o nil --export=NIL --wrap "$show")sh");
  await("! squeue -h | grep -q .");
  EXPECT_EQ(must("tail -1 named; cat nil"),
            must("echo \"unset|$(getent passwd $UID | cut -d: -f6)|own\"; echo 'unset|unset|'"));
}

TEST_F(Jobs, TakeASignalInTheScriptAloneOrInEveryProcess) {
  must(R"sh(sbatch -o out --wrap 'trap "echo script \$((n += 1))" USR1
              (trap "echo child" USR1; touch ready; while :; do sleep 0.05; done) 2> /dev/null & while :; do wait; done')sh");
  await("test -e ready");
  EXPECT_THAT(must("! scancel -s HUP -b 99 && scancel -s TERM 1"), HasSubstr("for job steps"));
  must("scancel --batch -s USR1 1");
  await("grep -q 'script 1' out");
  must("scancel --full -s USR1 1");
  await("grep -q 'script 2' out && grep -q child out");
  EXPECT_EQ(must("sort out"), "child\nscript 1\nscript 2\n");
}

TEST_F(Jobs, StandStillWhileSuspendedAndCanStillBeEnded) {
  must(
      R"sh(sbatch -o out --open-mode=append --wrap 'echo "run ${SLURM_RESTART_COUNT-0}"; setsid sleep 40 & echo $! > pid; wait')sh");
  await("test -s pid");
  const auto state_is = [](const char* letter) {
    return concat("grep -q '^State:.", letter, "' /proc/$(cat pid)/status");
  };
  must("scontrol suspend 1");
  await(state_is("T"));
  must("scontrol resume 1");
  await(state_is("S"));
  must("rm pid; scontrol requeue 1");
  await("test -s pid");
  must("scontrol suspend 1");
  await(state_is("T"));
  must("scancel 1");
  EXPECT_THAT(end_of(1), StartsWith("CANCELLED"));
  EXPECT_THAT(must("cat out"), ContainsRegex("^run 0\n.* DUE TO JOB REQUEUE .*run 1\n.*CANCELLED AT"));
}

TEST_F(Jobs, AreCancelledOnlyIfConfirmed) {
  must("sbatch -H -J a --wrap true; sbatch -H -J b -a 1-3 --wrap true; sbatch -H -J c --wrap true");
  EXPECT_THAT(must("printf 'n\\nwhat\\ny\\n' | scancel --me -i"), HasSubstr("Cancel job_id=2_[1-3] name=b partition="));
  EXPECT_EQ(must("squeue -h -S i -o %j"), "a\nc\n");
  EXPECT_EQ(must("scancel -v 1 2"),
            "scancel: error: Kill job error on job id 2: Invalid job id specified\nscancel: Terminating job 1\n");
}

TEST_F(Jobs, EndWithTheirExitStatusOrSignal) {
  must("sbatch --wrap 'exit 3'; sbatch --wrap 'kill -USR1 $$'");
  EXPECT_EQ(end_of(1), "FAILED 3:0");
  EXPECT_EQ(end_of(2), "FAILED 0:10");
}

TEST_F(Jobs, FailWithoutRunningIfAStreamCannotBeOpened) {
  must("mkdir -m 555 closed; sbatch -o closed/out -e err --wrap 'touch ran'");
  EXPECT_THAT(end_of(1), StartsWith("FAILED"));
  EXPECT_THAT(must("test ! -e ran; cat err"), HasSubstr("/closed/out: Permission denied"));
}

TEST_F(Jobs, ShowWhyTheirOutputFolderCannotBeMade) {
  EXPECT_EQ(run("mkdir -m 555 closed; sbatch --wait -o closed/logs/%j --wrap true").status, 1);
  EXPECT_THAT(must("scontrol show job 1"), HasSubstr("/closed/logs: Permission denied"));
}

TEST_F(Jobs, SayWhyTheirInterpreterIsMissing) {
  must("echo '#!/no/such/shell' | sbatch -o out");
  EXPECT_THAT(end_of(1), StartsWith("FAILED"));
  EXPECT_THAT(must("cat out"), HasSubstr("#! line: No such file or directory"));
}

TEST_F(Jobs, AreWarnedAndThenKilledWhenCancelled) {
  must(R"sh(sbatch -o out --wrap 'trap "echo warned" TERM; touch ready; while :; do sleep 0.1; done')sh");
  await("test -e ready");
  must("scancel 1; scancel 1");
  EXPECT_THAT(end_of(1), StartsWith("CANCELLED"));
  EXPECT_EQ(must("grep -c 'JOB 1 ON n1 CANCELLED AT' out; grep -c warned out"), "1\n1\n");
}

TEST_F(Jobs, LeaveNoProcessBehind) {
  must(
      R"sh(sbatch --wrap 'setsid -f sh -c "echo \$\$ > escaped; exec sleep 40"; until test -s escaped; do sleep 0.02; done')sh");
  EXPECT_EQ(end_of(1), "COMPLETED 0:0");
  EXPECT_NE(run("kill -0 $(cat escaped)").status, 0);
}

TEST_F(Jobs, OfAnArrayRunOnceEachAndLeaveTheSpoolEmpty) {
  must("sbatch --array=1-200 -o /dev/null --wrap 'echo $SLURM_ARRAY_TASK_ID >> ran'");
  await("! squeue -h | grep -q .");
  EXPECT_EQ(must("sort -n ran"), must("seq 200"));
  await("test \"$(ls state/nodes/n1)\" = incarnation");
}

TEST_F(Jobs, OfAnotherUserAreRefusedWithoutRoot) {
  if (::getuid() != 0) GTEST_SKIP() << "needs root, for a second user";
  const Outcome refused = run("sbatch --wrap true", nobody - 1);
  EXPECT_EQ(refused.status, 1);
  EXPECT_THAT(refused.output, HasSubstr("runs only that user's jobs"));
}

TEST_F(ClusterTest, UnderRootAJobHasItsUsersRightsAndNoMore) {
  if (::getuid() != 0) GTEST_SKIP() << "needs root";
  owner_ = 0;
  must("echo kept > private; trestle up --detach");
  must("sbatch -o who --wrap 'id -u; id -G; kill -0 $PPID'; sbatch -o private --wrap true", nobody);
  EXPECT_THAT(end_of(1), StartsWith("FAILED"));
  EXPECT_THAT(must("cat who"), ContainsRegex(concat("^", nobody, "\n", nobody, "\n.*not permitted")));
  EXPECT_THAT(end_of(2), StartsWith("FAILED"));
  EXPECT_EQ(must("cat private"), "kept\n");
}

}  // namespace
}  // namespace trestle::test
