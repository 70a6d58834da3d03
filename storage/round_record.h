// Turns a round's effects into the one batch that stores them.
#pragma once

#include "storage/backlog.h"
#include "storage/history_index.h"
#include "storage/records.h"
#include "storage/store.h"

namespace trestle::storage {

// With `checkpoint`, which is the state as the round left it, folds the log into the pages.
Batch record_round(const engine::Effects& effects, const engine::State* checkpoint, const Records& records,
                   Backlog& backlog, Endings& endings);

}  // namespace trestle::storage
