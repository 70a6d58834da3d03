#include "engine/round/planner.h"

namespace trestle::engine {
namespace {

// However many jobs wait elsewhere, the first few of each partition are protected.
constexpr std::uint32_t least_per_partition = 10;
// So that one array does not fill the plan.
constexpr std::int64_t most_tasks_per_array = 20;

}  // namespace

void poll_clock(Desk& desk) {
  constexpr Seconds interval{5};
  desk.timers.wake_queues_at(desk.now() + interval);
}

Planner::Planner(Desk& desk) : desk_(desk), state_(desk.state) {}

void Planner::prepare() {
  has_freed_promise_ = false;
  const std::vector<SharedRun>& changed = desk_.effects.changed_runs;
  for (const SharedRun& run : std::span(changed).subspan(std::exchange(changed_runs_read_, changed.size()))) {
    state_.for_each_resource(*run, [&](Resource resource) {
      timetable_.forget_runs(resource);
      book_.doubt(resource);
      if (timetable_.has_marks(resource) || !book_.empty()) desk_.queues.stir(resource);
    });
  }
  if (timetable_.read_reservations()) {
    book_.doubt_all();
    desk_.queues.stir_all_nodes();
  }
  if (std::exchange(epoch_, state_.priorities->number) != state_.priorities->number) {
    book_.rank_anew();
    desk_.queues.stir_all_nodes();
  }
  hold_for_suspended_runs();
}

void Planner::end_round() {
  changed_runs_read_ = 0;
  if (std::exchange(has_changed_, false)) {
    Plan plan{book_.slots(), promises_};
    for (const auto& [run, slot] : holds_) plan.slots.push_back(slot);
    desk_.state.plan = std::make_shared<const Plan>(std::move(plan));
  }
}

std::optional<Time> Planner::timer() const {
  return book_.has_work() ? std::optional(desk_.now() + Credit::pause) : std::nullopt;
}

void Planner::start_afresh() {
  for (std::uint32_t at = 0; at < state_.node_runs.size(); ++at) timetable_.forget_runs(Resource{at});
  book_.doubt_all();
}

void Planner::pin(const Slot& slot) {
  for (const Grant& grant : slot.grants) book_.doubt(grant.node);
  state_.for_each_license(slot.licenses, [&](Resource license, std::int64_t) { book_.doubt(license); });
  timetable_.add(slot);
  has_changed_ = true;
}

void Planner::unpin(const Slot& slot) {
  timetable_.remove(slot);
  for (const Grant& grant : slot.grants) desk_.queues.stir(grant.node);
  state_.for_each_license(slot.licenses, [&](Resource license, std::int64_t) { desk_.queues.stir(license); });
  has_changed_ = true;
}

void Planner::add(const Promise& promise) {
  pin(*promises_.emplace_back(promise).slot);
  ++promised_tasks_[promise.entry];
}

void Planner::remove(const Promise& promise) {
  unpin(*promise.slot);
  has_freed_promise_ = true;
  if (--promised_tasks_[promise.entry] == 0) promised_tasks_.erase(promise.entry);
  promises_.erase(std::ranges::find(promises_, promise.slot, &Promise::slot));
}

std::int64_t Planner::promised_tasks(const Entry& entry) const {
  const auto place = promised_tasks_.find(entry);
  return place != promised_tasks_.end() ? place->second : 0;
}

// A run that waits to go on has the CPUs of its nodes before any job of its priority.
void Planner::hold_for_suspended_runs() {
  std::erase_if(holds_, [&](const auto& hold) {
    const bool is_over = !std::ranges::binary_search(desk_.resuming, hold.first);
    if (is_over) unpin(*hold.second);
    return is_over;
  });
  for (const RunId id : desk_.resuming) {
    if (holds_.contains(id)) continue;
    const Run& run = *state_.runs.find(id);
    const Profile& profile = *run.assignment->profile;
    const Route& route = profile.routes[run.assignment->route];
    Slot slot{.end = desk_.now() + unlimited_time};
    slot.rank = {route.demand ? rank_of(state_, *state_.jobs.find(run.assignment->job), profile, route).standing : 1,
                 Time::min()};
    for (const Grant& grant : run.grants) slot.grants.push_back({grant.node, grant.tasks, grant.cpus});
    pin(*(holds_[id] = std::make_shared<const Slot>(std::move(slot))));
  }
}

// A node that ceases to take work is reported as one that gains room is.
void Planner::doubt_closed_nodes() {
  const auto review = [&](NodeId node) {
    if (timetable_.has_marks(node) && !state_.takes_work(node)) book_.doubt(node);
  };
  if (const auto& opened = desk_.queues.opened()) return void(std::ranges::for_each(*opened, review));
  for (std::uint32_t node = 0; node < state_.cluster->node_count(); ++node) review(NodeId{node});
}

void Planner::open(bool has_offers) {
  const auto& opened = desk_.queues.opened();
  windows_.begin_merge(opened);
  is_walking_ = has_offers || (book_.has_work() && desk_.effects.started.empty());
  if (!is_walking_) return;
  has_changed_ = true;
  doubt_closed_nodes();
  book_.begin_walk(!opened || !opened->empty());
  handled_.clear();
  protected_elsewhere_.clear();
  visited_.assign(state_.cluster->partition_count(), 0);
  visited_in_all_ = protected_in_all_ = 0;
  last_run_at_first_visit_.reset();
  for (const QueueMail& mail : desk_.queues.mail()) {
    if (mail.line == nullptr) continue;
    for (const Lot* lot : *mail.line) line_.add(*lot);
  }
}

PlanFence Planner::fence_for(const ClassKey& key, const Segment& segment, const Rank& rank) {
  walk_to(rank);
  return {timetable_, Standpoint::of(state_, *segment.profile, *key.demand, rank, segment.indices.front()), desk_.now(),
          key.time_limit};
}

bool Planner::has_opened_for(const ClassKey& key, const Entry& entry, const Rank& rank) const {
  if (!windows_.has_opened_for(*key.demand)) return false;
  const Segment* segment = state_.find_segment(entry);
  if (segment == nullptr) return true;
  const PlanFence fence(timetable_,
                        Standpoint::of(state_, *segment->profile, *key.demand, rank, segment->indices.front()),
                        desk_.now(), key.time_limit);
  return windows_.has_opened_for(*key.demand, &fence);
}

void Planner::note_starts(std::size_t first) {
  if (book_.empty()) return;
  for (const SharedRun& run : std::span(desk_.effects.started).subspan(first)) book_.note_start(*run);
}

Parking Planner::note_blocked(QueueClass& queue_class, const Entry& entry, const Rank& rank, const Blocked& blocked) {
  const Gate& gate = blocked.parking.gate;
  const Gate& former = queue_class.lot->gate();
  if (former.kind == Gate::Kind::Window) windows_.doubt(former, rank.partition);
  if (is_full(rank.partition)) return blocked.parking;
  if (former.is_in_line()) handled_.insert(&queue_class);
  if (!gate.is_in_line()) return blocked.parking;
  const bool stays = gate.kind == Gate::Kind::Window && former.kind == Gate::Kind::Planned;
  line_.add({.rank = rank,
             .queue_class = &queue_class,
             .entry = entry,
             .is_at_a_window = gate.kind == Gate::Kind::Window && !stays});
  return stays ? Parking{former} : blocked.parking;
}

// Jobs for which nothing is kept count half, so that they neither crowd out the others nor lengthen the walk for ever.
bool Planner::is_full(PartitionId partition) const {
  const std::uint32_t most = desk_.config().protected_jobs;
  return (protected_in_all_ >= most || visited_in_all_ / 2 >= most) &&
         visited_[raw(partition)] >= std::min(most, least_per_partition);
}

void Planner::walk_to(const Rank& rank) {
  while (!line_.empty() && line_.front().rank < rank) {
    const bool has_space = !is_full(line_.front().rank.partition);
    const Line::Place place = line_.pop(has_space);
    if (has_space && (place.lot == nullptr || !handled_.contains(place.queue_class))) visit(place);
  }
}

std::optional<Blocked> Planner::find_limit(const ClassKey& key) const {
  static const NodeIndex no_nodes(1);
  auto blocked = Evaluator(state_, no_nodes, desk_.now()).screen(key);
  return blocked->parking.gate.is_in_line() ? std::nullopt : blocked;
}

// No more of a class's tasks get slots than its limits would let run together.
std::int64_t Planner::most_tasks(const ClassKey& key, const Job& job) const {
  const Ask ask = Ask::unplaced(*key.demand, key.time_limit, key.waives_time_caps);
  const Judge judge(*state_.terms[key.terms], &state_.tallies, desk_.now(), state_.promised.get());
  const std::int64_t most = std::max<std::int64_t>(judge.runs_that_pass(ask), 1);
  return key.throttle > 0 ? std::min<std::int64_t>(most, key.throttle - job.running) : most;
}

void Planner::visit(const Line::Place& place) {
  const ClassKey& key = place.queue_class->key;
  const PartitionId partition = place.rank.partition;

  if (const auto limit = place.tasks_before == 0 ? find_limit(key) : std::nullopt) {
    if (limit->finding && limit->finding->check->gauge.moves_with_time()) poll_clock(desk_);
    return desk_.queues.park(partition, {place.queue_class, limit->parking});
  }
  const Segment* segment = state_.find_segment(place.entry);
  if (segment == nullptr) return line_.add_next_of_class(place, 0);
  if (place.is_at_a_window && place.tasks_before == 0)
    desk_.queues.park(partition, {place.queue_class, {{Gate::Kind::Planned}}});
  last_run_at_first_visit_ = last_run_at_first_visit_.value_or(state_.head.last_run);

  const Profile& profile = *segment->profile;
  const bool is_alone = place.tasks_before == 0 && segment->indices.front() == segment->indices.back();
  const std::int64_t room = is_alone ? 1 : most_tasks(key, *state_.jobs.find(place.entry.job)) - place.tasks_before;
  if (room <= 0) return;
  const bool has_routes = profile.routes.size() > 1;
  const bool is_protected = has_routes && protected_elsewhere_.contains(profile.id);
  const std::int64_t promised = promised_tasks(place.entry);
  std::int64_t tasks = 0;
  for (const IndexRange& range : segment->indices.ranges) {
    const auto goes_on = [&] { return tasks < std::min(room, most_tasks_per_array) && !is_full(partition); };
    for (TaskIndex index = range.first; index <= range.last && goes_on(); index += segment->indices.step) {
      ++visited_[raw(partition)];
      ++visited_in_all_;
      if (++tasks <= promised || is_protected) continue;
      if (!book_.confirm(key, place.entry, segment->profile,
                         Standpoint::of(state_, profile, *key.demand, place.rank, index)))
        continue;
      ++protected_in_all_;
      if (has_routes) protected_elsewhere_.insert(profile.id);
    }
    if (!goes_on()) break;
  }
  line_.add_next_of_class(place, tasks);
}

void Planner::close() {
  if (!is_walking_) return;
  walk_to(Standpoint::last().rank);
  line_.clear();
  // A start further down may have used up a limit of a job that has a slot.
  const bool may_be_stale = last_run_at_first_visit_ != state_.head.last_run;
  book_.end_walk([&](const ClassKey& key) { return !may_be_stale || !find_limit(key); });
}

}  // namespace trestle::engine
