// Dependencies, begin times, deadlines, requeues and suspension.
#include <gtest/gtest.h>
#include "tests/support/rig.h"
#include "trestle/detail/concat.h"

namespace trestle::test {
namespace {

using namespace std::chrono_literals;
using Verb = ControlJobs::Action;

SubmitJob after(std::string_view dependencies, SubmitJob command = job()) {
  command.settings.dependencies = Dependencies::parse(dependencies).value();
  return command;
}

void fail_run(Rig& rig, std::uint64_t run) { rig.must(ReportEnds{{{RunId{run}, 1}}}); }

std::string indices_in(const Rig& rig, JobId id, JobState state) {
  IndexSet all;
  for (const JobInfo& info : rig.jobs({.jobs = {{id}}, .states = {state}})) all.merge(info.indices);
  return all.to_string();
}

struct Rule {
  const char* dependency;
  const char* while_running;
  const char* afterwards;  // Job 1 has completed, and job 2 has failed.
};

constexpr auto rules = std::to_array<Rule>({
    {"after:1", "RUNNING", "RUNNING"},
    {"after:1+5", "Dependency", "Dependency"},
    {"afterany:1:2", "Dependency", "RUNNING"},
    {"2", "Dependency", "RUNNING"},
    {"afterok:1", "Dependency", "RUNNING"},
    {"afterok:2", "Dependency", "DependencyNeverSatisfied"},
    {"afternotok:1", "Dependency", "DependencyNeverSatisfied"},
    {"afternotok:2", "Dependency", "RUNNING"},
    {"aftercorr:2", "Dependency", "DependencyNeverSatisfied"},
    {"afterok:1,afterok:2", "Dependency", "DependencyNeverSatisfied"},
    {"afterok:2?afterok:1", "Dependency", "RUNNING"},
    {"afterok:2?afternotok:1", "Dependency", "DependencyNeverSatisfied"},
    {"singleton", "Dependency", "RUNNING"},
});

TEST(Dependencies, AreJudgedAlikeLiveAndAfterARestart) {
  for (const Rule& rule : rules) {
    SCOPED_TRACE(rule.dependency);
    Rig rig;
    rig.submit(job());
    rig.submit(job());
    const JobId child = rig.submit(after(rule.dependency));
    EXPECT_EQ(rig.status(child), rule.while_running);
    rig.end(RunId{1});
    Rig again(small_cluster(), {rig.disk(), rig.now()});
    fail_run(again, 2);
    EXPECT_EQ(again.status(child), rule.afterwards);
    EXPECT_EQ(again.audit(), std::vector<std::string>());
  }
}

TEST(Dependencies, AreJudgedFromHistory) {
  for (const Rule& rule : rules) {
    Rig rig;
    rig.submit(job());
    rig.submit(job());
    rig.end(RunId{1});
    const auto replies = rig.round({{ann, after(rule.dependency)}, {root, ReportEnds{{{RunId{2}, 1}}}}});
    EXPECT_EQ(rig.status(std::get<Submitted>(replies[0]).id), rule.afterwards) << rule.dependency;
  }
}

TEST(Dependencies, RefuseWhatNeverWasAndCycles) {
  Rig rig;
  SubmitJob held = array("1,3");
  held.settings.hold = Hold::User;
  rig.submit(held);
  rig.submit(after("afterok:1"));
  rig.submit(after("afterany:2"));
  for (const char* text : {"afterok:9", "afterok:1_2", "afterok:2_1"}) {
    EXPECT_EQ(rig.refusal(ann, after(text)), ErrorCode::InvalidDependency) << text;
  }
  for (const char* text : {"afterok:3", "after:1"}) {
    EXPECT_EQ(rig.refusal(ann, UpdateJobs{.jobs = {ref("1")}, .dependencies = *Dependencies::parse(text)}),
              ErrorCode::CircularDependency);
  }
  for (const char* text :
       {"whenever:1", "afterok", "afterok:x", "afterok:1+5", "after:1,after:2?after:3", "singleton:1"}) {
    EXPECT_FALSE(Dependencies::parse(text)) << text;
  }
}

TEST(Dependencies, PairTasksByIndex) {
  Rig rig;
  rig.submit(array("1-3"));
  fail_run(rig, 3);
  const JobId child = rig.submit(after("aftercorr:1", array("1-4")));
  rig.end(RunId{2});
  EXPECT_EQ(indices_in(rig, child, JobState::Running), "2");
  Rig again(small_cluster(), {rig.disk(), rig.now()});
  again.end(RunId{1});
  EXPECT_EQ(indices_in(again, child, JobState::Running), "1-2");
  EXPECT_EQ(indices_in(again, child, JobState::Pending), "3-4");
  EXPECT_EQ(again.status(again.submit(after("afterok:1_2,afternotok:1_3,afternotok:1"))), "RUNNING");
  EXPECT_EQ(again.status(again.submit(after("afterok:2"))), "RUNNING") << "task 1, by its own id";
}

TEST(Dependencies, DoomAChainInOneRound) {
  Config config = small_cluster();
  config.kill_on_invalid_dependency = true;
  Rig rig(config);
  JobId last = rig.submit(job());
  for (int link = 0; link < 20; ++link) last = rig.submit(after(concat("afterok:", raw(last))));
  const JobId cleanup = rig.submit(after(concat("afternotok:", raw(last))));
  fail_run(rig, 1);
  EXPECT_EQ(rig.status(last), "CANCELLED");
  EXPECT_EQ(rig.status(cleanup), "RUNNING");
}

TEST(Dependencies, ShowOnlyWhatIsLeftOfALongList) {
  Rig rig;
  std::string text = "afterok";
  for (int parent = 0; parent < 30; ++parent) text += concat(":", raw(rig.submit(job())));
  const JobId child = rig.submit(after(text));
  for (std::uint64_t run = 1; run < 30; ++run) {
    rig.end(RunId{run});
    EXPECT_EQ(rig.jobs({.jobs = {{child}}}).at(0).settings.dependencies.list.size(), 30 - run);
  }
  rig.end(RunId{30});
  EXPECT_EQ(rig.status(child), "RUNNING");
}

TEST(Waits, EndWhenTheirTimeComes) {
  Rig rig;
  rig.submit(job({}, 60min));
  SubmitJob later = job({}, 60min);
  later.settings.begin = rig.now() + 3min;
  SubmitJob hurried = after("afterok:1");
  hurried.settings.deadline = rig.now() + 17min;
  const std::array ids{rig.submit(later), rig.submit(after("after:1+5")), rig.submit(hurried)};
  const auto statuses = [&] { return concat(rig.status(ids[0]), " ", rig.status(ids[1]), " ", rig.status(ids[2])); };
  rig.pass(3min - 1ms);
  EXPECT_EQ(statuses(), "BeginTime Dependency Dependency");
  rig.pass(1ms);
  EXPECT_EQ(statuses(), "RUNNING Dependency Dependency");
  rig.pass(4min);
  EXPECT_EQ(statuses(), "RUNNING RUNNING Dependency");
  rig.pass(1s);
  EXPECT_EQ(statuses(), "RUNNING RUNNING DEADLINE");
  hurried.settings.deadline = rig.now() + 9min;
  EXPECT_EQ(rig.refusal(ann, hurried), ErrorCode::InvalidTimeLimit);
}

TEST(Requeue, KeepsATasksIdAndItsSubmitPlace) {
  Rig rig;
  rig.submit(array("1-3"));
  rig.must(modify(PolicyEntity::Qos, "normal", "GrpSubmitJobs=1"));
  EXPECT_EQ(rig.refusal(bob, ControlJobs{Verb::Requeue, {ref("1_1")}}), ErrorCode::AccessDenied);
  rig.must(ControlJobs{Verb::RequeueAndHold, {ref("1_1")}});
  EXPECT_EQ(rig.kills.back().cause, KillCause::Requeued);
  rig.end(RunId{1});
  Rig again(small_cluster(), {rig.disk(), rig.now()});
  EXPECT_EQ(again.status(JobId{2}), "JobHeldUser");
  again.must(UpdateJobs{.jobs = {ref("2")}, .hold = Hold::None});
  const JobInfo info = again.jobs({.jobs = {ref("1_1")}}).at(0);
  EXPECT_EQ(std::tuple(info.id, info.state, info.settings.restarts), std::tuple(JobId{2}, JobState::Running, 1U));
  EXPECT_EQ(again.audit(), std::vector<std::string>());
}

TEST(Requeue, YieldsToACancellation) {
  Rig rig;
  const JobId id = rig.submit(job());
  rig.must(ControlJobs{Verb::Requeue, {{id}}});
  rig.must(cancel("1"));
  rig.end(RunId{1});
  EXPECT_EQ(rig.status(id), "CANCELLED");
}

TEST(Requeue, BringsBackTasksThatHaveLatelyEnded) {
  Rig rig;
  const JobId id = rig.submit(array("1-3"));
  rig.end(RunId{1});
  fail_run(rig, 2);
  fail_run(rig, 3);
  rig.must(ControlJobs{Verb::Requeue, {ref("1_[2-3]")}});
  const JobId child = rig.submit(after("afterok:1"));
  Rig again(small_cluster(), {rig.disk(), rig.now()});
  EXPECT_EQ(indices_in(again, id, JobState::Running), "2-3");
  again.end(RunId{4});
  again.end(RunId{5});
  EXPECT_EQ(again.status(child), "RUNNING");
  EXPECT_EQ(again.audit(), std::vector<std::string>());
  again.pass(6min);
  EXPECT_EQ(again.refusal(ann, ControlJobs{Verb::Requeue, {{id}}}), ErrorCode::InvalidJobId);
}

TEST(Suspension, LendsTheCpusAndStopsTheClock) {
  Rig rig(small_cluster(1));
  const JobId first = rig.submit(job({.cpus_per_task = 8}));
  const JobId second = rig.submit(job({.cpus_per_task = 2}, 60min));
  EXPECT_EQ(rig.refusal(ann, ControlJobs{Verb::Suspend, {{first}}}), ErrorCode::AccessDenied);
  EXPECT_EQ(rig.refusal(root, ControlJobs{Verb::Resume, {{first}}}), ErrorCode::JobNotSuspended);
  rig.must(ControlJobs{Verb::Suspend, {{first}}});
  EXPECT_EQ(rig.status(second), "RUNNING");
  rig.pass(30min);
  rig.must(ControlJobs{Verb::Resume, {{first}}});
  Rig again(small_cluster(1), {rig.disk(), rig.now()});
  EXPECT_EQ(again.status(first), "SUSPENDED");
  again.end(RunId{2});
  again.pass(9min);
  EXPECT_EQ(again.status(first), "RUNNING");
  EXPECT_EQ(again.audit(), std::vector<std::string>());
  again.pass(1min);
  EXPECT_EQ(again.status(first), "COMPLETING");
}

TEST(WarningSignal, ComesOnceAheadOfTheTimeLimit) {
  Rig rig;
  SubmitJob command = job();
  command.program.warning = {12, 90s, true};
  rig.submit(command);
  rig.pass(10min - 91s);
  EXPECT_TRUE(rig.kills.empty());
  rig.pass(90s);
  ASSERT_EQ(rig.kills.size(), 1U);
  EXPECT_EQ(rig.kills[0].signal, 12U);
}

}  // namespace

}  // namespace trestle::test
