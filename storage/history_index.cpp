#include "storage/history_index.h"

#include <absl/container/flat_hash_map.h>

#include <array>
#include <limits>
#include <mutex>

#include "storage/reader.h"

namespace trestle::storage {
namespace {

std::uint64_t label_of(Shelf shelf, std::uint64_t number) { return number * shelves + raw(shelf); }
std::uint64_t time_number(Time time) {
  return static_cast<std::uint64_t>(std::max(time, Time()).time_since_epoch().count());
}

// A drawer that is being filled. Its last entry may still grow, and so is not yet encoded.
class OpenDrawer {
 public:
  // Unless `bridges_gaps`, an entry holds every number in its range.
  void add(ChunkName chunk, IndexRange range, Time time, bool bridges_gaps) {
    const bool is_empty = chunk_.round == 0;
    if (chunk == chunk_ && (bridges_gaps || range.first == range_.last + 1)) {
      range_ = hull(range_, range);
    } else {
      if (!is_empty) append_last_entry(entries_);
      encoded_round_ = chunk_.round;
      chunk_ = chunk;
      range_ = range;
    }
    all_ = is_empty ? range : hull(all_, range);
    time_ = time;
  }

  std::string encode() const {
    std::string entries = entries_;
    append_last_entry(entries);
    return codec::encode(Drawer{all_, time_, entries});
  }

 private:
  static IndexRange hull(IndexRange one, IndexRange other) {
    return {std::min(one.first, other.first), std::max(one.last, other.last)};
  }

  void append_last_entry(std::string& entries) const {
    std::array<char, std::size_t{4} * protozero::max_varint_length> bytes;
    char* end = bytes.data();
    for (const std::uint64_t number : {chunk_.round - encoded_round_, chunk_.number, std::uint64_t{range_.first},
                                       std::uint64_t{range_.last - range_.first}}) {
      end += protozero::add_varint_to_buffer(end, number);
    }
    entries.append(bytes.data(), static_cast<std::size_t>(end - bytes.data()));
  }

  std::string entries_;
  std::uint64_t encoded_round_ = 0;
  ChunkName chunk_;
  IndexRange range_;
  IndexRange all_;
  Time time_{};
};

void read_entries(std::string_view key, std::string_view entries, const std::function<bool(IndexRange)>& wants,
                  HistoryIndex::Chunks& chunks) {
  const char* at = entries.data();
  const char* end = at + entries.size();
  try {
    for (ChunkName chunk; at != end;) {
      chunk.round += protozero::decode_varint(&at, end);
      chunk.number = protozero::decode_varint(&at, end);
      const auto first = static_cast<TaskIndex>(protozero::decode_varint(&at, end));
      const auto more = static_cast<TaskIndex>(protozero::decode_varint(&at, end));
      if (wants({first, first + more})) chunks.push_back(chunk);
    }
  } catch (const protozero::exception&) {
    report_damage(key);
  }
}

}  // namespace

struct HistoryIndex::Recent {
  std::mutex mutex;
  absl::flat_hash_map<std::uint64_t, OpenDrawer> drawers;
  std::vector<Stretch> stretches;
  std::size_t chunks_in_last_stretch = 0;
};

HistoryIndex::HistoryIndex(const Store& store) : store_(store), recent_(std::make_unique<Recent>()) {}

HistoryIndex::~HistoryIndex() = default;

void HistoryIndex::restore() {
  // A checkpoint indexes the rounds before its own.
  const std::string first = key_of(Table::History, read_single<Checkpoint>(store_, Table::Checkpoint).sequence);
  read_each<HistoryChunk>(store_, first, [&](std::string_view key, const HistoryChunk& chunk) {
    const auto number = static_cast<std::uint32_t>(second_number(key));
    Endings endings;
    for (const StoredEnd& end : chunk.ends) endings.add(end, number);
    for (const StoredDrop& drop : chunk.drops) endings.add(drop, number);
    for (const StoredArray& array : chunk.arrays) endings.add(array, number);
    add({first_number(key), chunk.time, chunk.last_job}, endings);
  });
}

void HistoryIndex::add(const engine::Head& round, const Endings& endings) {
  if (endings.items_.empty()) return;
  const std::lock_guard lock(recent_->mutex);
  auto& drawers = recent_->drawers;
  JobId lowest_job = endings.items_.front().job;
  for (const auto& [job, task, indices, number, is_drop_from_array] : endings.items_) {
    const ChunkName chunk{round.sequence, number};
    lowest_job = std::min(lowest_job, job);
    if (is_drop_from_array) {
      drawers[label_of(Shelf::Drops, raw(job))].add(chunk, indices, round.time, true);
      continue;
    }
    const std::uint64_t id = raw(task == JobId{} ? job : task);
    const auto place = static_cast<TaskIndex>(id % ids_per_drawer);
    drawers[label_of(Shelf::Ids, id / ids_per_drawer)].add(chunk, {place, place}, round.time, false);
    if (task != JobId{}) drawers[label_of(Shelf::Tasks, raw(job))].add(chunk, indices, round.time, true);
  }

  std::vector<Stretch>& stretches = recent_->stretches;
  if (stretches.empty() ||
      (recent_->chunks_in_last_stretch >= chunks_per_stretch && stretches.back().last_round != round.sequence)) {
    stretches.push_back({.first_round = round.sequence, .lowest_job = lowest_job});
    recent_->chunks_in_last_stretch = 0;
  }
  Stretch& stretch = stretches.back();
  stretch = {stretch.first_round, round.sequence, round.time, std::min(stretch.lowest_job, lowest_job), round.last_job};
  recent_->chunks_in_last_stretch += endings.items_.back().chunk - endings.items_.front().chunk + 1;
}

// Only this thread changes `recent_`, so it reads without the lock.
void HistoryIndex::save(std::uint64_t checkpoint, Batch& batch) const {
  const auto first = static_cast<std::ptrdiff_t>(batch.size());
  for (const auto& [label, drawer] : recent_->drawers)
    batch.push_back({key_of(Table::Drawers, label, checkpoint), drawer.encode()});
  std::ranges::sort(batch.begin() + first, batch.end(), {}, &Write::key);  // A hash table's order differs between runs.
  for (const Stretch& stretch : recent_->stretches)
    batch.push_back({key_of(Table::Stretches, time_number(stretch.time), stretch.last_round), codec::encode(stretch)});
}

void HistoryIndex::forget_saved() {
  decltype(recent_->drawers) saved;  // Freed outside the lock.
  const std::lock_guard lock(recent_->mutex);
  saved.swap(recent_->drawers);
  recent_->stretches.clear();
}

// Memory is read before the store, so a checkpoint in between hides nothing.
void HistoryIndex::search_drawer(std::uint64_t label, Time since, const std::function<bool(IndexRange)>& wants,
                                 Chunks& chunks) const {
  const auto read = [&](std::string_view key, std::string_view value) {
    const auto drawer = decode<Drawer>(key, value);
    if (drawer.time >= since && wants(drawer.all)) read_entries(key, drawer.entries, wants, chunks);
  };
  const std::string prefix = key_of(Table::Drawers, label);
  std::string recent;
  {
    const std::lock_guard lock(recent_->mutex);
    if (const auto open = recent_->drawers.find(label); open != recent_->drawers.end()) recent = open->second.encode();
  }
  if (!recent.empty()) read(prefix, recent);
  unwrap(store_.scan(prefix, Store::Direction::Forward, [&](std::string_view key, std::string_view value) {
    const bool is_in_drawer = key.starts_with(prefix);
    if (is_in_drawer) read(key, value);
    return is_in_drawer;
  }));
}

void HistoryIndex::find_id(JobId id, Time since, Chunks& chunks) const {
  const std::uint64_t place = raw(id) % ids_per_drawer;
  const auto holds_it = [&](IndexRange range) { return range.first <= place && place <= range.last; };
  search_drawer(label_of(Shelf::Ids, raw(id) / ids_per_drawer), since, holds_it, chunks);
}

void HistoryIndex::find_tasks(Shelf shelf, JobId array, Time since, const std::function<bool(IndexRange)>& wants,
                              Chunks& chunks) const {
  search_drawer(label_of(shelf, raw(array)), since, wants, chunks);
}

// Ids rise with time, so the first stretch to end after `time` knows the last id that matters.
HistoryIndex::Submitted HistoryIndex::find_submitted_by(Time time) const {
  constexpr auto unbounded = std::numeric_limits<std::uint64_t>::max();
  Submitted found{{{0, unbounded}}, JobId{unbounded}};
  std::uint64_t last_seen = 0;
  const auto see = [&](const Stretch& stretch) {
    if (stretch.time <= time || stretch.last_round <= last_seen) return;
    if (last_seen == 0) {
      found = {{{0, stretch.last_round}}, stretch.last_job};
    } else if (stretch.lowest_job <= found.last_job) {
      if (found.rounds.back().last != last_seen) found.rounds.push_back({stretch.first_round});
      found.rounds.back().last = stretch.last_round;
    }
    last_seen = stretch.last_round;
  };
  std::unique_lock lock(recent_->mutex);
  const std::vector<Stretch> recent = recent_->stretches;
  lock.unlock();
  read_each<Stretch>(store_, key_of(Table::Stretches, time_number(time)),
                     [&](std::string_view, const Stretch& stretch) { see(stretch); });
  std::ranges::for_each(recent, see);
  return found;
}

}  // namespace trestle::storage
