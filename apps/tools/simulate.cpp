// `trestle simulate`: checks its arguments and inputs, and sets the simulator's parts going.
#include <filesystem>
#include <map>

#include "apps/support/arguments.h"
#include "apps/tools/simulator/player.h"
#include "apps/tools/tools.h"
#include "apps/wire/site.h"
#include "trestle/text.h"

namespace trestle::tools {
namespace {

namespace fs = std::filesystem;
using wire::tell_user;

constexpr std::int64_t max_threads = 256;

struct Arguments {
  std::string conf;
  std::string accounts;
  std::string state_dir;
  std::string runs;
  std::string workload;
  unsigned threads = 0;
};

Result<Arguments> parse_arguments(std::span<const std::string> words) {
  Arguments given;
  std::string threads;
  const auto operands = read_arguments(words, {{"--conf", &given.conf},
                                               {"--accounts", &given.accounts},
                                               {"--state", &given.state_dir},
                                               {"--runs", &given.runs},
                                               {"--threads", &threads}});
  TRESTLE_TRY(operands);
  if (given.conf.empty() || given.state_dir.empty() || operands->size() != 1) {
    return fail("simulate needs --conf, --state and one workload file; --help says more");
  }
  given.workload = operands->front();
  if (threads.empty()) return given;
  const std::int64_t count = parse_integer(threads).value_or(0);
  if (count < 1 || count > max_threads) return fail(concat("--threads takes 1 to ", max_threads, ", not ", threads));
  given.threads = static_cast<unsigned>(count);
  return given;
}

Result<> check_outputs(const Arguments& given) {
  std::error_code ignored;  // What cannot be looked at fails with its cause when it is opened.
  if (fs::exists(given.state_dir, ignored) &&
      !(fs::is_directory(given.state_dir, ignored) && fs::is_empty(given.state_dir, ignored))) {
    return fail(concat("--state needs a new or empty folder, and ", given.state_dir, " is neither"));
  }
  for (const std::string* input : {&given.conf, &given.accounts, &given.workload}) {
    if (fs::equivalent(*input, given.runs, ignored)) return fail(concat("--runs would overwrite the input ", *input));
  }
  return {};
}

Result<> make_state_folder(const std::string& path) {
  std::error_code error;
  fs::create_directories(path, error);
  if (error) return fail(concat("cannot make the folder ", path, ": ", error.message()));
  return {};
}

// With no command or run left, nothing can change for a job that still waits.
Result<> tell_of_waiting_jobs(Scheduler& scheduler) {
  const auto waiting = expect<JobList>(scheduler.call({Caller(), JobsQuery{{.states = {JobState::Pending}}}}));
  TRESTLE_TRY(waiting);
  std::map<std::string, std::uint64_t> tasks_by_reason;
  std::uint64_t total = 0;
  for (const JobInfo& job : waiting->jobs) {
    const std::uint64_t tasks = std::max<std::uint64_t>(job.indices.size(), 1);
    tasks_by_reason[job.reason] += tasks;
    total += tasks;
  }
  if (total == 0) return {};
  std::vector<std::string> reasons;
  reasons.reserve(tasks_by_reason.size());
  for (const auto& [reason, tasks] : tasks_by_reason) reasons.push_back(concat(tasks, " ", reason));
  tell_user(concat(total, total == 1 ? " task" : " tasks", " can never start: ", join(reasons, ", ")), "warning: ");
  return {};
}

Result<> play(const Arguments& given, Config config, Batch accounts, Workload& workload) {
  TRESTLE_TRY(make_state_folder(given.state_dir));
  Result<RunsFile> runs = RunsFile::create(given.runs);
  TRESTLE_TRY(runs);
  SimulatedNodes nodes(config);
  const auto scheduler = Scheduler::open({.config = std::move(config),
                                          .state_dir = wire::journal_path(given.state_dir),
                                          .clock = Clock::Manual,
                                          .threads = given.threads},
                                         nodes);
  TRESTLE_TRY(scheduler);

  Player player(**scheduler, nodes, *runs);
  const Result<> played = player.play(std::move(accounts), workload);
  const Result<> written = runs->flush();
  TRESTLE_TRY(played);
  TRESTLE_TRY(written);
  tell_user(player.progress(), "done at ");
  TRESTLE_TRY(tell_of_waiting_jobs(**scheduler));
  const std::uint64_t refused = player.refusals();
  if (refused > 0) return fail(concat(refused, refused == 1 ? " command was" : " commands were", " refused"));
  return {};
}

}  // namespace

Result<> simulate(std::span<const std::string> words) {
  const Result<Arguments> given = parse_arguments(words);
  TRESTLE_TRY(given);
  TRESTLE_TRY(check_outputs(*given));
  Result<Site> site = wire::load_site(given->conf);
  TRESTLE_TRY(site);
  std::vector<std::string> faults;
  Result<Batch> accounts = given->accounts.empty() ? Batch() : read_accounts(given->accounts, faults);
  TRESTLE_TRY(accounts);
  if (!faults.empty()) return fail(join(faults, "\n"));
  Result<Lines> lines = Lines::open(given->workload);
  TRESTLE_TRY(lines);

  MadeUpUsers users;
  if (!site->daemons.user.empty()) site->config.administrator = users.caller(site->daemons.user).uid;
  Workload workload(std::move(*lines), std::move(users));
  tell_user(join(site->unused, "\n"), "note: ");
  return play(*given, std::move(site->config), std::move(*accounts), workload);
}

}  // namespace trestle::tools
