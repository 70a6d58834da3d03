// `sacct`.
#include <cstdlib>
#include <ctime>

#include "apps/commands/requests/history.h"
#include "tests/commands/play.h"

namespace trestle::commands {
namespace {

constexpr Time midnight{Seconds{1'772'323'200}};  // 2026-03-01 in UTC.
constexpr Time noon = midnight + std::chrono::hours(12);

JobInfo job_in(JobState state, std::uint64_t id) {
  JobInfo job{.id = JobId{id},
              .uid = 1001,
              .gid = 100,
              .user = "alice",
              .group = "staff",
              .settings = {.name = "train", .account = "lab", .partitions = {"main"}, .time_limit = Minutes(90)},
              .state = state,
              .reason = "Resources",
              .submit_time = noon,
              .nodes = 1,
              .cpus = 2,
              .tres = {{"cpu", 2}, {"mem", 1536}, {"node", 1}, {"billing", 2}},
              .eligible_time = noon};
  if (state == JobState::Pending) return job;
  job.has_started = true;
  job.reason = "None";
  job.start_time = noon + Seconds(10);
  job.node_list = job.batch_host = "n1";
  if (has_ended(state)) job.end_time = noon + Seconds(70);
  return job;
}

JobList history() {
  JobInfo wide = job_in(JobState::Failed, 1);
  wide.settings.name = "a-rather-long-name";
  wide.settings.resources.constraint = "intel&ib";
  wide.exit_status = 3;
  wide.nodes = 2;
  wide.cpus = 4;
  wide.node_list = "n[1-2]";
  wide.shares = {{.node = "n1", .cpus = 3, .memory = 300, .devices = {{"gpu", "a100", {0, 1}}}}};
  JobInfo stopped = job_in(JobState::Cancelled, 2);
  stopped.cancelled_by = 0;
  stopped.exit_signal = 15;
  stopped.suspended_for = Seconds(20);
  JobInfo task = job_in(JobState::Running, 4);
  JobInfo waiting = job_in(JobState::Pending, 3);
  task.array_id = waiting.array_id = JobId{3};
  task.indices = IndexSet::of(7, 7);
  waiting.indices = IndexSet::of(1, 2);
  waiting.throttle = 2;
  return {noon + Seconds(100), {waiting, task, stopped, wide}};
}

class Sacct : public testing::Test {
  void SetUp() override {
    setenv("TZ", "UTC", 1);
    tzset();
  }
};

TEST_F(Sacct, PrintsJobsAndTheirBatchSteps) {
  expect_printouts(
      history(),
      {
          {"sacct -P -o jobid,JobIdRaw,state,exit,alloccpus,elapsed,cputimeraw,nodelist,user,maxrss", R"(
JobID|JobIDRaw|State|ExitCode|AllocCPUS|Elapsed|CPUTimeRAW|NodeList|User|MaxRSS
1|1|FAILED|3:0|4|00:01:00|240|n[1-2]|alice|
1.batch|1.batch|FAILED|3:0|3|00:01:00|180|n1||
2|2|CANCELLED by 0|0:0|2|00:00:40|80|n1|alice|
2.batch|2.batch|CANCELLED|0:15|2|00:00:40|80|n1||
3_7|4|RUNNING|0:0|2|00:01:30|180|n1|alice|
3_7.batch|4.batch|RUNNING|0:0|2|00:01:30|180|n1||
3_[1-2%2]|3|PENDING|0:0|0|00:00:00|0|None assigned|alice|
)"},
          {"sacct -X -i 2",
           "JobID           JobName  Partition    Account  AllocCPUS      State ExitCode \n"
           "------------ ---------- ---------- ---------- ---------- ---------- -------- \n"
           "1            a-rather-+       main        lab          4     FAILED      3:0 \n"},
          {"sacct -nX -C ib -o jobid%4,name%-7", "   1 a-rath+ \n"},
          {"sacct -nXp --delimiter=:: -R resources --array -o jobid -o planned", "3_1::00:01:40::\n3_2::00:01:40::\n"},
          {"sacct -nP -j 1.batch,2.0,3_7 -o jobid,alloctres",
           "1.batch|cpu=3,gres/gpu=2,gres/gpu:a100=2,mem=300M,node=1\n3_7|billing=2,cpu=2,mem=1.50G,node=1\n"
           "3_7.batch|cpu=2,mem=1.50G,node=1\n"},
          {"sacct -nXP -I 3-9 -g staff -k 90 --units=t -o reqmem,timelimitraw,cluster", "0.00T|90|lab\n"},
          {"sacct -nXP -I 4 --noconvert -b -o reqmem", "1536M|1|FAILED|3:0\n"},
          {"sacct -nXP -k 10 -K 89", ""},
          {"sacct -nXP -i 2 -T -S 2026-03-01T12:00:20 -E 2026-03-01T12:00:30 -o state,start,end,elapsed",
           "RUNNING|2026-03-01T12:00:20|2026-03-01T12:00:30|00:00:10\n"},
      });
  EXPECT_EQ(play("sacct -nXP -i 2", history(), {"SACCT_FORMAT=jobid,end", "SLURM_TIME_FORMAT=%s"}).output,
            "1|1772366470\n");
  const std::string json = play("sacct --json -i 2", history()).output;
  for (const std::string_view part : {"\"a-rather-long-name\"", "\"1.batch\"", "\"ERROR\""})
    EXPECT_NE(json.find(part), std::string::npos) << part;
}

TEST_F(Sacct, PrintsEveryFieldThatItLists) {
  std::string names = play("sacct --helpformat").output;
  std::ranges::replace(names, '\n', ' ');
  std::ranges::replace(names, ' ', ',');
  const std::string table = play("sacct -P -o " + names, history()).output;
  const std::vector<std::string> listed = split_list(names);
  EXPECT_EQ(table.substr(0, table.find('\n')), join(listed, "|"));
  EXPECT_EQ(static_cast<std::size_t>(std::ranges::count(table, '|')), 8 * (listed.size() - 1));
  EXPECT_EQ(play("sacct -P -o ALL", history()).output, table);
  EXPECT_EQ(play("sacct -l", history()).status, 0);
}

TEST_F(Sacct, ChoosesThePeriodAndTheUsersAsSlurmDoes) {
  constexpr Time eight = midnight + std::chrono::hours(8);
  constexpr std::chrono::milliseconds rest_of_second(999);
  const std::tuple<std::string_view, Time, std::optional<Time>, bool> rules[] = {
      {"-X", midnight, {}, true},
      {"-a -E 8:00", midnight, eight + rest_of_second, false},
      {"-j 1 -j 2", Time(), {}, false},
      {"-s R", noon, {}, true},
      {"-s R -S 8:00 -u bob", eight, eight + rest_of_second, false},
      {"-s CD -j 1", Time(), {}, false},
      {"-s CD -S now-4hours -E now", eight, noon + rest_of_second, true},
  };
  for (const auto& [words, since, until, own] : rules) {
    const HistoryLine line = parse_history_line(split_words(words).value(), {}, noon).value();
    const JobsQuery query = line.query(false).value();
    EXPECT_TRUE(query.since == since && query.until == until && query.filter.own == own) << words;
    EXPECT_FALSE(line.query(true).value().filter.own) << words;
  }
  EXPECT_EQ(ids(std::get<JobsQuery>(play("sacct -j 1,2.batch,3_[1,5] -j 4", history()).asked.at(0)).filter.jobs),
            "1 2 3_[1,5] 4");
}

TEST_F(Sacct, RefusesBadInput) {
  expect_refusals({
      {"sacct -o JobID,Nonsense", "sacct: error: Invalid field requested: \"Nonsense\""},
      {"sacct -j 1.x", "sacct: error: Bad job/step specified: 1.x"},
      {"sacct -j .1", "sacct: error: Bad job/step specified:"},
      {"sacct -S junk", "Invalid time specification: junk"},
      {"sacct -S 2030-01-01 -E 2020-01-01", "sacct: error: Start time requested is after end time."},
      {"sacct --units=X", "sacct: error: Invalid unit type 'X'"},
      {"sacct -B", "sacct: error: --batch-script needs"},
      {"sacct 7", "sacct: error: Unknown argument: 7"},
      {"sacct --env-vars", "sacct: error: --env-vars is not supported"},
  });
}

}  // namespace
}  // namespace trestle::commands
