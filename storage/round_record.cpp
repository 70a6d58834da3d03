#include "storage/round_record.h"

#include "trestle/detail/codec.h"

namespace trestle::storage {
namespace {

using namespace engine;

constexpr std::size_t usual_record_bytes = 80;

class RoundRecord {
 public:
  RoundRecord(const Effects& effects, const Records& records, Backlog& backlog, Endings& endings)
      : effects_(effects), sequence_(effects.head.sequence), records_(records), backlog_(backlog), endings_(endings) {}

  Batch write(const State* checkpoint) && {
    put(key_of(Table::Head), effects_.head);
    add_policy();
    add_upkeep();
    for (const Incarnation& each : effects_.incarnations) put(named_key(Table::Incarnations, each.node), each);
    for (const auto& [key, bytes] : effects_.payloads) batch_.push_back({payload_key(key), bytes});
    add_packs(Table::Profiles, effects_.profiles, [&](const auto& profile) { return records_.store(profile); });
    add_packs(Table::Assignments, effects_.assignments,
              [&](const auto& assignment) { return records_.store(*assignment); });
    add_log();
    add_history();
    add_receipts();
    if (checkpoint != nullptr) add_checkpoint(*checkpoint);
    return std::move(batch_);
  }

 private:
  std::string& open(std::string key, std::size_t records = 1) {
    std::string& value = *batch_.emplace_back(Write{std::move(key), std::string()}).value;
    value.reserve(records * usual_record_bytes);
    return value;
  }

  template <class Record>
  void put(std::string key, const Record& record) {
    codec::encode(record, open(std::move(key)));
  }

  void add_policy() {
    for (const Transaction& each : effects_.transactions) put(key_of(Table::Transactions, each.id), each);
    for (const std::string& name : effects_.lapsed_partitions) batch_.push_back({named_key(Table::Partitions, name)});
    for (const PartitionChange& change : effects_.partitions)
      put(named_key(Table::Partitions, change.changed.name), change);
    for (const auto& change : effects_.policy.qos) {
      put(key_of(Table::Qos, raw(change.key)), change);
      if (change.record) batch_.push_back({key_of(Table::QosNames, raw(change.key)), change.record->name});
    }
    for (const auto& change : effects_.policy.associations) put(key_of(Table::Associations, raw(change.key)), change);
    for (const auto& [name, user] : effects_.policy.users) {
      batch_.push_back({named_key(Table::Users, name), user ? std::optional(codec::encode(*user)) : std::nullopt});
    }
  }

  void add_upkeep() {
    for (const NodeChange& change : effects_.node_notes) {
      batch_.push_back({named_key(Table::NodeNotes, change.node)});
      if (change.note != change.configured) batch_.back().value = codec::encode(change);
    }
    for (const ReservationChange& change : effects_.reservations) {
      batch_.push_back({key_of(Table::Reservations, raw(change.id))});
      if (change.record) batch_.back().value = codec::encode(change);
    }
  }

  template <class Items, class Convert>
  void add_packs(Table table, const Items& items, Convert convert) {
    for (std::size_t at = 0; at < items.size(); ++at) {
      if (at % records_per_pack == 0)
        open(key_of(table, raw(items[at]->id)), std::min(items.size() - at, records_per_pack));
      codec::encode_item(1, convert(items[at]), *batch_.back().value);
    }
  }

  void add_log() {
    const std::size_t count = effects_.changed_runs.size() + effects_.started.size() + effects_.jobs.size();
    backlog_.logged_records += count + effects_.ended.size();
    if (count == 0) return;
    backlog_.logged_rounds.push_back(sequence_);
    std::string& log = open(key_of(Table::Log, sequence_), count);
    for (const auto* runs : {&effects_.changed_runs, &effects_.started}) {
      pipeline(
          *runs, [](const SharedRun& run) { prefetch(run.get()); },
          [](const SharedRun& run) { prefetch(run->assignment.get()); },
          [&](const SharedRun& run) {
            codec::encode_item(Page::Runs, records_.store(*run), log);
            note_change(*run);
          });
    }
    for (const auto& [id, job] : effects_.jobs) {
      codec::encode_item(Page::Jobs, job ? Records::store(*job) : StoredJob{id}, log);
      backlog_.changed_job_pages.add(id);
    }
  }

  void note_change(const Run& run) {
    backlog_.changed_run_pages.add(run.id);
    backlog_.changed_job_pages.add(run.assignment->job);
  }

  void add_history() {
    const std::size_t count = effects_.ended.size() + effects_.dropped.size() + effects_.finished_arrays.size();
    endings_.reserve(count);
    std::size_t written = 0;
    const auto add = [&](HistoryChunk::Field field, const auto& record) {
      if (written % records_per_chunk == 0) {
        std::string& chunk = open(key_of(Table::History, sequence_, written / records_per_chunk),
                                  std::min(count - written, records_per_chunk));
        codec::encode_item(HistoryChunk::RoundTime, effects_.head.time, chunk);
        codec::encode_item(HistoryChunk::LastJob, effects_.head.last_job, chunk);
      }
      endings_.add(record, static_cast<std::uint32_t>(written++ / records_per_chunk));
      codec::encode_item(field, record, *batch_.back().value);
    };
    pipeline(
        effects_.ended, [](const EndedRun& ended) { prefetch(ended.run.get()); },
        [](const EndedRun& ended) { prefetch(ended.run->assignment.get()); },
        [&](const EndedRun& ended) {
          StoredEnd end = records_.store(ended);
          if (auto stranded = backlog_.stranded_grants.extract(end.run.id))
            end.run.grants = std::move(stranded.mapped());
          add(HistoryChunk::Ends, end);
          note_change(*ended.run);
        });
    for (const DroppedTasks& dropped : effects_.dropped) {
      add(HistoryChunk::Drops, StoredDrop{dropped.profile->submission->id,
                                          {dropped.profile->id, dropped.indices},
                                          dropped.state,
                                          dropped.cancelled_by,
                                          dropped.profile->submission->array.has_value()});
    }
    for (const Outcome& array : effects_.finished_arrays) {
      add(HistoryChunk::Arrays, StoredArray{array.profile->submission->id, array.profile->id, array.notes});
    }
  }

  void add_receipts() {
    auto& rounds = backlog_.receipt_rounds;
    for (; !rounds.empty() && rounds.front().second + token_lifetime < effects_.head.time; rounds.pop_front()) {
      batch_.push_back({key_of(Table::Receipts, rounds.front().first)});
    }
    if (effects_.receipts.empty()) return;
    rounds.emplace_back(sequence_, effects_.head.time);
    std::string& value = open(key_of(Table::Receipts, sequence_));
    for (const Receipt& receipt : effects_.receipts) codec::encode_item(1, receipt, value);
  }

  template <class Id, class Record, class Convert>
  void add_pages(Table table, Page::Field field, const PageSet& changed, const CowMap<Id, Record>& live,
                 Convert convert) {
    for (const std::uint64_t page : changed.pages()) {
      std::string value;
      live.visit_from(Id{page * ids_per_page}, [&](const Record& record) {
        const bool is_on_page = raw(record.id) / ids_per_page == page;
        if (is_on_page) codec::encode_item(field, convert(record), value);
        return is_on_page;
      });
      batch_.push_back({key_of(table, page), value.empty() ? std::nullopt : std::optional(std::move(value))});
    }
  }

  void add_checkpoint(const State& state) {
    add_pages(Table::JobPages, Page::Jobs, backlog_.changed_job_pages, state.jobs,
              [](const Job& job) { return Records::store(job); });
    add_pages(Table::RunPages, Page::Runs, backlog_.changed_run_pages, state.runs,
              [&](const Run& run) { return records_.store(run); });
    for (const std::uint64_t round : backlog_.logged_rounds) batch_.push_back({key_of(Table::Log, round)});
    backlog_ = {.receipt_rounds = std::move(backlog_.receipt_rounds),
                .stranded_grants = std::move(backlog_.stranded_grants)};

    Checkpoint checkpoint{sequence_, state.head.time};
    state.counters.for_each([&](CounterId id, const Counter& counter) {
      if (!counter.tracking.usage) return;
      StoredUsage usage = records_.store(counter.key.owner, state.tallies[id], state.head.time);
      if (usage.wall_seconds != 0 || !usage.tres_seconds.empty()) checkpoint.usage.push_back(std::move(usage));
    });
    put(key_of(Table::Checkpoint), checkpoint);
  }

  const Effects& effects_;
  std::uint64_t sequence_;
  const Records& records_;
  Backlog& backlog_;
  Endings& endings_;
  Batch batch_;
};

}  // namespace

Batch record_round(const Effects& effects, const State* checkpoint, const Records& records, Backlog& backlog,
                   Endings& endings) {
  return RoundRecord(effects, records, backlog, endings).write(checkpoint);
}

}  // namespace trestle::storage
