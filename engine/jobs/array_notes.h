// Keeps an array's notes as its tasks end and wait again. Rounds and recovery both come here.
#pragma once

#include "engine/jobs/job.h"

namespace trestle::engine {

void note_failure(std::shared_ptr<ArrayNotes>& notes, const ArrayOutline& array, TaskIndex index, std::uint32_t status);
void note_failures(std::shared_ptr<ArrayNotes>& notes, const IndexSet& indices);
void forget_failures(std::shared_ptr<ArrayNotes>& notes, const IndexSet& indices);

// The id that a requeued task had when it last ran.
std::optional<JobId> kept_id(const Job& job, TaskIndex index);

inline IndexSet one_index(const Submission& submission, TaskIndex index) {
  return {{{index, index}}, submission.array ? submission.array->step : 1};
}

inline IndexSet all_indices(const ArrayOutline& array) { return {{{array.first, array.last}}, array.step}; }

}  // namespace trestle::engine
