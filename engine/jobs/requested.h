#pragma once

#include "engine/placement/demand.h"

namespace trestle::engine {

// What a job is shown to have asked for: the least that it takes, but with its CPUs not yet rounded up to whole cores
// or nodes.
inline Amounts requested_amounts(const Demand& demand) {
  Amounts amounts = demand.least.total;
  const std::int64_t cpus = demand.least_cpus();
  if (amounts[billing_tres] == amounts[cpu_tres]) amounts.at(billing_tres) = cpus;
  if (demand.memory.per_cpu) amounts.at(memory_tres) = *demand.memory.per_cpu * cpus;
  amounts.at(cpu_tres) = cpus;
  return amounts;
}

}  // namespace trestle::engine
