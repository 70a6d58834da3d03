// `squeue` and `scontrol show job`.
#include <cstdlib>
#include <ctime>

#include "tests/commands/play.h"

namespace trestle::commands {
namespace {

constexpr Time noon{Seconds{1'772'366'400}};  // 2026-03-01T12:00:00 in UTC.

JobInfo waiting_job(std::uint64_t id, const std::string& name) {
  return {.id = JobId{id},
          .uid = 1001,
          .gid = 100,
          .user = "alice",
          .group = "staff",
          .settings = {.name = name, .account = "lab", .qos = "normal", .partitions = {"main"}},
          .reason = "Resources",
          .priority = 1,
          .submit_time = noon,
          .nodes = 1,
          .tasks = 1,
          .cpus = 1,
          .memory = {.per_cpu = 500}};
}

JobInfo running_job(std::uint64_t id, const std::string& name) {
  JobInfo job = waiting_job(id, name);
  job.state = JobState::Running;
  job.reason = "None";
  job.has_started = true;
  job.start_time = noon + Seconds{5};
  job.node_list = job.batch_host = "n1";
  return job;
}

JobInfo training_job() {
  JobInfo job = running_job(1, "a-rather-long-name");
  job.settings.time_limit = Minutes{90};
  job.settings.resources = {.cpus_per_task = 4, .gres = {{"gpu", "a100", 2}}, .binding = Binding::Disable};
  job.cpus = 4;
  job.memory = {.per_node = 2048};
  job.tres = {{"cpu", 4}, {"mem", 2048}, {"node", 1}, {"gres/gpu", 2}};
  job.shares = {{"n1", 1, 4, 2048, IndexSet::of(0, 3), {{"gpu", "a100", {0, 1}}}}};
  job.program = {.command = "/work/job.sh", .work_dir = "/work", .output = "train-%j.out"};
  return job;
}

JobList list_of(std::vector<JobInfo> jobs) {
  setenv("TZ", "UTC", 1);
  tzset();
  return {noon + Seconds{70}, std::move(jobs)};
}

/// Job 1 runs, job 10 is held, and array 2 has one task that runs.
JobList queue() {
  JobInfo held = waiting_job(10, "held");
  held.user = "bob";
  held.reason = "JobHeldUser";
  held.priority = 0;
  held.settings.partitions = {"debug", "main"};
  JobInfo rest = waiting_job(2, "sweep");
  JobInfo task = running_job(11, "sweep");
  rest.array_id = task.array_id = JobId{2};
  rest.throttle = task.throttle = 1;
  rest.indices = IndexSet::of(9, 11);
  task.indices = IndexSet::of(8, 8);
  return list_of({task, held, rest, training_job()});
}

TEST(Squeue, PrintsLayouts) {
  expect_printouts(queue(), {
                                {"squeue", R"(
             JOBID PARTITION     NAME     USER ST       TIME  NODES NODELIST(REASON)
                10 debug,mai     held      bob PD       0:00      1 (JobHeldUser)
        2_[9-11%1]      main    sweep    alice PD       0:00      1 (Resources)
                 1      main a-rather    alice  R       1:05      1 n1
               2_8      main    sweep    alice  R       1:05      1 n1
)"},
                                {"squeue -S i -o '%i|%A|%F|%K|%T|%l|%L|%m|%b|%N|%S|%e|%k'", R"(
JOBID|JOBID|ARRAY_JOB_ID|ARRAY_TASK_ID|STATE|TIME_LIMIT|TIME_LEFT|MIN_MEMORY|TRES_PER_NODE|NODELIST|START_TIME|END_TIME|COMMENT
1|1|1|N/A|RUNNING|1:30:00|1:28:55|2G|gres/gpu:a100:2|n1|2026-03-01T12:00:05|2026-03-01T13:30:05|(null)
2_8|11|2|8|RUNNING|UNLIMITED|UNLIMITED|500M|N/A|n1|2026-03-01T12:00:05|N/A|(null)
2_[9-11%1]|2|2|9-11%1|PENDING|UNLIMITED|UNLIMITED|500M|N/A||N/A|N/A|(null)
10|10|10|N/A|PENDING|UNLIMITED|UNLIMITED|500M|N/A||N/A|N/A|(null)
)"},
                            });
  expect_printouts(
      list_of({training_job()}),
      {
          {"squeue -o '[%6i] [%.6i] [%.3u] 100%%'", "[JOBID ] [ JOBID] [USE] 100%\n[1     ] [     1] [ali] 100%\n"},
          {"squeue -O 'JobID:4,name:.8,NumCPUs:.6|,State:'", "JOBI    NAME  CPUS|STATE\n1   a-rather     4|RUNNING\n"},
          {"squeue -h -O UserName,tres-alloc:", "alice               cpu=4,mem=2G,node=1,gres/gpu=2\n"},
          {"squeue -h --noconvert -o %m", "2048M\n"},
          {"squeue -M lab -o %i", "CLUSTER: lab\nJOBID\n1\n"},
          {"squeue -hl", "                 1      main a-rather    alice  RUNNING       1:05   1:30:00      1 n1\n"},
      });
}

TEST(Squeue, Sorts) {
  expect_printouts(queue(), {
                                {"squeue -h -o %i -r -S i", "1\n2_8\n2_9\n2_10\n2_11\n10\n"},
                                {"squeue -h -o %i -S -i", "10\n2_[9-11%1]\n2_8\n1\n"},
                                {"squeue -h -o %i -S t,i", "2_[9-11%1]\n10\n1\n2_8\n"},
                                {"squeue -h -o %i -S u-i", "2_[9-11%1]\n2_8\n1\n10\n"},
                                {"squeue -h -o %i -S -NumCPUs,j", "1\n10\n2_8\n2_[9-11%1]\n"},
                            });
}

TEST(Squeue, NamesStayText) {
  expect_printouts(list_of({waiting_job(1, "größe 100%s"), waiting_job(2, "a\nb\x1b[2J\xC2\x9B")}),
                   {{"squeue -h -o %j", "größe 100%s\na?b?[2J?\n"}, {"squeue -h -o %4j.", "größ.\na?b?.\n"}});
}

TEST(Squeue, TakesItsDefaultsFromVariables) {
  const JobList list = list_of({training_job()});
  EXPECT_EQ(play("squeue -h", list, {"SQUEUE_FORMAT=%V", "SLURM_TIME_FORMAT=%H.%M"}).output, "12.00\n");
  EXPECT_EQ(play("squeue -h -o %i", list, {"SQUEUE_FORMAT=%V"}).output, "1\n");
  EXPECT_EQ(play("squeue", list, {"SLURM_TIME_FORMAT=relative"}).errors,
            "squeue: warning: SLURM_TIME_FORMAT=relative is not used\n");
}

TEST(Squeue, LeavesFilteringToTheController) {
  const auto query = [](std::string_view line) { return std::get<JobsQuery>(play(line).asked.at(0)); };
  const JobFilter filter = query("squeue --job 1,2_3 --user=a,b -A c -p d -q e -n f -w n[1-2] -t pd,S --me").filter;
  EXPECT_EQ(ids(filter.jobs), "1 2_3");
  EXPECT_EQ(
      join(filter.users) + join(filter.accounts) + join(filter.partitions) + join(filter.qos) + join(filter.names),
      "a,bcdef");
  EXPECT_EQ(join(filter.nodes), "n1,n2");
  EXPECT_TRUE(filter.own && filter.states == std::vector{JobState::Pending});
  EXPECT_FALSE(query("squeue").detailed);
  EXPECT_TRUE(query("squeue -o %Z").detailed);
}

TEST(Squeue, AnEmptyChoiceListsNothing) {
  expect_printouts(queue(), {{"squeue -h --jobs=", ""}, {"squeue -h -j ''", ""}, {"squeue -h -t SUSPENDED", ""}});
}

TEST(Squeue, OnlyALoneUnknownIdIsAnError) {
  const JobList list{.unknown = {JobId{999}}};
  for (const std::string_view line : {"squeue -j 999", "scontrol show job 999"}) {
    const Transcript transcript = play(line, list);
    EXPECT_EQ(transcript.output + transcript.errors, "slurm_load_jobs error: Invalid job id specified\n");
    EXPECT_EQ(transcript.status, 1);
  }
  expect_printouts(list, {{"squeue -h --jobs=999,999", ""}});
}

TEST(Squeue, RefusesMoreRowsThanMemoryHolds) {
  JobInfo array = waiting_job(1, "huge");
  array.indices = IndexSet::of(1, max_task_index);
  EXPECT_EQ(play("squeue -r", list_of({array})).errors,
            "squeue: error: 999999999 rows are too many to list: the most is 20000000\n");
}

TEST(Squeue, RefusesBadLines) {
  expect_refusals({
      {"squeue 1", "squeue: error: Unrecognized option: 1\n"},
      {"squeue -j abc", "squeue: error: Invalid job id: abc\n"},
      {"squeue -t sleepy", "squeue: error: Invalid job state specified: sleepy\n"},
      {"squeue -O colour", "squeue: error: Invalid job format specification: colour\n"},
      {"squeue -o %9", "squeue: error: The format ends where a field's letter should follow\n"},
      {"squeue -o %99999999999i", "squeue: error: A column cannot be 99999999999 wide"},
      {"squeue -o %all", "squeue: error: The format %all is not supported yet\n"},
      {"squeue -S i,-", "squeue: error: Invalid sort specification: -\n"},
      {"squeue --start", "squeue: error: --start is not supported yet\n"},
  });
}

TEST(ShowJob, PrintsEveryValue) {
  expect_printouts(list_of({training_job()}), {{"scontrol -d show job 1", R"(
JobId=1 JobName=a-rather-long-name
   UserId=alice(1001) GroupId=staff(100) MCS_label=N/A
   Priority=1 Nice=0 Account=lab QOS=normal
   JobState=RUNNING Reason=None Dependency=(null)
   Requeue=0 Restarts=0 BatchFlag=1 Reboot=0 ExitCode=0:0
   RunTime=00:01:05 TimeLimit=01:30:00 TimeMin=N/A
   SubmitTime=2026-03-01T12:00:00
   StartTime=2026-03-01T12:00:05 EndTime=2026-03-01T13:30:05 Deadline=N/A
   Partition=main
   ReqNodeList=(null) ExcNodeList=(null)
   NodeList=n1
   BatchHost=n1
   NumNodes=1 NumCPUs=4 NumTasks=1 CPUs/Task=4
   AllocTRES=cpu=4,mem=2G,node=1,gres/gpu=2
     Nodes=n1 CPU_IDs=0-3 Mem=2048 GRES=gpu:a100:2(IDX:0-1)
   MinCPUsNode=4 MinMemoryNode=2G MinTmpDiskNode=0
   OverSubscribe=OK Contiguous=0 Licenses=(null)
   Command=/work/job.sh
   WorkDir=/work
   StdErr=/work/train-1.out
   StdIn=/dev/null
   StdOut=/work/train-1.out
   TresPerNode=gres/gpu:a100:2
   GresEnforceBind=No

)"}});
  expect_printouts(JobList{}, {{"scontrol show job", "No jobs in the system\n"}});
}

TEST(ShowJob, PrintsOneLineForEachRecord) {
  const std::string output = play("scontrol -o show jobs", queue()).output;
  std::vector<std::string> headings;
  for (const std::string_view line : split(output, '\n')) headings.emplace_back(line.substr(0, line.find(" UserId")));
  EXPECT_EQ(join(headings, "\n"),
            "JobId=1 JobName=a-rather-long-name\n"
            "JobId=11 ArrayJobId=2 ArrayTaskId=8 ArrayTaskThrottle=1 JobName=sweep\n"
            "JobId=2 ArrayJobId=2 ArrayTaskId=9-11%1 ArrayTaskThrottle=1 JobName=sweep\n"
            "JobId=10 JobName=held");
}

}  // namespace
}  // namespace trestle::commands
