// The room at the gates where classes wait for a gap in the plan. It is worked out once for each shape in a merge, and
// only from the nodes that have gained room, unless those leave a class any hope.
#pragma once

#include <map>
#include "engine/plan/fence.h"

namespace trestle::engine {

class Windows {
 public:
  explicit Windows(const Timetable& timetable) : timetable_(timetable), state_(timetable.state()) {}

  // `opened` is nothing if any node may have gained room.
  void begin_merge(std::optional<std::vector<NodeId>> opened);

  // In minutes. The first is never less than the second, and is cheap.
  std::int64_t most_room(const Gate& gate, PartitionId partition);
  std::int64_t room(const Gate& gate, PartitionId partition, const NodeIndex& index);
  // Call it when a class that had room finds none.
  void doubt(const Gate& gate, PartitionId partition);

  // Whether a node that has gained room could take a share of the job. If none can, the job still cannot start.
  bool has_opened_for(const Demand& demand, const Fence* fence = nullptr) const;

 private:
  struct Survey {
    RunId last_run{};
    std::int64_t best_opened = 0;
    std::optional<std::uint32_t> next_position = 0;  // Nothing once all nodes have been seen.
    std::size_t endless = 0;
    std::vector<Minutes> others;  // Descending, once all nodes have been seen.
  };
  using Key = std::tuple<PartitionId, std::int32_t, std::int32_t, std::int32_t>;

  static Key key_of(const Gate& gate, PartitionId partition) {
    return {partition, gate.shape.cpus, gate.shape.memory, gate.shape.devices};
  }
  Survey& survey(const Gate& gate, PartitionId partition);
  Minutes window(NodeId node, const NodeNeed& shape) const;

  const Timetable& timetable_;
  const State& state_;
  std::optional<std::vector<NodeId>> opened_;
  std::map<Key, Survey> surveys_;
};

}  // namespace trestle::engine
