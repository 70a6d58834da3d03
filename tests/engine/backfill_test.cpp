// Backfill: who may pass whom, and what the plan promises.
#include <gtest/gtest.h>
#include <map>
#include "tests/support/rig.h"
#include "tests/support/workload.h"
#include "trestle/detail/concat.h"

namespace trestle::test {
namespace {

using namespace std::chrono_literals;

std::vector<JobInfo> forecasts(Rig& rig) {
  return std::get<JobList>(rig.call(root, JobsQuery{.filter = {.states = {JobState::Pending}}, .with_forecast = true}))
      .jobs;
}

struct Scarcity {
  const char* name;
  Resources small;
  Resources wide;  // It needs all that there is of what the small ones take.
};

const std::array scarcities = {
    Scarcity{"nodes", {.cpus_per_task = 2}, {.min_nodes = 2, .cpus_per_task = 8}},
    Scarcity{"tasks", {.cpus_per_task = 2}, {.tasks = 15}},
    Scarcity{"memory", {.memory_per_node = 2000}, {.min_nodes = 2, .memory_per_node = 8000}},
    Scarcity{"GPUs", {.gres = {{"gpu"}}}, {.gres = {{"gpu", "", 8, Per::Job}}}},
    Scarcity{"typed", {.gres = {{"gpu", "a100"}}}, {.min_nodes = 2, .gres = {{"gpu", "a100", 2}}}},
    Scarcity{"licences", {.licenses = {{"cad", 2}}}, {.licenses = {{"cad", 10}}}},
};

TEST(Backfill, LetsOnlyAJobThatEndsInTimePass) {
  for (const auto& [name, small, wide] : scarcities) {
    SCOPED_TRACE(name);
    Rig rig(small_cluster(2));
    rig.submit(job(small, 60min));
    const JobId waiting = rig.submit(job(wide, 60min));
    const JobId too_long = rig.submit(job(small, 61min));
    EXPECT_EQ(rig.status(rig.submit(job(small, 60min))), "RUNNING");
    EXPECT_EQ(rig.status(too_long), small.licenses.empty() ? "Priority" : "Licenses");
    const std::vector<JobInfo> planned = forecasts(rig);
    EXPECT_EQ(planned.at(0).expected_start, rig.now() + 60min);
    EXPECT_EQ(planned.at(1).expected_start, rig.now() + 120min);
    rig.must(CancelJobs{{.jobs = {{waiting}}}});
    EXPECT_EQ(rig.status(too_long), "RUNNING");
  }
}

// Ends each run at a random moment within its time limit.
class Nodes {
 public:
  Nodes(Rig& rig, Workload& dice) : rig_(rig), dice_(dice) {}

  void play_a_minute() {
    for (const JobInfo& info : rig_.jobs({.states = {JobState::Running}})) {
      const auto start = std::ranges::find(rig_.started, info.id, &Started::job);
      ends_.try_emplace(
          start->run,
          *info.start_time + Minutes(1 + dice_.below(static_cast<std::uint64_t>(info.settings.time_limit->count()))));
    }
    rig_.pass(1min);
    ReportEnds report;
    std::erase_if(
        ends_, [&](const auto& end) { return end.second <= rig_.now() && (report.ends.push_back({end.first}), true); });
    rig_.must(report);
  }

 private:
  Rig& rig_;
  Workload& dice_;
  std::map<RunId, Time> ends_;
};

class RandomBackfill : public testing::TestWithParam<std::uint32_t> {};

TEST_P(RandomBackfill, AStreamOfSmallJobsStarvesNoWideOne) {
  Workload dice(GetParam(), {});
  const auto& [name, small, wide] = scarcities.at(GetParam() % scarcities.size());
  Rig rig(small_cluster(2));
  Nodes nodes(rig, dice);
  std::optional<JobId> waiting;
  for (int minute = 0; minute < 16; ++minute) {
    for (int count = 0; count < 6; ++count) rig.submit(job(small, Minutes(1 + dice.below(10))), bob);
    if (minute == 5) {
      rig.must(CancelJobs{{.states = {JobState::Pending}}});
      waiting = rig.submit(job(wide, 5min));
    }
    nodes.play_a_minute();
  }
  EXPECT_NE(std::ranges::find(rig.started, *waiting, &Started::job), rig.started.end()) << name;
}

// When room comes early, a job ahead may move up into the way of one behind it. That is its rank, and no backfill.
TEST_P(RandomBackfill, NoLesserJobDelaysAPlannedStart) {
  Workload dice(GetParam(), {});
  Rig rig(small_cluster(6));
  Nodes nodes(rig, dice);
  std::map<JobId, Time> promised;
  const auto check = [&](std::size_t how_many) {
    for (const JobInfo& info : forecasts(rig)) {
      ASSERT_TRUE(info.expected_start) << raw(info.id) << " " << info.reason;
      const auto [known, is_new] = promised.try_emplace(info.id, *info.expected_start);
      EXPECT_TRUE(how_many == 0 || *info.expected_start <= known->second) << "job " << raw(info.id);
      known->second = *info.expected_start;
      how_many -= how_many > 0 ? 1 : 0;
    }
  };
  for (int minute = 0; minute < 40 && !HasFailure(); ++minute) {
    for (std::uint32_t count = dice.below(4); count > 0; --count) {
      Resources asked{.min_nodes = dice.one_in(3) ? 1 + dice.below(5) : 1, .cpus_per_task = 1 + dice.below(8)};
      if (dice.one_in(4)) asked.gres = {{"gpu", "", 1 + dice.below(4)}};
      if (dice.one_in(5)) asked.licenses = {{"cad", 1 + dice.below(8)}};
      rig.submit(job(asked, Minutes(1 + dice.below(20))));
      check(1000);
    }
    const std::vector<JobInfo> before = forecasts(rig);
    nodes.play_a_minute();
    const std::vector<JobInfo> after = forecasts(rig);
    check(!before.empty() && !after.empty() && before[0].id == after[0].id ? 1 : 0);
  }
}

INSTANTIATE_TEST_SUITE_P(Seeds, RandomBackfill, testing::Range(0U, 12U));

TEST(Backfill, KeepsNothingForAJobThatALimitBlocksOrThatAsksForNothing) {
  for (const bool by_flag : {false, true}) {
    Rig rig(small_cluster(1));
    rig.submit(job({.cpus_per_task = 2}));
    SubmitJob wide = job({.cpus_per_task = 8});
    wide.settings.qos = "high";
    rig.submit(wide);
    const JobId small = rig.submit(job({}, 60min));
    EXPECT_EQ(rig.status(small), "Priority");
    EditPolicy edit = modify(PolicyEntity::Qos, "high", by_flag ? "" : "MaxTRES=cpu=4");
    if (by_flag) edit.flags.add = {QosFlag::NoReserve};
    rig.must(edit);
    EXPECT_EQ(rig.status(small), "RUNNING") << by_flag;
  }
}

TEST(Backfill, ProtectsAJobBehindEndlessOnesAfterAWhile) {
  Rig rig(small_cluster(1));
  const SubmitJob endless = job({.cpus_per_task = 2}, unlimited_time);
  rig.submit(endless);
  rig.submit(job({.cpus_per_task = 8}));
  EXPECT_EQ(rig.status(rig.submit(endless)), "RUNNING");
  rig.pass(15min);
  rig.end(RunId{1});
  EXPECT_EQ(rig.status(rig.submit(endless)), "Priority");
  EXPECT_EQ(rig.status(rig.submit(job())), "RUNNING");
}

TEST(Backfill, ReachesAJobOfAnyDepth) {
  Config config = small_cluster(1);
  config.protected_jobs = 3;
  Rig rig(config);
  rig.submit(job({.cpus_per_task = 4}, 60min));
  rig.submit(job({.cpus_per_task = 4}, 60min));
  rig.submit(job({.cpus_per_task = 8}));
  for (int minutes = 61; minutes < 200; ++minutes) rig.submit(job({}, Minutes(minutes)));
  const JobId deep = rig.submit(job({}, 30min));
  rig.end(RunId{1});
  EXPECT_EQ(rig.status(deep), "RUNNING");
  EXPECT_EQ(rig.started.size(), 3U);
}

TEST(Backfill, ATrialReadsThePlanAndQueuesNothing) {
  Rig rig(small_cluster(1));
  rig.submit(job({.cpus_per_task = 8}, 60min));
  SubmitJob trial = job({.cpus_per_task = 8}, 30min);
  rig.submit(trial);
  trial.is_trial = true;
  const auto forecast = std::get<Forecast>(rig.call(ann, trial));
  EXPECT_EQ(std::tuple(forecast.start, forecast.nodes, forecast.cpus),
            std::tuple(std::optional(rig.now() + 90min), "n0", 8U));
  EXPECT_EQ(rig.jobs().size(), 2U);
  EXPECT_EQ(rig.audit(), std::vector<std::string>());
}

TEST(Backfill, WhyTellsReservedNodesFromPlannedOnes) {
  Rig rig(small_cluster(3));
  EditReservation edit{.name = "class", .start = rig.now() + 5min, .duration = 600min};
  edit.nodes.assign = {"n2"};
  edit.users.assign = {"bob"};
  rig.must(edit);
  rig.submit(job({.cpus_per_task = 8}, 30min));
  rig.submit(job({.min_nodes = 2, .cpus_per_task = 8}));
  const auto why = std::get<Explanation>(rig.call(ann, WhyQuery{{rig.submit(job({}, 60min))}}));
  const NodeCensus& nodes = why.nodes.at(0);
  EXPECT_EQ(std::tuple(nodes.busy, nodes.planned, nodes.reserved, nodes.free), std::tuple(1U, 1U, 1U, 0U));
  EXPECT_EQ(why.expected_start, rig.now() + 40min);
}

TEST(Sharing, AJobMayKeepItsNodesFromOtherUsers) {
  Rig rig(small_cluster(1));
  Resources own;
  own.exclusive_to_user = true;
  rig.submit(job(), bob);
  const JobId sole = rig.submit(job(own));
  EXPECT_EQ(rig.status(sole), "Resources");
  rig.end(RunId{1});
  const JobId other = rig.submit(job(), bob);
  EXPECT_EQ(concat(rig.status(sole), rig.status(rig.submit(job({}, 5min))), rig.status(other)),
            "RUNNINGRUNNINGResources");
}

}  // namespace

}  // namespace trestle::test
