#include "engine/limits/judge.h"

#include <algorithm>

namespace trestle::engine {
namespace {

std::int64_t weighted_minutes(std::int64_t amount, Minutes time, std::int64_t usage_factor) {
  const __int128 thousandths = __int128{amount} * time.count() * usage_factor;
  return static_cast<std::int64_t>(std::min<__int128>((thousandths + factor_unit - 1) / factor_unit, 2 * max_amount));
}

// The largest number that, times `other` and the usage factor, stays within `minutes`.
std::int64_t largest_factor(std::int64_t minutes, std::int64_t other, std::int64_t usage_factor) {
  const __int128 each = __int128{other} * usage_factor;
  return each == 0 ? max_amount
                   : static_cast<std::int64_t>(std::min<__int128>(__int128{minutes} * factor_unit / each, max_amount));
}

bool weighs_time_limit(const Gauge& gauge) { return gauge.measure == Measure::TresMinutes || gauge.reads_bookings(); }

std::int64_t metered_amount(const Gauge& gauge, const Footprint& footprint) {
  return gauge.measure == Measure::SpentWall ? 1 : footprint.total[gauge.tres];
}

// A node that the counter has already costs nothing.
std::int64_t uncounted_nodes(const Ask& ask, const Tally& tally) {
  if (ask.grants == nullptr) return std::max<std::int64_t>(ask.most.total[node_tres] - std::ssize(tally.load.nodes), 0);
  return std::ranges::count_if(*ask.grants, [&](const Grant& grant) { return !tally.counts(grant.node); });
}

}  // namespace

Finding Judge::examine(const Check& check, const Ask& ask) const {
  const Gauge& gauge = check.gauge;
  const Tally* tally = check.counter && tallies_ != nullptr ? &(*tallies_)[*check.counter] : nullptr;
  Finding finding{&check, tally != nullptr ? tally->read(gauge, now_) : 0};
  if (promised_ != nullptr && tally != nullptr) {
    if (const auto place = promised_->find(*check.counter); place != promised_->end())
      finding.used += place->second.read(gauge, now_);
  }
  const bool is_waived = ask.waives_time_caps && !check.counter;
  if (gauge.measure == Measure::Tres) {
    const Footprint& footprint = check.rule->is_minimum ? ask.least : ask.most;
    finding.asked = (check.rule->scope == Scope::Node ? footprint.per_node : footprint.total)[gauge.tres];
    if (gauge.tres == node_tres && tally != nullptr) finding.asked = uncounted_nodes(ask, *tally);
  } else if (gauge.measure == Measure::WallMinutes) {
    finding.asked = is_waived ? 0 : ask.time_limit.count();
  } else if (weighs_time_limit(gauge)) {
    finding.asked =
        is_waived ? 0 : weighted_minutes(metered_amount(gauge, ask.most), ask.time_limit, terms_.usage_factor);
  } else if (gauge.reads_usage()) {
    finding.asked = metered_amount(gauge, ask.most) > 0 && terms_.usage_factor > 0 ? 1 : 0;  // Any minute left will do.
  } else {
    finding.asked = 1;
  }
  return finding;
}

[[gnu::flatten]] std::optional<Finding> Judge::first_failure(const Ask& ask) const {
  for (const Check& check : terms_.checks) {
    if (const Finding finding = examine(check, ask); finding.fails()) return finding;
  }
  return std::nullopt;
}

[[gnu::flatten]] std::int64_t Judge::runs_that_pass(const Ask& ask) const {
  if (terms_.tracks_nodes) return 1;  // What the next run adds depends on where it lands.
  std::int64_t runs = max_amount;
  for (const Check& check : terms_.checks) {
    if (!check.counter || (check.gauge.reads_usage() && !check.gauge.adds_bookings)) continue;
    const Finding finding = examine(check, ask);
    if (finding.asked > 0) runs = std::min(runs, (check.cap - finding.used) / finding.asked);
  }
  return runs;
}

Allowance Judge::allowance(const Ask& ask, TresId tres_count) const {
  Allowance allowance;
  for (TresId tres = 0; tres < tres_count; ++tres) allowance.total.at(tres) = max_amount;
  allowance.per_node = allowance.total;
  bool counts_nodes = false;
  for (const Check& check : terms_.checks) {
    if (!check.rule->per_tres() || check.rule->is_minimum) continue;
    std::int64_t room = std::max<std::int64_t>(check.cap - examine(check, ask).used, 0);
    if (check.counter && check.gauge.counts_nodes()) {
      const Tally& tally = (*tallies_)[*check.counter];
      if (!std::exchange(counts_nodes, true)) {
        for (const NodeUse& use : tally.load.nodes) allowance.counted_nodes.push_back(use.node);
      } else if (room < ask.most.total[node_tres]) {
        std::erase_if(allowance.counted_nodes, [&](NodeId node) { return !tally.counts(node); });
      }
      allowance.uncounted_nodes = std::min(allowance.uncounted_nodes, room);
      continue;
    }
    if (weighs_time_limit(check.gauge)) {
      if (ask.waives_time_caps && !check.counter) continue;
      room = largest_factor(room, ask.time_limit.count(), terms_.usage_factor);
    } else if (check.gauge.reads_usage() && room > 0) {
      continue;
    }
    std::int64_t& left = (check.rule->scope == Scope::Node ? allowance.per_node : allowance.total).at(check.gauge.tres);
    left = std::min(left, room);
  }
  return allowance;
}

Minutes Judge::longest_time(const Footprint& footprint) const {
  std::int64_t minutes = unlimited_time.count();
  for (const Check& check : terms_.checks) {
    if (check.gauge.measure == Measure::WallMinutes) minutes = std::min(minutes, check.cap);
    if (!weighs_time_limit(check.gauge)) continue;
    minutes = std::min(minutes, largest_factor(check.cap, metered_amount(check.gauge, footprint), terms_.usage_factor));
  }
  return Minutes(std::max<std::int64_t>(minutes, 1));
}

}  // namespace trestle::engine
