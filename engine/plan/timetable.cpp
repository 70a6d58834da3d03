#include "engine/plan/timetable.h"

namespace trestle::engine {
namespace {

// A job that outlasts a reservation's period meets the next occurrence, so only forecasts need any more.
constexpr int marked_occurrences = 16;

// A run that is past its time, or has been told to end, is taken to go this soon.
constexpr Seconds moment{1};

void add_to(Use& sum, const Use& part, int sign) {
  sum.cpus += part.cpus * sign;
  sum.memory += part.memory * sign;
  sum.devices = sign > 0 ? sum.devices | part.devices : sum.devices & ~part.devices;
}

}  // namespace

Standpoint Standpoint::of(const State& state, const Profile& profile, const Demand& demand, const Rank& rank,
                          TaskIndex index) {
  const Reserved* reservation =
      profile.reservation == ReservationId{} ? nullptr : find_reservation(*state.reservations, profile.reservation);
  const bool users_matter = demand.exclusive_to_user || state.has_had_sole_users;
  return {rank,
          profile.id,
          index,
          reservation,
          users_matter ? std::optional(profile.submission->origin->uid) : std::nullopt,
          demand.exclusive_to_user};
}

// Goes through one resource's future, from change to change.
class Timetable::Sweep {
 public:
  Sweep(const Timetable& timetable, Resource resource, const Standpoint& standpoint)
      : state_(timetable.state_),
        steps_(timetable.steps_),
        standpoint_(standpoint),
        file_(timetable.read_runs(resource)),
        is_node_(raw(resource) < timetable.state_.cluster->node_count()),
        is_plain_(is_node_ && !standpoint.user && standpoint.absences == nullptr),
        time_(timetable.state_.head.time),
        soon_(time_ + moment),
        node_(resource) {
    if (is_plain_) running_ = file_.total;
    for (const Ending& ending : std::span(file_.endings).first(is_plain_ ? 0 : file_.endings.size())) count(ending, 1);
    steps_ += 4;
    apply_changes();
  }

  Time time() const { return time_; }
  Use use() const {
    return {running_.cpus + kept_.cpus, running_.memory + kept_.memory, running_.devices | kept_.devices,
            closures_ > 0};
  }
  bool only_falls() const { return mark_ == file_.marks.size(); }

  Time next_time() const {
    const Time ending = ending_ < file_.endings.size() ? std::max(file_.endings[ending_].time, soon_) : Time::max();
    return only_falls() ? ending : std::min(ending, file_.marks[mark_].time);
  }

  bool advance() {
    time_ = next_time();
    if (time_ == Time::max()) return false;
    apply_changes();
    return true;
  }

  void advance_to(Time time) {
    time_ = std::max(time_, time);
    apply_changes();
  }

 private:
  void apply_changes() {
    for (; mark_ < file_.marks.size() && file_.marks[mark_].time <= time_; ++mark_, ++steps_) count(file_.marks[mark_]);
    for (; ending_ < file_.endings.size() && std::max(file_.endings[ending_].time, soon_) <= time_;
         ++ending_, ++steps_) {
      is_plain_ ? add_to(running_, file_.endings[ending_].use, -1) : count(file_.endings[ending_], -1);
    }
  }

  void count(const Ending& ending, int sign) {
    const ReservationId own = standpoint_.reservation != nullptr ? standpoint_.reservation->id : ReservationId{};
    if (ending.reservation != ReservationId{} && ending.reservation != own) return;  // Its reservation is counted.
    Use use = ending.use;
    if (standpoint_.absences != nullptr) {
      const auto absence = standpoint_.absences->find(ending.run);
      if (absence != standpoint_.absences->end() && absence->second == Absence::All) return;
      if (absence != standpoint_.absences->end() && is_node_) use.cpus = 0;
    }
    add_to(running_, use, sign);
    if (!is_node_ || !standpoint_.user) return;
    const Assignment& other = *state_.runs.find(ending.run)->assignment;
    const bool is_foreign = other.profile->submission->origin->uid != *standpoint_.user;
    if (is_foreign && (standpoint_.shares_no_node || other.is_exclusive_to_user())) closures_ += sign;
  }

  void count(const Mark& mark) {
    const int sign = mark.begins ? 1 : -1;
    if (mark.slot != nullptr ? !standpoint_.is_behind(*mark.slot) : is_open_to_it(mark)) return;
    add_to(kept_, mark.use, sign);
    if (mark.use.is_closed) closures_ += sign;
  }

  // Where reservations overlap, each serves its own jobs, unless the other is for maintenance.
  bool is_open_to_it(const Mark& mark) const {
    const Reserved* own = standpoint_.reservation;
    if (own == nullptr) return false;
    return own->id == mark.reserved->id ||
           (is_node_ && own->holds(node_) &&
            (own->has(ReservationFlag::Maintenance) || !mark.reserved->has(ReservationFlag::Maintenance)));
  }

  const State& state_;
  std::int64_t& steps_;
  const Standpoint& standpoint_;
  const File& file_;
  bool is_node_;
  bool is_plain_;
  Time time_;
  Time soon_;
  NodeId node_;
  std::size_t ending_ = 0;
  std::size_t mark_ = 0;
  Use running_;
  Use kept_;
  int closures_ = 0;
};

Timetable::Timetable(const State& state) : state_(state), files_(state.node_runs.size()), is_marked_(files_.size()) {
  read_reservations();
}

void Timetable::mark(Resource resource, Time from, Time to, Mark mark) {
  std::vector<Mark>& marks = files_[raw(resource)].marks;
  const auto order = [](const Mark& each) { return std::pair(each.time, each.begins); };
  for (const bool begins : {true, false}) {
    mark.time = begins ? from : to;
    mark.begins = begins;
    marks.insert(std::ranges::upper_bound(marks, order(mark), {}, order), mark);
  }
  is_marked_[raw(resource)] = true;
}

template <class Picks>
void Timetable::unmark(Resource resource, Picks picks) {
  std::erase_if(files_[raw(resource)].marks, picks);
  is_marked_[raw(resource)] = !files_[raw(resource)].marks.empty();
}

void Timetable::add(const Slot& slot) {
  for (const Grant& grant : slot.grants) {
    mark(grant.node, slot.start, slot.end, {.use = {grant.cpus, grant.memory, grant.devices}, .slot = &slot});
  }
  state_.for_each_license(slot.licenses, [&](Resource license, std::int64_t count) {
    mark(license, slot.start, slot.end, {.use = {count}, .slot = &slot});
  });
}

void Timetable::remove(const Slot& slot) {
  const auto is_its = [&](const Mark& mark) { return mark.slot == &slot; };
  for (const Grant& grant : slot.grants) unmark(grant.node, is_its);
  state_.for_each_license(slot.licenses, [&](Resource license, std::int64_t) { unmark(license, is_its); });
}

bool Timetable::read_reservations() {
  if (reservations_ == state_.reservations) return false;
  if (reservations_) {
    for (std::uint32_t at = 0; at < files_.size(); ++at) {
      unmark(Resource{at}, [](const Mark& mark) { return mark.slot == nullptr; });
      if (at >= state_.cluster->node_count()) forget_runs(Resource{at});
    }
  }
  reservations_ = state_.reservations;
  for (const Reserved& reserved : *reservations_) {
    std::optional<Time> start = reserved.record.start;
    for (int left = marked_occurrences; start && left > 0; --left, start = reserved.start_after(*start)) {
      const Time end = *start + reserved.record.duration;
      for (const NodeId node : reserved.nodes)
        mark(node, *start, end, {.use = {.is_closed = true}, .reserved = &reserved});
      state_.for_each_license(reserved.licenses, [&](Resource license, std::int64_t count) {
        mark(license, *start, end, {.use = {count}, .reserved = &reserved});
      });
    }
  }
  return true;
}

void Timetable::forget_runs(Resource resource) {
  File& file = files_[raw(resource)];
  file = {.marks = std::move(file.marks)};
}

Timetable::Ending Timetable::ending_of(const Run& run, Resource resource) const {
  const Assignment& assignment = *run.assignment;
  Ending ending{run.ending ? Time() : run.deadline(), run.id};
  if (run.own_notes && !run.ending) {
    ending.time = run.notes().grace_ends.value_or(run.is_suspended() ? run.start + unlimited_time : ending.time);
  }

  if (raw(resource) >= state_.cluster->node_count()) {
    const TresId license = state_.license_of(resource);
    const Reserved* reserved = find_reservation(*reservations_, assignment.profile->reservation);
    if (reserved != nullptr && reserved->licenses[license] > 0 && reserved->is_active(state_.head.time))
      ending.reservation = reserved->id;
    ending.use.cpus = assignment.tres[license];
    return ending;
  }
  const auto* grant = std::ranges::lower_bound(run.grants, resource, {}, &Grant::node);
  if (grant == run.grants.end() || grant->node != resource)
    grant = std::ranges::find(run.grants, resource, &Grant::node);  // Renumbered since.
  ending.use = {run.is_suspended() ? 0 : grant->cpus, grant->memory, grant->devices};

  return ending;
}

const Timetable::File& Timetable::read_runs(Resource resource) const {
  File& file = files_[raw(resource)];
  const std::vector<RunId>& runs = state_.node_runs[resource];
  if (!runs.empty() && runs.back() > file.last_read) {
    const auto read = [&](RunId id) {
      const Run* run = state_.runs.find(id);
      if (run == nullptr) return;
      const Ending ending = ending_of(*run, resource);
      file.endings.insert(std::ranges::upper_bound(file.endings, ending.time, {}, &Ending::time), ending);
      add_to(file.total, ending.use, 1);
      file.has_idlers |= ending.use.cpus == 0;
      steps_ += 8;
    };
    const auto prefetch_assignment = [&](RunId id) {
      if (const Run* run = state_.runs.find(id)) prefetch(&run->assignment->time_limit);
    };
    pipeline(
        std::span(std::ranges::upper_bound(runs, file.last_read), runs.end()),
        [&](RunId id) { state_.runs.prefetch_slot(id); }, [&](RunId id) { state_.runs.prefetch_record(id); },
        prefetch_assignment, read);
    file.last_read = runs.back();
  }
  // A node whose CPUs add up has lost no run.
  const std::uint64_t ends = raw(state_.head.last_run) - state_.runs.size();
  const bool adds_up = raw(resource) < state_.cluster->node_count() && !file.has_idlers &&
                       file.total.cpus == state_.nodes[resource].cpus;
  if (adds_up || (std::exchange(file.ends_read, ends) == ends && raw(resource) >= state_.cluster->node_count()))
    return file;
  steps_ += std::ssize(file.endings);
  std::erase_if(file.endings, [&](const Ending& ending) { return state_.runs.find(ending.run) == nullptr; });
  file.total = {};
  for (const Ending& ending : file.endings) add_to(file.total, ending.use, 1);
  file.has_idlers = std::ranges::any_of(file.endings, [](const Ending& ending) { return ending.use.cpus == 0; });
  return file;
}

void Timetable::for_each_slot(Resource resource, Time from, Time to, absl::FunctionRef<void(const Slot&)> visit) const {
  for (const Mark& mark : files_[raw(resource)].marks) {
    if (mark.time >= to) return;
    if (mark.begins && mark.slot != nullptr && mark.slot->end > from) visit(*mark.slot);
  }
}

Use Timetable::peak(Resource resource, const Standpoint& standpoint, Time from, Time to) const {
  Sweep sweep(*this, resource, standpoint);
  sweep.advance_to(from);
  Use most = sweep.use();
  while (!sweep.only_falls() && sweep.next_time() < to && sweep.advance()) {
    const Use use = sweep.use();
    most = {std::max(most.cpus, use.cpus), std::max(most.memory, use.memory), most.devices | use.devices,
            most.is_closed || use.is_closed};
  }
  return most;
}

Timetable::Opening Timetable::next_opening(Resource resource, const Standpoint& standpoint, Time from, Minutes duration,
                                           Test fits) const {
  Sweep sweep(*this, resource, standpoint);
  sweep.advance_to(from);
  std::optional<Time> first;
  do {
    if (fits(sweep.use())) {
      first = first.value_or(sweep.time());
      if (sweep.only_falls()) return {*first};
    } else if (first && sweep.time() - *first >= duration) {
      return {*first, sweep.time() - duration};
    } else {
      first.reset();
    }
  } while (sweep.advance());
  return {};
}

Minutes Timetable::window(Resource resource, const Standpoint& standpoint, Test fits) const {
  for (Sweep sweep(*this, resource, standpoint);; sweep.advance()) {
    if (!fits(sweep.use()))
      return std::min(std::chrono::floor<Minutes>(sweep.time() - state_.head.time), unlimited_time);
    if (sweep.only_falls()) return unlimited_time;
  }
}

void Timetable::list_releases(Resource resource, Time from, std::vector<Time>& times) const {
  const File& file = read_runs(resource);
  for (const Ending& ending : file.endings) {
    if (const Time time = std::max<Time>(ending.time, state_.head.time + moment); time > from) times.push_back(time);
  }
  for (const Mark& mark : file.marks) {
    if (!mark.begins && mark.time > from) times.push_back(mark.time);
  }
  steps_ += std::ssize(file.endings) + std::ssize(file.marks);
}

}  // namespace trestle::engine
