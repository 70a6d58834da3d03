// Reads lists of job ids, states and nodes.
#include "apps/commands/requests/job_filters.h"

#include <algorithm>

#include "apps/commands/syntax/compose.h"
#include "trestle/host_list.h"
#include "trestle/text.h"

namespace trestle::commands {
namespace {

/// Workflow tools name these in their filters, so they must be accepted.
constexpr std::string_view absent_states =
    "BF BOOT_FAIL CF CONFIGURING OOM OUT_OF_MEMORY RD RESV_DEL_HOLD RF REQUEUE_FED RH "
    "REQUEUE_HOLD RS RESIZING RV REVOKED SE SPECIAL_EXIT SI SIGNALING SO STAGE_OUT ST STOPPED";

/// The length of the list's first item. Commas in brackets belong to it.
std::size_t first_item_length(std::string_view list) {
  const std::size_t mark = list.find_first_of(",[");
  const bool has_brackets = mark != std::string_view::npos && list[mark] == '[';
  return std::min(list.size(), has_brackets ? list.find(',', list.find(']', mark)) : mark);
}

}  // namespace

Result<> append_jobs(std::vector<JobRef>& jobs, std::string_view list, std::string_view complaint) {
  do {
    const std::string_view item = list.substr(0, first_item_length(list));
    auto job = JobRef::parse(trim(item));
    if (!job) return fail(compose("{} {}", complaint, item.empty() ? "\"\"" : item));
    jobs.push_back(std::move(*job));
    list.remove_prefix(std::min(list.size(), item.size() + 1));
  } while (!list.empty());
  return {};
}

Result<> choose_states(FilterOptions& options, const Given& given) {
  const auto names = names_of(given);
  TRESTLE_TRY(names);
  std::vector<JobState> chosen;
  for (const std::string& name : *names) {
    const std::size_t before = chosen.size();
    for (const JobState state : all_job_states()) {
      if (is_one_of(name, "all") || is_one_of(name, state_name(state)) || is_one_of(name, state_code(state))) {
        chosen.push_back(state);
      }
    }
    if (chosen.size() == before && !is_one_of(name, absent_states)) {
      return fail(compose("Invalid job state specified: {}", name));
    }
  }
  options.matches_nothing = chosen.empty();
  options.filter.states = std::move(chosen);
  return {};
}

Result<std::vector<std::string>> hosts_of(const Given& given) {
  TRESTLE_TRY(names_of(given));
  return expand_hosts(given.value);
}

}  // namespace trestle::commands
