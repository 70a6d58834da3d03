#include "actors/delivery.h"

#include <algorithm>
#include <map>

#include "engine/queries/queries.h"

namespace trestle::actors {
namespace {

using namespace engine;

// The scripts and environments of one round's launches, each read once.
class Payloads {
 public:
  explicit Payloads(const storage::Journal& journal) : journal_(journal) {}

  // Null if the job has gone.
  Result<const std::string*> find(const PayloadKey& key) {
    static const std::string none;
    if (key.empty()) return &none;
    auto place = read_.find(key);
    if (place == read_.end()) {
      auto payload = journal_.payload(key);
      TRESTLE_TRY(payload);
      place = read_.emplace(key, std::move(*payload)).first;
    }
    return place->second ? &*place->second : nullptr;
  }

 private:
  const storage::Journal& journal_;
  std::map<PayloadKey, std::optional<std::string>> read_;
};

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
  launches_.clear();
  placements_.clear();
  const auto lists = {&effects.relaunched, &effects.started};
  for (const auto* runs : lists) {
    for (const SharedRun& run : *runs) {
      for (const Grant& grant : run->grants)
        placements_.push_back({grant.node, grant.tasks, grant.cpus, grant.memory, grant.devices});
    }
  }
  Payloads payloads(journal_);
  const Placement* placements = placements_.data();
  for (const auto* runs : lists) {
    for (const SharedRun& run : *runs) {
      const Submission& submission = *run->assignment->profile->submission;
      const auto script = payloads.find(submission.script);
      const auto environment = payloads.find(submission.environment);
      TRESTLE_TRY(script);
      TRESTLE_TRY(environment);
      const std::span own(std::exchange(placements, placements + run->grants.size()), run->grants.size());
      if (*script == nullptr || *environment == nullptr) continue;  // The same round that repeats it has ended it.
      Launch& launch = launches_.emplace_back(launch_of(*run));
      launch.placements = own;
      launch.script = **script;
      launch.environment = **environment;
    }
  }
  if (!launches_.empty() || !effects.kills.empty())
    executor_.dispatch({effects.head.time, launches_, effects.kills, &scheduler_});
  return {};
}

}  // namespace trestle::actors
