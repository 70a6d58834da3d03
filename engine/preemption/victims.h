// Chooses the runs whose end lets one task start: on nodes, under limits and with licences. It finds a whole plan or
// none, and no victim of a plan could be spared.
#pragma once

#include "engine/plan/forecast.h"
#include "engine/preemption/outlook.h"
#include "engine/preemption/rules.h"

namespace trestle::engine {

struct Victim {
  const Run* run = nullptr;
  Treatment treatment;

  Absence absence() const { return treatment.mode == PreemptMode::Suspend ? Absence::Cpus : Absence::All; }
};

struct Preemption {
  std::vector<Victim> victims;
  Placed placed;
  // For each of the terms' checks, what its counter read before. The start may take it that high again, even past a
  // limit that the victims' QOS let them pass.
  std::vector<std::int64_t> ceilings;
};

struct Hunt {
  const ClassKey& key;
  Standpoint standpoint;
  const NodeIndex& index;
  // Visits the runs that may be preempted, the least valuable first, for as long as it is told true.
  absl::FunctionRef<void(absl::FunctionRef<bool(const Victim&)>)> each_victim;
  absl::FunctionRef<std::optional<Victim>(const Run&)> as_victim;
};

// Nothing if the task needs no victim, or if no choice of them would do. It leaves `outlook` as it was.
std::optional<Preemption> choose_victims(const Hunt& hunt, Outlook& outlook, Forecaster& forecaster,
                                         const Timetable& timetable);

bool passes_with_ceilings(const Judge& judge, const Terms& terms, const Ask& ask,
                          std::span<const std::int64_t> ceilings);

}  // namespace trestle::engine
