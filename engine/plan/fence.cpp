#include "engine/plan/fence.h"
#include <bit>

namespace trestle::engine {
namespace {

bool is_confined(const Standpoint& standpoint) {
  return standpoint.reservation != nullptr && !standpoint.reservation->has(ReservationFlag::Flex);
}

// Keeps the three highest bits, so that classes of nearly the same size share a gate.
std::uint32_t round_down(std::uint32_t amount) {
  const int spare = std::max(static_cast<int>(std::bit_width(amount)) - 3, 0);
  return amount >> spare << spare;
}

}  // namespace

Minutes time_needed(const Standpoint& standpoint, Minutes time_limit, Time start, const Config& config) {
  if (!is_confined(standpoint)) return time_limit;
  const auto left =
      std::chrono::floor<Minutes>(standpoint.reservation->record.end() - start) + config.reservation_overrun;
  return std::clamp(left, Minutes(1), time_limit);
}

PlanFence::PlanFence(const Timetable& timetable, const Standpoint& standpoint, Time start, Minutes duration)
    : timetable_(timetable),
      state_(timetable.state()),
      standpoint_(standpoint),
      start_(start),
      end_(start + duration),
      is_real_(start == state_.head.time && standpoint.absences == nullptr) {
  if (!is_confined(standpoint)) return;
  is_in_time_ = standpoint.reservation->is_active(start);
  end_ = std::min(end_, standpoint.reservation->record.end() + state_.cluster->config().reservation_overrun);
}

bool PlanFence::admits(const Standpoint& standpoint, NodeId node) {
  const Reserved* own = standpoint.reservation;
  return !is_confined(standpoint) || own->nodes.empty() || own->has(ReservationFlag::AnyNodes) || own->holds(node);
}

const NodeLedger& PlanFence::ledger(NodeId node) const {
  // A search of the real nodes has their index to say which take work.
  const bool is_admitted = (standpoint_.reservation == nullptr || admits(standpoint_, node)) &&
                           ((is_real_ && shortlist == nullptr) || state_.takes_work(node));
  if (is_real_ && is_admitted && !timetable_.has_marks(node) && !standpoint_.user) return state_.nodes[node];
  const Hardware& make = state_.cluster->hardware(node);
  const Use use = is_admitted ? timetable_.peak(node, standpoint_, start_, end_) : Use{.is_closed = true};
  scratch_.cpus = use.is_closed ? make.cpus : static_cast<std::uint32_t>(std::min<std::int64_t>(use.cpus, make.cpus));
  scratch_.memory = use.memory;
  scratch_.devices = use.devices;
  if (is_real_) {
    scratch_.units = state_.nodes[node].units;
    scratch_.capped_cpus = state_.nodes[node].capped_cpus;
  }
  return scratch_;
}

std::optional<Resource> PlanFence::lacking_license(const Amounts& licenses) const {
  std::optional<Resource> lacking;
  state_.for_each_license(licenses, [&](Resource license, std::int64_t count) {
    if (lacking || (is_real_ && !timetable_.has_marks(license))) return;  // Then its counter has the last word.
    if (timetable_.peak(license, standpoint_, start_, end_).cpus + count > state_.license_count(license))
      lacking = license;
  });
  return lacking;
}

bool has_room(const Use& use, const NodeNeed& need, const Hardware& make) {
  return !use.is_closed && use.cpus + need.cpus <= make.cpus && use.memory + need.memory <= make.shared_memory &&
         (need.devices == 0 || std::popcount(make.all_devices & ~use.devices) >= need.devices);
}

std::variant<Placed, Blocked> place_around(const PlanFence& fence, const Evaluator& evaluator, const ClassKey& key) {
  const Demand& demand = *key.demand;
  const auto beside = [&](Gate gate) {
    // A reservation's jobs see the nodes as no other does, so each is looked at by itself.
    return key.reservation == ReservationId{} ? Blocked{{gate, key.time_limit.count()}}
                                              : Blocked{{{Gate::Kind::Planned}}};
  };
  const NodeNeed& need = demand.node_need;
  const NodeNeed shape = NodeNeed::of(need.cpus, round_down(static_cast<std::uint32_t>(need.memory)), need.devices);
  const Gate nodes{.kind = Gate::Kind::Window, .id = round_down(demand.min_nodes), .shape = shape};
  if (!fence.is_in_time()) return beside(nodes);
  if (const auto license = fence.lacking_license(demand.licenses)) {
    const NodeNeed count = NodeNeed::of(demand.licenses[evaluator.state().license_of(*license)], 0, 0);
    Blocked blocked =
        beside({.kind = Gate::Kind::Window, .id = raw(*license), .shape = count, .is_for_licenses = true});
    blocked.lacks_licenses = true;
    return blocked;
  }
  auto outcome = evaluator.place(key, &fence);
  if (const auto* blocked = std::get_if<Blocked>(&outcome); blocked != nullptr && !blocked->finding)
    return beside(nodes);
  return outcome;
}

}  // namespace trestle::engine
