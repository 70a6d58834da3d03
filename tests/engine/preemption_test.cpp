// Preemption: the victims, their fates, and what is held for the preemptor.
#include <gtest/gtest.h>
#include <set>
#include "tests/support/rig.h"
#include "tests/support/workload.h"

namespace trestle::test {
namespace {

using namespace std::chrono_literals;

Config site(PreemptMode mode, std::uint32_t nodes = 1) {
  Config config = small_cluster(nodes);
  config.preemption = {PreemptType::Qos, mode};
  return config;
}

void let_high_preempt(Rig& rig, Seconds grace = {}) {
  EditPolicy high = modify(PolicyEntity::Qos, "high");
  high.preempts.assign = {"normal"};
  rig.must(high);
  EditPolicy normal = modify(PolicyEntity::Qos, "normal");
  normal.grace_time = grace;
  rig.must(normal);
}

SubmitJob urgent(Resources resources) {
  SubmitJob command = job(std::move(resources));
  command.settings.qos = "high";
  return command;
}

std::set<std::uint64_t> victims(const Rig& rig) {
  std::set<std::uint64_t> runs;
  for (const Kill& kill : rig.kills) runs.insert(raw(kill.run));
  return runs;
}

TEST(Preemption, TakesTheFewestAndLeastValuable) {
  struct Row {
    std::vector<std::uint32_t> running;
    std::uint32_t asked;
    std::set<std::uint64_t> victims;
  };
  for (const Row& row : {Row{{1, 1, 1, 1, 4}, 4, {5}}, Row{{4, 1, 3}, 1, {2}}, Row{{4, 4}, 2, {2}},
                         Row{{2, 2, 2}, 2, {}}, Row{{1, 3, 1, 3}, 6, {2, 4}}, Row{{2, 2, 2}, 6, {2, 3}}}) {
    Rig rig(site(PreemptMode::Cancel));
    let_high_preempt(rig);
    for (const std::uint32_t cpus : row.running) rig.submit(job({.cpus_per_task = cpus}));
    rig.submit(urgent({.cpus_per_task = row.asked}));
    EXPECT_EQ(victims(rig), row.victims) << row.asked;
  }
}

TEST(Preemption, KillsNoneWithoutAWholePlan) {
  Rig rig(site(PreemptMode::Cancel, 2));
  let_high_preempt(rig);
  rig.submit(job({.cpus_per_task = 8}));
  rig.submit(urgent({}));
  rig.submit(urgent({.min_nodes = 2, .cpus_per_task = 8}));
  EXPECT_TRUE(rig.kills.empty());
  rig.end(RunId{2});
  EXPECT_EQ(victims(rig), std::set<std::uint64_t>{1});
}

TEST(Preemption, HoldsNodesAndLimitsUntilAllVictimsAreGone) {
  for (const bool by_limit : {false, true}) {
    Rig rig(site(PreemptMode::Requeue, by_limit ? 4 : 1));
    let_high_preempt(rig);
    if (by_limit) rig.must(modify(PolicyEntity::Account, "science", "GrpTRES=cpu=8"));
    rig.submit(array("1-2", {.cpus_per_task = 4}));
    const JobId preemptor = rig.submit(urgent({.cpus_per_task = 8}));
    rig.end(RunId{1});
    EXPECT_EQ(rig.started.size(), 2U) << "the requeued task is older, and must not take the room";
    rig.end(RunId{2});
    EXPECT_EQ(rig.status(preemptor), "RUNNING");
    const auto why = std::get<Explanation>(rig.call(ann, WhyQuery{{preemptor}}));
    EXPECT_EQ(why.preemptions.size(), 2U);
    EXPECT_EQ(rig.audit(), std::vector<std::string>());
  }
}

TEST(Preemption, GivesGraceAndTakesNoSecondVictimAfterARestart) {
  Rig rig(site(PreemptMode::Cancel));
  let_high_preempt(rig, 30s);
  rig.must(modify(PolicyEntity::Account, "science", "GrpTRES=cpu=4"));
  rig.must(modify(PolicyEntity::Qos, "normal", "GrpTRES=cpu=8"));
  rig.submit(job({.cpus_per_task = 4}));
  const JobId victim = rig.submit(job({.cpus_per_task = 4}));
  const JobId preemptor = rig.submit(urgent({.cpus_per_task = 4}));
  rig.pass(29s);
  Rig again(site(PreemptMode::Cancel), {rig.disk(), rig.now()});
  EXPECT_TRUE(rig.kills.empty() && again.kills.empty());
  again.pass(1min);
  EXPECT_EQ(victims(again), std::set<std::uint64_t>{2});
  again.end(RunId{2});
  EXPECT_EQ(again.status(victim), "PREEMPTED");
  EXPECT_EQ(again.status(preemptor), "RUNNING");
}

TEST(Preemption, SparesAVictimThatIsNoLongerNeeded) {
  Rig rig(site(PreemptMode::Cancel));
  let_high_preempt(rig, 30s);
  const JobId victim = rig.submit(job({.cpus_per_task = 8}));
  rig.submit(urgent({}));
  rig.must(cancel("2"));
  rig.pass(1min);
  EXPECT_TRUE(rig.kills.empty());
  rig.end(RunId{1});
  EXPECT_EQ(rig.status(victim), "COMPLETED");
}

TEST(Preemption, WaitsOutTheExemptTime) {
  Config config = site(PreemptMode::Cancel);
  config.preemption.exempt_time = 2min;
  Rig rig(config);
  let_high_preempt(rig);
  rig.submit(job({.cpus_per_task = 8}));
  rig.submit(urgent({}));
  rig.pass(119s);
  EXPECT_TRUE(rig.kills.empty());
  rig.pass(1s);
  EXPECT_EQ(rig.kills.size(), 1U);
}

TEST(Preemption, ASuspendedVictimGoesOnBeforeOthersStart) {
  Rig rig(site(PreemptMode::Suspend));
  let_high_preempt(rig);
  const JobId victim = rig.submit(job({.cpus_per_task = 8, .memory_per_node = 4000}));
  const JobId greedy = rig.submit(urgent({.memory_per_node = 5000}));
  const JobId other = rig.submit(job({}, 1min));
  const JobId preemptor = rig.submit(urgent({.cpus_per_task = 2}));
  EXPECT_EQ(rig.status(preemptor), "RUNNING");
  EXPECT_EQ(rig.status(victim), "SUSPENDED");
  EXPECT_EQ(rig.status(other), "Priority");
  rig.end(RunId{2});
  EXPECT_EQ(rig.status(victim), "RUNNING");
  EXPECT_EQ(rig.status(greedy), "Resources");
  EXPECT_EQ(rig.audit(), std::vector<std::string>());
}

TEST(Preemption, ASuspendedRunDoesNotTakeWhatIsPromised) {
  Rig rig(site(PreemptMode::Cancel));
  let_high_preempt(rig);
  const JobId paused = rig.submit(urgent({.cpus_per_task = 4}));
  rig.must(ControlJobs{ControlJobs::Action::Suspend, {{paused}}});
  rig.submit(array("1-2", {.cpus_per_task = 4}));
  rig.must(ControlJobs{ControlJobs::Action::Resume, {{paused}}});
  const JobId preemptor = rig.submit(urgent({.cpus_per_task = 8}));
  rig.end(RunId{2});
  rig.end(RunId{3});
  EXPECT_EQ(rig.status(preemptor), "RUNNING");
  rig.end(RunId{4});
  EXPECT_EQ(rig.status(paused), "RUNNING");
}

class RandomPreemption : public testing::TestWithParam<std::uint32_t> {};

// Each victim is held against a cluster that has no preemption, on which all the other victims are cancelled.
TEST_P(RandomPreemption, WastesNoVictim) {
  std::size_t preemptions = 0;
  for (std::uint32_t trial = 0; trial < 12; ++trial) {
    const auto fill = [&](Rig& rig) {
      Workload dice(GetParam() * 100 + trial, {});
      const auto resources = [&] {
        Resources asked{.min_nodes = dice.one_in(4) ? 2U : 1U, .cpus_per_task = 1 + dice.below(7)};
        if (dice.one_in(3)) asked.gres = {{"gpu", "", 1 + dice.below(3)}};
        if (dice.one_in(4)) asked.licenses = {{"cad", 1 + dice.below(7)}};
        if (dice.one_in(4)) asked.memory_per_node = 1000 * (1 + dice.below(6));
        return asked;
      };
      if (dice.one_in(2)) rig.must(modify(PolicyEntity::Account, "science", "GrpTRES=cpu=18"));
      for (int count = 0; count < 14; ++count) rig.submit(dice.one_in(5) ? urgent(resources()) : job(resources()));
      rig.must(CancelJobs{{.states = {JobState::Pending}}});
      return rig.submit(urgent(resources()));
    };
    Rig rig(site(PreemptMode::Cancel, 3));
    const JobId preemptor = fill(rig);
    let_high_preempt(rig);
    const std::set<std::uint64_t> chosen = victims(rig);
    if (chosen.empty()) continue;
    ++preemptions;
    const std::string nodes = std::get<Explanation>(rig.call(root, WhyQuery{{preemptor}})).expected_nodes;
    for (const std::uint64_t run : chosen) rig.end(RunId{run});
    EXPECT_EQ(rig.status(preemptor), "RUNNING") << trial;
    EXPECT_EQ(victims(rig), chosen) << trial;
    for (const std::uint64_t spared : chosen) {
      Rig twin(small_cluster(3));
      fill(twin);
      twin.must(UpdateJobs{.jobs = {{preemptor}}, .required_nodes = nodes});
      for (const std::uint64_t run : chosen) {
        if (run != spared) twin.end(RunId{run});
      }
      EXPECT_NE(twin.status(preemptor), "RUNNING") << "trial " << trial << ", run " << spared;
    }
  }
  EXPECT_GT(preemptions, 0U);
}

INSTANTIATE_TEST_SUITE_P(Seeds, RandomPreemption, testing::Range(0U, 12U));

}  // namespace

}  // namespace trestle::test
