// What `trestle why`, `trestle limits` and `trestle check` are told, what PrivateData hides, and partition updates.
#include <gtest/gtest.h>

#include "tests/support/rig.h"
#include "trestle/text.h"
#include "trestle/traps.h"

namespace trestle::test {
namespace {

using enum PolicyEntity;
using Texts = std::vector<std::string>;

Explanation why(Rig& rig, std::string_view job, const Caller& caller = ann) {
  return expect<Explanation>(rig.call(caller, WhyQuery{ref(job)})).value();
}

Texts reasons_of(const Explanation& explanation) {
  Texts reasons;
  for (const Blocker& blocker : explanation.blockers) reasons.push_back(blocker.partition + ':' + blocker.reason);
  return reasons;
}

TEST(Why, ListsEveryLimitWithItsHoldersItsEndAndItsRemedy) {
  Rig rig;
  rig.must(modify(Qos, "normal", "MaxTRESPerUser=cpu=6"));
  rig.must(modify(Account, "science", "GrpTRES=cpu=12"));
  rig.submit(job({.cpus_per_task = 4}, Minutes(30)));
  rig.submit(job({.cpus_per_task = 6}, Minutes(20)), bob);
  rig.submit(job({.cpus_per_task = 3}));
  const Explanation explanation = why(rig, "3");
  ASSERT_EQ(reasons_of(explanation), (Texts{"main:QOSMaxCpuPerUserLimit", "main:AssocGrpCpuLimit"}));
  const Blocker& own = explanation.blockers[0];
  const Blocker& shared = explanation.blockers[1];
  EXPECT_EQ(own.text, "MaxTRESPerUser of QOS normal is cpu=6, with 4 in use, and the job asks for 3");
  EXPECT_EQ(own.clears_by, rig.now() + Minutes(30));
  EXPECT_EQ(own.remedies, Texts{"sacctmgr modify qos normal set MaxTRESPerUser=cpu=7"});
  ASSERT_EQ(shared.holders.size(), 2);
  EXPECT_EQ(shared.holders[0].user, "bob");
  EXPECT_EQ(shared.holders[0].amount, 6);
  EXPECT_EQ(shared.clears_by, rig.now() + Minutes(20));
  EXPECT_EQ(shared.remedies, Texts{"sacctmgr modify account science set GrpTRES=cpu=13"});
}

TEST(Why, SaysWhenWaitingWillNotHelpAndQuotesNames) {
  Rig rig;
  rig.must(add(Qos, "a;b", "MaxWall=5"));
  EditPolicy allow = modify(Account, "lab");
  allow.qos.add = {"a;b"};
  rig.must(allow);
  SubmitJob command = array("1-3");
  command.settings.qos = "a;b";
  command.settings.hold = Hold::User;
  EXPECT_EQ(expect<Submitted>(rig.call(ann, command))->warnings.size(), 1);
  const Explanation explanation = why(rig, "1");
  ASSERT_EQ(reasons_of(explanation), (Texts{":JobHeldUser", "main:QOSMaxWallDurationPerJobLimit"}));
  EXPECT_TRUE(explanation.blockers[1].text.ends_with("waiting will not help"));
  EXPECT_EQ(explanation.blockers[1].remedies, (Texts{"scontrol update JobId='1_[1-3]' TimeLimit=00:05:00",
                                                     "sacctmgr modify qos 'a;b' set MaxWall=00:10:00"}));
}

TEST(Why, CountsNodesByWhatKeepsEachFromTheJob) {
  Config config = small_cluster(5);
  config.nodes[2].drain_reason = "fan";
  config.nodes[3].memory = 500;
  Rig rig(config);
  rig.submit(job({.cpus_per_task = 8, .required_nodes = "n0"}, Minutes(40)));
  rig.submit(job({.cpus_per_task = 8, .required_nodes = "n1"}, Minutes(25)));
  rig.submit(job({.memory_per_node = 1000, .excluded_nodes = "n4"}));
  const Explanation explanation = why(rig, "3");
  ASSERT_EQ(reasons_of(explanation), Texts{"main:Resources"});
  EXPECT_EQ(explanation.blockers[0].clears_by, rig.now() + Minutes(25));
  const NodeCensus& nodes = explanation.nodes.at(0);
  EXPECT_EQ((std::array{nodes.busy, nodes.drained, nodes.too_small, nodes.excluded, nodes.free}),
            (std::array{2U, 1U, 1U, 1U, 0U}));
}

TEST(Why, AMinimumOnATypeOfGpuNeedsARequestThatNamesIt) {
  Rig rig;
  rig.must(modify(Qos, "normal", "MinTRES=gres/gpu:a100=1"));
  EXPECT_EQ(rig.status(rig.submit(job({.gres = {{"gpu"}}}))), "QOSMinGRES");
  EXPECT_TRUE(why(rig, "1").blockers.at(0).text.ends_with("waiting will not help"));
  EXPECT_EQ(rig.status(rig.submit(job({.gres = {{"gpu", "a100"}}}))), "RUNNING");
}

TEST(Why, TellsOfJobsThatDoNotWait) {
  Rig rig;
  rig.submit(job());
  EXPECT_EQ(why(rig, "1").state, JobState::Running);
  rig.end(rig.started[0].run);
  EXPECT_EQ(why(rig, "1").state, JobState::Completed);
  EXPECT_EQ(rig.refusal(ann, WhyQuery{ref("2")}), ErrorCode::InvalidJobId);
}

TEST(LimitsInEffect, NameTheirOwnerAndWhatTheyOverride) {
  Config config = small_cluster();
  config.partitions[1].qos = "part";
  config.licenses.clear();
  Rig rig(config);
  rig.must(modify(Qos, "part", "MaxJobs=9"));
  rig.must(modify(Account, "lab", "MaxJobs=3"));
  rig.submit(job());
  const auto limits = expect<LimitsInEffect>(rig.call(ann, LimitsQuery())).value().limits;
  ASSERT_EQ(limits.size(), 2);
  EXPECT_EQ(limits[0].figures.name + ' ' + limits[0].figures.owner + ' ' + join(limits[0].partitions),
            "MaxJobs lab main");
  EXPECT_EQ(limits[0].figures.room(), 2);
  EXPECT_EQ(limits[1].overrides, Texts{"MaxJobs of account lab is 3"});
  EXPECT_EQ(limits[1].figures.room(), 9);
  for (const LimitsQuery& query :
       {LimitsQuery{.user = "eve", .account = "lab"}, {.account = "none"}, {.partition = "none"}, {.qos = "none"}}) {
    EXPECT_EQ(rig.refusal(ann, query), ErrorCode::Invalid);
  }
}

TEST(Privacy, HidesOthersFromEveryQueryButNotFromOperators) {
  Config config = small_cluster();
  config.private_data = {true, true, true, true, true, true};
  Rig rig(config);
  rig.must(modify(Account, "lab", "GrpJobs=1"));
  rig.submit(job(), bob);
  rig.submit(job());
  EXPECT_EQ(expect<JobList>(rig.call(ann, JobsQuery()))->jobs.size(), 1);
  EXPECT_EQ(rig.refusal(ann, WhyQuery{ref("1")}), ErrorCode::InvalidJobId);
  EXPECT_TRUE(why(rig, "2").blockers.at(0).holders.empty());
  EXPECT_TRUE(why(rig, "2").nodes.empty());
  EXPECT_EQ(why(rig, "2", root).blockers.at(0).holders.size(), 1);
  EXPECT_EQ(rig.refusal(ann, LimitsQuery{.user = "bob"}), ErrorCode::AccessDenied);
  EXPECT_EQ(rig.refusal(ann, ClusterQuery()), ErrorCode::AccessDenied);
  const auto policy = expect<PolicyInfo>(rig.call(ann, PolicyQuery{true})).value();
  EXPECT_EQ(policy.users.size(), 1);
  EXPECT_EQ(policy.associations.size(), 2);
  EXPECT_EQ(policy.qos.at(0).users.size(), 1);

  rig.end(rig.started[0].run);
  EXPECT_TRUE(expect<JobList>(rig.call(ann, JobsQuery{{.states = {JobState::Completed}}}))->jobs.empty());
}

TEST(Traps, AreFoundAndOnlyWhereTheyHold) {
  struct Row {
    std::vector<EditPolicy> edits;
    std::string expected;
  };
  const Row rows[] = {
      {{}, ""},
      {{modify(Qos, "normal", "MaxTRES=cpu=4")}, "nothing caps them by user"},
      {{modify(Qos, "normal", "MaxTRES=cpu=4 MaxJobs=2")}, ""},
      {{modify(Qos, "normal", "MaxTRES=cpu=4 MaxTRESPerUser=cpu=8")}, ""},
      {{modify(Qos, "normal", "MaxTRESPerUser=mem=99")}, "names no memory gets 100M"},
      {{modify(Qos, "normal", "MaxTRESPerUser=mem=100")}, ""},
      {{modify(Qos, "normal", "GrpTRES=cpu=9"), modify(Account, "lab", "GrpTRES=cpu=4")},
       "does not hold where QOS normal does"},
      {{modify(Account, "science", "GrpTRES=cpu=4"), modify(Account, "lab", "GrpTRES=cpu=9")}, "never reached"},
      {{modify(Account, "science", "GrpTRES=cpu=9"), modify(Account, "lab", "GrpTRES=cpu=4")}, ""},
      {{add(Qos, "spare", "MaxJobs=1")}, "hold for no job"},
  };
  for (const auto& [edits, expected] : rows) {
    Rig rig;
    for (const EditPolicy& edit : edits) rig.must(edit);
    const Texts traps = find_traps(small_cluster(), rig.policy());
    EXPECT_EQ(traps.size(), expected.empty() ? 0 : 1) << join(traps, "\n");
    EXPECT_NE(join(traps).find(expected), std::string::npos) << join(traps, "\n");
  }
  Config config = small_cluster();
  config.partitions[0].qos = "gone";
  EXPECT_EQ(find_traps(config, Rig().policy()).size(), 1);
}

TEST(PartitionUpdates, FreeWaitingJobsAndLastUntilTheConfigurationChanges) {
  Config config = small_cluster();
  config.partitions[0].max_time = Minutes(5);
  Rig rig(config);
  const JobId id = rig.submit(job());
  EXPECT_EQ(rig.status(id), "PartitionTimeLimit");
  EXPECT_EQ(rig.refusal(ann, UpdatePartition{"main", {"MaxTime=60"}}), ErrorCode::InvalidUser);
  for (const char* setting : {"MaxTime=soon", "Nodes=n0", "MinNodes", "QOS=none"}) {
    EXPECT_TRUE(rig.refusal(root, UpdatePartition{"main", {"MaxTime=60", setting}})) << setting;
  }
  EXPECT_EQ(rig.status(id), "PartitionTimeLimit");
  rig.must(modify(Qos, "part", "MaxJobs=1"));
  rig.must(UpdatePartition{"main", {"MaxTime=60"}});
  rig.must(UpdatePartition{"main", {"QOS=part"}});  // The job that runs already counts.
  EXPECT_EQ(rig.status(rig.submit(job())), "QOSMaxJobsPerUserLimit");
  EXPECT_EQ(rig.audit(), Texts());

  EXPECT_EQ(Rig(config, {rig.disk()}).status(JobId{2}), "QOSMaxJobsPerUserLimit");
  Config edited = config;
  edited.partitions[0].max_time = Minutes(6);
  EXPECT_EQ(Rig(edited, {rig.disk()}).status(JobId{2}), "PartitionTimeLimit");
  EXPECT_EQ(Rig(config, {rig.disk()}).status(JobId{2}), "PartitionTimeLimit");
}

}  // namespace
}  // namespace trestle::test
