#include "storage/recovery.h"

#include <absl/container/btree_map.h>

#include <algorithm>

#include "engine/jobs/array_notes.h"
#include "storage/reader.h"

namespace trestle::storage {
namespace {

using namespace engine;

class Recovery {
 public:
  Recovery(const Store& store, const Records& records, Backlog& backlog)
      : store_(store), records_(records), backlog_(backlog), archive_(store, records) {}

  Restored run() && {
    restored_.head = read_single<Head>(store_, Table::Head);
    read_small_tables();
    // The first round writes all of these. To go on without one would found a new state over the old.
    const bool is_founded = restored_.head.sequence > 0;
    if (is_founded == restored_.policy.qos.empty()) report_damage(key_of(is_founded ? Table::Qos : Table::Head));
    for (const Table table : {Table::Version, Table::Names, Table::Checkpoint}) {
      if (is_founded && !unwrap(store_.get(key_of(table)))) report_damage(key_of(table));
    }
    const auto checkpoint = read_single<Checkpoint>(store_, Table::Checkpoint);
    restored_.checkpoint_time = checkpoint.time;
    for (const StoredUsage& usage : checkpoint.usage) restored_.usage.push_back(records_.load(usage, checkpoint.time));

    for (const Table table : {Table::JobPages, Table::RunPages}) {
      read_each<Page>(store_, key_of(table), [&](std::string_view, Page page) { apply(std::move(page)); });
    }
    read_each<Page>(store_, key_of(Table::Log, checkpoint.sequence + 1),
                    [&](std::string_view key, Page page) { replay(key, std::move(page)); });
    read_each<HistoryChunk>(store_, key_of(Table::History, checkpoint.sequence + 1),
                            [&](std::string_view, const HistoryChunk& chunk) {
                              for (const StoredEnd& end : chunk.ends) replay(end);
                              for (const StoredDrop& drop : chunk.drops) replay(drop);
                            });
    make_live_records();
    std::move(archive_).hand_over(restored_);
    return std::move(restored_);
  }

 private:
  template <class Record>
  void read_list(Table table, std::vector<Record>& list) {
    read_each<Record>(store_, key_of(table),
                      [&](std::string_view, Record record) { list.push_back(std::move(record)); });
  }

  void read_small_tables() {
    read_list(Table::Qos, restored_.policy.qos);
    read_list(Table::Associations, restored_.policy.associations);
    read_list(Table::Partitions, restored_.partitions);
    read_list(Table::Incarnations, restored_.incarnations);
    read_list(Table::NodeNotes, restored_.node_notes);
    read_list(Table::Reservations, restored_.reservations);
    unwrap(store_.scan(key_of(Table::Payloads), Store::Direction::Forward, [&](std::string_view key, std::string_view) {
      if (key.size() != payload_key({}).size()) report_damage(key);
      restored_.payloads.push_back(
          {static_cast<Uid>(first_number(key)), first_number(key.substr(8)), first_number(key.substr(16))});
      return true;
    }));
    read_each<User>(store_, key_of(Table::Users),
                    [&](std::string_view, const User& user) { restored_.policy.users.push_back({user.name, user}); });
    read_each<StoredReceipts>(store_, key_of(Table::Receipts), [&](std::string_view key, StoredReceipts round) {
      if (round.receipts.empty()) report_damage(key);
      backlog_.receipt_rounds.emplace_back(first_number(key), round.receipts.front().time);
      std::ranges::move(round.receipts, std::back_inserter(restored_.receipts));
    });
  }

  void apply(Page page) {
    for (StoredRun& run : page.runs) runs_.insert_or_assign(runs_.end(), run.id, std::move(run));
    for (StoredJob& job : page.jobs) jobs_.insert_or_assign(jobs_.end(), job.id, std::move(job));
  }

  void replay(std::string_view key, Page page) {
    backlog_.logged_rounds.push_back(first_number(key));
    for (const StoredRun& run : page.runs) {
      note_change(run);
      const auto job = jobs_.find(run.job);
      if (job == jobs_.end()) continue;  // It was submitted in this round.
      for (StoredSegment& segment : job->second.segments) {
        IndexSet& indices = segment.indices;
        if (!indices.empty() && indices.front() == run.index) {
          indices.pop_front();
        } else if (indices.contains(run.index)) {
          indices = indices.without(IndexSet::of(run.index, run.index));
        }
      }
    }
    for (const StoredJob& job : page.jobs) backlog_.changed_job_pages.add(job.id);
    apply(std::move(page));
  }

  void replay(const StoredEnd& end) {
    note_change(end.run);
    runs_.erase(end.run.id);
    const EndedRun& ended =
        restored_.ended_since_checkpoint.emplace_back(records_.load(end, archive_.assignment(end.run.assignment)));
    const Submission& submission = *ended.run->assignment->profile->submission;
    if (!submission.array || end.is_requeued || !jobs_.contains(submission.id)) return;
    if (end.state == JobState::Completed) {
      forget_failures(notes_of(submission.id), one_index(submission, end.run.index));
    } else {
      note_failure(notes_of(submission.id), *submission.array, end.run.index, ended.status());
    }
  }

  void replay(const StoredDrop& drop) {
    const auto job = jobs_.find(drop.job);
    if (job != jobs_.end() && job->second.notes) note_failures(notes_of(drop.job), drop.tasks.indices);
  }

  // Ends change an array's notes without logging the job, so they are brought up to date from history.
  std::shared_ptr<ArrayNotes>& notes_of(JobId job) {
    const auto [place, is_new] = notes_.try_emplace(job);
    if (is_new && jobs_[job].notes) place->second = std::make_shared<ArrayNotes>(*jobs_[job].notes);
    return place->second;
  }

  void note_change(const StoredRun& run) {
    backlog_.changed_run_pages.add(run.id);
    backlog_.changed_job_pages.add(run.job);
  }

  void make_live_records() {
    absl::btree_map<JobId, std::shared_ptr<const Submission>> running;
    for (const auto& [id, stored] : runs_) {
      const auto& run = restored_.runs.emplace_back(
          std::make_shared<Run>(records_.load(stored, archive_.assignment(stored.assignment))));
      if (run->grants.size() < stored.grants.size()) {
        restored_.stranded_runs.push_back(id);
        backlog_.stranded_grants.emplace(id, stored.grants);
      }
      if (!jobs_.contains(stored.job)) report_damage(key_of(Table::JobPages, raw(stored.job) / ids_per_page));
      const auto& submission = running.try_emplace(stored.job, run->assignment->profile->submission).first->second;
      if (submission->array) forget_failures(notes_of(stored.job), one_index(*submission, stored.index));
    }
    for (auto& [id, stored] : jobs_) {
      Job job{id, stored.throttle};
      for (StoredSegment& segment : stored.segments) {
        if (!segment.indices.empty())
          job.segments.push_back({archive_.profile(segment.profile), std::move(segment.indices)});
      }
      if (job.segments.empty() && !running.contains(id)) continue;
      job.submission = job.segments.empty() ? running[id] : job.segments.front().profile->submission;
      if (job.submission->array) job.notes = std::move(notes_of(id));
      for (const Segment& segment : job.segments) forget_failures(job.notes, segment.indices);
      restored_.jobs.push_back(std::move(job));
    }
  }

  const Store& store_;
  const Records& records_;
  Backlog& backlog_;
  Archive archive_;
  absl::btree_map<JobId, StoredJob> jobs_;
  absl::btree_map<RunId, StoredRun> runs_;
  absl::btree_map<JobId, std::shared_ptr<ArrayNotes>> notes_;
  Restored restored_;
};

}  // namespace

Result<Restored> recover(const Store& store, const Records& records, Backlog& backlog) {
  return guarded([&] { return Recovery(store, records, backlog).run(); });
}

}  // namespace trestle::storage
