#include "engine/priority/accrual.h"

#include <map>
#include <set>
#include <unordered_map>

#include "engine/round/desk.h"

namespace trestle::engine {
namespace {

// Tasks that are free to start, and gain no age yet. The least goes first.
struct Waiter {
  Time eligible{};
  JobId job{};
  ProfileId profile{};

  auto operator<=>(const Waiter&) const = default;
};

// A counter, and a cap that some terms put on it.
using Barrier = std::pair<CounterId, std::int64_t>;

struct Holding {
  CounterId counter{};
  std::int64_t tasks = 0;
};

using Holdings = absl::InlinedVector<Holding, 6>;

std::int64_t tasks_on(CounterId counter, const Holdings& holdings) {
  const auto* holding = std::ranges::find(holdings, counter, &Holding::counter);
  return holding != holdings.end() ? holding->tasks : 0;
}

IndexSet first_tasks(const IndexSet& indices, std::int64_t count) {
  IndexSet first{.step = indices.step};
  for (const IndexRange& range : indices.ranges) {
    const std::int64_t taken = std::min<std::int64_t>(count, (range.last - range.first) / indices.step + 1);
    if (taken == 0) break;
    first.ranges.push_back({range.first, static_cast<TaskIndex>(range.first + (taken - 1) * indices.step)});
    count -= taken;
  }
  return first;
}

bool counts_alike(const Terms& left, const Terms& right) {
  return left.accrue_checks == right.accrue_checks &&
         std::ranges::equal(left.charges, right.charges, {}, &Charge::counter, &Charge::counter);
}

}  // namespace

class AccrualBook::Pages {
 public:
  explicit Pages(Desk& desk) : desk_(desk), state_(desk.state) {}

  bool review() {
    const std::size_t changes = desk_.jobs.changed().size();
    if (const bool is_stale = follow_terms(); std::exchange(is_first_, false) || is_stale) {
      start_afresh();
    } else if (has_limits_) {
      follow_jobs();
    }
    admit();
    seen_changes_ = desk_.jobs.changed().size();
    seen_starts_ = desk_.effects.started.size();
    return seen_changes_ > changes;
  }

  void close_round() { seen_changes_ = seen_starts_ = 0; }

 private:
  struct Record {
    Holdings holdings;
    std::vector<std::pair<Barrier, Waiter>> parked;
  };

  // Gives whether all must be counted anew.
  bool follow_terms() {
    bool is_stale = false;
    for (const TermsId id : desk_.queues.stirrings().changed_terms) {
      if (raw(id) >= terms_.size()) continue;
      const Terms& terms = *state_.terms[id];
      is_stale |= (has_limits_ || !terms.accrue_checks.empty()) && !counts_alike(terms, *terms_[raw(id)]);
      terms_[raw(id)] = state_.terms[id];
    }
    while (terms_.size() < state_.terms.size()) {
      terms_.push_back(state_.terms[next_id<TermsId>(terms_)]);
      is_stale |= !has_limits_ && !terms_.back()->accrue_checks.empty();
    }
    return is_stale;
  }

  void start_afresh() {
    has_limits_ = std::ranges::any_of(terms_, [](const auto& terms) { return !terms->accrue_checks.empty(); });
    records_.clear();
    lines_.clear();
    state_.accruing = decltype(state_.accruing)(state_.counters.size());
    state_.jobs.for_each([&](const Job& job) {
      count(job.id);
      call_waiters(job);
    });
  }

  void follow_jobs() {
    const auto changed = desk_.jobs.changed().subspan(seen_changes_);
    std::vector<JobId> ids(changed.begin(), changed.end());
    for (const SharedRun& run : std::span(desk_.effects.started).subspan(seen_starts_)) {
      if (ids.empty() || ids.back() != run->assignment->job) ids.push_back(run->assignment->job);
    }
    sort_and_deduplicate(ids);
    std::vector<Holdings> before;
    before.reserve(ids.size());
    for (const JobId id : ids) {
      unpark(id);
      before.push_back(count(id));
    }
    // If there is room for only some of those that an update has brought, the oldest keep their age.
    for (std::size_t at = ids.size(); at-- > 0;) {
      if (state_.jobs.find(ids[at]) == nullptr) continue;
      turn_away_intruders(ids[at], before[at]);
      call_waiters(*state_.jobs.find(ids[at]));
    }
  }

  // Brings the counters in step with the job, and gives what it held before.
  Holdings count(JobId id) {
    if (!has_limits_) return {};
    Holdings holdings;
    if (const Job* job = state_.jobs.find(id)) {
      for (const Segment& segment : job->segments) {
        if (!segment.profile->accrues_since) continue;
        const auto tasks = static_cast<std::int64_t>(segment.indices.size());
        for_each_place(*segment.profile, state_.terms, [&](const Charge& charge) {
          auto* holding = std::ranges::find(holdings, charge.counter, &Holding::counter);
          (holding != holdings.end() ? *holding : holdings.emplace_back(Holding{charge.counter})).tasks += tasks;
        });
      }
    }
    for (const auto& [counter, tasks] : holdings) state_.accruing.edit(counter) += tasks;
    Record& record = records_[id];
    record.holdings.swap(holdings);
    for (const auto& [counter, tasks] : holdings) {
      state_.accruing.edit(counter) -= tasks;
      if (tasks_on(counter, record.holdings) < tasks) freed_.push_back(counter);
    }
    if (record.holdings.empty() && record.parked.empty()) records_.erase(id);
    return holdings;
  }

  void unpark(JobId id) {
    const auto record = records_.find(id);
    if (record == records_.end()) return;
    for (const auto& [barrier, waiter] : std::exchange(record->second.parked, {})) lines_[barrier].erase(waiter);
  }

  std::int64_t room_at(const Barrier& barrier) const { return barrier.second - state_.accruing[barrier.first]; }

  template <class Visit>
  void for_each_barrier(const Profile& profile, Visit visit) const {
    for (const Route& route : profile.routes) {
      for (const Check& check : state_.terms_of(route).accrue_checks) visit(Barrier{*check.counter, check.cap});
    }
  }

  // Tasks that an update has moved under a full limit lose their age, and wait their turn.
  void turn_away_intruders(JobId id, const Holdings& before) {
    const auto record = records_.find(id);
    if (record == records_.end()) return;
    const auto intrudes = [&, holdings = record->second.holdings](const Segment& segment) {
      bool found = false;
      for_each_barrier(*segment.profile, [&](const Barrier& barrier) {
        found |= room_at(barrier) < 0 && tasks_on(barrier.first, holdings) > tasks_on(barrier.first, before);
      });
      return found && segment.profile->accrues_since;
    };
    std::vector<Segment> intruders;
    std::ranges::copy_if(state_.jobs.find(id)->segments, std::back_inserter(intruders), intrudes);
    for (const Segment& segment : intruders) set_age(*segment.profile, segment.indices, std::nullopt);
  }

  void call_waiters(const Job& job) {
    for (const Segment& segment : job.segments) {
      const Profile& profile = *segment.profile;
      if (profile.eligible && !profile.accrues_since) called_.try_emplace({*profile.eligible, job.id, profile.id});
    }
  }

  void call_next(const Barrier& barrier) {
    std::set<Waiter>& line = lines_[barrier];
    if (line.empty() || room_at(barrier) <= 0) return;
    const Waiter waiter = line.extract(line.begin()).value();
    std::erase(records_.at(waiter.job).parked, std::pair(barrier, waiter));
    called_[waiter] = barrier;
  }

  void admit() {
    sort_and_deduplicate(freed_);
    for (const CounterId counter : std::exchange(freed_, {})) {
      for (auto line = lines_.lower_bound({counter, 0}); line != lines_.end() && line->first.first == counter; ++line)
        call_next(line->first);
    }
    while (!called_.empty()) {
      const auto called = called_.extract(called_.begin());
      serve(called.key());
      if (called.mapped()) call_next(*called.mapped());
    }
  }

  void serve(const Waiter& waiter) {
    const Segment segment = *Job::find_segment(*state_.jobs.find(waiter.job), waiter.profile);
    auto room = static_cast<std::int64_t>(segment.indices.size());
    std::optional<Barrier> tightest;
    for_each_barrier(*segment.profile, [&](const Barrier& barrier) {
      if (room_at(barrier) >= room) return;
      room = room_at(barrier);
      tightest = barrier;
    });
    if (room > 0) set_age(*segment.profile, first_tasks(segment.indices, room), desk_.now());
    if (!tightest) return;
    lines_[*tightest].insert(waiter);
    records_[waiter.job].parked.emplace_back(*tightest, waiter);
  }

  void set_age(const Profile& profile, const IndexSet& indices, std::optional<Time> since) {
    const JobId id = profile.submission->id;
    auto changed = std::make_shared<Profile>(profile);
    changed->accrues_since = since;
    desk_.jobs.remove_waiting(id, profile.id, indices);
    desk_.jobs.add_waiting(id, std::move(changed), indices);
    count(id);
  }

  Desk& desk_;
  State& state_;
  bool is_first_ = true;
  bool has_limits_ = false;                          // Without any, nothing is counted.
  std::vector<std::shared_ptr<const Terms>> terms_;  // As last seen.
  std::size_t seen_changes_ = 0;
  std::size_t seen_starts_ = 0;
  std::unordered_map<JobId, Record> records_;
  std::map<Barrier, std::set<Waiter>> lines_;  // Each waiter stands at a barrier that has no room.
  std::vector<CounterId> freed_;
  std::map<Waiter, std::optional<Barrier>> called_;  // With the line that each has come from.
};

AccrualBook::AccrualBook(Desk& desk) : pages_(std::make_unique<Pages>(desk)) {}
AccrualBook::~AccrualBook() = default;

bool AccrualBook::review() { return pages_->review(); }
void AccrualBook::close_round() { pages_->close_round(); }

}  // namespace trestle::engine
