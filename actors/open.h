#pragma once

#include "storage/store.h"
#include "trestle/scheduler.h"

namespace trestle::actors {

// As `Scheduler::open`, on any store. `options.state_dir` is not used.
Result<std::unique_ptr<Scheduler>> open_scheduler(SchedulerOptions options, std::unique_ptr<storage::Store> store,
                                                  Executor& executor);

}  // namespace trestle::actors
