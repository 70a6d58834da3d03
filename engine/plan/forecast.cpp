#include "engine/plan/forecast.h"
#include "engine/base/lists.h"

namespace trestle::engine {

class Forecaster::Search {
 public:
  Search(Forecaster& forecaster, const ClassKey& key, const Standpoint& standpoint, std::vector<NodeId> nodes)
      : forecaster_(forecaster),
        timetable_(forecaster.timetable_),
        state_(forecaster.state_),
        demand_(*key.demand),
        time_limit_(key.time_limit),
        standpoint_(standpoint),
        nodes_(std::move(nodes)),
        openings_(nodes_.size(), {Time::min(), Time::min()}) {}

  void run(Slot& slot) && {
    const Reserved* reservation = standpoint_.reservation;
    Time start = state_.head.time;
    if (reservation != nullptr && !reservation->has(ReservationFlag::Flex))
      start = std::max(start, reservation->record.start);
    if (nodes_.size() < demand_.min_nodes) return;
    start = first_chance(start);
    if (start != Time::max() && !try_at(start, slot)) try_later(start, slot);
  }

 private:
  Minutes duration(Time start) const { return time_needed(standpoint_, time_limit_, start, state_.cluster->config()); }

  Timetable::Opening opening_of(NodeId node, Time from) const {
    const Hardware& make = state_.cluster->hardware(node);
    return timetable_.next_opening(node, standpoint_, from, duration(from), [&](const Use& use) {
      return has_room(use, demand_.node_need, make) &&
             (demand_.devices.empty() ||
              holds_least_share(
                  demand_, node, make,
                  {.cpus = static_cast<std::uint32_t>(use.cpus), .memory = use.memory, .devices = use.devices}));
    });
  }

  // The first moment at which enough nodes each have room for the least share, and the licences are free.
  Time first_chance(Time from) {
    std::vector<Time> firsts(nodes_.size());
    for (Time before = Time::min(); from != before && from != Time::max();) {
      before = from;
      for (std::size_t at = 0; at < nodes_.size(); ++at) {
        if (openings_[at].last < before) openings_[at] = opening_of(nodes_[at], before);
        firsts[at] = openings_[at].first;
        if (std::ranges::binary_search(demand_.required_nodes, nodes_[at])) from = std::max(from, firsts[at]);
      }
      const auto last_needed = firsts.begin() + (demand_.min_nodes - 1);
      std::ranges::nth_element(firsts, last_needed);
      from = std::max(from, *last_needed);
      state_.for_each_license(demand_.licenses, [&](Resource license, std::int64_t count) {
        const auto fits = [&](const Use& use) { return use.cpus + count <= state_.license_count(license); };
        if (from != Time::max()) from = timetable_.next_opening(license, standpoint_, from, duration(from), fits).first;
      });
    }
    return from;
  }

  bool try_at(Time start, Slot& slot) const {
    std::vector<NodeId> ready;
    for (std::size_t at = 0; at < nodes_.size(); ++at) {
      if (openings_[at].first <= start) ready.push_back(nodes_[at]);
    }
    PlanFence fence(timetable_, standpoint_, start, time_limit_);
    fence.shortlist = &ready;
    if (!fence.is_in_time() || fence.lacking_license(demand_.licenses)) return false;
    Grants grants = place(demand_, forecaster_.idle_view(demand_.partition, fence));
    if (grants.empty()) return false;
    slot.start = start;
    slot.end = fence.end();
    slot.grants = std::move(grants);
    slot.licenses = demand_.licenses;
    return true;
  }

  // The job needs more of some nodes than the least share. Room grows with time but for the slots, so the search
  // strides ahead through the moments at which anything is freed, and then narrows down.
  void try_later(Time from, Slot& slot) const {
    std::vector<Time> times;
    for (const NodeId node : nodes_) timetable_.list_releases(node, from, times);
    state_.for_each_license(demand_.licenses,
                            [&](Resource license, std::int64_t) { timetable_.list_releases(license, from, times); });
    sort_and_deduplicate(times);
    std::size_t low = 0;  // All before it have failed or been passed over.
    std::size_t high = 0;
    for (; low < times.size() && !try_at(times[high], slot); high = std::min(4 * high + 1, times.size() - 1))
      low = high + 1;
    while (low < high) {
      const std::size_t middle = low + (high - low) / 2;
      if (try_at(times[middle], slot)) {
        high = middle;
      } else {
        low = middle + 1;
      }
    }
  }

  Forecaster& forecaster_;
  const Timetable& timetable_;
  const State& state_;
  const Demand& demand_;
  Minutes time_limit_;
  const Standpoint& standpoint_;
  std::vector<NodeId> nodes_;
  std::vector<Timetable::Opening> openings_;
};

Forecaster::Forecaster(const Timetable& timetable)
    : timetable_(timetable),
      state_(timetable.state()),
      idle_indexes_(state_.cluster->partition_count()),
      cursors_(idle_indexes_.size()) {}

NodeView Forecaster::idle_view(PartitionId partition, const Fence& fence) {
  const Cluster& cluster = *state_.cluster;
  std::optional<NodeIndex>& index = idle_indexes_[raw(partition)];
  if (!index) {
    const std::vector<NodeId>& nodes = cluster.partition(partition).nodes;
    index.emplace(cluster.partition(partition));
    for (std::uint32_t at = 0; at < nodes.size(); ++at) index->open(at, {}, cluster.hardware(nodes[at]));
  }
  return {cluster, state_.nodes, *index, &fence};
}

std::vector<NodeId> Forecaster::pick_nodes(const Demand& demand, const Standpoint& standpoint, Effort effort,
                                           const Slot* former) {
  constexpr std::size_t spare_nodes = 6;
  const Cluster& cluster = *state_.cluster;
  const std::vector<NodeId>& members = cluster.partition(demand.partition).nodes;
  const auto is_usable = [&](NodeId node) {
    return demand.may_use(node) && state_.takes_work(node) && PlanFence::admits(standpoint, node) &&
           has_room({}, demand.node_need, cluster.hardware(node));
  };
  std::vector<std::uint32_t> positions;
  const auto add = [&](NodeId node) {
    if (const auto position = cluster.position(node, demand.partition); position && is_usable(node))
      positions.push_back(*position);
  };
  const auto width = static_cast<std::size_t>(demand.on_idle_nodes.total[node_tres]);
  const std::size_t wanted = effort == Effort::Whole ? members.size() : 2 * width + spare_nodes;
  // Samples overlap, as a node that has just been read costs little.
  std::uint32_t& cursor = cursors_[raw(demand.partition)];
  std::size_t left = demand.required_nodes.size() == demand.max_nodes ? 0 : members.size();
  for (std::uint32_t at = wanted < members.size() ? cursor : 0; left > 0 && positions.size() < wanted; --left) {
    const bool is_taken = is_usable(members[at]);
    if (is_taken) positions.push_back(at);
    at = at + 1 < members.size() ? at + 1 : 0;
    if (is_taken && positions.size() == width) cursor = at;
  }
  saw_all_ = left == 0;
  nodes_seen_ += static_cast<std::int64_t>(members.size() - left) + 100;
  std::ranges::for_each(demand.required_nodes, add);
  if (former != nullptr && !saw_all_) std::ranges::for_each(former->grants, add, &Grant::node);
  if (std::ranges::adjacent_find(positions, std::greater_equal()) != positions.end()) sort_and_deduplicate(positions);
  std::vector<NodeId> nodes(positions.size());
  std::ranges::transform(positions, nodes.begin(), [&](std::uint32_t position) { return members[position]; });
  return nodes;
}

Slot Forecaster::find(const ClassKey& key, const Standpoint& standpoint, Effort effort, const Slot* former) {
  Slot slot{standpoint.rank, standpoint.profile, standpoint.index, key.terms};
  Search(*this, key, standpoint, pick_nodes(*key.demand, standpoint, effort, former)).run(slot);
  // Counts of features, switches and the like may need other nodes than the sample has.
  return slot.grants.empty() && !saw_all_ ? find(key, standpoint, Effort::Whole) : slot;
}

bool Forecaster::is_still_free(const Slot& slot, const Standpoint& standpoint) const {
  if (slot.start < state_.head.time) return false;
  const PlanFence fence(timetable_, standpoint, slot.start, std::chrono::ceil<Minutes>(slot.end - slot.start));
  return fence.is_in_time() && !fence.lacking_license(slot.licenses) &&
         std::ranges::all_of(slot.grants, [&](const Grant& grant) {
           const Grant counts{grant.node, grant.tasks, grant.cpus, grant.memory, grant.devices};
           return state_.takes_work(grant.node) &&
                  fence.ledger(grant.node).has_room_for(counts, state_.cluster->hardware(grant.node));
         });
}

}  // namespace trestle::engine
