#include "engine/limits/tally.h"

#include <algorithm>
#include <cmath>

namespace trestle::engine {
namespace {

double seconds_between(Time from, Time to) { return std::chrono::duration<double>(to - from).count(); }

// Calls `visit` with each meter's element and one run's amount on that meter.
template <class Meters, class Visit>
void for_each_meter(Meters& meters, const Amounts& each, Visit visit) {
  meters.resize(std::max<std::size_t>(meters.size(), meter_of(each.size())));
  visit(meters[wall_meter], std::int64_t{1});
  for (TresId tres = 0; tres < each.size(); ++tres) visit(meters[meter_of(tres)], each[tres]);
}

template <class Sums, class Parts, class Add>
void add_each(Sums& sums, const Parts& parts, Add add) {
  if (sums.size() < parts.size()) sums.resize(parts.size());
  for (std::size_t at = 0; at < parts.size(); ++at) add(sums[at], parts[at]);
}

template <class Meters>
auto element(const Meters& meters, std::size_t at) {
  return at < meters.size() ? meters[at] : typename Meters::value_type{};
}

template <class Meters>
bool same_meters(const Meters& left, const Meters& right) {
  for (std::size_t at = 0; at < std::max(left.size(), right.size()); ++at) {
    if (element(left, at) != element(right, at)) return false;
  }
  return true;
}

void add_node(std::vector<NodeUse>& nodes, NodeId node, std::int32_t runs) {
  auto use = std::ranges::lower_bound(nodes, node, {}, &NodeUse::node);
  if (use == nodes.end() || use->node != node) use = nodes.insert(use, {node, 0});
  use->runs += runs;
  if (use->runs == 0) nodes.erase(use);
}

}  // namespace

void Load::add_runs(const Amounts& each, std::int64_t runs, std::int64_t usage_factor) {
  running += runs;
  tres.add(each, runs);
  if (usage_factor == factor_unit) return;
  for_each_meter(surcharges, each,
                 [&](auto& sum, std::int64_t amount) { sum += amount * runs * (usage_factor - factor_unit); });
}

void Load::book(const Amounts& each, std::int64_t runs, std::int64_t usage_factor, Time deadline) {
  for_each_meter(bookings, each, [&](Booking& sum, std::int64_t amount) {
    const std::int64_t weight = amount * runs * usage_factor;
    sum.weight += weight;
    sum.weighted_deadlines += __int128{weight} * deadline.time_since_epoch().count();
  });
}

void Load::spend(const Amounts& each, std::int64_t usage_factor, double seconds) {
  for_each_meter(seconds_spent, each, [&](double& sum, std::int64_t amount) {
    sum += static_cast<double>(amount * usage_factor) / factor_unit * seconds;
  });
}

void Tally::add_details(const Load& change, std::int64_t sign) {
  if (tracking.nodes) {
    for (const NodeUse& use : change.nodes) add_node(load.nodes, use.node, static_cast<std::int32_t>(use.runs * sign));
  }
  if (tracking.bookings) {
    add_each(load.bookings, change.bookings, [&](Booking& sum, const Booking& part) {
      sum.weight += part.weight * sign;
      sum.weighted_deadlines += part.weighted_deadlines * sign;
    });
  }
  if (tracking.usage) {
    add_each(load.surcharges, change.surcharges, [&](std::int64_t& sum, std::int64_t part) { sum += part * sign; });
    add_each(usage.seconds, change.seconds_spent,
             [&](double& sum, double part) { sum += part * static_cast<double>(sign); });
  }
}

double Tally::rate(MeterId meter) const {
  const std::int64_t amount = meter == wall_meter ? load.running : load.tres[meter - 1];
  return static_cast<double>(amount) + static_cast<double>(element(load.surcharges, meter)) / factor_unit;
}

void Tally::accrue(Time now) {
  const double gained = decayed_seconds(usage.as_of, now, now, tracking.decay_per_second);
  const double kept = 1 - gained * tracking.decay_per_second;
  usage.seconds.resize(std::max<std::size_t>(usage.seconds.size(), meter_of(load.tres.size())));
  for (MeterId meter = 0; meter < usage.seconds.size(); ++meter) {
    usage.seconds[meter] = usage.seconds[meter] * kept + rate(meter) * gained;
  }
  usage.as_of = now;
}

double Tally::seconds_spent(MeterId meter, Time now) const {
  if (!tracking.usage) return 0;
  const double gained = decayed_seconds(usage.as_of, now, now, tracking.decay_per_second);
  return element(usage.seconds, meter) * (1 - gained * tracking.decay_per_second) + rate(meter) * gained;
}

std::int64_t Tally::read_minutes(const Gauge& gauge, Time now) const {
  constexpr std::int64_t booking_unit = factor_unit * 60'000;
  constexpr double rounding_error = 1e-6;
  std::int64_t minutes = 0;
  if (gauge.reads_usage()) {
    const double spent = std::floor(seconds_spent(gauge.meter(), now) / 60 + rounding_error);
    minutes = static_cast<std::int64_t>(std::clamp<double>(spent, -max_amount, max_amount));
  }
  if (gauge.reads_bookings()) {
    const Booking booking = element(load.bookings, gauge.meter());
    const __int128 left = booking.weighted_deadlines - __int128{booking.weight} * now.time_since_epoch().count();
    minutes +=
        static_cast<std::int64_t>(std::clamp<__int128>((left + booking_unit - 1) / booking_unit, 0, 2 * max_amount));
  }
  return minutes;
}

bool Tally::counts(NodeId node) const { return std::ranges::binary_search(load.nodes, node, {}, &NodeUse::node); }

double decayed_seconds(Time from, Time to, Time now, double decay_per_second) {
  const double seconds = seconds_between(from, to);
  if (decay_per_second == 0) return seconds;
  const double at_the_end = -std::expm1(-decay_per_second * seconds) / decay_per_second;
  return to == now ? at_the_end : at_the_end * std::exp(-decay_per_second * seconds_between(to, now));
}

bool same_occupancy(const Load& left, const Load& right) {
  return left.waiting == right.waiting && left.running == right.running && left.tres == right.tres &&
         left.nodes == right.nodes && same_meters(left.surcharges, right.surcharges) &&
         same_meters(left.bookings, right.bookings);
}

}  // namespace trestle::engine
