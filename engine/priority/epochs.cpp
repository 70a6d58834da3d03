#include "engine/priority/epochs.h"

#include <ctime>

#include "engine/priority/fair_share.h"
#include "engine/round/operations.h"

namespace trestle::engine {
namespace {

// An edit to the account tree brings the next epoch forward, but leaves this much time for each association and each
// waiting job. So a small site sees it at once, and no flood of edits keeps a large one busy with ranking.
constexpr std::chrono::microseconds rest_per_record{20};

}  // namespace

std::optional<Time> next_usage_reset(UsageReset period, Time time) {
  const std::time_t seconds = std::chrono::floor<Seconds>(time).time_since_epoch().count();
  std::tm local{};
  localtime_r(&seconds, &local);
  std::tm next{.tm_mday = 1, .tm_mon = local.tm_mon, .tm_year = local.tm_year, .tm_isdst = -1};
  switch (period) {
    case UsageReset::Never:
    case UsageReset::AtStart: return std::nullopt;
    case UsageReset::Daily: next.tm_mday = local.tm_mday + 1; break;
    case UsageReset::Weekly: next.tm_mday = local.tm_mday + 7 - local.tm_wday; break;
    case UsageReset::Monthly: next.tm_mon += 1; break;
    case UsageReset::Quarterly: next.tm_mon += 3 - local.tm_mon % 3; break;
    case UsageReset::Yearly: next.tm_mon = 12; break;
  }
  return Time(Seconds(std::mktime(&next)));
}

void Epochs::open(std::optional<Time> last_round) {
  const UsageReset period = desk_.config().priority.usage_reset;
  reset_ = period == UsageReset::AtStart ? desk_.now() : next_usage_reset(period, last_round.value_or(desk_.now()));
  renew();
}

bool Epochs::reset_usage_if_due() {
  if (!reset_ || *reset_ > desk_.now()) return false;
  reset_ = next_usage_reset(desk_.config().priority.usage_reset, desk_.now());
  State& state = desk_.state;
  state.counters.for_each([&](CounterId id, const Counter& counter) {
    const auto [authority, owner] = counter.key.owner;
    if (!counter.tracking.usage) return;
    if (authority == Authority::Qos && desk_.policy().has(QosId{owner}) &&
        contains(desk_.policy()[QosId{owner}].flags, QosFlag::NoDecay))
      return;
    state.tallies.edit(id).usage = {desk_.now()};
  });
  recount_views(desk_);
  desk_.queues.stirrings().time_passed = true;
  if (renewal_) renewal_ = desk_.now();
  return true;
}

void Epochs::renew_if_due() {
  const Priorities& current = *desk_.state.priorities;
  if (current.weights->fair_share_weight > 0 && !desk_.effects.policy.associations.empty()) {
    const auto records = static_cast<std::int64_t>(desk_.policy().all_associations().size() + waiting_entries());
    renewal_ = std::min(*renewal_, current.epoch + std::chrono::floor<Seconds>(rest_per_record * records));
  }
  if (current.cluster != desk_.state.cluster || (renewal_ && *renewal_ <= desk_.now())) renew();
}

void Epochs::renew() {
  State& state = desk_.state;
  auto next =
      std::make_shared<Priorities>(state.cluster, desk_.now(), state.priorities ? state.priorities->number + 1 : 1);
  if (next->weights->fair_share_weight > 0) {
    next->usage = billed_usage(state.counters, state.tallies, desk_.now());
    const std::vector<Share> shares = divide_shares(desk_.policy(), next->usage, *next->weights);
    next->fair_shares.reserve(shares.size());
    for (const Share& share : shares) next->fair_shares.push_back(share.factor);
  }
  renewal_ = next->moves_with_time() ? std::optional(desk_.now() + next->weights->period) : std::nullopt;
  state.priorities = std::move(next);
  desk_.queues.stirrings().ranks_changed = true;
}

std::optional<Time> Epochs::timer() const {
  // What running jobs use after a reset is due must not be forgotten with the rest.
  const std::optional<Time> reset = desk_.state.jobs.size() > 0 ? reset_ : std::nullopt;
  if (!renewal_ || waiting_entries() == 0) return reset;
  return std::min(*renewal_, reset.value_or(*renewal_));
}

std::size_t Epochs::waiting_entries() const {
  std::size_t entries = 0;
  desk_.state.queues.for_each([&](PartitionId, const QueueStatus& queue) { entries += queue.entries; });
  return entries;
}

}  // namespace trestle::engine
