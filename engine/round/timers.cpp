#include "engine/round/timers.h"

#include <algorithm>

namespace trestle::engine {

void Timers::watch(RunId first, Time time, std::uint64_t count) {
  constexpr std::size_t slack = 1 << 20;
  if (entries_ > 2 * entries_after_sweep_ + slack) sweep();
  std::vector<RunId>& runs = runs_[std::chrono::ceil<Seconds>(time)];
  for (std::uint64_t at = 0; at < count; ++at) runs.push_back(RunId{raw(first) + at});
  entries_ += count;
}

void Timers::sweep() {
  entries_ = 0;
  for (auto& [second, runs] : runs_) {
    std::erase_if(runs, [&](RunId id) { return state_.runs.find(id) == nullptr; });
    runs.shrink_to_fit();
    entries_ += runs.size();
  }
  std::erase_if(runs_, [](const auto& entry) { return entry.second.empty(); });
  entries_after_sweep_ = entries_;
}

std::vector<RunId> Timers::take_due(Time now) {
  std::vector<RunId> due;
  for (; !runs_.empty() && runs_.begin()->first <= now; runs_.erase(runs_.begin())) {
    due.insert(due.end(), runs_.begin()->second.begin(), runs_.begin()->second.end());
  }
  entries_ -= due.size();
  return due;
}

std::optional<Time> Timers::next() const {
  std::optional<Time> next;
  if (!runs_.empty()) next = runs_.begin()->first;
  for (const auto& timer : {queues_, budgets_, reservations_}) {
    if (timer) next = std::min(next.value_or(*timer), *timer);
  }
  return next;
}

}  // namespace trestle::engine
