#include "apps/daemons/controller/mail_rules.h"

#include <algorithm>

namespace trestle::daemons {
namespace {

using Kind = JobEvent::Kind;

constexpr std::pair<MailEvent, int> percentages[] = {
    {MailEvent::Time50, 50}, {MailEvent::Time80, 80}, {MailEvent::Time90, 90}};

bool asks_for(const JobEvent& event, MailEvent occasion) {
  return std::ranges::count(event.settings->mail.events, occasion) > 0;
}

Time time_at(Time origin, Minutes limit, int percentage) { return origin + Seconds(limit) * percentage / 100; }

// A cancellation is an end and no failure. A failure is an end to those who do not ask for failures.
std::optional<MailEvent> occasion_of_end(const JobEvent& event) {
  const bool has_failed = event.state != JobState::Completed && event.state != JobState::Cancelled;
  if (has_failed && asks_for(event, MailEvent::Fail)) return MailEvent::Fail;
  return asks_for(event, MailEvent::End) ? std::optional(MailEvent::End) : std::nullopt;
}

}  // namespace

void MailRules::take(const JobEvent& event, Time now, std::vector<Letter>& letters) {
  const bool is_over = event.kind == Kind::Ended || event.kind == Kind::Requeued;
  const bool wants_mail = !event.settings->mail.events.empty();
  if (event.start_time && (is_over || !wants_mail)) forget_run(event.id);
  if (event.kind == Kind::Left) told_.erase(event.id);
  if (!wants_mail) return;

  MailedJob job = MailedJob::of(event);
  const bool wants_summary = event.array_id != JobId{} && !asks_for(event, MailEvent::ArrayTasks);
  if (wants_summary) job.tasks.clear();
  const auto write_if = [&](bool has_happened, MailEvent occasion) {
    if (has_happened && asks_for(event, occasion)) write_once(occasion, job, now, letters);
  };
  write_if(event.kind == Kind::Started, MailEvent::Begin);
  write_if(event.kind == Kind::Requeued, MailEvent::Requeue);
  write_if(event.kind == Kind::Ended && event.state == JobState::Timeout, MailEvent::TimeLimit);
  write_if(event.kind != Kind::Left && !event.start_time && event.settings->dependencies.can_never_be_met(),
           MailEvent::InvalidDependency);
  if (const auto occasion = occasion_of_end(event);
      occasion && event.kind == (wants_summary ? Kind::Left : Kind::Ended)) {
    letters.push_back(write_letter(*occasion, job, now, settings));
  }
  if (is_over || event.kind == Kind::Left || !event.start_time) return;
  if (wants_summary) told_[event.array_id].insert(MailEvent::Begin);  // It may have begun before a restart.
  follow_run(event, job, now);
}

void MailRules::write_once(MailEvent occasion, const MailedJob& job, Time now, std::vector<Letter>& letters) {
  const bool may_recur = job.is_summary() || occasion == MailEvent::InvalidDependency;
  if (may_recur && !told_[job.array_id != JobId{} ? job.array_id : job.id].insert(occasion).second) return;
  letters.push_back(write_letter(occasion, job, now, settings));
}

void MailRules::follow_run(const JobEvent& event, const MailedJob& job, Time now) {
  Occasions wanted;
  for (const auto& [occasion, percentage] : percentages) {
    if (asks_for(event, occasion)) wanted.insert(occasion);
  }
  if (wanted.empty() || event.state == JobState::Completing) return forget_run(event.id);

  const auto [entry, is_new] = countdowns_.try_emplace(event.id, Countdown{.origin = *event.start_time});
  Countdown& countdown = entry->second;
  countdown.job = job;
  countdown.limit = event.settings->time_limit.value_or(unlimited_time);
  countdown.wanted = std::move(wanted);
  if (event.state == JobState::Suspended) {
    countdown.suspended_at = countdown.suspended_at.value_or(now);
  } else if (const std::optional<Time> since = std::exchange(countdown.suspended_at, {})) {
    countdown.origin += now - *since;
  }
  // A run that is first seen well after its start has had those letters from the controller before.
  for (const auto& [occasion, percentage] : percentages) {
    if (is_new && time_at(countdown.origin, countdown.limit, percentage) < now) countdown.passed.insert(occasion);
  }
  schedule(event.id, countdown);
}

void MailRules::schedule(JobId id, Countdown& countdown) {
  if (const std::optional<Time> due = std::exchange(countdown.due, {})) agenda_.erase({*due, id});
  if (countdown.suspended_at || countdown.limit == unlimited_time) return;
  for (const auto& [occasion, percentage] : percentages) {
    if (!countdown.wanted.contains(occasion) || countdown.passed.contains(occasion)) continue;
    countdown.due = time_at(countdown.origin, countdown.limit, percentage);
    agenda_.emplace(*countdown.due, id);
    return;
  }
}

void MailRules::forget_run(JobId id) {
  const auto entry = countdowns_.extract(id);
  if (entry && entry.mapped().due) agenda_.erase({*entry.mapped().due, id});
}

void MailRules::take_due(Time now, std::vector<Letter>& letters) {
  while (!agenda_.empty() && agenda_.begin()->first <= now) {
    const JobId id = agenda_.begin()->second;
    Countdown& countdown = countdowns_.at(id);
    for (const auto& [occasion, percentage] : percentages) {
      const bool is_reached = time_at(countdown.origin, countdown.limit, percentage) <= now;
      if (is_reached && countdown.passed.insert(occasion).second && countdown.wanted.contains(occasion)) {
        write_once(occasion, countdown.job, now, letters);
      }
    }
    schedule(id, countdown);
  }
}

std::optional<Time> MailRules::next_due() const {
  return agenda_.empty() ? std::nullopt : std::optional(agenda_.begin()->first);
}

}  // namespace trestle::daemons
