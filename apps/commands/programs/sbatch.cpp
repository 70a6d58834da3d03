// `sbatch`: reads the script and the caller's surroundings, and submits the job.
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <charconv>
#include <climits>
#include <set>

#include "apps/commands/programs/identity.h"
#include "apps/commands/programs/input.h"
#include "apps/commands/programs/program.h"
#include "apps/commands/requests/submission.h"
#include "apps/commands/syntax/compose.h"
#include "apps/wire/client.h"
#include "apps/wire/resource_limits.h"
#include "apps/wire/system.h"
#include "trestle/text.h"

namespace trestle::commands {
namespace {

constexpr int max_exit_status = 255;

void make_absolute(std::string& path, std::string_view folder) {
  while (path.starts_with("./")) path.erase(0, path.find_first_not_of('/', 1));
  if (path.empty() || path == ".") {
    path = folder;
  } else if (!path.starts_with('/')) {
    path = compose("{}/{}", folder == "/" ? "" : folder, path);
  }
}

Result<std::uint32_t> find_umask(Environment environment) {
  const std::string_view text = find_variable(environment, "SLURM_UMASK").value_or("");
  if (text.empty()) return umask(0);  // Reading the mask sets it; this process makes no file.
  std::uint32_t mask = 0;
  const auto [end, error] = std::from_chars(text.begin(), text.end(), mask, 8);
  if (error != std::errc() || end != text.end() || mask > 0777) {
    return Given{"SLURM_UMASK", text, true}.invalid("an octal mask such as 027");
  }
  return mask;
}

/// Fills in the folder, the host and the file mask of this process.
Result<> add_surroundings(JobProgram& program, Environment environment) {
  std::array<char, PATH_MAX> text{};
  if (getcwd(text.data(), text.size()) == nullptr) return wire::fail_with_errno("Unable to find the current folder");
  program.submit_dir = text.data();
  make_absolute(program.work_dir, program.submit_dir);
  if (!program.command.empty()) make_absolute(program.command, program.submit_dir);
  if (gethostname(text.data(), text.size()) == 0) program.submit_host = text.data();
  return find_umask(environment).map([&](std::uint32_t mask) { program.umask = mask; });
}

void add_resource_limits(std::string& environment, std::string_view names) {
  for (const auto& [name, resource] : wire::resource_limits) {
    const auto is_named = [wanted = name](std::string_view word) {
      return is_one_of(word, wanted) || is_one_of(word, "ALL");
    };
    rlimit limit{};
    if (std::ranges::none_of(split_list(names), is_named) || getrlimit(resource, &limit) != 0) continue;
    environment += compose("{}{}={}", wire::limit_variable_prefix, name, static_cast<std::int64_t>(limit.rlim_cur));
    environment += '\0';
  }
}

void list_options(const Call& call, std::span<const JobDraft::Use> uses) {
  constexpr std::string_view sources[] = {"the script", "the environment", "the command line"};
  for (const auto& [option, value, source] : uses) {
    call.say(compose("{}: {}{}{}{} (from {})", call.name, option->name.empty() ? option->variable : "--", option->name,
                     value.empty() ? "" : "=", value, sources[raw(source)]));
  }
}

Result<Exit> list_gres(const Call& call) {
  const auto cluster = call.ask_for<ClusterInfo>(ClusterQuery{});
  TRESTLE_TRY(cluster);
  std::set<std::string_view> names;
  for (const NodeInfo& node : cluster->nodes) {
    for (const DeviceConfig& device : node.config.devices) names.insert(device.name);
  }
  call.output.line("Valid gres options are:");
  for (const std::string_view name : names) call.output.line(compose("{}[[:type]:count]", name));
  return Exit::Success;
}

/// SLURM_EXIT_ERROR lets a script tell a failure of `sbatch --wait` from one of its job.
Exit failure_status(const Call& call) {
  const auto status = parse_integer(find_variable(call.environment, "SLURM_EXIT_ERROR").value_or(""));
  return status && *status > 0 && *status <= max_exit_status ? static_cast<Exit>(*status) : Exit::Failure;
}

/// Tools match the first two lines word for word, so the figures get a line of their own.
Exit report_refusal(const Call& call, const Error& error, bool is_trial = false) {
  const std::string_view standard = standard_text(error.code);
  const std::string_view cause = standard.empty() ? error.detail : standard;
  if (!error.reason.empty()) call.complain(error.reason);
  if (is_trial) {
    call.say(compose("allocation failure: {}", cause));
  } else {
    call.complain(compose("Batch job submission failed: {}", cause));
  }
  if (!standard.empty() && !error.detail.empty()) call.complain(error.detail);
  return failure_status(call);
}

/// In Slurm it is the controller that finds these mistakes.
bool is_worded_as_refusal(ErrorCode code) {
  return code == ErrorCode::InvalidArray || code == ErrorCode::InvalidLicense || code == ErrorCode::InvalidDependency;
}

Exit try_out(const Call& call, SubmitJob job) {
  const auto forecast = call.ask_for<Forecast>(std::move(job));
  if (!forecast) return report_refusal(call, forecast.error(), true);
  for (const std::string& warning : forecast->warnings) call.warn(warning);
  const std::string start = forecast->start ? compose("to start at {} using {} processors on nodes {}",
                                                      local_time_text(*forecast->start, call.time_pattern().c_str()),
                                                      forecast->cpus, forecast->nodes)
                                            : "would wait, with no start in sight,";
  call.say(compose("{}: Job {} {} in partition {}", call.name, raw(forecast->id), start, forecast->partition));
  return Exit::Success;
}

Result<Exit> queue(const Call& call, Submission submission, const std::optional<std::string>& cluster) {
  const auto submitted = call.ask_for<Submitted>(std::move(submission.job));
  if (!submitted) return report_refusal(call, submitted.error());
  for (const std::string& warning : submitted->warnings) call.warn(warning);
  if (submission.manner.parsable) {
    call.output.line(compose("{}{}", raw(submitted->id), cluster ? ";" + *cluster : ""));
  } else if (!submission.manner.quiet) {
    call.output.line(compose("Submitted batch job {}{}", raw(submitted->id), cluster ? " on cluster " + *cluster : ""));
  }
  if (!submission.manner.waits) return Exit::Success;
  call.output.flush();
  return wire::await_job({submitted->id}).map([](const JobProgress& end) {
    return static_cast<Exit>(end.exit_status);
  });
}

Result<Exit> submit(const Call& call) {
  auto submission = parse_submission(call.words, call.environment, read_whole_file);
  if (!submission && is_worded_as_refusal(submission.error().code)) return report_refusal(call, submission.error());
  TRESTLE_TRY(submission);
  const SubmitManner& manner = submission->manner;
  if (manner.lists_gres) return list_gres(call);
  if (manner.verbose) list_options(call, submission->uses);
  TRESTLE_TRY(add_surroundings(submission->job.program, call.environment));
  if (!manner.propagated.empty()) add_resource_limits(submission->job.environment, manner.propagated);
  TRESTLE_TRY(take_identity(manner.user, manner.group));
  const auto cluster = call.accept(*submission);
  TRESTLE_TRY(cluster);
  if (submission->job.is_trial) return try_out(call, std::move(submission->job));
  return queue(call, std::move(*submission), *cluster);
}

Result<Exit> submit_or_complain(const Call& call) {
  Result<Exit> status = submit(call);
  if (status || !status.error().reason.empty()) return status;
  call.complain(describe(status.error()));
  return failure_status(call);
}

}  // namespace

constinit const Program sbatch{
    .name = "sbatch",
    .summary = "submit a batch script",
    .usage = "[OPTIONS] [SCRIPT [ARGUMENTS]]",
    .describe_options = [] { return describe_options(job_options()); },
    .run = submit_or_complain,
    .on_bad_option = Exit::BadOption,
    .examples = R"(
sbatch -c 4 --mem=8G -t 2:00:00 job.sh # run a script with four CPUs, for two hours at most
sbatch --array=1-1000%20 -o logs/%a.out task.sh # run a thousand tasks, twenty at a time
sbatch -d afterok:$(sbatch --parsable first.sh) second.sh # run one script once another has ended well
sbatch --wait --gpus=1 --wrap='python train.py' # run a command, and exit with its status
)",
};

}  // namespace trestle::commands
