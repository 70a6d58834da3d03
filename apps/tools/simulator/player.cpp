// The simulator's main loop.
#include "apps/tools/simulator/player.h"

#include <algorithm>

namespace trestle::tools {
namespace {

// Enough to keep the scheduler's pipeline full. More would only hold more requests in memory.
constexpr std::size_t max_unsettled_rounds = 8;
constexpr Seconds progress_interval{1};
constexpr Seconds minutes_interval{5};  // The scheduler's timers for limits on minutes are multiples of it.

// A workload is written without knowing when its jobs start, so its updates may come too late.
bool came_too_late(const Error& error) {
  return error.code == ErrorCode::JobNotPending || error.code == ErrorCode::JobFinished ||
         error.code == ErrorCode::InvalidJobId;
}

bool sets_minutes(const EditPolicy& edit) {
  return std::ranges::any_of(edit.limits, [](const LimitValue& value) {
    const Measure measure = rule_of(value.limit).measure;
    return measure == Measure::BookedMinutes || measure == Measure::SpentMinutes || measure == Measure::SpentWall;
  });
}

// Whether it sets a limit whose use moves with time.
bool sets_minutes(const Command& command) {
  if (const auto* edit = std::get_if<EditPolicy>(&command)) return sets_minutes(*edit);
  const auto* load = std::get_if<LoadPolicy>(&command);
  return load != nullptr &&
         std::ranges::any_of(load->lines, [](const PolicyLine& line) { return sets_minutes(line.edit); });
}

JobFilter running_jobs_after(const UpdateJobs& update) {
  JobFilter filter{.jobs = update.jobs, .states = {JobState::Running}};
  if (update.jobs.empty()) filter.names = {update.named, update.name.value_or(update.named)};
  return filter;
}

}  // namespace

Result<> Player::play(Batch accounts, Workload& workload) {
  send(std::move(accounts));
  TRESTLE_TRY(settle_oldest());
  for (Result<std::optional<Batch>> upcoming = workload.next();;) {
    TRESTLE_TRY(upcoming);
    const std::optional<Seconds> second = next_second(*upcoming);
    if (must_wait_before(second)) {
      TRESTLE_TRY(settle_oldest());
      show_progress();
    } else if (!second) {
      return {};
    } else if (*upcoming && (*upcoming)->second == *second) {
      send(std::move(**upcoming));
      upcoming = workload.next();
    } else {
      send({*second});
    }
    TRESTLE_TRY(runs_.flush_if_full());
  }
}

std::string Player::progress() const {
  return concat("second ", now_.count(), ": ", ended_, " ended, ", calendar_.size(), " running");
}

std::optional<Seconds> Player::next_second(const std::optional<Batch>& commands) const {
  std::optional<Seconds> next = calendar_.next();
  if (next && !deadlines_.empty()) next = std::min(*next, *deadlines_.begin());
  if (commands) next = std::min(next.value_or(Seconds::max()), commands->second);
  return next ? std::optional(std::max(*next, now_)) : std::nullopt;
}

bool Player::must_wait_before(std::optional<Seconds> second) const {
  return unsettled_.size() == max_unsettled_rounds ||
         std::ranges::any_of(unsettled_, [&](const Round& round) { return !second || round.horizon <= *second; });
}

void Player::send(Batch batch) {
  now_ = batch.second;
  lookahead_ = std::min(lookahead_, batch.shortest_run);
  Round round{now_, now_ + lookahead_, std::move(batch.file), std::move(batch.lines)};

  bool may_kill = deadlines_.contains(now_);
  deadlines_.erase(deadlines_.begin(), deadlines_.upper_bound(now_));
  for (const Request& request : batch.requests) {
    const auto* update = std::get_if<UpdateJobs>(&request.command);
    round.is_update.push_back(update != nullptr);
    if (update && (update->time_limit || update->time_limit_change)) {
      round.retimed.push_back(running_jobs_after(*update));
    }
    may_kill = may_kill || std::holds_alternative<CancelJobs>(request.command);
    watches_minutes_ = watches_minutes_ || sets_minutes(request.command);
  }
  if (watches_minutes_) deadlines_.insert(now_ + minutes_interval);
  if (may_kill || watches_minutes_ || !round.retimed.empty()) round.horizon = now_;
  unsettled_.push_back(std::move(round));

  std::vector<RunEnd>& ends = std::get<ReportEnds>(batch.requests.front().command).ends;
  ends = calendar_.take(now_, runs_.pending());
  ended_ += ends.size();
  scheduler_.advance(Time(now_), std::move(batch.requests),
                     [&nodes = nodes_](std::vector<Reply> replies) { nodes.take_replies(std::move(replies)); });
}

Result<> Player::settle_oldest() {
  Round round = std::move(unsettled_.front());
  unsettled_.pop_front();
  const Result<Answer> answer = nodes_.await_round(round.second);
  TRESTLE_TRY(answer);
  TRESTLE_TRY(expect<Done>(answer->replies.front()));
  report_refusals(round, answer->replies);
  for (const Decisions& decided : answer->decisions) book(decided);
  for (JobFilter& jobs : round.retimed) TRESTLE_TRY(follow_time_limits(std::move(jobs)));
  return {};
}

void Player::book(const Decisions& decided) {
  const std::string_view rows = decided.rows;
  for (const Start& start : decided.starts) {
    calendar_.add(start.run, start.end, rows.substr(start.rows_begin, start.rows_size));
    const Seconds limit = deadline(decided.second, start.time_limit);
    if (limit < start.end) deadlines_.insert(std::max(limit, now_));
  }
  for (const RunId run : decided.killed) calendar_.kill(run, now_);
}

// A reply does not say which runs got which limit. The old deadlines stay, and cost an idle round each.
Result<> Player::follow_time_limits(JobFilter jobs) {
  const Result<JobList> running = expect<JobList>(scheduler_.call({Caller(), JobsQuery{std::move(jobs)}}));
  TRESTLE_TRY(running);
  for (const JobInfo& job : running->jobs) {
    if (!job.start_time || !job.settings.time_limit) continue;
    deadlines_.insert(std::max(deadline(second_of(*job.start_time), *job.settings.time_limit), now_));
  }
  return {};
}

void Player::report_refusals(const Round& round, const std::vector<Reply>& replies) {
  for (std::size_t at = 0; at < replies.size(); ++at) {
    std::string refusal;
    const auto add = [&](std::string_view job, const Error& error) {
      if (round.is_update[at] && came_too_late(error)) return;
      refusal += with_place(round.file, round.lines[at],
                            concat(job, error.reason, error.reason.empty() ? "" : ": ", describe(error), "\n"));
    };
    if (const auto* error = std::get_if<Error>(&replies[at])) add("", *error);
    if (const auto* outcomes = std::get_if<JobOutcomes>(&replies[at])) {
      for (const JobFailure& failure : outcomes->failures) add(concat("job ", failure.job, ": "), failure.error);
    }
    if (const auto* edited = std::get_if<PolicyEdited>(&replies[at]); edited && edited->records.empty()) {
      wire::tell_user(concat(round.file, ":", round.lines[at], ": this sacctmgr changed nothing"), "warning: ");
    }
    if (refusal.empty()) continue;
    wire::tell_user(refusal, "refused: ");
    ++refusals_;
  }
}

void Player::show_progress() {
  const auto time = std::chrono::steady_clock::now();
  if (time - last_progress_ < progress_interval) return;
  last_progress_ = time;
  wire::tell_user(progress());
}

}  // namespace trestle::tools
