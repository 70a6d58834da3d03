// `trestle wait`.
#include <algorithm>
#include <charconv>

#include "apps/commands/reports/output.h"
#include "apps/follow/follow.h"
#include "apps/support/arguments.h"
#include "apps/wire/client.h"
#include "apps/wire/socket.h"

namespace trestle::tools {
namespace {

constexpr int timed_out = 124;  // As timeout(1) has it.
constexpr int max_timeout_seconds = 1'000'000'000;

Result<wire::Deadline> read_deadline(const std::string& text) {
  if (text.empty()) return wire::Deadline::max();
  double seconds = 0;
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), seconds, std::chars_format::fixed);
  const bool is_valid = error == std::errc() && *end == '\0' && seconds >= 0 && seconds <= max_timeout_seconds;
  if (!is_valid) {
    return fail(commands::printable(
        concat("--timeout takes seconds from 0 to ", max_timeout_seconds, ", and not '", text.substr(0, 80), "'")));
  }
  return wire::deadline_in(std::chrono::ceil<std::chrono::milliseconds>(std::chrono::duration<double>(seconds)));
}

}  // namespace

Result<int> wait(std::span<const std::string> words) {
  std::string timeout;
  const auto jobs = read_arguments(words, {{"--timeout", &timeout}}).and_then(read_jobs);
  TRESTLE_TRY(jobs);
  if (jobs->empty()) return fail("name a job, as in `trestle wait 7`");
  const Result<wire::Deadline> deadline = read_deadline(timeout);
  TRESTLE_TRY(deadline);

  // All are looked at first, so that a wrong id shows at once.
  std::uint32_t highest = 0;
  std::vector<const JobRef*> unfinished;
  for (const JobRef& job : *jobs) {
    const Result<JobProgress> progress = wire::ask_for<JobProgress>(ProgressQuery{job});
    TRESTLE_TRY(progress);
    if (progress->end_time) {
      highest = std::max(highest, progress->exit_status);
    } else {
      unfinished.push_back(&job);
    }
  }
  for (const JobRef* job : unfinished) {
    const auto ended = wire::await_job(*job, *deadline);
    TRESTLE_TRY(ended);
    if (!*ended) {
      wire::tell_user(concat("job ", job->to_string(), " has not ended after ", timeout, " s"));
      return timed_out;
    }
    highest = std::max(highest, (*ended)->exit_status);
  }
  return static_cast<int>(std::min(highest, 255U));
}

}  // namespace trestle::tools
