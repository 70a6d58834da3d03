// What the controller does with clients that break the protocol or ask for too much.
#include "apps/wire/socket.h"

#include <set>
#include <vector>

#include "tests/daemons/cluster.h"

namespace trestle::test {
namespace {

using namespace std::chrono_literals;
using namespace std::string_literals;
using testing::HasSubstr;
using wire::Opening;

class Socket : public ClusterTest {
 protected:
  void SetUp() override {
    ClusterTest::SetUp();
    must("trestle up --detach");
  }

  // As the cluster's user, or as `stranger`: the kernel names a peer by its effective id when it connects.
  wire::Channel dial(std::optional<Uid> stranger = {}) const {
    EXPECT_EQ(::seteuid(stranger.value_or(owner_)), 0);
    Result<wire::Channel> channel = wire::Channel::dial(folder_ + "/state/controller.socket");
    EXPECT_EQ(::seteuid(::getuid()), 0);
    return std::move(channel).value();
  }

  Reply answer_to(const std::string& bytes, std::optional<Uid> stranger = {}) const {
    wire::Channel channel = dial(stranger);
    return wire::exchange(channel, bytes, wire::deadline_in(50s));
  }

  std::string refusal_of(const std::string& bytes, std::optional<Uid> stranger = {}) const {
    return std::get<Error>(answer_to(bytes, stranger)).detail;
  }

  static std::string opening(decltype(Opening::purpose) purpose) {
    return wire::to_frame(Opening{wire::protocol_version, std::move(purpose)});
  }
};

TEST_F(Socket, GarbageAndSilenceHarmNobody) {
  const wire::Channel silent = dial();
  wire::Channel unfinished = dial();
  ASSERT_TRUE(unfinished.send("\xff\0\0\0half"s, wire::deadline_in(50s)));
  EXPECT_THAT(refusal_of("\3\0\0\0\xff\xff\xff"s), HasSubstr("malformed"));
  EXPECT_THAT(refusal_of("GET / HTTP/1.1\r\n\r\n"), HasSubstr("over the limit"));
  must("sbatch --wrap true");
  EXPECT_EQ(end_of(1), "COMPLETED 0:0");
}

TEST_F(Socket, AnotherVersionIsRefusedWithBothNamed) {
  EXPECT_THAT(refusal_of(wire::to_frame(Opening{99})),
              HasSubstr(concat("version 99, and the controller version ", wire::protocol_version)));
}

TEST_F(Socket, ARequestRepeatedAcrossACrashMakesOneJob) {
  const SubmitJob job{.settings = {.hold = Hold::User}, .program = {.work_dir = folder_}, .script = "#!/bin/sh\n"};
  const std::string request = opening(wire::Ask{42, job});
  const JobId first = expect<Submitted>(answer_to(request)).value().id;
  crash("state/controller.pid");
  must("trestle up --detach");
  EXPECT_EQ(expect<Submitted>(answer_to(request)).value().id, first);
  EXPECT_EQ(must("squeue -h | wc -l"), "1\n");
}

TEST_F(Socket, ALongListComesInPartsThatNameEachJobOnce) {
  constexpr std::uint64_t jobs = 4200;  // More than a command's part.
  const SubmitJob job{.settings = {.hold = Hold::User}, .program = {.work_dir = folder_}, .script = "#!/bin/sh\n"};
  const std::string submission = opening(wire::Ask{0, job});
  for (std::uint64_t count = 0; count < jobs; count += 100) {
    std::vector<wire::Channel> channels;  // Sent together, so that they share a sync.
    while (channels.size() < 100) ASSERT_TRUE(channels.emplace_back(dial()).send(submission, wire::deadline_in(50s)));
    for (wire::Channel& channel : channels) ASSERT_TRUE(channel.receive(wire::deadline_in(50s)));
  }
  must("squeue -h -S i -o %i | cmp - <(seq 4200); scancel $(seq 3000) $(seq 3001 2 4200)");
  must("squeue -h -t all --me -S i -o %i | cmp - <(seq 4200)");

  JobsQuery query{.filter = {.users = {concat(owner_)}, .states = all_job_states()}, .most_jobs = 20};
  std::multiset<JobId> listed;
  for (std::optional<JobId> from = JobId{}; from;) {
    query.from = *from;
    const JobList part = expect<JobList>(answer_to(opening(wire::Ask{0, query}))).value();
    EXPECT_LE(part.jobs.size(), 17 * query.most_jobs);
    for (const JobInfo& info : part.jobs) listed.insert(info.id);
    from = part.more_from;
  }
  EXPECT_EQ(listed.size(), jobs);
  EXPECT_EQ(std::set(listed.begin(), listed.end()).size(), jobs);
}

TEST_F(Socket, WaitingCommandsLockOutNoOthers) {
  if (::getuid() != 0) GTEST_SKIP() << "needs root, for a second user";
  const Uid stranger = nobody - 1;
  must("sbatch -H --wrap true");
  std::vector<wire::Channel> waiters;
  while (waiters.size() < 300) {
    ASSERT_TRUE(waiters.emplace_back(dial(stranger)).send(opening(wire::AwaitJob{{JobId{1}}}), wire::deadline_in(50s)));
    ASSERT_TRUE(expect<Done>(answer_to(opening(wire::AwaitNodes{}), stranger)));
  }
  must("scancel 1");
  for (wire::Channel& waiter : waiters) {
    EXPECT_EQ(expect<JobProgress>(wire::exchange(waiter, "", wire::deadline_in(50s))).value().exit_status, 1U);
  }
}

TEST_F(Socket, OnlyAnAgentReportsForANode) {
  EXPECT_THAT(refusal_of(opening(wire::Ask{0, ReportEnds{}})), HasSubstr("only a node's agent"));
  EXPECT_THAT(refusal_of(opening(wire::Join{"n2"})), HasSubstr("knows no node n2"));
}

TEST_F(Socket, AnotherUserCannotPassAsANodeOrCrowdOthersOut) {
  if (::getuid() != 0) GTEST_SKIP() << "needs root, for a second user";
  const Uid stranger = nobody - 1;
  EXPECT_THAT(refusal_of(opening(wire::Join{"n1"}), stranger), HasSubstr("only root and the cluster's own user"));
  std::vector<wire::Channel> idle;
  while (idle.size() < 300) idle.push_back(dial(stranger));
  EXPECT_THAT(refusal_of(opening(wire::AwaitNodes{}), stranger), HasSubstr("requests under way"));
  EXPECT_THAT(must("scontrol ping", nobody - 2), HasSubstr("is UP"));
}

}  // namespace
}  // namespace trestle::test
