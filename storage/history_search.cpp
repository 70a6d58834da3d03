#include "storage/history_search.h"

#include <limits>
#include <ranges>

#include "engine/base/lists.h"
#include "storage/reader.h"

namespace trestle::storage {
namespace {

using namespace engine;

// A long search forgets the profiles that it has read, once they take this much.
constexpr std::size_t max_archive_bytes = 32 << 20;

// Visits the chunks from the latest back, for as long as `visit` returns true.
template <class Visit>
void read_chunks(const Store& store, HistoryIndex::Chunks chunks, std::uint64_t last_sequence, Visit visit) {
  sort_and_deduplicate(chunks);
  for (const ChunkName& name : std::views::reverse(chunks)) {
    if (name.round > last_sequence) continue;
    const std::string key = key_of(Table::History, name.round, name.number);
    const std::optional<std::string> bytes = unwrap(store.get(key));
    if (!bytes) report_damage(key);
    if (!visit(name, decode<HistoryChunk>(key, *bytes))) return;
  }
}

class Searcher {
 public:
  Searcher(const HistorySource& source, const History::Search& search)
      : source_(source), search_(search), ids_(search.ids) {
    sort_and_deduplicate(ids_);
  }

  void run() { ids_.empty() ? read_by_time() : read_by_id(); }

 private:
  void read_by_id() {
    HistoryIndex::Chunks chunks;
    for (const JobId id : ids_) {
      const auto wants = [&](IndexRange range) { return !search_.wants_some_of || search_.wants_some_of(id, range); };
      source_.index.find_id(id, search_.since, chunks);
      for (const Shelf shelf : {Shelf::Tasks, Shelf::Drops})
        source_.index.find_tasks(shelf, id, search_.since, wants, chunks);
    }
    read_chunks(source_.store, std::move(chunks), search_.last_sequence,
                [&](ChunkName, const HistoryChunk& chunk) { return visit(chunk); });
  }

  void read_by_time() {
    std::vector<RoundRange> ranges{{0, search_.last_sequence}};
    if (search_.submitted_by) {
      auto found = source_.index.find_submitted_by(*search_.submitted_by);
      ranges = std::move(found.rounds);
      last_job_ = found.last_job;
    }
    bool goes_on = true;
    for (auto range = ranges.rbegin(); range != ranges.rend() && goes_on; ++range) {
      const std::string last = key_of(Table::History, std::min(range->last, search_.last_sequence),
                                      std::numeric_limits<std::uint64_t>::max());
      unwrap(source_.store.scan(last, Store::Direction::Backward, [&](std::string_view key, std::string_view value) {
        if (first_number(key) < range->first) return false;
        goes_on = visit(decode<HistoryChunk>(key, value));
        return goes_on;
      }));
    }
  }

  bool wants(JobId job, JobId task) const {
    const bool is_named =
        ids_.empty() || std::ranges::binary_search(ids_, job) || std::ranges::binary_search(ids_, task);
    return is_named && job <= last_job_ && (!search_.wants || search_.wants(job, task));
  }

  // Within a round, a task can only have been dropped after a run of it ended.
  bool visit(const HistoryChunk& chunk) {
    if (chunk.time < search_.since) return false;
    if (!archive_ || archive_->bytes() > max_archive_bytes)
      archive_.emplace(source_.store, source_.records, Archive::Keeps::NamedTres);
    for (const StoredDrop& drop : std::views::reverse(chunk.drops)) {
      if (!search_.on_dropped || !wants(drop.job, drop.job)) continue;
      const auto profile = archive_->profile(drop.tasks.profile);
      search_.on_dropped({{profile, drop.tasks.indices, chunk.time, drop.state, drop.cancelled_by},
                          archive_->requested(drop.tasks.profile, 0)});
    }
    for (const StoredEnd& end : std::views::reverse(chunk.ends)) {
      if (search_.on_run && wants(end.run.job, own_id(end.run))) visit(end);
    }
    return !search_.has_enough || !search_.has_enough();
  }

  void visit(const StoredEnd& end) {
    const auto assignment = archive_->assignment(end.run.assignment);
    std::uint32_t tasks = 0;
    nodes_.clear();
    for (const StoredGrant& grant : end.run.grants) {
      nodes_.push_back(source_.records.node_name(grant.node));
      tasks += grant.tasks;
    }
    search_.on_run({source_.records.load(end, assignment), nodes_, tasks, archive_->held(assignment->id),
                    archive_->requested(assignment->profile->id, assignment->route),
                    qos_name(assignment->profile->routes[assignment->route].key.qos)});
  }

  std::string_view qos_name(QosId id) {
    const auto [place, is_new] = qos_names_.try_emplace(id);
    if (is_new) place->second = unwrap(source_.store.get(key_of(Table::QosNames, raw(id)))).value_or("");
    return place->second;
  }

  const HistorySource& source_;
  const History::Search& search_;
  std::vector<JobId> ids_;
  JobId last_job_{std::numeric_limits<std::uint64_t>::max()};
  std::optional<Archive> archive_;
  std::vector<std::string_view> nodes_;
  std::map<QosId, std::string> qos_names_;
};

Outcome outcome_of(Archive& archive, const StoredDrop& drop, Time time) {
  return Outcome::of({archive.profile(drop.tasks.profile), {}, time});
}

// A task that was requeued may have been cancelled while it waited, and that record does not bear the task's id.
std::optional<Outcome> find_later_drop(const HistorySource& source, Archive& archive, const StoredRun& run,
                                       ChunkName ended_in, std::uint64_t last_sequence) {
  HistoryIndex::Chunks chunks;
  const auto holds_it = [&](IndexRange range) { return range.first <= run.index && run.index <= range.last; };
  source.index.find_tasks(Shelf::Drops, run.job, run.start, holds_it, chunks);
  std::erase_if(chunks, [&](ChunkName name) { return name < ended_in; });
  std::optional<Outcome> found;
  read_chunks(source.store, std::move(chunks), last_sequence, [&](ChunkName, const HistoryChunk& chunk) {
    for (const StoredDrop& drop : chunk.drops) {
      if (drop.job == run.job && drop.tasks.indices.contains(run.index)) found = outcome_of(archive, drop, chunk.time);
    }
    return !found;
  });
  return found;
}

}  // namespace

void search_history(const HistorySource& source, const History::Search& search) { Searcher(source, search).run(); }

// A round stores its ends, then its drops, then its arrays, so the last record with the id is the one that counts.
std::optional<Outcome> find_in_history(const HistorySource& source, JobId id, std::uint64_t last_sequence) {
  HistoryIndex::Chunks chunks;
  source.index.find_id(id, Time::min(), chunks);
  Archive archive(source.store, source.records);
  std::optional<Outcome> found;
  read_chunks(source.store, std::move(chunks), last_sequence, [&](ChunkName name, const HistoryChunk& chunk) {
    for (const StoredArray& array : std::views::reverse(chunk.arrays)) {
      if (array.job != id) continue;
      found = {archive.profile(array.profile), true, {}, chunk.time, array.notes};
      return false;
    }
    for (const StoredDrop& drop : std::views::reverse(chunk.drops)) {
      if (drop.job != id || drop.is_of_array) continue;
      found = outcome_of(archive, drop, chunk.time);
      return false;
    }
    for (const StoredEnd& end : std::views::reverse(chunk.ends)) {
      if (own_id(end.run) != id) continue;
      if (id != end.run.job) found = find_later_drop(source, archive, end.run, name, last_sequence);
      if (!found && !end.is_requeued)
        found = Outcome::of(source.records.load(end, archive.assignment(end.run.assignment)));
      return false;
    }
    return true;
  });
  return found;
}

}  // namespace trestle::storage
