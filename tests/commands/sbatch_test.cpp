// `sbatch`: its options, the directives and variables that stand in for them, and what it prints.
#include <unistd.h>

#include <algorithm>
#include <array>
#include <climits>

#include "apps/commands/requests/job_options.h"
#include "apps/commands/requests/submission.h"
#include "tests/commands/play.h"

namespace trestle::commands {
namespace {

using namespace std::string_literals;

Result<Submission> submit(const std::string& script, std::string_view options = "", const Variables& variables = {}) {
  return parse_submission(split_words(std::string(options) + " job.sh").value(), variables,
                          [&](const std::string& /*path*/) -> Result<std::string> { return script; });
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
      {"-L Matlab:2,ansys", {.licenses = {{"matlab", 2}, {"ansys", 1}}}},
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
      {"sbatch /dev/zero", "sbatch: error: The batch script in /dev/zero is larger than"},
      {"sbatch -M other --wrap=x", "sbatch: error: No cluster 'other' known by database."},
      {"sbatch -d afterok:1", "sbatch: error: --dependency is not supported yet\n"},
      {"sbatch --exclusive=user", "sbatch: error: --exclusive=user is not supported yet\n"},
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
  const Submission submission = submit("#!/bin/sh\n #SBATCH -J a\nset -e\n#SBATCH -J b\n").value();
  EXPECT_EQ(submission.job.settings.name, "job.sh");
  EXPECT_EQ(join(submission.warnings, "\n"),
            "job.sh, line 2: an indented directive has no effect\n"
            "job.sh, line 4: directives below the first command have no effect");
}

TEST(Directives, MistakesAreRefusedWithTheirLine) {
  const std::pair<std::string, std::string> messages[] = {
      {" \n", "Batch script contains only whitespace!"},
      {"true\n", "This does not look like a batch script. Its first line must name an interpreter, as #!/bin/sh does."},
      {"#!/bin/sh\n\0"s, "A batch script cannot hold NUL bytes."},
      {"#!/bin/sh\n\n#SBATCH –-time=5\n", "Invalid directive found in batch script: –-time=5 (in job.sh, line 3)"},
      {"#!/bin/sh\n#SBATCH -–time=5\n", "invalid option -- '–time=5' (in job.sh, line 2)"},
      {"#!/bin/sh\n#SBATCH -J first try\n", "Invalid directive found in batch script: try (in job.sh, line 2)"},
      {"#!/bin/sh\n#SBATCH -J it's\n", "Unmatched ' in 's (in job.sh, line 2)"},
      {"#!/bin/sh\n#SBATCH --wrap=true\n", "--wrap belongs on the command line (in job.sh, line 2)"},
      {"#!/bin/sh\n#SBATCH --begin=noon\n", "--begin is not supported yet (in job.sh, line 2)"},
  };
  for (const auto& [script, message] : messages) {
    const auto submission = submit(script);
    EXPECT_EQ(submission ? "accepted" : submission.error().detail, message);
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
      {"--export=NONE", "SLURM_CONF=c\0"s},
      {"--export=B,UNSET", "B=2\0SLURM_CONF=c\0"s},
      {"--export=ALL,A=x=y", "B=2\0SLURM_CONF=c\0A=x=y\0"s},
      {"--export=\"C='x,y'\"", "SLURM_CONF=c\0C=x,y\0"s},
  };
  for (const auto& [options, environment] : environments) {
    EXPECT_EQ(submit("#!/bin/sh", options, {"A=1", "B=2", "SLURM_CONF=c"}).value().job.environment, environment);
  }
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
  const Transcript transcript = play("sbatch --mail-type=END --wrap=true", Submitted{JobId{7}, {"MaxWall is lower"}});
  EXPECT_EQ(transcript.errors, "sbatch: warning: --mail-type is not used\nsbatch: warning: MaxWall is lower\n");
  EXPECT_EQ(transcript.output, "Submitted batch job 7\n");
}

TEST(Sbatch, SendsAnAbsoluteWorkingFolder) {
  const auto folder = [](std::string_view line) {
    return std::get<SubmitJob>(play(line).asked.at(0)).program.work_dir;
  };
  std::array<char, PATH_MAX> buffer{};
  const std::string here = getcwd(buffer.data(), buffer.size());
  EXPECT_EQ(folder("sbatch --wrap=true"), here);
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
