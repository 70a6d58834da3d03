// `squeue` and `scontrol show job`.
#include <cstdlib>
#include <ctime>

#include "apps/commands/reports/jobs.h"
#include "tests/commands/play.h"
#include "trestle/detail/concat.h"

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

JobInfo choosy_job() {
  JobInfo job = waiting_job(2, "choosy");
  job.may_requeue = true;
  job.settings.time_limit = Minutes{20};
  job.settings.dependencies = Dependencies::parse("afterok:1").value();
  job.settings.begin = noon + Minutes{60};
  job.settings.deadline = noon + Minutes{600};
  job.settings.reservation = "course";
  job.settings.switch_wait = Seconds{300};
  job.settings.mail.events = {MailEvent::Fail, MailEvent::End};
  job.settings.restarts = 2;
  job.settings.resources = {.licenses = {{"matlab", 1, true}, {"ansys", 1}},
                            .constraint = "ssd",
                            .prefer = "ib",
                            .tmp_disk = 2048,
                            .threads_per_core = 1,
                            .cpus_per_gpu = 3,
                            .switches = 1,
                            .exclusive_to_user = true};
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

TEST(Squeue, AListInPartsPrintsAsAWhole) {
  const JobList whole = queue();
  const auto one_job_at_a_time = [&](const Command& command) -> Reply {
    const std::uint64_t at = raw(std::get<JobsQuery>(command).from);
    JobList part{whole.now, {whole.jobs.at(at)}};
    if (at + 1 < whole.jobs.size()) part.more_from = JobId{at + 1};
    return part;
  };
  for (const std::string options : {"", "-r -S -i", "-S -u,N", "-o '%#j|%k|%N' -S j"}) {
    Output output;
    run(squeue, split_words(options).value(), {{}, output, output, one_job_at_a_time});
    EXPECT_EQ(output.text(), play("squeue " + options, whole).output) << options;
  }
}

TEST(Squeue, NamesStayText) {
  expect_printouts(list_of({waiting_job(1, "größe 100%s"), waiting_job(2, "a\nb\x1b[2J\xC2\x9B")}),
                   {{"squeue -h -o %j", "größe 100%s\na?b?[2J?\n"}, {"squeue -h -o %4j.", "größ.\na?b?.\n"}});
}

TEST(Squeue, TakesItsDefaultsFromVariables) {
  const JobList list = list_of({training_job()});
  EXPECT_EQ(play("squeue -h", list, {"SQUEUE_FORMAT=%V", "SLURM_TIME_FORMAT=%H.%M"}).output, "12.00\n");
  EXPECT_EQ(play("squeue -h -o %i", list, {"SQUEUE_FORMAT=%V"}).output, "1\n");
  EXPECT_EQ(play("squeue", list, {"SLURM_TIME_FORMAT=soon"}).errors,
            "squeue: warning: SLURM_TIME_FORMAT=soon is not used\n");
  EXPECT_EQ(play("squeue -h", list, {"SQUEUE_FORMAT2=UserName:"}).output, "alice\n");
  EXPECT_EQ(play("squeue -hl", list, {"SQUEUE_FORMAT2=UserName:"}).output, play("squeue -hl", list).output);
  EXPECT_EQ(play("squeue -h -S i -o %K", queue(), {"SLURM_BITSTR_LEN=3"}).output, "N/A\n8\n...%1\nN/A\n");
}

TEST(RelativeTimes, SayLessOfTheDateAsItNears) {
  const Time now = list_of({}).now;
  const std::pair<int, std::string_view> rules[] = {
      {-13, "Ystday 23:00"}, {-12, "00:00:00"},     {11, "23:00:00"},        {12, "Tomorr 00:00"},
      {6 * 24, "Sat 12:00"}, {-48, "27 Feb 12:00"}, {7 * 24, "8 Mar 12:00"}, {-60 * 24, "31 Dec 2025"},
  };
  for (const auto& [hours, text] : rules) {
    const Time time = noon + std::chrono::hours{hours};
    EXPECT_EQ(local_time_text(time, relative_pattern(time, now)), text);
  }
}

TEST(Squeue, PrintsWhatAJobAskedFor) {
  const std::pair<std::string_view, std::string_view> rules[] = {
      {"Dependency", "afterok:1(unfulfilled)"},
      {"Licenses", "matlab,ansys:1"},
      {"Feature", "ssd"},
      {"Prefer", "ib"},
      {"Reservation", "course"},
      {"RestartCnt", "2"},
      {"Requeue", "1"},
      {"MinTmpDisk", "2G"},
      {"SCT", "*:*:1"},
      {"OverSubscribe", "USER"},
      {"Wait4Switch", "5:00"},
      {"cpus-per-tres", "gres/gpu:3"},
      {"mem-per-tres", "N/A"},
      {"EligibleTime", "2026-03-01T13:00:00"},
      {"StartTime", "2026-03-01T13:00:00"},
      {"EndTime", "2026-03-01T13:20:00"},
      {"Deadline", "2026-03-01T22:00:00"},
      {"AccrueTime", "N/A"},
      {"PendingTime", "70"},
      {"Cluster", "lab"},
  };
  for (const auto& [field, text] : rules) {
    EXPECT_EQ(play("squeue -h -O " + std::string(field) + ":", list_of({choosy_job()})).output,
              std::string(text) + "\n");
  }
}

TEST(Squeue, ShowsAndSortsByEveryField) {
  for (const Field<JobRow>& field : job_fields()) {
    const std::string name(field.names.substr(0, field.names.find(' ')));
    const Transcript transcript = play(concat("squeue -P -O ", name, ":| -S -", name), queue());
    EXPECT_TRUE(transcript.output.starts_with(std::string(field.header) + "|\n")) << name << transcript.errors;
    EXPECT_EQ(std::ranges::count(transcript.output, '\n'), 6) << name;
  }
  EXPECT_TRUE(play("squeue -o %all", queue()).output.starts_with("ACCOUNT|TRES_PER_NODE|MIN_CPUS|"));
}

TEST(Squeue, SortsHostsAsPeopleCount) {
  std::vector<JobInfo> jobs;
  for (const char* nodes : {"n10", "n[9-10]", "n2,m1", "m[11,13]"}) {
    jobs.push_back(running_job(jobs.size() + 1, "x"));
    jobs.back().node_list = nodes;
  }
  expect_printouts(list_of(jobs), {{"squeue -h -o %N -S N", "m[11,13]\nn2,m1\nn[9-10]\nn10\n"}});
}

TEST(Squeue, TimeSuspendedIsNotTimeUsed) {
  JobInfo job = training_job();
  job.state = JobState::Suspended;
  job.suspended_for = Seconds{60};
  expect_printouts(list_of({job}), {{"squeue -h -t S -o '%t %M %L %e %R'", "S 0:05 1:29:55 2026-03-01T13:31:05 n1\n"}});
}

TEST(Squeue, ListsExpectedStartsSoonestFirst) {
  JobInfo planned = waiting_job(3, "wide");
  planned.expected_start = noon + Minutes{10};
  planned.expected_nodes = "n[1-2]";
  expect_printouts(list_of({waiting_job(1, "unsure"), choosy_job(), planned}), {{"squeue --start", R"(
             JOBID PARTITION     NAME     USER ST          START_TIME  NODES SCHEDNODES           NODELIST(REASON)
                 3      main     wide    alice PD 2026-03-01T12:10:00      1 n[1-2]               (Resources)
                 2      main   choosy    alice PD 2026-03-01T13:00:00      1 (null)               (Resources)
                 1      main   unsure    alice PD                 N/A      1 (null)               (Resources)
)"}});
}

TEST(Squeue, ListsAWaitingJobInEachOfItsPartitions) {
  JobInfo job = waiting_job(1, "either");
  job.settings.partitions = {"debug", "main"};
  job.priority = 9;
  job.factors = {{"debug", "normal", 4}, {"main", "normal", 9}};
  expect_printouts(list_of({job}), {{"squeue -h -P -S -p -o '%P %Q'", "main 9\ndebug 4\n"},
                                    {"squeue -h -P -p debug -o '%P %Q'", "debug 4\n"},
                                    {"squeue -h -o '%P %Q'", "debug,main 9\n"}});
}

TEST(Squeue, PrintsJson) {
  JobInfo job = training_job();
  job.settings.name = "a\"b\\\n\xFFé";
  for (const std::string_view line : {"squeue --json -l -M lab", "scontrol show job 1 --json"}) {
    const std::string output = play(line, list_of({job})).output;
    EXPECT_TRUE(output.starts_with("{\n  \"jobs\": [\n    {\n      \"job_id\": 1,\n") && output.ends_with("\n}\n"));
    for (const std::string_view piece :
         {R"("name": "a\"b\\\u000a\ufffdé",)", "\"gpu:a100:2(IDX:0-1)\"", "\"number\": 90\n"}) {
      EXPECT_NE(output.find(piece), std::string::npos) << piece;
    }
  }
}

TEST(Squeue, LeavesFilteringToTheController) {
  const auto query = [](std::string_view line) { return std::get<JobsQuery>(play(line).asked.at(0)); };
  const JobFilter filter = query("squeue --job 1,2_3 --user=a,b -A c -p d -q e -n f -R g -L h -t pd,S,RS").filter;
  EXPECT_EQ(ids(filter.jobs), "1 2_3");
  EXPECT_EQ(
      join(filter.users) + join(filter.accounts) + join(filter.partitions) + join(filter.qos) + join(filter.names),
      "a,bcdef");
  EXPECT_EQ(join(filter.reservations) + join(filter.licenses), "gh");
  EXPECT_EQ(filter.states, (std::vector{JobState::Pending, JobState::Suspended}));
  EXPECT_TRUE(query("squeue -u bob --me").filter.users.empty() && query("squeue --me").filter.own);
  EXPECT_EQ(query("squeue --start").filter.states, std::vector{JobState::Pending});
  for (const char* line : {"squeue --start", "squeue -o %Y", "squeue -S e"}) EXPECT_TRUE(query(line).with_forecast);
  for (const char* line : {"squeue -l", "squeue -t R -o %S"}) EXPECT_FALSE(query(line).with_forecast);
  EXPECT_FALSE(query("squeue").detailed);
  EXPECT_TRUE(query("squeue -o %Z").detailed);
}

TEST(Squeue, TakesANodeByItsNameOrItsHost) {
  const ClusterInfo cluster{.nodes = {{{"n1", "big"}}, {{"n2", "big"}}, {{"n3", "small"}}}};
  EXPECT_EQ(join(std::get<JobsQuery>(play("squeue -w n3,big", cluster).asked.back()).filter.nodes), "n3,n1,n2");
  EXPECT_EQ(play("squeue -w n[3-4]", cluster).errors, "squeue: error: Invalid node name n4\n");
}

TEST(Squeue, AnEmptyChoiceListsNothing) {
  expect_printouts(queue(), {{"squeue -h --jobs=", ""}, {"squeue -h -j ''", ""}, {"squeue -h -t RESIZING", ""}});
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
      {"squeue -S i,-", "squeue: error: Invalid sort specification: -\n"},
      {"squeue -s", "squeue: error: --steps is not supported yet\n"},
      {"squeue -i 0", "squeue: error: Invalid --iterate specification"},
  });
}

TEST(ShowJob, PrintsEveryValue) {
  expect_printouts(list_of({training_job()}), {{"scontrol -d show job 1", R"(
JobId=1 JobName=a-rather-long-name
   UserId=alice(1001) GroupId=staff(100) MCS_label=N/A
   Priority=1 Nice=0 Account=lab QOS=normal
   JobState=RUNNING Reason=None Dependency=(null)
   Requeue=0 Restarts=0 BatchFlag=1 Reboot=0 ExitCode=0:0
   DerivedExitCode=0:0
   RunTime=00:01:05 TimeLimit=01:30:00 TimeMin=N/A
   SubmitTime=2026-03-01T12:00:00 EligibleTime=Unknown
   AccrueTime=Unknown
   StartTime=2026-03-01T12:00:05 EndTime=2026-03-01T13:30:05 Deadline=N/A
   SuspendTime=None SecsPreSuspend=0 LastSchedEval=2026-03-01T12:00:05
   Partition=main AllocNode:Sid=(null):0
   ReqNodeList=(null) ExcNodeList=(null)
   NodeList=n1
   BatchHost=n1
   NumNodes=1 NumCPUs=4 NumTasks=1 CPUs/Task=4 ReqB:S:C:T=0:0:*:*
   ReqTRES=cpu=4,mem=2G,node=1,gres/gpu=2
   AllocTRES=cpu=4,mem=2G,node=1,gres/gpu=2
   Socks/Node=* NtasksPerN:B:S:C=0:0:*:* CoreSpec=*
   JOB_GRES=gpu:2
     Nodes=n1 CPU_IDs=0-3 Mem=2048 GRES=gpu:a100:2(IDX:0-1)
   MinCPUsNode=4 MinMemoryNode=2G MinTmpDiskNode=0
   Features=(null) DelayBoot=00:00:00
   OverSubscribe=OK Contiguous=0 Licenses=(null) Network=(null)
   Command=/work/job.sh
   WorkDir=/work
   StdErr=/work/train-1.out
   StdIn=/dev/null
   StdOut=/work/train-1.out
   GresEnforceBind=No
   TresPerNode=gres/gpu:a100:2

)"}});
  expect_printouts(JobList{}, {{"scontrol show job", "No jobs in the system\n"}});
}

TEST(ShowJob, PrintsWhatAJobAskedFor) {
  const std::string output = play("scontrol show job -o", list_of({choosy_job()})).output;
  for (const std::string word :
       {"Dependency=afterok:1(unfulfilled)", "Requeue=1 Restarts=2", "AllocTRES=(null)", "Prefer=ib Reservation=course",
        "Switches=1@00:05:00", "CpusPerTres=gres/gpu:3", "MailUser=alice MailType=END,FAIL"}) {
    EXPECT_NE(output.find(" " + word), std::string::npos) << word;
  }
  EXPECT_EQ(play("scontrol show job 2_99", JobList{}).output, "Job 2_99 not found\n");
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
