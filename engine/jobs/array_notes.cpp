#include "engine/jobs/array_notes.h"
#include "engine/base/copy_on_write.h"

namespace trestle::engine {

void note_failure(std::shared_ptr<ArrayNotes>& notes, const ArrayOutline& array, TaskIndex index,
                  std::uint32_t status) {
  ArrayNotes& own = unshare<ArrayNotes>(notes);
  own.failed.step = array.step;
  own.failed.insert(index);
  own.exit_status = std::max(own.exit_status, status);
}

void note_failures(std::shared_ptr<ArrayNotes>& notes, const IndexSet& indices) {
  ArrayNotes& own = unshare<ArrayNotes>(notes);
  own.failed.merge(indices);
  own.exit_status = std::max(own.exit_status, 1U);
}

void forget_failures(std::shared_ptr<ArrayNotes>& notes, const IndexSet& indices) {
  if (!notes || notes->failed.intersection(indices).empty()) return;
  ArrayNotes& own = unshare<ArrayNotes>(notes);
  own.failed = own.failed.without(indices);
  if (own.failed.empty()) own.exit_status = 0;
}

std::optional<JobId> kept_id(const Job& job, TaskIndex index) {
  if (!job.notes) return std::nullopt;
  const auto kept = std::ranges::lower_bound(job.notes->kept_ids, index, {}, &ArrayNotes::KeptId::index);
  return kept != job.notes->kept_ids.end() && kept->index == index ? std::optional(kept->id) : std::nullopt;
}

}  // namespace trestle::engine
