// The public scheduler, with its actors and threads.
#include "trestle/scheduler.h"

#include <gtest/gtest.h>

#include <atomic>
#include <cstdlib>
#include <filesystem>
#include <future>
#include <thread>

#include "actors/open.h"
#include "tests/support/memory_store.h"
#include "tests/support/workload.h"

namespace trestle::test {
namespace {

// It is read only after a reply, which follows the round's orders.
struct Recorder final : Executor {
  void dispatch(const Orders& orders) override {
    for (const Launch& launch : orders.launches) {
      started.push_back({launch.run, launch.array != nullptr ? launch.array_id : launch.id, launch.index});
      for (const Placement& placement : launch.placements) places.emplace_back(placement.node, placement.devices);
      ++launches;
    }
  }
  void halt(const Error& error) override { halts.push_back(error); }

  std::vector<Started> started;
  std::vector<std::pair<NodeId, std::uint64_t>> places;
  std::vector<Error> halts;
  std::atomic<int> launches = 0;
};

std::vector<Reply> play(Scheduler& scheduler, Time time, std::vector<Request> requests) {
  const auto replies = std::make_shared<std::promise<std::vector<Reply>>>();
  scheduler.advance(time, std::move(requests),
                    [replies](std::vector<Reply> got) { replies->set_value(std::move(got)); });
  return replies->get_future().get();
}

struct InMemory {
  explicit InMemory(Config config = small_cluster(), unsigned threads = 4)
      : scheduler(actors::open_scheduler({.config = std::move(config), .clock = Clock::Manual, .threads = threads},
                                         std::make_unique<MemoryStore>(disk), recorder)
                      .value()) {
    play(*scheduler, {}, founding_policy());
  }

  std::shared_ptr<Disk> disk = std::make_shared<Disk>();
  Recorder recorder;
  std::unique_ptr<Scheduler> scheduler;
};

TEST(Scheduler, GivesTheSameScheduleOnOneThreadAndOnEight) {
  const auto schedule_on = [](unsigned threads) {
    Workload workload(5, {.with_budgets = false});
    Config config = small_cluster(100);
    InMemory site(config, threads);
    for (int round = 0; round < 12; ++round) {
      std::vector<Request> requests;  // So many that hundreds of classes are screened at once.
      while (requests.size() < 800)
        std::ranges::move(workload.next(site.recorder.started), std::back_inserter(requests));
      std::erase_if(requests, [&](const Request& request) {
        return std::holds_alternative<EditPolicy>(request.command) && !workload.one_in(40);
      });
      play(*site.scheduler, Time(Minutes(round)), std::move(requests));
    }
    EXPECT_TRUE(std::get<AuditReport>(site.scheduler->call({root, AuditQuery()})).differences.empty());
    return std::pair(site.recorder.started, site.recorder.places);
  };
  const auto alone = schedule_on(1);
  EXPECT_GT(alone.first.size(), 200U);
  EXPECT_TRUE(alone == schedule_on(8));
}

TEST(Scheduler, LaunchesAndAnswersOnlyAfterTheSync) {
  InMemory site;
  std::promise<void> is_writing;
  std::promise<void> may_finish;
  site.disk->before_write = [&] {
    is_writing.set_value();
    may_finish.get_future().wait();
    return Result<>();
  };
  const std::size_t batches = site.disk->batches.size();
  std::atomic<int> answers = 0;
  const auto count_answer = [&](const Reply&) {
    EXPECT_EQ(site.disk->batches.size(), batches + 1);
    ++answers;
  };
  site.scheduler->send({ann, job()}, count_answer);
  is_writing.get_future().wait();
  site.scheduler->send({ann, JobsQuery()}, count_answer);
  EXPECT_EQ(answers + site.recorder.launches, 0);
  may_finish.set_value();
  site.scheduler.reset();
  EXPECT_EQ(answers, 2);
  EXPECT_EQ(site.recorder.launches, 1);
}

TEST(Scheduler, HaltsWhenAWriteFails) {
  InMemory site;
  const Error full{ErrorCode::Storage, "the disk is full"};
  site.disk->before_write = [&] { return Result<>(fail(full)); };
  EXPECT_EQ(std::get<Error>(site.scheduler->call({ann, job(), 7})), full);
  site.disk->before_write = [] { return Result<>(); };
  EXPECT_EQ(std::get<Error>(site.scheduler->call({ann, job(), 7})), full);
  EXPECT_EQ(std::get<Error>(site.scheduler->call({ann, JobsQuery()})), full);
  EXPECT_EQ(site.recorder.halts, std::vector{full});
  EXPECT_EQ(site.recorder.launches, 0);
  EXPECT_TRUE(Rig(small_cluster(), {site.disk->copy()}).jobs().empty());
}

TEST(Scheduler, RacingSendersFillASubmitLimitExactly) {
  InMemory site;
  site.scheduler->call({root, modify(PolicyEntity::Account, "lab", "GrpSubmitJobs=77")});
  std::atomic<int> admitted = 0;
  std::vector<std::jthread> senders(8);
  for (std::jthread& sender : senders) {
    sender = std::jthread([&] {
      for (int left = 25; left > 0; --left) {
        if (std::holds_alternative<Submitted>(site.scheduler->call({left % 2 == 0 ? ann : bob, job()}))) ++admitted;
      }
    });
  }
  senders.clear();
  EXPECT_EQ(admitted, 77);
}

TEST(Scheduler, AnswersWhatIsOutstandingBeforeItStops) {
  InMemory site;
  std::atomic<int> answers = 0;
  for (int left = 500; left > 0; --left) {
    site.scheduler->send({ann, left % 50 == 0 ? Command(ClusterQuery()) : job()},
                         [&](const Reply& reply) { answers += std::holds_alternative<Error>(reply) ? 0 : 1; });
  }
  site.scheduler.reset();
  EXPECT_EQ(answers, 500);
  EXPECT_EQ(Rig(small_cluster(), {site.disk}).jobs().size(), 490U);
}

TEST(Scheduler, KeepsItsFolderToItself) {
  std::string parent = testing::TempDir() + "trestle-XXXXXX";
  ASSERT_NE(::mkdtemp(parent.data()), nullptr);
  const SchedulerOptions options{small_cluster(), parent + "/state"};
  Recorder recorder;
  auto first = Scheduler::open(options, recorder).value();
  first->call({ann, job()});
  EXPECT_EQ(std::filesystem::status(options.state_dir).permissions(), std::filesystem::perms::owner_all);
  const auto second = Scheduler::open(options, recorder);
  ASSERT_FALSE(second);
  EXPECT_TRUE(second.error().detail.ends_with("is in use by another controller"));
  EXPECT_FALSE(audit_state(options.state_dir));
  first.reset();
  EXPECT_EQ(audit_state(options.state_dir).value().running, 1U);
  EXPECT_EQ(std::get<JobList>(Scheduler::open(options, recorder).value()->call({ann, JobsQuery()})).jobs.size(), 1U);
  EXPECT_EQ(recorder.launches, 1);
  std::filesystem::remove_all(parent);
}

}  // namespace
}  // namespace trestle::test
