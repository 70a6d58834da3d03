// `sbatch`: reads the script and the caller's surroundings, and submits the job.
#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <climits>
#include <cstring>

#include "apps/commands/programs/program.h"
#include "apps/commands/requests/job_options.h"
#include "apps/commands/requests/submission.h"
#include "apps/commands/syntax/compose.h"

namespace trestle::commands {
namespace {

Result<std::string> read_to_end(int descriptor, std::string_view name) {
  std::string text;
  std::array<char, 16 << 10> buffer;
  while (text.size() <= max_script_bytes) {
    const ssize_t count = read(descriptor, buffer.data(), buffer.size());
    if (count == 0) return text;
    if (count > 0) text.append(buffer.data(), static_cast<std::size_t>(count));
    if (count < 0 && errno != EINTR) return fail(compose("Unable to read {}: {}", name, std::strerror(errno)));
  }
  return fail(compose("The batch script in {} is larger than {} bytes", name, max_script_bytes));
}

Result<std::string> read_script(const std::string& path) {
  if (path.empty()) return read_to_end(STDIN_FILENO, "standard input");
  const int descriptor = open(path.c_str(), O_RDONLY | O_CLOEXEC);
  if (descriptor < 0) return fail(compose("Unable to open file {}: {}", path, std::strerror(errno)));
  auto text = read_to_end(descriptor, path);
  close(descriptor);
  return text;
}

/// Fills in the folder, the host and the file mask of this process.
Result<> add_surroundings(JobProgram& program) {
  std::array<char, PATH_MAX> text{};
  if (getcwd(text.data(), text.size()) == nullptr) {
    return fail(compose("Unable to find the current folder: {}", std::strerror(errno)));
  }
  program.submit_dir = text.data();
  if (program.work_dir.empty()) {
    program.work_dir = program.submit_dir;
  } else if (!program.work_dir.starts_with('/')) {
    program.work_dir = compose("{}/{}", program.submit_dir == "/" ? "" : program.submit_dir, program.work_dir);
  }
  if (gethostname(text.data(), text.size()) == 0) program.submit_host = text.data();
  program.umask = umask(0);  // Reading the mask sets it; this process makes no file.
  return {};
}

/// Tools match the first two lines word for word, so the figures get a line of their own.
Exit report_refusal(const Call& call, const Error& error) {
  const std::string_view standard = standard_text(error.code);
  if (!error.reason.empty()) call.complain(error.reason);
  call.complain(compose("Batch job submission failed: {}", standard.empty() ? error.detail : standard));
  if (!standard.empty() && !error.detail.empty()) call.complain(error.detail);
  return Exit::Failure;
}

/// In Slurm it is the controller that finds these mistakes.
bool is_worded_as_refusal(ErrorCode code) {
  return code == ErrorCode::InvalidArray || code == ErrorCode::InvalidLicense;
}

Result<Exit> submit(const Call& call) {
  auto submission = parse_submission(call.words, call.environment, read_script);
  if (!submission && is_worded_as_refusal(submission.error().code)) return report_refusal(call, submission.error());
  TRESTLE_TRY(submission);
  TRESTLE_TRY(add_surroundings(submission->job.program));
  const auto cluster = call.accept(*submission);
  TRESTLE_TRY(cluster);

  const auto submitted = call.ask_for<Submitted>(std::move(submission->job));
  if (!submitted) return report_refusal(call, submitted.error());
  for (const std::string& warning : submitted->warnings) call.warn(warning);
  if (submission->parsable) {
    call.output.line(compose("{}{}", raw(submitted->id), *cluster ? ";" + **cluster : ""));
  } else if (!submission->quiet) {
    call.output.line(
        compose("Submitted batch job {}{}", raw(submitted->id), *cluster ? " on cluster " + **cluster : ""));
  }
  return Exit::Success;
}

}  // namespace

constinit const Program sbatch{
    .name = "sbatch",
    .summary = "submit a batch script",
    .usage = "[OPTIONS] [SCRIPT [ARGUMENTS]]",
    .describe_options = [] { return describe_options(job_options()); },
    .run = submit,
    .on_bad_option = Exit::BadOption,
};

}  // namespace trestle::commands
