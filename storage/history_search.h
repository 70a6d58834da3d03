// Reads the records of ended jobs, by way of the index. Damage throws, as in reader.h.
#pragma once

#include "engine/queries/history.h"
#include "storage/history_index.h"
#include "storage/records.h"

namespace trestle::storage {

struct HistorySource {
  const Store& store;
  const Records& records;
  const HistoryIndex& index;
};

void search_history(const HistorySource& source, const engine::History::Search& search);
std::optional<engine::Outcome> find_in_history(const HistorySource& source, JobId id, std::uint64_t last_sequence);

}  // namespace trestle::storage
