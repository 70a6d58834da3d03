// For the programs that hold a scheduler, which link mimalloc.
#pragma once

#include <mimalloc.h>

namespace trestle::tools {

// A round reads records all over the heap, and with small pages a fifth of its time goes on finding them.
// Each round frees what the next will ask for again, so the kernel gets memory back only after a pause.
inline void tune_allocator() {
  constexpr long milliseconds = 10'000;
  mi_option_enable(mi_option_large_os_pages);
  mi_option_set(mi_option_decommit_delay, milliseconds);
  mi_option_set(mi_option_segment_decommit_delay, milliseconds);
}

}  // namespace trestle::tools
