// Formats each launch as it arrives, since its views last no longer.
#include "apps/tools/simulator/nodes.h"

#include <algorithm>
#include <bit>
#include <charconv>
#include <utility>

#include "apps/tools/simulator/run_time.h"

namespace trestle::tools {
namespace {

constexpr std::size_t usual_row_bytes = 48;
constexpr std::size_t max_digits = 20;
// A row's six numbers, and the tab or line end after each of its nine cells.
constexpr std::size_t max_row_bytes_beside_names = 6 * max_digits + 9;

char* put_cell(char* out, std::string_view text) {
  out = std::ranges::replace_copy(text, out, '\t', ' ').out;
  *out = '\t';
  return out + 1;
}

char* put_cell(char* out, std::int64_t number) {
  out = std::to_chars(out, out + max_digits, number).ptr;
  *out = '\t';
  return out + 1;
}

}  // namespace

SimulatedNodes::SimulatedNodes(const Config& config) {
  nodes_.reserve(config.nodes.size());
  for (const NodeConfig& given : config.nodes) {
    Node& node = nodes_.emplace_back(Node{given.name});
    for (std::size_t at = 0; at < given.devices.size(); ++at) {
      if (given.devices[at].name == "gpu") node.gpus |= std::uint64_t{1} << at;
    }
  }
}

void SimulatedNodes::dispatch(const Orders& orders) {
  Decisions decided{second_of(orders.time)};
  decided.starts.reserve(orders.launches.size());
  decided.rows.reserve(orders.launches.size() * usual_row_bytes);
  const JobProgram* program = nullptr;
  RunTime run_time;
  for (const Launch& launch : orders.launches) {
    constexpr std::size_t lead = 8;
    if (&launch + lead < orders.launches.data() + orders.launches.size()) {
      __builtin_prefetch((&launch)[lead].program->arguments.data());
      __builtin_prefetch((&launch)[lead].settings);
    }
    if (std::exchange(program, launch.program) != launch.program)
      run_time = RunTime::parse(program->arguments.at(0)).value();
    const Seconds end = second_of(launch.start) + run_time.of_task(launch.array ? launch.index : 0);
    const std::size_t rows_begin = decided.rows.size();
    append_rows(launch, end, decided.rows);
    decided.starts.push_back({launch.run, end, launch.time_limit, rows_begin, decided.rows.size() - rows_begin});
  }
  if (!std::ranges::is_sorted(decided.starts, {}, &Start::run)) std::ranges::sort(decided.starts, {}, &Start::run);
  for (const Kill& kill : orders.kills) {
    if (kill.cause != KillCause::Signal) decided.killed.push_back(kill.run);
  }
  const std::scoped_lock lock(mutex_);
  decisions_.push_back(std::move(decided));
}

void SimulatedNodes::halt(const Error& error) {
  const std::scoped_lock lock(mutex_);
  failure_ = error;
  answered_.notify_one();
}

void SimulatedNodes::take_replies(std::vector<Reply> replies) {
  const std::scoped_lock lock(mutex_);
  replies_.push_back(std::move(replies));
  answered_.notify_one();
}

Result<Answer> SimulatedNodes::await_round(Seconds second) {
  std::unique_lock lock(mutex_);
  answered_.wait(lock, [&] { return !replies_.empty() || failure_; });
  if (failure_) return fail(*failure_);
  Answer answer{std::move(replies_.front())};
  replies_.pop_front();
  // Later rounds' orders may be here already. Taking them now would make the result depend on timing.
  for (; !decisions_.empty() && decisions_.front().second <= second; decisions_.pop_front()) {
    answer.decisions.push_back(std::move(decisions_.front()));
  }
  return answer;
}

void SimulatedNodes::append_rows(const Launch& launch, Seconds end, std::string& rows) const {
  const std::string& name = launch.settings->name;
  for (const Placement& placement : launch.placements) {
    const Node& node = nodes_[raw(placement.node)];
    const std::size_t begin = rows.size();
    rows.resize(begin + name.size() + launch.partition.size() + node.name.size() + max_row_bytes_beside_names);
    char* out = put_cell(&rows[begin], name);
    out = launch.array ? put_cell(out, launch.index) : put_cell(out, "");
    out = put_cell(out, launch.partition);
    out = put_cell(out, node.name);
    out = put_cell(out, placement.cpus);
    out = put_cell(out, placement.memory);
    out = put_cell(out, std::popcount(placement.devices & node.gpus));
    out = put_cell(out, second_of(launch.start).count());
    out = put_cell(out, end.count());
    out[-1] = '\n';
    rows.resize(static_cast<std::size_t>(out - rows.data()));
  }
}

}  // namespace trestle::tools
