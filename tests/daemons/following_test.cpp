// `trestle wait`, `trestle status` and `trestle events`.
#include "tests/daemons/cluster.h"

namespace trestle::test {
namespace {

using testing::HasSubstr;

class Following : public ClusterTest {
 protected:
  void SetUp() override {
    ClusterTest::SetUp();
    must("trestle up --detach");
  }

  // Leaves it running, with its exit status due in NAME.status.
  void start(const std::string& name, const std::string& command, std::optional<Uid> user = {}) const {
    must("touch " + name + "{,.errors,.status}; chmod a+w " + name + "*");
    must("(set +e; " + command + " >> " + name + " 2>> " + name + ".errors; echo $? >> " + name + ".status) &", user);
  }

  void listen(const std::string& name, const std::string& options, std::optional<Uid> user = {}) const {
    start(name, "trestle events " + options, user);
    await("grep -q listening " + name + ".errors");
  }

  std::string status_of(const std::string& name) const {
    await("test -s " + name + ".status");
    return must("tr -d '\\n' < " + name + ".status");
  }

  // `ended 1 FAILED` for each event.
  std::string events_in(const std::string& name) const {
    return must(R"sh(sed -E 's/.*"event":"(\w+)".*"job":([0-9]+).*"state":"(\w+)".*/\1 \2 \3/' )sh" + name);
  }
};

TEST_F(Following, WaitGivesTheHighestStatusAcrossAReconfigurationAndACrash) {
  must("sbatch --wrap 'exit 3'; sbatch --wrap 'until test -e go; do sleep 0.02; done; exit 7'");
  start("waiter", "trestle wait 1 2");
  EXPECT_EQ(run("trestle wait --timeout 0.1 1,2").status, 124);
  must("scontrol reconfigure");
  crash("state/controller.pid");
  must("trestle up --detach; test ! -s waiter.status; touch go");
  EXPECT_EQ(status_of("waiter"), "7");
  EXPECT_EQ(run("trestle wait 1").status, 3);
  EXPECT_THAT(run("trestle wait 1 99").output, HasSubstr("there is no job 99"));
}

TEST_F(Following, SomeTasksCanBeAwaitedAndTheFailedOnesAreListed) {
  must("sbatch -H -J sweep -a 0-9 --wrap 'exit $((SLURM_ARRAY_TASK_ID % 3 == 1 ? SLURM_ARRAY_TASK_ID : 0))'");
  start("some", "trestle wait '1_[0-5]'");
  start("all", "trestle wait 1");
  start("watcher", "trestle status --watch 1");
  must("scontrol release '1_[0-5]'");
  EXPECT_EQ(status_of("some"), "4");
  EXPECT_EQ(must("trestle status 1; test ! -s all.status"),
            "1 sweep: 6/10 ended (60%): 4 completed, 2 failed, 0 running, 4 waiting\nfailed: 1,4\n");
  EXPECT_THAT(must("trestle status --json 1"), HasSubstr(R"("failed":2,"failed_indices":"1,4")"));
  must("scancel 1_9; scontrol release 1");
  EXPECT_EQ(status_of("all"), "7");
  EXPECT_EQ(status_of("watcher"), "0");
  EXPECT_EQ(must("tail -n 2 watcher"),
            "[###############!!!!!!!!!] 10/10 ended (100%): 6 completed, 4 failed, 0 running, 0 waiting\n"
            "failed: 1,4,7,9\n");
}

TEST_F(Following, EventsTellEachJobsStoryUntilTheControllerStops) {
  listen("all", "");
  listen("second", "--job 2");
  listen("strangers", "--user somebody");
  must("sbatch --wrap 'exit 3'; trestle wait 1 || true; scontrol reconfigure");
  must("sbatch -H -a 1-2 --wrap true; scontrol update job=2 name=other; scancel 2; scontrol shutdown");
  const std::string second = "submitted 2 PENDING\nupdated 2 PENDING\nended 2 CANCELLED\nleft 2 FAILED\n";
  for (const char* name : {"all", "second", "strangers"}) EXPECT_EQ(status_of(name), "1");
  EXPECT_EQ(events_in("all"), "submitted 1 PENDING\nstarted 1 RUNNING\nended 1 FAILED\nleft 1 FAILED\n" + second);
  EXPECT_EQ(events_in("second"), second);
  EXPECT_EQ(events_in("strangers"), "");
}

TEST_F(Following, PrivateDataHidesEventsFromAllButOperators) {
  if (::getuid() != 0) GTEST_SKIP() << "needs root, for a second user";
  const Uid stranger = nobody - 1;
  const std::string user = "user " + std::to_string(stranger);
  listen("seen", "", stranger);
  must("sbatch -H --wrap true; echo PrivateData=jobs >> slurm.conf; scontrol reconfigure; sbatch -H --wrap true");
  must("sacctmgr -i add " + user + " account=root adminlevel=operator");
  await("sbatch -H -J late --wrap true; grep -q late seen");
  EXPECT_EQ(must(R"(grep -c '"job":[12],' seen)"), "1\n");
}

TEST_F(Following, AReaderThatFallsBehindIsCutOffAndTold) {
  start("slow", "sh -c 'echo $$ > reader.pid; exec trestle events'");
  await("grep -q listening slow.errors");
  must("kill -STOP $(cat reader.pid)");
  // Each of these events takes over 100 kB.
  must("sbatch -H -a 0-99999 --wrap true; scancel \"1_[$(seq -s, 0 3 60000)]\"");
  must("for turn in $(seq 60); do scontrol update job=1 comment=$turn; done; kill -CONT $(cat reader.pid)");
  EXPECT_EQ(status_of("slow"), "1");
  EXPECT_THAT(must("cat slow.errors"), HasSubstr("cut off"));
}

}  // namespace
}  // namespace trestle::test
