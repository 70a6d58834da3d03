// What can be done to jobs and arrays, and what follows when an owner refuses a claim.
#include <gtest/gtest.h>

#include <set>

#include "tests/support/rig.h"

namespace trestle::test {
namespace {

using Texts = std::set<std::string>;

Texts waiting_indices(const Rig& rig) {
  Texts texts;
  for (const JobInfo& info : rig.jobs({.states = {JobState::Pending}})) texts.insert(info.indices.to_string());
  return texts;
}

SubmitJob held(SubmitJob command) {
  command.settings.hold = Hold::User;
  return command;
}

TEST(Arrays, AThrottleAdmitsTheLowestIndicesFirst) {
  Rig rig;
  SubmitJob command = array("1-19:3");
  command.throttle = 2;
  EXPECT_EQ(rig.status(rig.submit(command)), "JobArrayTaskLimit");
  EXPECT_EQ(waiting_indices(rig), Texts{"7-19:3"});
  rig.end(rig.started[1].run);
  EXPECT_EQ(waiting_indices(rig), Texts{"10-19:3"});
  rig.must(UpdateJobs{.jobs = {ref("1")}, .throttle = 4});
  EXPECT_EQ(waiting_indices(rig), Texts{"16-19:3"});
}

TEST(Arrays, RangeUpdatesSplitAndMergeAndKeepTheOrder) {
  Rig rig;
  rig.submit(held(array("0-9")));
  rig.must(UpdateJobs{.jobs = {ref("1_[3-5]")}, .cpus_per_task = 2});
  EXPECT_EQ(waiting_indices(rig), (Texts{"0-2,6-9", "3-5"}));
  rig.must(UpdateJobs{.jobs = {ref("1_[0-3]")}, .cpus_per_task = 2});
  EXPECT_EQ(waiting_indices(rig), (Texts{"0-5", "6-9"}));
  rig.must(UpdateJobs{.jobs = {ref("1_[1,7]")}, .cpus_per_task = 3});
  rig.must(cancel("1_9"));
  rig.must(UpdateJobs{.jobs = {ref("1")}, .hold = Hold::None});
  ASSERT_EQ(rig.started.size(), 9U);
  for (TaskIndex index = 0; index < 9; ++index) EXPECT_EQ(rig.started[index].index, index);
}

TEST(Arrays, AChangeMayNotScatterThemIntoTooManyRanges) {
  Rig rig;
  rig.submit(held(array("0-9999999")));
  EXPECT_EQ(rig.refusal(ann, cancel("1_[0-9999999:2]")), ErrorCode::InvalidArray);
  EXPECT_EQ(rig.refusal(ann, UpdateJobs{.jobs = {ref("1_[0-9999999:3]")}, .nice = 1}), ErrorCode::InvalidArray);
  EXPECT_EQ(rig.refusal(ann, JobsQuery{{.jobs = {ref("1_[0-9999999:3]")}}}), ErrorCode::InvalidArray);
  EXPECT_EQ(waiting_indices(rig), Texts{"0-9999999"});
  rig.must(cancel("1_[0-1199999:2]"));
  EXPECT_EQ(rig.refusal(ann, cancel("1_[2000000-3199999:2]")), ErrorCode::InvalidArray);
  EXPECT_EQ(rig.refusal(ann, UpdateJobs{.jobs = {ref("1_[2000000-3199999:2]")}, .nice = 1}), ErrorCode::InvalidArray);
  EXPECT_EQ(rig.refusal(ann, cancel("1")), std::nullopt);
}

TEST(Jobs, OnlyAnAdministratorReleasesAnAdministratorsHold) {
  Rig rig;
  const JobId id = rig.submit(held(job()));
  EXPECT_EQ(rig.status(id), "JobHeldUser");
  rig.must(UpdateJobs{.jobs = {{id}}, .hold = Hold::Administrator});
  const UpdateJobs release{.jobs = {{id}}, .hold = Hold::None};
  EXPECT_EQ(rig.refusal(ann, release), ErrorCode::AccessDenied);
  EXPECT_EQ(rig.status(id), "JobHeldAdmin");
  rig.must(release);
  EXPECT_EQ(rig.status(id), "RUNNING");
}

TEST(Jobs, ACancelledRunHoldsItsNodeUntilItHasEnded) {
  Rig rig(small_cluster(1));
  const JobId first = rig.submit(job({.exclusive = true}));
  const JobId second = rig.submit(job());
  rig.must(cancel("1"));
  rig.must(cancel("1"));
  ASSERT_EQ(rig.kills.size(), 1U);
  EXPECT_EQ(rig.status(second), "Resources");
  rig.end(rig.kills[0].run);
  rig.end(rig.kills[0].run);
  EXPECT_EQ(rig.status(first), "CANCELLED");
  EXPECT_EQ(rig.status(second), "RUNNING");
  EXPECT_TRUE(rig.audit().empty());
}

TEST(Jobs, ALengthenedTimeLimitMovesTheKill) {
  Rig rig;
  const JobId id = rig.submit(job());
  rig.must(UpdateJobs{.jobs = {{id}}, .time_limit_change = Minutes(5)});
  rig.pass(Minutes(15) - Seconds(1));
  EXPECT_TRUE(rig.kills.empty());
  rig.pass(Seconds(1));
  ASSERT_EQ(rig.kills.size(), 1U);
  EXPECT_EQ(rig.kills[0].cause, KillCause::TimeLimit);
}

TEST(Jobs, RefusedRequestsChangeNothing) {
  Rig rig;
  rig.submit(job(), bob);
  rig.submit(job(), ann);
  const std::string before = rig.describe();
  const std::vector<std::pair<Command, ErrorCode>> rows = {
      {cancel("1"), ErrorCode::AccessDenied},
      {UpdateJobs{.jobs = {ref("1")}, .name = "mine"}, ErrorCode::InvalidUser},
      {UpdateJobs{.jobs = {ref("2")}, .time_limit = Minutes(11)}, ErrorCode::AccessDenied},
      {UpdateJobs{.jobs = {ref("2")}, .min_cpus = 2}, ErrorCode::JobNotPending},
      {UpdateJobs{.jobs = {ref("2")}, .throttle = 2}, ErrorCode::InvalidArray},
      {UpdateJobs{.jobs = {ref("9")}, .nice = 1}, ErrorCode::InvalidJobId},
      {modify(PolicyEntity::Qos, "normal", "GrpJobs=9"), ErrorCode::AccessDenied},
      {ReportEnds{{{RunId{1}}}}, ErrorCode::AccessDenied},
      {ReportNode(), ErrorCode::AccessDenied},
      {AuditQuery(), ErrorCode::AccessDenied},
      {CancelJobs{.signal = 65}, ErrorCode::Invalid},
      {job({}, Minutes(0)), ErrorCode::InvalidTimeLimit},
      {job({.cpus_per_task = 9}), ErrorCode::NodeConfiguration},
      {job({.min_nodes = 5}), ErrorCode::InvalidNodeCount},
      {job({.memory_per_node = -1}), ErrorCode::NodeConfiguration},
      {job({.gres = {{"fpga"}}}), ErrorCode::InvalidGres},
      {job({.required_nodes = "n9"}), ErrorCode::InvalidNodeName},
      {job({.licenses = {{"cad", 11}}}), ErrorCode::InvalidLicense},
      {array("10000001"), ErrorCode::InvalidArray},
      {SubmitJob{.array = IndexSet{{{5, 1}}}}, ErrorCode::InvalidArray},
      {SubmitJob{{.account = "science"}}, ErrorCode::InvalidAccount},
      {SubmitJob{{.qos = "part"}}, ErrorCode::InvalidQos},
      {SubmitJob{{.partitions = {"main", "none"}}}, ErrorCode::InvalidPartition},
      {SubmitJob{{.nice = -1}}, ErrorCode::Invalid},
  };
  for (std::size_t at = 0; at < rows.size(); ++at) EXPECT_EQ(rig.refusal(ann, rows[at].first), rows[at].second) << at;
  EXPECT_EQ(rig.describe(), before);
}

TEST(Jobs, ARetriedTokenGetsItsFirstAnswer) {
  for (const char* limit : {"GrpJobs=9", "GrpSubmitJobs=9"}) {  // Under the second, a submission waits for its owner.
    Rig rig;
    rig.must(modify(PolicyEntity::Qos, "normal", limit));
    const auto id_of = [](const Reply& reply) { return raw(std::get<Submitted>(reply).id); };
    const auto replies = rig.round({{ann, job(), 7}, {ann, job(), 7}, {bob, job(), 7}});
    EXPECT_EQ(id_of(replies[1]), 1U);
    EXPECT_EQ(id_of(replies[2]), 2U);
    rig.pass(token_lifetime);
    EXPECT_EQ(id_of(rig.call(ann, job(), 7)), 1U);
    rig.pass(Seconds(1));
    EXPECT_EQ(id_of(rig.call(ann, job(), 7)), 3U);
  }
}

TEST(Jobs, ANodeIsBroughtIntoLineWhenItReports) {
  Rig rig(small_cluster(1), {.nodes_report = true});
  const JobId id = rig.submit(job());
  EXPECT_EQ(rig.status(id), "ReqNodeNotAvail");
  rig.must(ReportNode{.incarnation = "first"});
  rig.must(ReportNode{.incarnation = "first", .runs = {RunId{99}}});
  EXPECT_EQ(rig.relaunched, std::vector{RunId{1}});
  EXPECT_EQ(rig.kills.at(0).run, RunId{99});
  rig.must(ReportNode{.incarnation = "second"});
  EXPECT_EQ(rig.jobs().at(0).settings.restarts, 1U);
  rig.must(UpdateJobs{.jobs = {{id}}, .requeue = false});
  rig.must(ReportNode{.incarnation = "third"});
  EXPECT_EQ(rig.status(id), "NODE_FAIL");
}

TEST(Jobs, InAHiddenPartitionAreListedOnlyOnRequest) {
  Config config = small_cluster();
  config.partitions[0].is_hidden = true;
  Rig rig(config);
  rig.submit(job());
  const auto listed = [&](const Caller& caller, bool only_listed) {
    return std::get<JobList>(rig.call(caller, JobsQuery{.only_listed_partitions = only_listed})).jobs.size();
  };
  EXPECT_EQ(std::tuple(listed(bob, true), listed(bob, false), listed(root, true)), std::tuple(0U, 1U, 1U));
}

TEST(Jobs, NoUserTakesAllRecords) {
  Rig rig(small_cluster(), {.max_job_records = 4});
  for (int left = 3; left > 0; --left) rig.submit(array("0-99"));
  EXPECT_EQ(rig.refusal(ann, job()), ErrorCode::QueueFull);
  rig.submit(job(), bob);
  EXPECT_EQ(rig.refusal(bob, job()), ErrorCode::QueueFull);
}

TEST(Jobs, OneUsersSubmissionsDoNotCountAgainstAnothersRecords) {
  Rig rig(small_cluster(), {.max_job_records = 4});
  rig.must(modify(PolicyEntity::Qos, "normal", "GrpSubmitJobs=99"));
  for (const Reply& reply : rig.round({{ann, job()}, {ann, job()}, {ann, job()}, {bob, job()}})) {
    EXPECT_TRUE(std::holds_alternative<Submitted>(reply));
  }
}

// The audit must find the forged load, and nothing else.
void expect_only_forgeries(Rig& rig, std::string_view owner) {
  EXPECT_GT(rig.undone_exchanges, 0);
  const auto differences = rig.audit();
  ASSERT_EQ(differences.size(), 1U) << testing::PrintToString(differences);
  EXPECT_NE(differences[0].find(owner), std::string::npos) << differences[0];
}

TEST(Refusals, ANodeRefusesAStart) {
  Rig rig;
  rig.forge_at_node(NodeId{1});
  const Request whole_node{ann, job({.exclusive = true})};
  rig.round({whole_node, whole_node, whole_node, whole_node});
  std::vector<std::string> nodes;
  for (const JobInfo& info : rig.jobs()) nodes.push_back(info.node_list);
  EXPECT_EQ(nodes, (std::vector<std::string>{"n0", "n2", "n3", ""}));
  expect_only_forgeries(rig, "n1");
}

TEST(Refusals, AQosRefusesAStart) {
  Rig rig;
  rig.must(modify(PolicyEntity::Qos, "normal", "GrpJobs=0"));
  for (const std::uint32_t cpus : {1U, 2U, 3U}) rig.submit(job({.cpus_per_task = cpus}));
  rig.forge_at_qos("normal");
  rig.must(modify(PolicyEntity::Qos, "normal", "GrpJobs=3"));
  EXPECT_EQ(rig.started, (std::vector<Started>{{RunId{1}, JobId{1}}, {RunId{2}, JobId{2}}}));
  EXPECT_EQ(rig.status(JobId{3}), "QOSGrpJobsLimit");
  expect_only_forgeries(rig, "normal");
}

TEST(Refusals, AQosRefusesASubmission) {
  Rig rig;
  rig.must(modify(PolicyEntity::Qos, "normal", "GrpSubmitJobs=4"));
  rig.submit(held(job()));
  rig.forge_at_qos("normal");
  const auto replies = rig.round({{ann, held(job())}, {ann, held(array("0-1"))}, {ann, held(job())}});
  EXPECT_EQ(std::get<Submitted>(replies[0]).id, JobId{2});
  EXPECT_EQ(std::get<Error>(replies[1]).reason, "QOSGrpSubmitJobsLimit");
  EXPECT_EQ(std::get<Submitted>(replies[2]).id, JobId{3});
  expect_only_forgeries(rig, "normal");
}

TEST(Refusals, AQosRefusesAnUpdate) {
  Rig rig;
  rig.must(modify(PolicyEntity::Qos, "high", "GrpSubmitJobs=2"));
  SubmitJob urgent = held(job());
  urgent.settings.qos = "high";
  rig.submit(urgent);
  const JobId id = rig.submit(held(job()));
  rig.forge_at_qos("high");
  EXPECT_EQ(rig.refusal(ann, UpdateJobs{.jobs = {{id}}, .qos = "high"}), ErrorCode::PolicyViolation);
  EXPECT_EQ(rig.jobs({.jobs = {{id}}}).at(0).settings.qos, "normal");
  expect_only_forgeries(rig, "high");
}

}  // namespace
}  // namespace trestle::test
