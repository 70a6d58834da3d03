// `sbatch`: its options, the directives and variables that stand in for them, and what it prints.
#include <unistd.h>

#include <algorithm>
#include <array>
#include <climits>
#include <csignal>
#include <ctime>
#include <map>
#include <random>

#include "apps/commands/requests/submission.h"
#include "apps/commands/syntax/compose.h"
#include "tests/commands/play.h"

namespace trestle::commands {
namespace {

using namespace std::string_literals;

const std::map<std::string, std::string> other_files = {
    {"./hosts", "# a remark\r\nn2\r\nn1, n2\tn[4,6]\r\n"},
    {"./empty", "\n"},
    {"variables", "A=file\0C=two\nlines\0"s},
    {"/dev/fd/5", "D=5"},
    {"/opt/tool", "#!/bin/sh\n"},
    {"sub/near", "#!/bin/sh\n"},
};

Result<Submission> submit(const std::string& script, std::string_view options = "", const Variables& variables = {}) {
  return parse_submission(split_words(std::string(options) + " job.sh").value(), variables,
                          [&](const std::string& path) -> Result<std::optional<std::string>> {
                            if (path == "job.sh") return script;
                            return other_files.contains(path) ? std::optional(other_files.at(path)) : std::nullopt;
                          });
}

TEST(Sbatch, OptionsSetResourcesAndNothingElse) {
  const std::pair<std::string, Resources> rules[] = {
      {"", {}},
      {"-N2", {.min_nodes = 2, .max_nodes = 2}},
      {"--nodes 2-4", {.min_nodes = 2, .max_nodes = 4}},
      {"-n 8 --ntasks-per-node=4 -c2", {.tasks = 8, .tasks_per_node = 4, .cpus_per_task = 2}},
      {"-c 1 -c 3", {.cpus_per_task = 3}},
      {"--minc=6", {.min_cpus_per_node = 6}},
      {"--mem=4GB", {.memory_per_node = 4096}},
      {"--mem=0", {.memory_per_node = 0}},
      {"--mem-per-cpu 4096K", {.memory_per_cpu = 4}},
      {"--gres=gpu", {.gres = {{"gpu", "", 1}}}},
      {"--gres=gres/GPU:A100:2,nic", {.gres = {{"gpu", "a100", 2}, {"nic", "", 1}}}},
      {"--gres=gpu:1g.5gb", {.gres = {{"gpu", "1g.5gb", 1}}}},
      {"--gres=gpu:2 --gres=none", {}},
      {"--gpus=0", {}},
      {"-G a100:4", {.gres = {{"gpu", "a100", 4, Per::Job}}}},
      {"--gres=nic --gpus-per-node=2", {.gres = {{"nic", "", 1}, {"gpu", "", 2}}}},
      {"--gpus-per-task=1", {.gres = {{"gpu", "", 1, Per::Task}}}},
      {"--gres-flags=disable-binding", {.binding = Binding::Disable}},
      {"--exclusive", {.exclusive = true}},
      {"-w n[1-2] -x n3", {.required_nodes = "n[1-2]", .excluded_nodes = "n3"}},
      {"-L Matlab:2,ansys", {.licenses = {{"matlab", 2}, {"ansys", 1, true}}}},
      {"-N 1k --gres=nic:2K", {.min_nodes = 1024, .max_nodes = 1024, .gres = {{"nic", "", 2048}}}},
      {"-C '(a|b)&c' --prefer=d", {.constraint = "(a|b)&c", .prefer = "d"}},
      {"-G2 --mem-per-gpu=1G --cpus-per-gpu=3",
       {.gres = {{"gpu", "", 2, Per::Job}}, .memory_per_gpu = 1024, .cpus_per_gpu = 3}},
      {"-n4 --ntasks-per-gpu=2", {.tasks = 4, .tasks_per_gpu = 2}},
      {"--gpus-per-socket=1 --sockets-per-node=2", {.gres = {{"gpu", "", 1, Per::Socket}}, .sockets_per_node = 2}},
      {"--tres-per-task=cpu=4,gres/gpu:a100=2", {.cpus_per_task = 4, .gres = {{"gpu", "a100", 2, Per::Task}}}},
      {"-B 2:4-8:2", {.tasks = 16, .sockets_per_node = 2, .cores_per_socket = 4, .threads_per_core = 2}},
      {"-n1 -B '*:4'", {.tasks = 1, .cores_per_socket = 4}},
      {"-N3 --cores-per-socket=2", {.min_nodes = 3, .max_nodes = 3, .tasks = 6, .cores_per_socket = 2}},
      {"--ntasks-per-core=1 --ntasks-per-socket=2", {.tasks_per_core = 1, .tasks_per_socket = 2}},
      {"--hint=nomultithread", {.threads_per_core = 1}},
      {"--hint=nomultithread --threads-per-core=2", {.threads_per_core = 2}},
      {"--hint=multithread --no-kill=off", {}},
      {"--tmp=2G --switches=1 --contiguous", {.tmp_disk = 2048, .switches = 1, .contiguous = true}},
      {"--exclusive --exclusive=user", {.exclusive_to_user = true}},
  };
  for (const auto& [options, resources] : rules) {
    EXPECT_TRUE(parsed<SubmitJob>("sbatch " + options).settings.resources == resources) << options;
  }
}

TEST(Sbatch, OptionsSetTheJob) {
  using Job = const SubmitJob&;
  expect_meanings<SubmitJob>({
      {"sbatch -A lab -qhigh", [](Job job) { return job.settings.account == "lab" && job.settings.qos == "high"; }},
      {"sbatch --part=a,b", [](Job job) { return join(job.settings.partitions, " ") == "a b"; }},
      {"sbatch -t 1-2:30", [](Job job) { return job.settings.time_limit == Minutes{1590}; }},
      {"sbatch -t 0", [](Job job) { return job.settings.time_limit == unlimited_time; }},
      {"sbatch -HJ name", [](Job job) { return job.settings.hold == Hold::User && job.settings.name == "name"; }},
      {"sbatch --nice", [](Job job) { return job.settings.nice == 100; }},
      {"sbatch --nice=-5", [](Job job) { return job.settings.nice == -5; }},
      {"sbatch -a 1-9:2%3", [](Job job) { return job.array->to_string() == "1-9:2" && job.throttle == 3; }},
      {"sbatch -o a -e b -i c",
       [](Job job) { return job.program.output + job.program.error + job.program.input == "abc"; }},
      {"sbatch --open-mode=append", [](Job job) { return job.program.append_output; }},
      {"sbatch", [](Job job) { return job.settings.name == "sbatch"; }},
      {"sbatch --wrap 'a b'", [](Job job) { return job.settings.name == "wrap" && job.script == "#!/bin/sh\na b\n"; }},
      {"sbatch dir/run.sh -J 'a b'",
       [](Job job) { return job.settings.name == "run.sh" && join(job.program.arguments) == "-J,a b"; }},
      {"sbatch -d afterok:1:2", [](Job job) { return job.settings.dependencies.list.size() == 2; }},
      {"sbatch -b now+1day --deadline=now+2days",
       [](Job job) { return *job.settings.deadline - *job.settings.begin == std::chrono::days{1}; }},
      {"sbatch --requeue --no-requeue", [](Job job) { return job.settings.requeue == false; }},
      {"sbatch --kill-on-invalid-dep=no", [](Job job) { return job.settings.kill_on_invalid_dependency == false; }},
      {"sbatch --reservation=r --wckey=k",
       [](Job job) { return job.settings.reservation + job.program.wckey == "rk"; }},
      {"sbatch --priority=7", [](Job job) { return job.settings.priority == 7U; }},
      {"sbatch --switches=2@1:30", [](Job job) { return job.settings.switch_wait == Seconds{90}; }},
      {"sbatch --switches=2@1-0:30", [](Job job) { return job.settings.switch_wait == Minutes{1470}; }},
      {"sbatch --signal=B:USR2@30",
       [](Job job) { return job.program.warning == WarningSignal{SIGUSR2, Seconds{30}, true}; }},
      {"sbatch --signal=R:15", [](Job job) { return job.program.warning == WarningSignal{SIGTERM}; }},
      {"sbatch --mail-type=fail --mail-type=BEGIN,FAIL --mail-user=u",
       [](Job job) { return job.settings.mail == Mail{{MailEvent::Begin, MailEvent::Fail}, "u"}; }},
      {"sbatch --mail-type=ALL", [](Job job) { return job.settings.mail.events.size() == 5; }},
      {"sbatch --mail-type=ALL --mail-type=NONE", [](Job job) { return job.settings.mail.events.empty(); }},
      {"sbatch --get-user-env=10L", [](Job job) { return job.program.uses_login_environment; }},
      {"sbatch -- -odd", [](Job job) { return job.program.command == "-odd"; }},
  });
}

TEST(Sbatch, RefusesBadOptions) {
  expect_refusals({
      {"sbatch --bogus=1", "sbatch: unrecognized option '--bogus=1'\nTry \"sbatch --help\" for more information\n",
       255},
      {"sbatch -Z", "sbatch: invalid option -- 'Z'\n", 255},
      {"sbatch -t", "sbatch: option requires an argument -- 't'\n", 255},
      {"sbatch --time", "sbatch: option '--time' requires an argument\n", 255},
      {"sbatch --hold=1", "sbatch: option '--hold' doesn't allow an argument\n", 255},
      {"sbatch --mail=x", "sbatch: option '--mail=x' is ambiguous; possibilities: '--mail-type' '--mail-user'\n", 255},
      {"sbatch -t soon", "sbatch: error: Invalid --time specification", 255},
      {"sbatch --mem=lots", "sbatch: error: Invalid --mem specification", 255},
      {"sbatch --exclusive=x", "sbatch: error: Invalid --exclusive specification", 255},
      {"sbatch -N x", "sbatch: error: \"x\" is not a valid node count\n", 255},
      {"sbatch -N 2-1", "sbatch: error: Maximum node count 1 is less than minimum node count 2\n", 255},
      {"sbatch -n many", "sbatch: error: Invalid numeric value \"many\" for --ntasks."},
      {"sbatch -c 4294967297", "sbatch: error: Invalid numeric value \"4294967297\" for --cpus-per-task."},
      {"sbatch --gres=gpu:x:y", "sbatch: error: Invalid generic resource (gres) specification"},
      {"sbatch -a 5-1", "sbatch: error: Batch job submission failed: Invalid job array specification\n"},
      {"sbatch -L x:y", "sbatch: error: Batch job submission failed: Invalid license specification\n"},
      {"sbatch --mem=1G --mem-per-cpu=1G", "sbatch: error: --mem, --mem-per-cpu, and --mem-per-gpu are mutually"},
      {"sbatch --gres=gpu --gpus-per-node=1 --wrap=x", "sbatch: error: --gpus-per-node is mutually exclusive"},
      {"sbatch --export=NONE,A --wrap=x", "sbatch: error: Invalid --export specification", 255},
      {"sbatch --wrap=true job.sh", "sbatch: error: Script arguments not permitted with --wrap option\n"},
      {"sbatch /dev/null/job.sh", "sbatch: error: Unable to open file /dev/null/job.sh"},
      {"sbatch /dev/null", "sbatch: error: Batch script is empty!\n"},
      {"sbatch /dev/zero", "sbatch: error: The text in /dev/zero is larger than"},
      {"sbatch -M other --wrap=x", "sbatch: error: No cluster 'other' known by database."},
      {"sbatch --begin=someday", "sbatch: error: Invalid --begin specification", 255},
      {"sbatch --signal=B:USR1@70000", "sbatch: error: Invalid --signal specification", 255},
      {"sbatch --mail-type=SOON", "sbatch: error: Invalid --mail-type specification", 255},
      {"sbatch --kill-on-invalid-dep=", "sbatch: error: Invalid --kill-on-invalid-dep specification", 255},
      {"sbatch --propagate=HEAP", "sbatch: error: Invalid --propagate specification", 255},
      {"sbatch --hint=x", "sbatch: error: unrecognized --hint argument \"x\""},
      {"sbatch -d whenever:1", "sbatch: error: Batch job submission failed: Job dependency problem\n"},
      {"sbatch -c1 --cpus-per-gpu=1", "sbatch: error: --cpus-per-gpu is mutually exclusive with --cpus-per-task\n"},
      {"sbatch --gpus-per-socket=1 --wrap=x", "sbatch: error: Invalid generic resource (gres) specification: --gpus-"},
      {"sbatch --mem-per-gpu=1 --wrap=x", "sbatch: error: Invalid generic resource (gres) specification: --mem-"},
      {"sbatch -G1 --ntasks-per-gpu=1 --ntasks-per-node=1 --wrap=x", "sbatch: error: --ntasks-per-node is mutually"},
      {"sbatch -N16m -B 16m:16m:16m --wrap=x", "sbatch: error: The nodes, sockets, cores and threads make more than"},
      {"sbatch –-time=5 job.sh", "sbatch: error: Unable to open file –-time=5: it opens with a typographic dash"},
      {"sbatch --bb=x", "sbatch: error: --bb is not supported yet\n"},
      {"sbatch -k", "sbatch: error: --no-kill is not supported yet\n"},
      {"sbatch -n1 : -n2 job.sh", "sbatch: error: A heterogeneous job is not supported yet\n"},
      {"sbatch --exclusive=mcs", "sbatch: error: --exclusive=mcs is not supported yet\n"},
  });
}

TEST(Sbatch, NoTwoOptionsShareAName) {
  for (const JobOption& option : job_options()) {
    if (option.name.empty()) continue;
    EXPECT_EQ(std::ranges::count(job_options(), option.name, &JobOption::name), 1) << option.name;
  }
}

TEST(Directives, AreReadInEveryStyle) {
  const std::pair<std::string, std::string> names[] = {
      {"#!/bin/sh\n#SBATCH -J a", "a"},
      {"#!/bin/sh\r\n#SBATCH -J a\r\n", "a"},
      {"\xEF\xBB\xBF#!/bin/sh\n#SBATCH -J a\n", "a"},
      {"#!/bin/sh\r#SBATCH -J a\r", "a"},
      {"#!/bin/sh\n#SBATCH --job-name = a\n", "a"},
      {"#!/bin/sh\n#SBATCH --job-name ='a b' --comment= --hold\n", "a b"},
      {"#!/bin/sh\n#SBATCH --job-name '=a'\n", "=a"},
      {"#!/bin/sh\n#sbatch --Job-Name=Up\n", "Up"},
      {"#!/bin/sh\n#sbatch -J a job.sh\n", "job.sh"},
      {"#!/bin/sh\n#SBATCH\t-J\ta\t\n", "a"},
      {"#!/bin/sh\n#SBATCH--job-name=a\n", "a"},
      {"#!/bin/sh\n# remark\n\n#SBATCH\n#SBATCH -J a -J b\n", "b"},
      {"#!/bin/sh\n#SBATCH -J \"a b\"  # it's a remark\n", "a b"},
      {"#!/bin/sh\n#SBATCH -J a#remark\n", "a"},
      {"#!/bin/sh\n#SBATCH -J 'a # b'\\#\n", "a # b#"},
      {"#!/bin/sh\n#SBATCH -J $HOME\n", "$HOME"},
      {"#!/bin/sh\n##SBATCH -J a\n# SBATCH -J b\n", "job.sh"},
      {"#!/bin/sh\ncat <<END\n#SBATCH -J a\nEND\n", "job.sh"},
  };
  for (const auto& [script, name] : names) {
    const Submission submission = submit(script).value();
    EXPECT_EQ(submission.job.settings.name, name) << script;
    EXPECT_TRUE(submission.warnings.empty()) << script;
  }
}

TEST(Directives, WindowsScriptsAreSentClean) {
  EXPECT_EQ(submit("\xEF\xBB\xBF#!/bin/sh\r\nprintf 'a\rb'\r\n").value().job.script, "#!/bin/sh\nprintf 'a\rb'\n");
}

TEST(Directives, ThoseWithNoEffectAreWarnedAbout) {
  const Submission submission =
      submit("#!/bin/sh\n #SBATCH -J a\n#PBS -N c\n#PBS -q d\ncat <<-'END'\n#SBATCH -J b\n\tEND\n#SBATCH -J b\n")
          .value();
  EXPECT_EQ(submission.job.settings.name, "job.sh");
  EXPECT_EQ(join(submission.warnings, "\n"),
            "job.sh, line 2: an indented directive has no effect\n"
            "job.sh, line 3: #PBS lines are not read\n"
            "job.sh, line 8: directives below the first command have no effect");
}

TEST(Directives, MistakesAreRefusedWithTheirLine) {
  const std::pair<std::string, std::string> messages[] = {
      {" \n", "Batch script contains only whitespace!"},
      {"true\n", "This does not look like a batch script. Its first line must name an interpreter, as #!/bin/sh does."},
      {"#!/bin/sh\n\0"s, "A batch script cannot hold NUL bytes."},
      {"\xFF\xFE#\0!\0"s, "The batch script is in UTF-16: save it as UTF-8."},
      {"#!/bin/sh\n#SBATCH -J first try\n",
       "Invalid directive found in batch script: try (in job.sh, line 2)\n"
       "Put quotes around a value that has blanks, and a # before a remark"},
      {"#!/bin/sh\n#SBATCH -J it's\n", "Unmatched ' in 's (in job.sh, line 2)"},
      {"#!/bin/sh\n#SBATCH --wrap=true\n", "--wrap belongs on the command line (in job.sh, line 2)"},
      {"#!/bin/sh\n#SBATCH hetjob\n", "A heterogeneous job is not supported yet (in job.sh, line 2)"},
  };
  for (const auto& [script, message] : messages) {
    const auto submission = submit(script);
    EXPECT_EQ(submission ? "accepted" : submission.error().detail, message);
  }
}

TEST(Directives, ThoseThatAreMistypedAreShownMended) {
  const std::pair<std::string, std::string> mendings[] = {
      {"–-time=5", "--time=5"},   {"-–time=5", "--time=5"},         {"—time 5", "--time 5"},
      {"–t 5", "-t 5"},           {"--job–name=a", "--job-name=a"}, {"--array=1–9", "--array=1-9"},
      {"-J “a b”", "-J \"a b\""}, {"\u00a0--hold", "--hold"},       {"-output=log", "--output=log"},
      {"-mem=4G", "--mem=4G"},    {"time=5", "--time=5"},
  };
  for (const auto& [written, mended] : mendings) {
    const auto submission = submit("#!/bin/sh\n\n#SBATCH " + written + "\n");
    ASSERT_FALSE(submission) << written;
    EXPECT_TRUE(submission.error().detail.ends_with(
        "(in job.sh, line 3)\nWith plain dashes, quotes and blanks, write: #SBATCH " + mended))
        << submission.error().detail;
  }
}

TEST(Directives, OfAnyTextAreReadOrRefusedWithTheirLine) {
  const std::string_view pieces[] = {"--",   "-", "=", " ", "'", "\"",     "\\", "#",   "–",
                                     "time", "J", "5", ":", "@", "signal", "B",  "gres"};
  std::mt19937 random(1);
  for (int round = 0; round < 5000; ++round) {
    std::string directive;
    for (auto count = random() % 8; count > 0; --count) directive += pieces[random() % std::size(pieces)];
    const auto submission = submit("#!/bin/sh\n#SBATCH " + directive);
    EXPECT_TRUE(submission || submission.error().detail.find("line 2)") != std::string::npos) << directive;
  }
}

TEST(Sbatch, TakesFlagsAndOtherNamesFromTheEnvironment) {
  const auto settings = [](const Variables& variables) {
    return submit("#!/bin/sh", "", variables).value().job.settings;
  };
  EXPECT_EQ(settings({"SBATCH_REQUEUE="}).requeue, true);
  EXPECT_EQ(settings({"SBATCH_REQUEUE=0"}).requeue, std::nullopt);
  EXPECT_EQ(settings({"SBATCH_NO_REQUEUE=1"}).requeue, false);
  EXPECT_EQ(settings({"SBATCH_WAIT4SWITCH=2"}).switch_wait, Minutes{2});
  EXPECT_EQ(settings({"SLURM_HINT=nomultithread"}).resources.threads_per_core, 1);
}

TEST(Sbatch, FindsScriptsAndListsOfNodes) {
  const auto command = [](const std::string& line) {
    return submit("", line, {"PATH=/usr/bin:/opt"}).value().job.program.command;
  };
  EXPECT_EQ(command("tool"), "/opt/tool");
  EXPECT_EQ(command("-D sub near"), "sub/near");
  EXPECT_FALSE(submit("", "./tool", {"PATH=/opt"}));
  for (const char* option : {"-F ./hosts", "-w ./hosts", "-F ./empty -w n[1-2,4,6]"}) {
    EXPECT_EQ(submit("#!/bin/sh", option).value().job.settings.resources.required_nodes, "n[1-2,4,6]") << option;
  }
  EXPECT_EQ(submit("#!/bin/sh", "-x ./empty").error().detail, "./empty names no node");
}

TEST(Dates, AreReadInLocalTime) {
  const auto read = [](std::string_view text, Looking looking) {
    std::tm parts{.tm_min = 30, .tm_hour = 13, .tm_mday = 15, .tm_mon = 5, .tm_year = 130, .tm_isdst = -1};
    const auto time = parse_date(text, Time{Seconds{std::mktime(&parts)}}, looking);
    return time ? local_time_text(*time, "%F %T") : "";
  };
  const std::pair<std::string_view, std::string_view> rules[] = {
      {"now", "2030-06-15 13:30:00"},         {"now+90", "2030-06-15 13:31:30"},
      {"NOW + 1hour", "2030-06-15 14:30:00"}, {"now-2days", "2030-06-13 13:30:00"},
      {"teatime", "2030-06-15 16:00:00"},     {"noon", "2030-06-16 12:00:00"},
      {"midnight", "2030-06-16 00:00:00"},    {"today", "2030-06-15 00:00:00"},
      {"tomorrow", "2030-06-16 00:00:00"},    {"noon tomorrow", "2030-06-16 12:00:00"},
      {"4:05:06 PM", "2030-06-15 16:05:06"},  {"12:00am", "2030-06-16 00:00:00"},
      {"020331", "2031-02-03 00:00:00"},      {"0701", "2030-07-01 00:00:00"},
      {"02/03/31", "2031-02-03 00:00:00"},    {"2.3-10:00", "2031-02-03 10:00:00"},
      {"02/29", "2032-02-29 00:00:00"},       {"2031-01-20T12:34", "2031-01-20 12:34:00"},
  };
  for (const auto& [text, time] : rules) EXPECT_EQ(read(text, Looking::Ahead), time) << text;
  EXPECT_EQ(read("noon", Looking::Back), "2030-06-15 12:00:00");
  EXPECT_EQ(read("07/01", Looking::Back), "2029-07-01 00:00:00");
  for (const char* text :
       {"", "5", "24:00", "13:00pm", "2031-02-29", "2031-01-20T", "now+", "now+1x", "now+999999weeks"}) {
    EXPECT_EQ(read(text, Looking::Ahead), "") << text;
  }
}

TEST(Directives, YieldToVariablesWhichYieldToTheCommandLine) {
  const JobSettings expected{
      .name = "line", .account = "script", .qos = "variable", .resources = {.memory_per_cpu = 5}};
  const auto submission =
      submit("#!/bin/sh\n#SBATCH -J script -A script -q script --mem=1G\n", "-J line --mem-per-cpu=5",
             {"SBATCH_JOB_NAME=variable", "SBATCH_QOS=variable", "SBATCH_ACCOUNT="});
  EXPECT_TRUE(submission.value().job.settings == expected);
}

TEST(Sbatch, ExportChoosesTheEnvironment) {
  const std::pair<std::string, std::string> environments[] = {
      {"", "A=1\0B=2\0SLURM_CONF=c\0"s},
      {"--export=NONE", "SLURM_CONF=c\0SLURM_EXPORT_ENV=NONE\0"s},
      {"--export=B,UNSET", "B=2\0SLURM_CONF=c\0SLURM_EXPORT_ENV=B,UNSET\0"s},
      {"--export=ALL,A=x=y", "B=2\0SLURM_CONF=c\0A=x=y\0SLURM_EXPORT_ENV=ALL,A=x=y\0"s},
      {"--export=\"C='x,y'\"", "SLURM_CONF=c\0C=x,y\0SLURM_EXPORT_ENV=C='x,y'\0"s},
      {"--export-file=variables", "SLURM_CONF=c\0A=file\0C=two\nlines\0"s},
      {"--export-file=5", "SLURM_CONF=c\0D=5\0"s},
      {"-G1 -G2 -d 7", "A=1\0B=2\0SLURM_CONF=c\0SLURM_GPUS=2\0SLURM_JOB_DEPENDENCY=7\0"s},
  };
  for (const auto& [options, environment] : environments) {
    EXPECT_EQ(submit("#!/bin/sh", options, {"A=1", "B=2", "SLURM_CONF=c"}).value().job.environment, environment);
  }
  EXPECT_EQ(submit("#!/bin/sh", "", {"SLURM_JOB_ID=1", "SLURM_GPUS=2"}).value().job.environment, "SLURM_JOB_ID=1\0"s);
}

TEST(Sbatch, AJobWithoutTheSubmittersVariablesGetsThoseOfALogin) {
  for (const auto& [list, logs_in] : {std::pair("ALL,A", false), {"NIL", false}, {"NONE", true}, {"A", true}}) {
    EXPECT_EQ(submit("#!/bin/sh", compose("--export={}", list)).value().job.program.uses_login_environment, logs_in);
  }
}

TEST(Sbatch, TestOnlyPrintsTheForecast) {
  const auto said = [](const Reply& reply) {
    const Transcript transcript = play("sbatch --test-only --wrap=true", reply, {"SLURM_TIME_FORMAT=%s"});
    EXPECT_TRUE(std::get<SubmitJob>(transcript.asked.at(0)).is_trial && transcript.output.empty());
    return compose("{}{}", transcript.errors, transcript.status);
  };
  EXPECT_EQ(said(Forecast{JobId{7}, "main", Time{Seconds{1'900'000'000}}, "n[1-2]", 4}),
            "sbatch: Job 7 to start at 1900000000 using 4 processors on nodes n[1-2] in partition main\n0");
  EXPECT_EQ(said(Forecast{JobId{7}, "main"}), "sbatch: Job 7 would wait, with no start in sight, in partition main\n0");
  EXPECT_EQ(said(Error{ErrorCode::InvalidQos}), "allocation failure: Invalid qos specification\n1");
}

TEST(Sbatch, FailsWithTheStatusAskedFor) {
  EXPECT_EQ(play("sbatch --wrap=true", Error{ErrorCode::InvalidQos}, {"SLURM_EXIT_ERROR=42"}).status, 42);
  EXPECT_EQ(play("sbatch /dev/null", Done{}, {"SLURM_EXIT_ERROR=42"}).status, 42);
}

TEST(Sbatch, PrintsTheId) {
  expect_printouts(Submitted{JobId{7}}, {
                                            {"sbatch --wrap=true", "Submitted batch job 7\n"},
                                            {"sbatch --wrap=true -M lab", "Submitted batch job 7 on cluster lab\n"},
                                            {"sbatch --wrap=true --parsable", "7\n"},
                                            {"sbatch --wrap=true --parsable -M lab", "7;lab\n"},
                                            {"sbatch --wrap=true -Q", ""},
                                        });
}

TEST(Sbatch, KeepsWarningsOffStandardOutput) {
  const Transcript transcript = play("sbatch --time-min=5 --wrap=true", Submitted{JobId{7}, {"MaxWall is lower"}});
  EXPECT_EQ(transcript.errors, "sbatch: warning: --time-min is not used\nsbatch: warning: MaxWall is lower\n");
  EXPECT_EQ(transcript.output, "Submitted batch job 7\n");
}

TEST(Sbatch, SendsAnAbsoluteWorkingFolder) {
  const auto folder = [](std::string_view line) {
    return std::get<SubmitJob>(play(line).asked.at(0)).program.work_dir;
  };
  std::array<char, PATH_MAX> buffer{};
  const std::string here = getcwd(buffer.data(), buffer.size());
  EXPECT_EQ(folder("sbatch --wrap=true"), here);
  EXPECT_EQ(folder("sbatch --wrap=true -D ./"), here);
  EXPECT_EQ(folder("sbatch --wrap=true -D sub"), here + "/sub");
  EXPECT_EQ(folder("sbatch --wrap=true -D /data"), "/data");
}

TEST(Sbatch, GivesARefusalsFiguresALineOfTheirOwn) {
  const Transcript transcript =
      play("sbatch --wrap=true", Error{ErrorCode::PolicyViolation, "2 is below 3", "QOSMinGRES"});
  EXPECT_EQ(transcript.errors,
            "sbatch: error: QOSMinGRES\n"
            "sbatch: error: Batch job submission failed: Job violates accounting/QOS policy (job submit limit, user's "
            "size and/or time limits)\n"
            "sbatch: error: 2 is below 3\n");
  EXPECT_EQ(transcript.status, 1);
}

}  // namespace
}  // namespace trestle::commands
