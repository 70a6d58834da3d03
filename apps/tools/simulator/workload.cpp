// Reads `SECOND USER [run=LOW[-HIGH]] COMMAND` lines, and `sacctmgr` lines or a dump.
#include "apps/tools/simulator/workload.h"

#include <algorithm>
#include <span>

#include "apps/commands/parsers.h"
#include "apps/commands/requests/policy_file.h"
#include "apps/tools/simulator/run_time.h"
#include "trestle/text.h"

namespace trestle::tools {
namespace {

using Words = std::span<const std::string>;

constexpr std::size_t max_ready_requests = 8192;
constexpr std::size_t max_quoted_bytes = 80;
constexpr std::size_t max_dump_bytes = 64 << 20;
constexpr Uid first_made_up_uid = 1000;
constexpr std::string_view run_key = "run=";
constexpr std::string_view default_run_time = "60";

struct Step {
  Seconds second;
  Command command;
  Seconds shortest_run = Seconds::max();
};

std::string quoted(std::string_view word) { return concat("'", word.substr(0, max_quoted_bytes), "'"); }

Result<Command> parse_command(Words words, Seconds second = {}) {
  return commands::parse_change(words, Time(second)).map_error([&](const Error& error) {
    // A request for --help or --version comes back as an error with no words.
    return describe(error).empty() ? Error{.detail = concat("this ", words.front(), " changes nothing")} : error;
  });
}

void give_program(SubmitJob& job, std::string_view run_time) {
  job.program.arguments.assign(1, std::string(run_time));
  if (!job.program.work_dir.starts_with('/')) job.program.work_dir.insert(0, 1, '/');
  if (job.script.empty()) job.script = "#!/bin/sh\n";
}

Result<Step> parse_step(Words words) {
  const bool has_run_time = words.size() > 2 && words[2].starts_with(run_key);
  const std::size_t command_begin = has_run_time ? 3 : 2;
  if (words.size() <= command_begin || words[1].empty() || words[1].starts_with(run_key)) {
    return fail("expected SECOND USER [run=LOW[-HIGH]] COMMAND");
  }
  const std::optional<Seconds> second = parse_seconds(words[0]);
  if (!second) return fail(concat(quoted(words[0]), " is not a second from 0 to ", max_seconds.count()));
  Result<Command> command = parse_command(words.subspan(command_begin), *second);
  TRESTLE_TRY(command);

  auto* job = std::get_if<SubmitJob>(&*command);
  if (!job) {
    if (has_run_time) return fail("only sbatch takes run=");
    return Step{*second, std::move(*command)};
  }
  const std::string_view range = has_run_time ? std::string_view(words[2]).substr(run_key.size()) : default_run_time;
  const std::optional<RunTime> run_time = RunTime::parse(range);
  if (!run_time) return fail(concat(quoted(words[2]), " is not a run time in seconds, such as run=60 or run=30-90"));
  give_program(*job, range);
  return Step{*second, std::move(*command), run_time->shortest};
}

Result<> add_policy_edit(const Lines& lines, std::string_view line, Batch& batch) {
  Result<std::vector<std::string>> words = commands::split_words(line);
  TRESTLE_TRY(words);
  if (words->empty()) return {};
  if (words->front() != "sacctmgr") words->insert(words->begin(), "sacctmgr");
  Result<Command> command = parse_command(*words);
  TRESTLE_TRY(command);
  for (const std::string& name : std::get<EditPolicy>(*command).unused) {
    batch.unused.push_back(with_place(batch.file, lines.number(), name + " is not used"));
  }
  batch.requests.push_back({Caller(), std::move(*command)});
  batch.lines.push_back(lines.number());
  return {};
}

// Takes the dump from `first`, the line last read, to its end. Blank lines stand in for the rest, to keep the numbers.
Result<> add_dump(Lines& lines, std::string_view first, Batch& batch) {
  std::string text;
  std::uint64_t number = 1;
  for (std::optional<std::string_view> line = first; line;) {
    text.append(lines.number() - number, '\n').append(*line);
    number = lines.number();
    if (text.size() > max_dump_bytes) return lines.fail_here(concat("a dump may have ", max_dump_bytes >> 20, " MiB"));
    const auto next = lines.next();
    TRESTLE_TRY(next);
    line = *next;
  }
  auto file = commands::parse_policy_file(text, "");
  if (!file) {
    std::vector<std::string> faults;
    for (const std::string_view fault : split(file.error().detail, '\n'))
      faults.push_back(with_place(batch.file, 0, fault));
    return fail(join(faults, "\n"));
  }
  for (const std::string& warning : commands::unused_settings(*file))
    batch.unused.push_back(with_place(batch.file, 0, warning));
  batch.requests.push_back({Caller(), std::move(*file)});
  batch.lines.push_back(0);
  return {};
}

}  // namespace

std::string with_place(std::string_view file, std::uint64_t line, std::string_view text) {
  constexpr std::string_view opening = "line ";
  if (line != 0) return concat(file, ":", line, ": ", text);
  return text.starts_with(opening) ? concat(file, ":", text.substr(opening.size())) : concat(file, ": ", text);
}

Result<Batch> read_accounts(const std::string& path, std::vector<std::string>& faults) {
  Result<Lines> lines = Lines::open(path);
  TRESTLE_TRY(lines);
  Batch batch{.file = path};
  auto line = lines->next();
  for (; line && *line; line = lines->next()) {
    if (batch.requests.size() == 1 && commands::is_policy_line(**line)) {
      if (const Result<> added = add_dump(*lines, **line, batch); !added) faults.push_back(added.error().detail);
      return batch;
    }
    const Result<> added = add_policy_edit(*lines, **line, batch);
    if (!added) faults.push_back(lines->fail_here(describe(added.error())).value().detail);
  }
  if (!line) faults.push_back(line.error().detail);
  return batch;
}

const Caller& MadeUpUsers::caller(const std::string& name) {
  if (const auto known = callers_.find(name); known != callers_.end()) return known->second;
  const Uid id = first_made_up_uid + static_cast<Uid>(callers_.size());
  return callers_.emplace(name, Caller{id, id, name, name, {name}}).first->second;
}

Workload::Workload(Lines lines, MadeUpUsers users)
    : lines_(std::move(lines)), users_(std::move(users)), reader_([this] {
        Result<> ending = read_all();
        const std::scoped_lock lock(mutex_);
        ending_ = std::move(ending);
        changed_.notify_one();
      }) {}

Workload::~Workload() {
  {
    const std::scoped_lock lock(mutex_);
    is_abandoned_ = true;
  }
  changed_.notify_one();
  reader_.join();
}

Result<std::optional<Batch>> Workload::next() {
  std::unique_lock lock(mutex_);
  changed_.wait(lock, [&] { return !ready_.empty() || ending_; });
  if (ready_.empty()) {
    TRESTLE_TRY(*ending_);
    return std::nullopt;
  }
  Batch batch = std::move(ready_.front());
  ready_.pop_front();
  ready_requests_ -= batch.requests.size();
  if (ready_requests_ <= max_ready_requests / 2) changed_.notify_one();  // The reader then works in long stretches.
  return batch;
}

Result<> Workload::read_all() {
  Batch batch{.file = lines_.path()};
  for (;;) {
    const auto line = lines_.next();
    TRESTLE_TRY(line);
    if (!*line) break;
    const auto words = commands::split_words(**line);
    if (words && words->empty()) continue;
    Result<Step> step = words.and_then(parse_step);
    if (!step) return lines_.fail_here(describe(step.error()));
    if (step->second < batch.second) {
      return lines_.fail_here(concat("second ", step->second.count(), " follows second ", batch.second.count(),
                                     ", and the lines must be in time order"));
    }
    if (step->second > batch.second) {
      // Requests are large, so growing the list by steps would cost more than this guess wastes.
      const std::size_t expected_size = std::min(batch.requests.size() * 5 / 4, max_ready_requests);
      if (!hand_over(std::exchange(batch, {step->second, lines_.path()}))) return {};
      batch.requests.reserve(expected_size);
    }
    batch.requests.push_back({users_.caller((*words)[1]), std::move(step->command)});
    batch.lines.push_back(lines_.number());
    batch.shortest_run = std::min(batch.shortest_run, step->shortest_run);
  }
  hand_over(std::move(batch));
  return {};
}

// False if no more are wanted.
bool Workload::hand_over(Batch batch) {
  std::unique_lock lock(mutex_);
  ready_requests_ += batch.requests.size();
  ready_.push_back(std::move(batch));
  changed_.notify_one();
  changed_.wait(lock, [&] { return ready_requests_ < max_ready_requests || is_abandoned_; });
  return !is_abandoned_;
}

}  // namespace trestle::tools
