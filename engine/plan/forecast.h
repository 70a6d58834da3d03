// Finds where and when a job would run, around the runs, the reservations and the slots that are ahead of it.
#pragma once

#include "engine/plan/fence.h"

namespace trestle::engine {

class Forecaster {
 public:
  enum class Effort {
    Sample,  // A few nodes for each that the job needs. The slot is sound, but an earlier one may exist.
    Whole,
  };

  explicit Forecaster(const Timetable& timetable);

  // The slot has no grants if the job would not fit even once everything has ended. A sample includes the nodes of
  // `former`, so the slot gets no later while that one is still free.
  Slot find(const ClassKey& key, const Standpoint& standpoint, Effort effort, const Slot* former = nullptr);

  bool is_still_free(const Slot& slot, const Standpoint& standpoint) const;

  // The nodes of the job's partition with all of them idle, for placements that a fence alone decides.
  NodeView idle_view(PartitionId partition, const Fence& fence);

  // Whether the last `find` looked at every node that the job may use.
  bool saw_all() const { return saw_all_; }
  std::int64_t steps() const { return timetable_.steps() + nodes_seen_; }

 private:
  class Search;

  std::vector<NodeId> pick_nodes(const Demand& demand, const Standpoint& standpoint, Effort effort, const Slot* former);

  const Timetable& timetable_;
  const State& state_;
  std::vector<std::optional<NodeIndex>> idle_indexes_;  // By partition, as are the cursors.
  std::vector<std::uint32_t> cursors_;
  bool saw_all_ = false;
  std::int64_t nodes_seen_ = 0;
};

}  // namespace trestle::engine
