#include "actors/delivery.h"

#include <algorithm>

#include "engine/queries/queries.h"

namespace trestle::actors {
namespace {

using namespace engine;

Launch launch_of(const Run& run) {
  const Profile& profile = *run.assignment->profile;
  const Submission& submission = *profile.submission;
  const Origin& origin = *submission.origin;
  const Route& route = profile.routes[run.assignment->route];
  const MemoryDefault memory = route.demand ? route.demand->memory : MemoryDefault();
  return {.run = run.id,
          .id = run.task_id,
          .array_id = submission.array ? submission.id : JobId{},
          .index = run.index,
          .array = submission.array ? &*submission.array : nullptr,
          .uid = origin.uid,
          .gid = origin.gid,
          .user = origin.user,
          .settings = &profile.settings,
          .program = &origin.program,
          .partition = route.key.partition,
          .memory_per_cpu = memory.per_cpu,
          .memory_per_node = memory.per_node,
          .start = run.start,
          .time_limit = run.assignment->time_limit};
}

template <class Item>
std::vector<Item> move_out(std::vector<Item>& items, std::size_t first, std::size_t count) {
  if (count == items.size()) return std::move(items);
  const auto begin = std::make_move_iterator(items.begin() + static_cast<std::ptrdiff_t>(first));
  return {begin, begin + static_cast<std::ptrdiff_t>(count)};
}

}  // namespace

void Reading::answer(const History& history) {
  for (std::size_t at = 0; at < requests.size(); ++at) {
    if (is_query(requests[at].command)) replies[at] = answer_query(snapshot, history, requests[at]);
  }
  snapshot = {};  // While it is held, the rounds copy each page that they change.
  handler(std::move(replies));
}

void Delivery::halt_on_failure(const Result<>& result) {
  if (result) return;
  failure_ = result.error();
  executor_.halt(*failure_);
}

void Delivery::commit(const FinishedRound& round) {
  const auto& snapshot = round.outcome.snapshot;
  if (!failure_) halt_on_failure(journal_.commit(round.outcome.effects, snapshot ? &*snapshot : nullptr));
}

std::vector<std::shared_ptr<Reading>> Delivery::release(FinishedRound& round) {
  RoundOutcome& outcome = round.outcome;
  const bool is_durable = !failure_;
  if (is_durable) {
    halt_on_failure(dispatch(outcome.effects));
    const auto events = events_.of_round(outcome.effects, executor_.wants_all_events());
    if (!events.empty()) executor_.notify(outcome.effects.head.time, events);
  } else {
    std::ranges::fill(outcome.replies, *failure_);
  }
  std::vector<std::shared_ptr<Reading>> readings;
  std::size_t first = 0;
  for (auto& [count, handler] : round.senders) {
    const auto requests = std::span(outcome.requests).subspan(first, count);
    std::vector<Reply> replies = move_out(outcome.replies, first, count);
    if (is_durable && std::ranges::any_of(requests, is_query, &Request::command)) {
      readings.push_back(std::make_shared<Reading>(
          *outcome.snapshot,
          std::vector(std::make_move_iterator(requests.begin()), std::make_move_iterator(requests.end())),
          std::move(replies), std::move(handler)));
    } else {
      handler(std::move(replies));
    }
    first += count;
  }
  return readings;
}

Result<> Delivery::dispatch(const Effects& effects) {
  std::vector<const Run*> runs;
  std::size_t shares = 0;
  for (const auto* list : {&effects.relaunched, &effects.started}) {
    for (const SharedRun& run : *list) shares += runs.emplace_back(run.get())->grants.size();
  }
  launches_.clear();
  placements_.clear();
  placements_.reserve(shares);  // The launches point into it.
  payloads_.begin_round(effects.payloads);
  const auto submission_of = [](const Run* run) { return run->assignment->profile->submission.get(); };
  pipeline(
      runs, prefetch<Run>, [](const Run* run) { prefetch(run->assignment.get()); },
      [](const Run* run) { prefetch_bytes(run->assignment->profile.get(), sizeof(Profile) / 3); },
      [&](const Run* run) { prefetch(submission_of(run)); },
      [&](const Run* run) { prefetch_bytes(submission_of(run)->origin.get(), sizeof(Origin) / 2); },
      [&](const Run* run) {
        const std::string* script = payloads_.find(submission_of(run)->script);
        const std::string* environment = payloads_.find(submission_of(run)->environment);
        if (script == nullptr || environment == nullptr) return;  // The round that repeats a launch may end the job.
        Launch& launch = launches_.emplace_back(launch_of(*run));
        for (const Grant& grant : run->grants) {
          placements_.push_back(
              {grant.node, grant.tasks, grant.cpus, grant.memory, grant.devices, grant.cpus - grant.idle_cpus});
        }
        launch.placements = std::span(placements_).last(run->grants.size());
        launch.script = *script;
        launch.environment = *environment;
      });
  TRESTLE_TRY(payloads_.status());
  if (!launches_.empty() || !effects.kills.empty())
    executor_.dispatch({effects.head.time, launches_, effects.kills, &scheduler_});
  return {};
}

}  // namespace trestle::actors
