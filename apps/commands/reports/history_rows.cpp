// Lays jobs out as `sacct`'s rows, and works out what its table and its JSON both show.
#include <algorithm>
#include <tuple>

#include "apps/commands/reports/history.h"
#include "apps/commands/reports/job_text.h"
#include "apps/commands/syntax/compose.h"

namespace trestle::commands {
namespace {

/// By whole seconds, so that it agrees with the two times as they are printed.
Seconds between(Time from, Time to) {
  return std::max(Seconds(0), std::chrono::floor<Seconds>(to) - std::chrono::floor<Seconds>(from));
}

/// What the job held where its script ran. Null if that node has left the configuration.
const NodeShare* batch_share(const JobInfo& job) {
  return !job.shares.empty() && job.shares.front().node == job.batch_host ? &job.shares.front() : nullptr;
}

void add_amount(std::vector<TresAmount>& amounts, std::string name, std::size_t more) {
  auto place = std::ranges::find(amounts, name, &TresAmount::name);
  if (place == amounts.end()) place = amounts.insert(place, {std::move(name)});
  place->amount += static_cast<std::int64_t>(more);
}

bool ended_by_itself(const JobInfo& job) { return job.state == JobState::Completed || job.state == JobState::Failed; }

}  // namespace

std::string HistoryRow::id() const {
  const std::uint64_t leader = raw(leading_id(*job));
  const std::string_view step = is_step ? ".batch" : "";
  if (index) return compose("{}_{}{}", leader, *index, step);
  if (job->indices.empty()) return compose("{}{}", leader, step);
  if (job->throttle == 0) return compose("{}_[{}]", leader, job->indices.to_string());
  return compose("{}_[{}%{}]", leader, job->indices.to_string(), job->throttle);
}

JobState HistoryRow::state() const {
  // Tools that read `sacct` do not know COMPLETING.
  if (job->state == JobState::Completing) return JobState::Running;
  if (!is_step || !has_ended(job->state)) return job->state;
  return ended_by_itself(*job) && job->exit_signal == 0 ? job->state : JobState::Cancelled;
}

std::string HistoryRow::reason() const { return job->state == JobState::Pending ? job->reason : "None"; }

/// How a script took its being ended shows only in its step.
std::uint32_t HistoryRow::exit_status() const { return is_step || ended_by_itself(*job) ? job->exit_status : 0; }
std::uint32_t HistoryRow::exit_signal() const { return is_step || ended_by_itself(*job) ? job->exit_signal : 0; }

std::optional<Time> HistoryRow::eligible() const {
  if (is_step) return job->start_time;
  const JobSettings& settings = job->settings;
  const bool awaits_only_its_time = settings.hold == Hold::None && settings.dependencies.empty();
  return job->eligible_time || !awaits_only_its_time ? job->eligible_time : settings.begin;
}

Seconds HistoryRow::waited() const {
  if (!job->eligible_time) return Seconds(0);
  return between(*job->eligible_time, job->start_time.value_or(job->end_time.value_or(style->now)));
}

Seconds HistoryRow::elapsed() const {
  if (!job->start_time) return Seconds(0);
  return between(*job->start_time + job->suspended_for, job->end_time.value_or(style->now));
}

std::string HistoryRow::node_list() const {
  if (!job->has_started) return "None assigned";
  return is_step ? job->batch_host : job->node_list;
}

std::uint32_t HistoryRow::held_cpus() const {
  if (!job->has_started) return 0;
  if (!is_step || job->nodes == 1) return job->cpus;
  const NodeShare* share = batch_share(*job);
  return share != nullptr ? share->cpus : 0;
}

std::vector<TresAmount> HistoryRow::held_tres() const {
  if (!job->has_started) return {};
  std::vector<TresAmount> held = job->tres;
  if (!is_step) return held;
  if (job->nodes == 1) {
    std::erase_if(held,
                  [](const TresAmount& each) { return each.name == "billing" || each.name.starts_with("license/"); });
    return held;
  }
  const NodeShare* share = batch_share(*job);
  if (share == nullptr) return {};
  held = {{"cpu", share->cpus}, {"mem", share->memory}, {"node", 1}};
  for (const auto& [name, type, indices] : share->devices) {
    add_amount(held, compose("gres/{}", name), indices.size());
    if (!type.empty()) add_amount(held, compose("gres/{}:{}", name, type), indices.size());
  }
  return held;
}

std::int64_t HistoryRow::requested(std::string_view tres) const {
  const std::span<const TresAmount> amounts = requested_tres(*job);
  const auto found = std::ranges::find(amounts, tres, &TresAmount::name);
  return found == amounts.end() ? 0 : found->amount;
}

StreamPaths HistoryRow::streams() const {
  if (!job->program) return {};
  const JobProgram& program = *job->program;
  if (!style->expands_patterns) return {program.input, program.output, program.error};
  return stream_paths(program, {job->id, job->array_id, index, job->settings.name, job->user, job->batch_host});
}

Result<std::vector<HistoryRow>> history_rows(std::span<const JobInfo> jobs, const HistoryLine& line,
                                             const HistoryStyle& style) {
  std::uint64_t count = 0;
  for (const JobInfo& job : jobs) count += line.each_task ? std::max<std::uint64_t>(1, job.indices.size()) : 1;
  if (count > max_job_rows) return fail(compose("{} rows are too many to list: the most is {}", count, max_job_rows));

  std::vector<HistoryRow> rows;
  rows.reserve(count);
  for (const JobInfo& job : jobs) {
    // Tasks that wait for their first run keep their brackets, even if only one is left.
    const bool is_one_task = job.indices.size() == 1 && (job.state != JobState::Pending || job.settings.restarts > 0);
    const auto add = [&](std::optional<TaskIndex> index) {
      if (line.picks_row(job, {})) rows.push_back({&job, &style, index});
      if (job.has_started && line.picks_row(job, "batch")) rows.push_back({&job, &style, index, true});
    };
    if (is_one_task || (line.each_task && !job.indices.empty())) {
      job.indices.for_each(add);
    } else {
      add(std::nullopt);
    }
  }
  std::ranges::sort(rows, {}, [](const HistoryRow& row) {
    const JobInfo& job = *row.job;
    const TaskIndex first = row.index.value_or(job.indices.empty() ? 0 : job.indices.front());
    return std::tuple(leading_id(job), !row.index, first, job.settings.restarts, row.is_step);
  });
  return rows;
}

void cut_to_period(JobInfo& job, Time since, Time until) {
  if (job.eligible_time) job.eligible_time = std::max(*job.eligible_time, since);
  if (job.start_time && *job.start_time > until) {
    job.has_started = false;
    job.start_time.reset();
  }
  if (job.start_time) job.start_time = std::max(*job.start_time, since);
  if (job.end_time && *job.end_time <= until) return;
  if (job.end_time || !job.has_started) job.state = job.has_started ? JobState::Running : JobState::Pending;
  job.end_time = job.has_started ? std::optional(until) : std::nullopt;
  job.exit_status = job.exit_signal = 0;
}

}  // namespace trestle::commands
