#include "engine/round/merge.h"

#include <algorithm>
#include <queue>

#include "engine/base/parallel.h"
#include "engine/jobs/evaluation.h"
#include "engine/round/starter.h"

namespace trestle::engine {
namespace {

// Candidates are drawn before those ahead of them have taken their room, so a larger batch wastes more.
constexpr std::size_t batch_size = 256;
constexpr Seconds clock_poll_interval{5};

struct Cursor {
  Rank rank;
  const Lot* lot;
  Lot::Position position;

  bool operator>(const Cursor& other) const { return rank > other.rank; }
};

struct Candidate {
  Rank rank;
  TaskIndex lead = 0;  // Orders the segments of one array. It is 0 until the merge has looked.
  Entry entry;
  QueueClass* queue_class;
  const Lot* lot;
  std::int64_t need;

  auto order() const { return std::tie(rank.standing, rank.job, lead, rank.partition, rank.qos); }
  bool operator>(const Candidate& other) const { return order() > other.order(); }
};

template <class T>
using MinHeap = std::priority_queue<T, std::vector<T>, std::greater<>>;

}  // namespace

class Merge::Pass {
 public:
  Pass(Desk& desk, unsigned threads) : desk_(desk), workers_(threads), starter_(desk) {}

  void run(const std::vector<QueueMail*>& offers) {
    starter_.reset();
    for (const QueueMail* mail : offers) {
      for (const Lot* lot : mail->offer) advance({{.partition = mail->partition}, lot});
    }
    while (!cursors_.empty()) {
      draw_batch();
      screen_batch();
      for (std::size_t at = 0; at < batch_.size(); ++at) {
        while (!followers_.empty() && batch_[at] > followers_.top()) serve_follower();
        if (screened_[at]) {
          park(batch_[at], *screened_[at]);
        } else {
          serve(batch_[at]);
        }
      }
    }
    while (!followers_.empty()) serve_follower();
  }

  Starter& starter() { return starter_; }

 private:
  Evaluator evaluator(PartitionId partition) { return {desk_.state, desk_.claims.index(partition), desk_.now()}; }

  const Lot::Parked* seek(Cursor& cursor) {
    const Gate& gate = cursor.lot->gate();
    if (gate.gauge.moves_with_time()) poll_clock();
    return cursor.lot->seek(cursor.position, evaluator(cursor.rank.partition).room_at(gate));
  }

  void advance(Cursor cursor) {
    if (const Lot::Parked* parked = seek(cursor)) cursors_.push({parked->rank, cursor.lot, cursor.position});
  }

  // Room only shrinks during the merge, so a class that a cursor passes over would not have got through.
  void draw_batch() {
    batch_.clear();
    while (batch_.size() < batch_size && !cursors_.empty()) {
      Cursor cursor = cursors_.top();
      cursors_.pop();
      const Lot::Parked* parked = seek(cursor);
      if (parked == nullptr) continue;
      if (parked->rank == cursor.rank) {
        batch_.push_back({parked->rank, 0, {}, parked->queue_class, cursor.lot, parked->need});
        ++cursor.position.offset;
      }
      advance(cursor);
    }
  }

  void screen_batch() {
    screened_.resize(batch_.size());
    // Drawing has brought the indexes up to date, so nothing here writes to what is shared.
    workers_.for_each_index(batch_.size(), [&](std::size_t at) {
      Candidate& candidate = batch_[at];
      screened_[at] = evaluator(candidate.rank.partition).screen(key_of(*candidate.queue_class));
      if (!screened_[at]) candidate.entry = head_of(*candidate.queue_class);
    });
  }

  void serve_follower() {
    const Candidate candidate = followers_.top();
    followers_.pop();
    serve(candidate);
  }

  void serve(Candidate candidate) {
    const ClassKey& key = key_of(*candidate.queue_class);
    const JobId id = candidate.entry.job;
    while (true) {
      const Job& job = *desk_.state.jobs.find(id);
      const Segment* segment = Job::find_segment(job, candidate.entry.profile);
      if (segment == nullptr) return follow(candidate);  // All its tasks have started, here or on another route.
      if (job.segments.size() > 1 && candidate.lead != segment->indices.front()) {
        candidate.lead = segment->indices.front();
        return followers_.push(candidate);
      }
      const Evaluator judge = evaluator(candidate.rank.partition);
      if (const auto blocked = judge.screen(key)) return park(candidate, *blocked);
      auto outcome = judge.place(key);
      if (const auto* blocked = std::get_if<Blocked>(&outcome)) return park(candidate, *blocked);
      starter_.start(key, candidate.entry, std::move(std::get<Placed>(outcome)));
    }
  }

  void follow(Candidate candidate) {
    const auto next = entry_after(*candidate.queue_class, candidate.entry);
    if (!next) return;
    candidate.entry = *next;
    candidate.rank.job = next->job;
    candidate.lead = 0;
    followers_.push(candidate);
  }

  void park(const Candidate& candidate, const Blocked& blocked) {
    if (blocked.finding && blocked.finding->check->gauge.moves_with_time()) poll_clock();
    if (blocked.parking.need == candidate.need && blocked.parking.gate == candidate.lot->gate()) return;
    desk_.queues.park(candidate.rank.partition, {candidate.queue_class, blocked.parking});
  }

  void poll_clock() { desk_.timers.wake_queues_at(desk_.now() + clock_poll_interval); }

  Desk& desk_;
  Workers workers_;
  Starter starter_;
  MinHeap<Cursor> cursors_;
  MinHeap<Candidate> followers_;  // Later entries of the classes already drawn.
  std::vector<Candidate> batch_;
  std::vector<std::optional<Blocked>> screened_;
};

Merge::Merge(Desk& desk, unsigned threads) : pass_(std::make_unique<Pass>(desk, threads)) {}
Merge::~Merge() = default;

void Merge::run(const std::vector<QueueMail*>& offers) { pass_->run(offers); }
ClaimNumber Merge::undo_from(ClaimNumber refused) { return pass_->starter().undo_from(refused); }

}  // namespace trestle::engine
