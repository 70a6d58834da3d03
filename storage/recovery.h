// Reads the live state back: the checkpoint's pages, and the rounds since.
#pragma once

#include "storage/backlog.h"
#include "storage/records.h"
#include "storage/store.h"

namespace trestle::storage {

Result<engine::Restored> recover(const Store& store, const Records& records, Backlog& backlog);

}  // namespace trestle::storage
