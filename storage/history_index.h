// Says which chunks of history hold a job, a task, or the jobs of a period.
//
// A round adds no key to it. What has ended since the last checkpoint is indexed in memory, and the next checkpoint
// stores that in one key for each drawer. A start indexes those rounds anew.
#pragma once

#include <functional>
#include <memory>
#include <vector>

#include "storage/format.h"
#include "storage/store.h"

namespace trestle::storage {

struct ChunkName {
  std::uint64_t round = 0;
  std::uint64_t number = 0;

  auto operator<=>(const ChunkName&) const = default;
};

struct RoundRange {
  std::uint64_t first = 0;
  std::uint64_t last = 0;
};

// What one round put into history.
class Endings {
 public:
  void reserve(std::size_t records) { items_.reserve(records); }
  void add(const StoredEnd& end, std::uint32_t chunk) {
    const StoredRun& run = end.run;
    items_.push_back({run.job, run.task_id, {run.index, run.index}, chunk, false});
  }
  void add(const StoredDrop& drop, std::uint32_t chunk) {
    const IndexSet& indices = drop.tasks.indices;
    if (!indices.empty()) items_.push_back({drop.job, {}, {indices.front(), indices.back()}, chunk, drop.is_of_array});
  }
  void add(const StoredArray& array, std::uint32_t chunk) { items_.push_back({array.job, {}, {}, chunk, false}); }

 private:
  friend class HistoryIndex;

  struct Item {
    JobId job;
    JobId task;  // 0 if it is the job's.
    IndexRange indices;
    std::uint32_t chunk;
    bool is_drop_from_array;
  };

  std::vector<Item> items_;
};

// One thread changes it, and any may search it. Damage throws, as in reader.h.
class HistoryIndex {
 public:
  using Chunks = std::vector<ChunkName>;

  explicit HistoryIndex(const Store& store);
  ~HistoryIndex();

  // Indexes the rounds that no checkpoint has.
  void restore();

  // Once the round is durable.
  void add(const engine::Head& round, const Endings& endings);

  // A checkpoint takes what memory holds into its batch, and memory lets go of it once that batch is durable.
  void save(std::uint64_t checkpoint, Batch& batch) const;
  void forget_saved();

  // These two append chunks in no order, perhaps twice, and may leave out those from before `since`.
  // The records that bear this id: a job's, a task's, or an array's own and its last task's.
  void find_id(JobId id, Time since, Chunks& chunks) const;
  // An array's other tasks (`Shelf::Tasks`) or those that never started (`Shelf::Drops`).
  void find_tasks(Shelf shelf, JobId array, Time since, const std::function<bool(IndexRange)>& wants,
                  Chunks& chunks) const;

  struct Submitted {
    std::vector<RoundRange> rounds;  // Ascending.
    JobId last_job;
  };
  // Bounds on where and which the jobs are that had been submitted by `time`.
  Submitted find_submitted_by(Time time) const;

 private:
  struct Recent;

  void search_drawer(std::uint64_t label, Time since, const std::function<bool(IndexRange)>& wants,
                     Chunks& chunks) const;

  const Store& store_;
  std::unique_ptr<Recent> recent_;
};

}  // namespace trestle::storage
