// What recovery finds after a crash, a changed configuration or damage.
#include "storage/journal.h"

#include <gtest/gtest.h>

#include <algorithm>

#include "tests/support/memory_store.h"
#include "tests/support/workload.h"
#include "trestle/detail/codec.h"
#include "trestle/detail/concat.h"

namespace trestle::test {
namespace {

using storage::Table;

RigOptions after_crash(const Rig& rig) { return {rig.disk()->copy(), rig.now()}; }

std::int64_t count_keys(const Rig& rig, Table table) {
  return std::ranges::count(rig.disk()->keys, static_cast<char>(table), [](const auto& key) { return key.first[0]; });
}

class Crashes : public testing::TestWithParam<std::uint32_t> {};

// Each recovery writes a checkpoint, so odd seeds go on from one now and then, and even ones replay a longer log.
TEST_P(Crashes, AfterAnyRoundLoseNothing) {
  Workload workload(GetParam(), {.with_outages = false});
  const Config config = workload.cluster();
  auto live = std::make_unique<Rig>(config);
  for (int round = 0; round < 80 && !HasFailure(); ++round) {
    SCOPED_TRACE(concat("round ", round));
    const std::vector<Request> requests = workload.next(live->started, live->now());
    const std::vector<Reply> replies = live->round(requests);
    EXPECT_EQ(storage::audit_store(MemoryStore(live->disk())).value().differences, std::vector<std::string>());

    // With no node yet there to take work, as a new plan may start what the old one would not.
    const auto recovered = std::make_unique<Rig>(config, RigOptions{live->disk()->copy(), live->now(), true});
    for (std::size_t at = 0; at < requests.size(); ++at) {
      const auto* first = std::get_if<Submitted>(&replies[at]);
      if (first == nullptr || requests[at].token == 0) continue;
      EXPECT_EQ(std::get<Submitted>(recovered->round({requests[at]})[0]).id, first->id);
    }
    EXPECT_EQ(recovered->describe(), live->describe());
    EXPECT_EQ(recovered->audit(), std::vector<std::string>());
    const std::vector<double> spent = live->seconds_spent();
    const std::vector<double> found = recovered->seconds_spent();
    for (std::size_t at = 0; at < spent.size(); ++at) EXPECT_NEAR(found.at(at), spent[at], 1e-3) << at;

    if (GetParam() % 2 == 1 && workload.one_in(10)) {
      auto next = std::make_unique<Rig>(config, after_crash(*live));
      next->started.insert(next->started.begin(), live->started.begin(), live->started.end());
      live = std::move(next);
    }
    if (workload.one_in(3)) live->pass(Seconds(5 * workload.below(20)));
  }
}

INSTANTIATE_TEST_SUITE_P(Seeds, Crashes, testing::Range(0U, 10U));

TEST(Recovery, FollowsNodesPartitionsAndGresByName) {
  Rig before;
  SubmitJob once = job({.required_nodes = "n3"});
  once.settings.requeue = false;
  const JobId stranded = before.submit(once);
  const JobId kept = before.submit(job({.gres = {{"gpu", "v100"}}, .required_nodes = "n0", .licenses = {{"cad"}}}));
  Config config = small_cluster(3);
  std::swap(config.nodes[0], config.nodes[2]);
  std::swap(config.partitions[0], config.partitions[1]);
  config.nodes[0].devices = {{"fpga"}};
  config.licenses.insert(config.licenses.begin(), {"abc"});
  Rig after(config, after_crash(before));
  EXPECT_EQ(after.status(stranded), "NODE_FAIL");
  const JobInfo info = after.jobs({.jobs = {{kept}}}).at(0);
  EXPECT_EQ(info.node_list, "n0");
  EXPECT_EQ(info.tres, before.jobs({.jobs = {{kept}}}).at(0).tres);
  EXPECT_TRUE(after.audit().empty());
}

TEST(Recovery, JobsOutlastTheirPartitionAndGres) {
  Rig before;
  before.must(modify(PolicyEntity::Qos, "normal", "GrpJobs=1"));
  SubmitJob aside = array("0-1", {.gres = {{"gpu"}}});
  aside.settings.partitions = {"side"};
  const JobId homeless = before.submit(aside);
  const JobId unfit = before.submit(job({.gres = {{"gpu"}}}));
  Config config = small_cluster();
  config.partitions.pop_back();
  for (NodeConfig& node : config.nodes) node.devices.clear();
  Rig after(config, after_crash(before));
  after.end(RunId{1});
  EXPECT_EQ(after.status(homeless), "PartitionConfig");
  EXPECT_EQ(after.status(unfit), "BadConstraints");
  EXPECT_TRUE(after.audit().empty());
  EXPECT_EQ(Rig(small_cluster(), after_crash(after)).started, (std::vector<Started>{{RunId{2}, homeless, 1}}));
}

TEST(Recovery, AppliesTheFactorsOfAStoredQos) {
  Rig before;
  before.must(modify(PolicyEntity::Account, "lab", "GrpTRES=cpu=2"));
  const Qos normal{.name = "normal", .limit_factor = 2.5, .usage_factor = 0.5};
  const engine::PolicyChanges::Change<engine::QosId, Qos> record{{}, normal};
  before.disk()->apply({{storage::key_of(Table::Qos, 0U), codec::encode(record)}});
  Rig rig(small_cluster(), after_crash(before));
  EXPECT_EQ(rig.status(rig.submit(array("0-9"))), "AssocGrpCpuLimit");
  EXPECT_EQ(rig.started.size(), 5U);
  rig.pass(Seconds(100));
  EXPECT_DOUBLE_EQ(rig.seconds_spent().at(1), 5 * 100 * 0.5);
}

TEST(Journal, DeletesAScriptAWhileAfterItsLastJob) {
  Rig before;
  before.submit(job());
  before.submit(job());
  Rig rig(small_cluster(), after_crash(before));
  rig.end(RunId{1});
  EXPECT_EQ(count_keys(rig, Table::Payloads), 1);
  rig.round({{root, ReportEnds{{{RunId{2}}}}}, {ann, job()}});
  EXPECT_EQ(count_keys(rig, Table::Payloads), 1);
  rig.end(RunId{3});
  EXPECT_EQ(count_keys(rig, Table::Payloads), 1);
  rig.pass(small_cluster().min_job_age + Seconds(1));
  rig.submit(job(), bob);
  EXPECT_EQ(count_keys(rig, Table::Payloads), 1) << "only bob's is left";
}

TEST(Journal, FoldsALongLogIntoACheckpoint) {
  Rig rig;
  rig.submit(array("0-9999"));
  for (std::uint64_t run = 1; run < 4200; ++run) rig.end(RunId{run});
  EXPECT_LT(count_keys(rig, Table::Log), 200);
  EXPECT_EQ(Rig(small_cluster(), after_crash(rig)).describe(), rig.describe());
}

// A difference here means that old states can no longer be read, unless members were only added.
TEST(Journal, KeepsItsFormat) {
  Rig rig;
  rig.pass(Seconds(1));
  rig.submit(array("2-8:3", {.min_nodes = 3, .exclusive = true}));
  rig.pass(Seconds(1));
  rig.round({{root, cancel("1_8")}, {root, ReportEnds{{{RunId{1}, 3}}}, 0}, {ann, cancel("1_2"), 5}});
  std::string dump;
  for (const auto& [key, value] : rig.disk()->keys) {
    if (std::string_view("VHpglht").find(key[0]) == std::string_view::npos) continue;
    dump += concat(key.substr(0, 1), storage::first_number(key), " ");
    for (const unsigned char byte : value) dump += {"0123456789abcdef"[byte / 16], "0123456789abcdef"[byte % 16]};
    dump += "\n";
  }
  EXPECT_EQ(dump,
            "H0 080810a01f1802200228013001380340024805\n"
            "V0 31\n"
            "g1 0a160801183018c025180618301818180c180c20d00f2814\n"
            "h8 08a01f280212440a3b080110011802280230d00f3801420c1001180820c00c280f30ff01420e08011001180820c00c280"
            "f30ff01420e08021001180820c00c280f30ff0110d00f180420031a160801120c080112080a0408081008100318052000280"
            "1\n"
            "l7 0a3b080110011802280230d00f3801420c1001180820c00c280f30ff01420e08011001180820c00c280f30ff01420e080"
            "21001180820c00c280f30ff01121008011a0c080112080a04080510081003\n"
            "l8 0a3b080210012002280530a01f3801420c1001180820c00c280f30ff01420e08011001180820c00c280f30ff01420e080"
            "21001180820c00c280f30ff01121a080122160a021001120e0a04080210020a040808100810031803\n"
            "p1 0a8f010a45080110d00f1a080802100818032003221708e90710f386bbc1f9a3f6ed7218d9a7cdbea7c28ab9552a00321"
            "908e90710641a03616e6e22057573657273320640125a02107812250a036a6f621a036c616222066e6f726d616c2a046d616"
            "96e32040803600138145a009a01001a1908041a046d61696e2014280628d804280628062818280c280c20d00f28d00f\n"
            "t8 0a0c08e907100518a01f22021200\n");
}

TEST(Journal, NamesWhatItCannotRead) {
  Rig rig;
  rig.submit(job());
  const engine::Cluster cluster(small_cluster());
  const auto error_after = [&](const storage::Write& damage) {
    const auto disk = rig.disk()->copy();
    disk->apply({damage});
    const auto opened = storage::Journal::open(std::make_unique<MemoryStore>(disk), cluster);
    EXPECT_EQ(disk->batches.size(), 1U) << "a damaged state was written to";
    return opened ? "" : opened.error().detail;
  };
  EXPECT_EQ(error_after({"V", "2"}), "the state has format 2, and this release reads format 1");
  for (const auto& [key, value] : rig.disk()->keys) {
    const std::string expected = concat("of table '", key.substr(0, 1), "' is missing or malformed");
    if (std::string_view("HKNqaupgl").find(key[0]) != std::string_view::npos) {
      EXPECT_TRUE(error_after({key, "\xff\xff"}).ends_with(expected)) << expected;
    }
    if (std::string_view("VHKNpg").find(key[0]) != std::string_view::npos) {
      EXPECT_TRUE(error_after({key}).ends_with(expected)) << expected;
    }
  }
}

}  // namespace
}  // namespace trestle::test
