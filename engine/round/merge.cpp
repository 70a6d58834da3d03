#include "engine/round/merge.h"

#include <algorithm>
#include <queue>

#include "engine/base/parallel.h"
#include "engine/jobs/evaluation.h"
#include "engine/round/starter.h"

namespace trestle::engine {
namespace {

// As many as stay in the cache between being screened and being served.
constexpr std::size_t batch_size = 128;

struct Candidate {
  Rank rank;
  TaskIndex lead = 0;     // Orders the segments of one array. It is 0 until the merge has looked.
  bool leads_on = false;  // The next class of its lot is drawn once this one has had its turn.
  Lot::Position position;
  const Lot* lot = nullptr;
  const Lot::Parked* parked = nullptr;
  std::optional<Entry> entry;  // The class's head, unless given.

  auto order() const { return std::tie(rank.standing, rank.since, rank.job, lead, rank.partition, rank.qos); }
  bool operator>(const Candidate& other) const { return order() > other.order(); }
  const QueueClass& queue_class() const { return *parked->queue_class; }
};

}  // namespace

class Merge::Pass {
 public:
  Pass(Desk& desk, Planner& planner, Preemptor& preemptor, unsigned threads)
      : desk_(desk), state_(desk.state), planner_(planner), preemptor_(preemptor), workers_(threads), starter_(desk) {}

  void run(const std::vector<QueueMail*>& offers) {
    starter_.reset();
    preemptor_.keep_promises(starter_);
    planner_.open(!offers.empty());
    leaders_.clear();
    for (const QueueMail* mail : offers) draw_leaders(*mail);
    std::ranges::sort(leaders_, {}, &Candidate::rank);
    for (std::size_t first = 0; first < leaders_.size(); first += batch_size) {
      const auto batch = std::span(leaders_).subspan(first, std::min(batch_size, leaders_.size() - first));
      warm(batch);
      screen(batch);
      for (std::size_t at = 0; at < batch.size(); ++at) {
        while (!followers_.empty() && batch[at] > followers_.top()) take_follower();
        take(batch[at], screened_[at]);
      }
    }
    while (!followers_.empty()) take_follower();
    planner_.close();
  }

  Starter& starter() { return starter_; }

 private:
  Evaluator evaluator(PartitionId partition) { return {state_, desk_.claims.nodes().index(partition), desk_.now()}; }

  std::int64_t room_at(const Gate& gate, PartitionId partition) {
    if (gate.kind != Gate::Kind::Window) return evaluator(partition).room_at(gate);
    return planner_.windows().room(gate, partition, desk_.claims.nodes().index(partition));
  }

  bool gets_through(const Candidate& candidate) {
    const Gate& gate = candidate.lot->gate();
    const QueueClass& waiting = candidate.queue_class();
    if (gate.kind != Gate::Kind::Planned) return candidate.parked->need <= room_at(gate, candidate.rank.partition);
    return planner_.has_opened_for(waiting.key, candidate.entry.value_or(waiting.head), candidate.rank);
  }

  // Room only shrinks during the merge, so a class that is passed over would not have got through later.
  std::optional<Candidate> draw(const Lot& lot, Lot::Position from, PartitionId partition) {
    const bool is_window = lot.gate().kind == Gate::Kind::Window;
    if (is_window && lot.seek(from, planner_.windows().most_room(lot.gate(), partition)) == nullptr)
      return std::nullopt;
    const Lot::Parked* parked = lot.seek(from, room_at(lot.gate(), partition));
    if (parked == nullptr) return std::nullopt;
    return Candidate{parked->rank, 0, true, from, &lot, parked};
  }

  // The first class of each lot that has room for one; and all that are new, as nothing is known of them.
  void draw_leaders(const QueueMail& mail) {
    const auto prefetch_contents = [&](const Lot* lot) {
      lot->prefetch_front();
      if (lot->gate().kind == Gate::Kind::Counter)
        prefetch(&state_.tallies[static_cast<CounterId>(lot->gate().id)].load.tres);
    };
    pipeline(mail.offer, prefetch<Lot>, prefetch_contents, [&](const Lot* lot) {
      if (lot->gate().gauge.moves_with_time()) poll_clock(desk_);
      for (auto candidate = draw(*lot, {}, mail.partition); candidate;
           candidate = draw(*lot, candidate->position.next(), mail.partition)) {
        if (leaders_.emplace_back(*candidate).leads_on = lot->gate().kind != Gate::Kind::Open; leaders_.back().leads_on)
          break;
      }
    });
  }

  void warm(std::span<const Candidate> batch) const {
    pipeline(
        batch, [](const Candidate& candidate) { prefetch(candidate.parked); },
        [&](const Candidate& candidate) {
          prefetch(&candidate.queue_class());
          state_.jobs.prefetch_slot(candidate.rank.job);
        },
        [&](const Candidate& candidate) {
          prefetch(state_.terms[candidate.queue_class().key.terms].get());
          state_.jobs.prefetch_record(candidate.rank.job);
        },
        [&](const Candidate& candidate) {
          desk_.claims.prefetch_counters(*state_.terms[candidate.queue_class().key.terms]);
          Starter::prefetch_job(*state_.jobs.find(candidate.rank.job));
        });
  }

  void screen(std::span<const Candidate> batch) {
    screened_.resize(batch.size());
    desk_.claims.nodes().index(batch.front().rank.partition);  // Now nothing below writes to what is shared.
    workers_.for_each_index(batch.size(), [&](std::size_t at) {
      screened_[at] = evaluator(batch[at].rank.partition).screen(batch[at].queue_class().key);
    });
  }

  void take_follower() {
    const Candidate candidate = followers_.top();
    followers_.pop();
    take(candidate, std::nullopt);
  }

  void take(const Candidate& candidate, const std::optional<Blocked>& screened) {
    const PartitionId partition = candidate.rank.partition;
    // If its own gate has closed again, a class stays where it is.
    if (gets_through(candidate)) screened ? park(candidate, *screened) : serve(candidate);
    if (!candidate.leads_on) return;
    if (const auto next = draw(*candidate.lot, candidate.position.next(), partition)) {
      prefetch(&next->queue_class());
      state_.jobs.prefetch_slot(next->rank.job);
      followers_.push(*next);
    }
  }

  void serve(Candidate candidate) {
    const ClassKey& key = candidate.queue_class().key;
    const Entry entry = candidate.entry.value_or(candidate.queue_class().head);
    const Evaluator judge = evaluator(candidate.rank.partition);
    // Most classes of a deep queue stop here, which spares reading their jobs.
    std::optional<Blocked> screened = judge.screen(key);
    if (screened) return park(candidate, *screened);
    const Job* job = state_.jobs.find(entry.job);
    for (bool is_screened = true; const Segment* segment = Job::find_segment(*job, entry.profile);
         is_screened = false) {
      if (job->segments.size() > 1 && candidate.lead != segment->indices.front()) {
        return follow(candidate, entry, segment->indices.front());
      }
      if (!is_screened) screened = judge.screen(key);
      if (screened) return park(candidate, *screened);
      const PlanFence fence = planner_.fence_for(key, *segment, candidate.rank);
      auto outcome = place_around(fence, judge, key);
      if (const auto* blocked = std::get_if<Blocked>(&outcome)) return park(candidate, *blocked);
      const std::size_t first = desk_.effects.started.size();
      job = &starter_.start(key, entry, std::move(std::get<Placed>(outcome)), &fence);
      planner_.note_starts(first);
      desk_.claims.nodes().index(candidate.rank.partition);
    }
    // All the entry's tasks have started, here or on another route.
    if (const auto next = candidate.queue_class().entry_after(entry)) follow(candidate, *next, 0);
  }

  void follow(Candidate candidate, const Entry& entry, TaskIndex lead) {
    candidate.entry = entry;
    const ClassKey& key = candidate.queue_class().key;
    candidate.rank = rank_of(*state_.priorities, *state_.terms[key.terms], key, entry);
    candidate.lead = lead;
    candidate.leads_on = false;
    followers_.push(candidate);
  }

  void park(const Candidate& candidate, const Blocked& blocked) {
    QueueClass& waiting = *candidate.parked->queue_class;
    // Any of a class's limits may be what keeps it from its other placements.
    const auto is_timed = [](const Check& check) { return check.gauge.moves_with_time(); };
    if (blocked.parking.gate.kind == Gate::Kind::AnyRun
            ? std::ranges::any_of(state_.terms[waiting.key.terms]->checks, is_timed)
            : blocked.finding && is_timed(*blocked.finding->check)) {
      poll_clock(desk_);
    }
    const Entry entry = candidate.entry.value_or(waiting.head);
    if (waiting.may_preempt && candidate.lot->gate().kind == Gate::Kind::Open)
      preemptor_.note_arrival(waiting.key, entry);
    const Parking parking = planner_.note_blocked(waiting, entry, candidate.rank, blocked);
    if (parking.need == candidate.parked->need && parking.gate == candidate.lot->gate()) return;
    desk_.queues.park(candidate.rank.partition, {&waiting, parking});
  }

  Desk& desk_;
  const State& state_;
  Planner& planner_;
  Preemptor& preemptor_;
  Workers workers_;
  Starter starter_;
  std::vector<Candidate> leaders_;
  std::vector<std::optional<Blocked>> screened_;
  // Later classes of the lots, and later entries of the classes, that have had a turn.
  std::priority_queue<Candidate, std::vector<Candidate>, std::greater<>> followers_;
};

Merge::Merge(Desk& desk, Planner& planner, Preemptor& preemptor, unsigned threads)
    : pass_(std::make_unique<Pass>(desk, planner, preemptor, threads)) {}
Merge::~Merge() = default;

void Merge::run(const std::vector<QueueMail*>& offers) { pass_->run(offers); }
ClaimNumber Merge::undo_from(ClaimNumber refused) { return pass_->starter().undo_from(refused); }

}  // namespace trestle::engine
