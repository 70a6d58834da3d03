// Changes to jobs with `scontrol` and `scancel`, and what all commands share.
#include <csignal>

#include "tests/commands/play.h"

namespace trestle::commands {
namespace {

TEST(SplitWords, FollowsTheShell) {
  const std::pair<std::string_view, std::string_view> rules[] = {
      {"  a\tb \r\n", "a|b"},
      {R"(a'b c'"d e"\ f)", "ab cd e f"},
      {R"("a\"b\c" 'd\e')", R"(a"b\c|d\e)"},
      {"a '' b", "a||b"},
      {"a#b #c", "a#b"},
      {"$HOME *", "$HOME|*"},
  };
  for (const auto& [line, words] : rules) EXPECT_EQ(join(split_words(line).value(), "|"), words);
  for (const std::string_view line : {"a 'b", "a \"b", "a\\"}) EXPECT_FALSE(split_words(line)) << line;
}

TEST(ParseChange, TakesOnlyChanges) {
  for (const std::string_view line : {"", "squeue", "scontrol show job", "sacctmgr show qos", "scancel -t RESIZING"}) {
    EXPECT_FALSE(parse_change(split_words(line).value())) << line;
  }
}

TEST(Commands, AnswerHelpAndVersionWithNoController) {
  for (const Program* program : programs()) {
    const std::string name(program->name);
    const Transcript help = play(name + " --help");
    EXPECT_TRUE(help.output.starts_with("Usage: " + name) && help.status == 0 && help.asked.empty()) << name;
    EXPECT_EQ(play(name + " --version").output, "slurm 26.05.3\n");
  }
}

TEST(Commands, FailWhenTheControllerDoesNotAnswer) {
  for (const std::string_view line :
       {"sbatch --wrap=x", "squeue", "scancel 1", "scontrol hold 1", "sacctmgr show qos"}) {
    const Transcript transcript = play(line, Error{ErrorCode::Unavailable, "no answer"});
    EXPECT_TRUE(transcript.errors.ends_with(": no answer\n")) << transcript.errors;
    EXPECT_TRUE(transcript.status == 1 && transcript.output.empty()) << line;
  }
}

TEST(Scontrol, ReadsUpdates) {
  using Update = const UpdateJobs&;
  expect_meanings<UpdateJobs>({
      {"scontrol update JobId=1_[5-8,10],2 Nice=1", [](Update update) { return ids(update.jobs) == "1_[5-8,10] 2"; }},
      {"scontrol update job 1 name=new", [](Update update) { return update.name == "new" && update.named.empty(); }},
      {"scontrol update jobname=old numcpus=4 cpuspertask=2",
       [](Update update) {
         return update.named == "old" && !update.name && update.min_cpus == 4U && update.cpus_per_task == 2U;
       }},
      {"scontrol u job=1 time=5", [](Update update) { return update.time_limit == Minutes{5} && !update.gres; }},
      {"scontrol update job=1 TimeLimit+=30", [](Update update) { return update.time_limit_change == Minutes{30}; }},
      {"scontrol update job=1 TimeLimit=+30", [](Update update) { return update.time_limit_change == Minutes{30}; }},
      {"scontrol update job=1 TimeLimit-=1:0:0",
       [](Update update) { return update.time_limit_change == Minutes{-60}; }},
      {"scontrol update job=1 NumNodes=2-3",
       [](Update update) { return update.min_nodes == 2U && update.max_nodes == 3U; }},
      {"scontrol update job=1 MinMemoryNode=2048", [](Update update) { return update.memory_per_node == 2048; }},
      {"scontrol update job=1 ArrayTaskThrottle=0", [](Update update) { return update.throttle == 0U; }},
      {"scontrol update job=1 Comment=", [](Update update) { return update.comment == ""; }},
      {"scontrol update job=1 Gres=none", [](Update update) { return update.gres && update.gres->empty(); }},
      {"scontrol update job=1 TresPerJob=gres/gpu:2",
       [](Update update) { return update.gres == std::vector<GresRequest>{{"gpu", "", 2, Per::Job}}; }},
      {"scontrol update job=1 Requeue=0 Contiguous=yes OverSubscribe=NO",
       [](Update update) { return update.requeue == false && update.contiguous == true && update.exclusive == true; }},
      {"scontrol update job=1 AdminComment=a Nice wait-for-switch=9",
       [](Update update) {
         return update.admin_comment == "a" && update.nice == 100 && update.switch_wait == Seconds{9};
       }},
      {"scontrol update job=1 EndTime=now+1hour",
       [](Update update) { return update.end_time > std::chrono::system_clock::now(); }},
      {"scontrol update job=1 StartTime=now+60 Deadline=now+120 Dependency=",
       [](Update update) {
         return update.deadline == update.begin.value() + Seconds{60} && update.dependencies->empty();
       }},
      {"scontrol update job=1 Features=a&b Prefer=c Reservation=",
       [](Update update) { return update.constraint == "a&b" && update.prefer == "c" && update.reservation == ""; }},
      {"scontrol update job=1 MailType=NONE MailUser=a",
       [](Update update) { return update.mail_events.value().empty() && update.mail_user == "a"; }},
      {"scontrol update job=1 Switches=2@1:30 MinTmpDiskNode=1G",
       [](Update update) {
         return update.switches == 2U && update.switch_wait == Seconds{90} && update.tmp_disk == 1024;
       }},
      {"scontrol update job=1 Priority=7", [](Update update) { return update.priority == 7U && !update.hold; }},
      {"scontrol update job=1 Priority=0",
       [](Update update) { return !update.priority && update.hold == Hold::Administrator; }},
      {"scontrol hold 1,2 3",
       [](Update update) { return ids(update.jobs) == "1 2 3" && update.hold == Hold::Administrator; }},
      {"scontrol uhold jobid=4", [](Update update) { return ids(update.jobs) == "4" && update.hold == Hold::User; }},
      {"scontrol release name=a", [](Update update) { return update.named == "a" && update.hold == Hold::None; }},
  });
}

TEST(Scontrol, ReadsRequeuesAndSuspensions) {
  using enum ControlJobs::Action;
  for (const auto& [verb, action] : {std::pair("requeue", Requeue), std::pair("requeuehold", RequeueAndHold),
                                     std::pair("suspend", Suspend), std::pair("resume", Resume)}) {
    const auto control = parsed<ControlJobs>(std::string("scontrol ") + verb + " 1_[2,4],3 JobId=5");
    EXPECT_EQ(control.action, action);
    EXPECT_EQ(ids(control.jobs), "1_[2,4] 3 5");
  }
}

TEST(Scontrol, ChangesOnlyTheJobsThatItLookedUp) {
  const JobList list{.jobs = {{.id = JobId{9}, .array_id = JobId{1}, .indices = IndexSet::of(2, 2)}, {.id = JobId{5}}}};
  const std::vector<Command> update = play("scontrol update JobName=a UserID=bob Nice=1", list).asked;
  const JobFilter& filter = std::get<JobsQuery>(update.at(0)).filter;
  EXPECT_EQ(join(filter.names) + " " + join(filter.users), "a bob");
  EXPECT_EQ(ids(std::get<UpdateJobs>(update.at(1)).jobs), "1_2 5");
  EXPECT_EQ(ids(std::get<ControlJobs>(play("scontrol requeue Incomplete 1,5,6", list).asked.at(1)).jobs), "1_2 5");
  for (const std::string_view line : {"scontrol update JobName=a UserID=bob Nice=1", "scontrol requeue Incomplete 1"}) {
    EXPECT_EQ(play(line, JobList{}).asked.size(), 1U) << line;
  }
}

TEST(Scontrol, WritesAScriptAsItWasSubmitted) {
  expect_printouts(Script{"#!/bin/sh\n\techo"}, {{"scontrol write batch_script 1 -", "#!/bin/sh\n\techo"}});
  EXPECT_EQ(play("scontrol write batch_script 1 /dev/null/x", Script{}).errors,
            "scontrol: error: cannot write /dev/null/x: Not a directory\n");
}

TEST(Scontrol, RefusesBadLines) {
  expect_refusals({
      {"scontrol frobnicate", "invalid keyword: frobnicate\n"},
      {"scontrol show", "too few arguments for keyword:show\n"},
      {"scontrol show job 1 2", "too many arguments for keyword:show\n"},
      {"scontrol show unicorn", "invalid entity:unicorn for keyword:show\n"},
      {"scontrol update timelimit=5", "No valid entity in update command\n"},
      {"scontrol update jobname= timelimit=5", "No valid entity in update command\n"},
      {"scontrol update jobid=1", "No changes specified\n"},
      {"scontrol update jobid=1 Colour=red",
       "Update of this parameter is not supported: Colour=red\nRequest aborted\n"},
      {"scontrol update jobid=1 num=2", "Update of this parameter is not supported: num=2\n"},
      {"scontrol update jobid=x nice=1", "scontrol: error: Invalid job id specified for job x\n"},
      {"scontrol update jobid= nice=1", "scontrol: error: Invalid job id specified for job \"\"\n"},
      {"scontrol update jobid=1 timelimit=x", "scontrol: error: Invalid TimeLimit value"},
      {"scontrol update jobid=1 numcpus=x", "scontrol: error: Invalid numeric value \"x\" for NumCPUs."},
      {"scontrol update jobid=1 nice+=1", "scontrol: error: Nice takes =, and not += or -=\n"},
      {"scontrol hold", "scontrol: error: No job identification provided\n"},
      {"scontrol update jobid=1 corespec=1", "scontrol: error: CoreSpec is not supported yet\n"},
      {"scontrol top 1", "scontrol: error: scontrol top is not supported yet\n"},
      {"scontrol requeue Incomplete", "too few arguments for keyword:requeue\n"},
      {"scontrol requeuehold State=SpecialExit 1", "scontrol: error: State=SpecialExit is not supported yet\n"},
      {"scontrol update job=1 requeue=maybe", "scontrol: error: Invalid Requeue value"},
      {"scontrol update job=1 endtime=soon", "scontrol: error: Invalid EndTime value"},
      {"scontrol update job=1 WorkDir=/tmp", "Update of this parameter is not supported: WorkDir=/tmp\n"},
      {"scontrol update name=a userid= nice=1", "scontrol: error: UserID needs at least one name\n"},
      {"scontrol write batch_script", "too few arguments for keyword:write\n"},
      {"scontrol --json hold 1", "scontrol: error: --json for this command is not supported yet\n"},
  });
}

TEST(Scancel, ReadsFiltersAndSignals) {
  using Cancel = const CancelJobs&;
  expect_meanings<CancelJobs>({
      {"scancel 1_4 2_[7-8],3",
       [](Cancel cancel) { return ids(cancel.filter.jobs) == "1_4 2_[7-8] 3" && cancel.signal == 0; }},
      {"scancel --me -t pd",
       [](Cancel cancel) { return cancel.filter.own && cancel.filter.states == std::vector{JobState::Pending}; }},
      {"scancel -n a,b", [](Cancel cancel) { return cancel.filter.names == std::vector<std::string>{"a,b"}; }},
      {"scancel -w n[1-2]", [](Cancel cancel) { return join(cancel.filter.nodes) == "n1,n2"; }},
      {"scancel -b -s usr1 1", [](Cancel cancel) { return cancel.signal == SIGUSR1 && cancel.script_only; }},
      {"scancel --signal=SIGTERM 1", [](Cancel cancel) { return cancel.signal == SIGTERM && !cancel.script_only; }},
      {"scancel -s 9 1", [](Cancel cancel) { return cancel.signal == 0; }},
      {"scancel -s KILL --full 1", [](Cancel cancel) { return cancel.signal == SIGKILL && cancel.whole_job; }},
      {"scancel -R r --wckey=k",
       [](Cancel cancel) { return join(cancel.filter.reservations) + join(cancel.filter.wckeys) == "rk"; }},
  });
}

TEST(Scancel, NeverTakesAnEmptyListForAllJobs) {
  expect_refusals({
      {"scancel", "scancel: error: No job identification provided\n"},
      {"scancel -s TERM", "scancel: error: No job identification provided\n"},
      {"scancel --me ''", "scancel: error: Invalid job id \"\"\n"},
      {"scancel --me -p ''", "scancel: error: --partition needs at least one name\n"},
      {"scancel --me -w ,", "scancel: error: --nodelist needs at least one name\n"},
  });
  const Transcript suspended = play("scancel --me -t RESIZING");
  EXPECT_TRUE(suspended.status == 0 && suspended.asked.empty());
}

TEST(Scancel, RefusesBadLines) {
  expect_refusals({
      {"scancel abc", "scancel: error: Invalid job id abc\n"},
      {"scancel -s NOSUCH 8", "Unknown job signal: NOSUCH\n"},
      {"scancel -t sleepy", "scancel: error: Invalid job state specified: sleepy\n"},
      {"scancel --sibling=a 1", "scancel: error: --sibling is not supported yet\n"},
  });
}

TEST(Outcomes, NameEachJobThatWasNotChanged) {
  const JobOutcomes outcomes{{{"1", {ErrorCode::AccessDenied}}, {"2_3", {ErrorCode::JobFinished}}}};
  const std::pair<std::string_view, std::string_view> messages[] = {
      {"scontrol hold 1,2", "Access/permission denied for job 1\nJob has already finished for job 2_3\n"},
      {"scancel 1 2",
       "scancel: error: Kill job error on job id 1: Access/permission denied\n"
       "scancel: error: Kill job error on job id 2_3: Job has already finished\n"},
      {"scancel -Q 1 2", "scancel: error: Kill job error on job id 1: Access/permission denied\n"},
  };
  for (const auto& [line, errors] : messages) {
    const Transcript transcript = play(line, outcomes);
    EXPECT_EQ(transcript.errors, errors);
    EXPECT_EQ(transcript.status, 1);
  }
  expect_printouts(JobOutcomes{}, {{"scontrol hold 1", ""}, {"scancel 1", ""}});
}

}  // namespace
}  // namespace trestle::commands
