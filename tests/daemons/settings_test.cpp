// Reconfiguring, shutting down, and mail.
#include "apps/daemons/controller/mail_rules.h"
#include "tests/daemons/cluster.h"

namespace trestle::test {
namespace {

using namespace std::chrono_literals;
using testing::AllOf;
using testing::ElementsAre;
using testing::HasSubstr;

class Settings : public ClusterTest {
 protected:
  void SetUp() override {
    ClusterTest::SetUp();
    must(
        R"(printf '#!/bin/sh\necho "$#|$1|$2|$3|$SLURM_JOB_MAIL_TYPE" >> %s/mails\n' "$PWD" > mailer; chmod +x mailer)");
    must("printf 'MailProg=mailer\\nMailDomain=example.org\\n' >> slurm.conf; trestle up --detach");
  }

  void await_exit(const std::string& pid_file) const { await("test ! -s " + pid_file); }
};

TEST_F(Settings, NodesComeAndGoWhileAJobRunsOnce) {
  must("sbatch --wrap 'echo started >> log; until test -e go; do sleep 0.02; done'");
  await("test -s log");
  must("sed -i '1i NodeName=n0 NodeHostname=localhost CPUs=2 RealMemory=100' slurm.conf; scontrol reconfigure");
  EXPECT_EQ(must("sinfo -h -N -o '%N %t'"), "n0 idle\nn1 mix\n");
  must("sbatch -w n0 --no-requeue --wrap 'echo $$ > victim; exec sleep 40'");
  await("test -s victim");
  EXPECT_EQ(must("sed -i 1d slurm.conf; scontrol reconfigure; sinfo -h -N -o '%N %t'"), "n1 mix\n");
  EXPECT_EQ(end_of(2), "NODE_FAIL 0:0");
  await("! grep -qs '^State:.[^Z]' /proc/$(cat victim)/status");
  await_exit("state/nodes/n0.pid");
  EXPECT_EQ(must("touch go; trestle wait 1; cat log"), "started\n");
  must("trestle audit");
}

TEST_F(Settings, NoLaunchIsLostOrRepeatedAmidReconfigurations) {
  must("sbatch -a 1-100 -o /dev/null --wrap 'echo $SLURM_ARRAY_TASK_ID >> ran'");
  must("until trestle wait --timeout 0.01 1; do test $? = 124; scontrol reconfigure; done");
  must("sort -n ran | cmp - <(seq 100); trestle audit");
}

TEST_F(Settings, AFaultyOrFixedSettingChangesNothing) {
  must("cp slurm.conf good");
  const Outcome faulty = run("printf 'KillWait=9\\nKilWait=1\\n' >> slurm.conf; scontrol reconfigure");
  EXPECT_EQ(faulty.status, 1);
  EXPECT_THAT(faulty.output, HasSubstr("slurm.conf line 11: KilWait=1: unknown key"));
  EXPECT_THAT(run("sed -i '$s/.*/ClusterName=new SlurmdLogFile=log/' slurm.conf; scontrol reconfigure").output,
              AllOf(HasSubstr("ClusterName cannot change"), HasSubstr("SlurmdLogFile cannot change")));
  EXPECT_EQ(must("scontrol show config | grep KillWait"), "KillWait                = 1 sec\n");
  must("sed -i '$d' slurm.conf; kill -HUP $(cat state/controller.pid)");
  await("scontrol show config | grep -q 'KillWait .* 9 sec'");
}

TEST_F(Settings, OnlyAnAdministratorReconfiguresOrShutsDown) {
  if (::getuid() != 0) GTEST_SKIP() << "needs root, for a second user";
  const Uid stranger = nobody - 1;
  const std::string user = "user " + std::to_string(stranger);
  must("sacctmgr -i add " + user + " account=root adminlevel=operator");
  EXPECT_THAT(run("scontrol reconfigure", stranger).output, HasSubstr("Invalid user id"));
  EXPECT_THAT(run("scontrol shutdown", stranger).output, HasSubstr("Invalid user id"));
  must("sacctmgr -i modify " + user + " set adminlevel=administrator");
  must("scontrol reconfigure; scontrol shutdown controller", stranger);
  await_exit("state/controller.pid");
  must("test -s state/nodes/n1.pid; trestle up --detach; scontrol shutdown");
  await_exit("state/nodes/n1.pid");
}

TEST_F(Settings, MailKeepsAUsersTextAsText) {
  EXPECT_THAT(must("sbatch --mail-type=END --mail-user=-Sx --wrap true"), HasSubstr("no mail will be sent"));
  must("sbatch -J '$(touch bad)\nTo: x' --mail-type=FAIL --mail-user=ann,bo@b.org --wrap 'exit 3'");
  await("test -s mails; grep -q 'not a plain mail address' state/controller.log");
  must("trestle down");
  EXPECT_THAT(must("test ! -e bad; cat mails"),
              testing::MatchesRegex(R"(3\|-s\|Slurm Job_id=2 Name=\$\(touch bad\)\?To: x Failed, Run time 00:00:.., )"
                                    "FAILED, ExitCode 3\\|ann@example.org,bo@b.org\\|Failed\n"));
}

class Letters : public testing::Test {
 protected:
  using Kind = JobEvent::Kind;
  using enum MailEvent;

  // Of job 7, which was submitted at 0 and started at 10 s. With an index, of a task of array 5.
  void happen(Kind kind, JobState state, Seconds time, std::optional<TaskIndex> index = {}) {
    JobEvent event{kind, JobId{7 + index.value_or(0)}, {}, {}, state, 1, "ann", &settings_};
    if (index) event.array_id = JobId{5};
    if (index && kind == Kind::Left) {
      event.id = event.array_id;
    } else {
      event.start_time = Time(10s);
      if (index) event.indices = IndexSet::of(*index, *index);
    }
    rules_.take(event, Time(time), letters_);
  }

  std::vector<std::string> subjects_by(Seconds time) {
    rules_.take_due(Time(time), letters_);
    std::vector<std::string> subjects;
    for (const daemons::Letter& letter : std::exchange(letters_, {})) subjects.emplace_back(letter.subject);
    return subjects;
  }

  JobSettings settings_{.name = "a", .time_limit = 10min};
  daemons::MailRules rules_;
  std::vector<daemons::Letter> letters_;
};

TEST_F(Letters, AnEndGetsTheLetterThatWasAskedFor) {
  const std::tuple<std::vector<MailEvent>, JobState, std::string> rules[] = {
      {{End, Fail}, JobState::Completed, "Ended"}, {{End, Fail}, JobState::Failed, "Failed"},
      {{End, Fail}, JobState::Cancelled, "Ended"}, {{End}, JobState::NodeFail, "Ended"},
      {{Fail}, JobState::Timeout, "Failed"},       {{TimeLimit}, JobState::Timeout, "Reached time limit"},
      {{Fail}, JobState::Cancelled, ""},           {{Begin, Requeue, TimeLimit}, JobState::Failed, ""}};
  for (const auto& [events, state, wording] : rules) {
    settings_.mail.events = events;
    happen(Kind::Ended, state, 70s);
    happen(Kind::Left, state, 70s);
    const std::vector<std::string> subjects = subjects_by(70s);
    ASSERT_EQ(subjects.size(), wording.empty() ? 0 : 1) << wording;
    for (const std::string& subject : subjects) EXPECT_THAT(subject, HasSubstr(wording + ", Run time 00:01:00"));
  }
}

TEST_F(Letters, AnArrayIsToldOnceUnlessItAsksForEachTask) {
  const auto play = [&] {
    for (const TaskIndex index : {0, 1}) happen(Kind::Started, JobState::Running, 10s, index);
    for (const TaskIndex index : {0, 1}) happen(Kind::Ended, JobState::Completed, 20s, index);
    happen(Kind::Left, JobState::Completed, 20s, 0);
    return subjects_by(20s);
  };
  settings_.mail.events = {Begin, End};
  EXPECT_THAT(play(), ElementsAre("Slurm Array Summary Job_id=5_* (5) Name=a Began",
                                  "Slurm Array Summary Job_id=5_* (5) Name=a Ended, COMPLETED, ExitCode [0-0]"));
  settings_.mail.events = {Begin, ArrayTasks};
  EXPECT_THAT(play(), ElementsAre("Slurm Array Task Job_id=5_0 (7) Name=a Began, Queued time 00:00:10",
                                  "Slurm Array Task Job_id=5_1 (8) Name=a Began, Queued time 00:00:10"));
}

TEST_F(Letters, PartsOfTheTimeLimitFollowUpdatesAndSuspensions) {
  settings_.mail.events = {Time50, Time80, Time90};
  happen(Kind::Started, JobState::Running, 10s);
  EXPECT_THAT(subjects_by(309s), ElementsAre());
  EXPECT_THAT(subjects_by(310s), ElementsAre("Slurm Job_id=7 Name=a Reached 50% of time limit, Run time 00:05:00"));
  happen(Kind::Suspended, JobState::Suspended, 400s);
  EXPECT_FALSE(rules_.next_due());
  happen(Kind::Resumed, JobState::Running, 500s);
  EXPECT_EQ(rules_.next_due(), Time(590s));
  settings_.time_limit = 20min;
  happen(Kind::Updated, JobState::Running, 510s);
  EXPECT_THAT(subjects_by(1070s), ElementsAre(HasSubstr("80%")));
  happen(Kind::Ended, JobState::Completed, 1071s);
  EXPECT_FALSE(rules_.next_due());
}

TEST_F(Letters, ARecoveredRunGetsOnlyThoseStillToCome) {
  settings_.mail.events = {Begin, Time50, Time90};
  happen(Kind::Updated, JobState::Running, 400s);
  EXPECT_THAT(subjects_by(600s), ElementsAre(HasSubstr("90%")));
}

TEST_F(Letters, OnlyPlainAddressesPass) {
  for (const char* list : {"ann", "a.b+c@d-e.org", "ann, bo"}) EXPECT_TRUE(daemons::check_recipients(list)) << list;
  for (const char* list : {"-a", "ann,-a", "|cmd", "/file", "+folder", "a b", "a\nb", "$USER@x", ","}) {
    EXPECT_FALSE(daemons::check_recipients(list)) << list;
  }
}

}  // namespace
}  // namespace trestle::test
