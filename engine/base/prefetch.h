// A large cluster's records do not fit in the cache, and a round's time goes on waiting for them one after another.
// Asking for the next items' records while this one is handled lets those waits overlap.
#pragma once

#include <cstddef>
#include <cstdint>
#include <iterator>

namespace trestle::engine {

// Any address will do, null included.
inline void prefetch_bytes(const void* address, std::size_t bytes) {
  constexpr std::size_t line = 64;
  const auto first = reinterpret_cast<std::uintptr_t>(address);
  for (std::uintptr_t at = first - first % line; at < first + bytes; at += line) {
    __builtin_prefetch(reinterpret_cast<const void*>(at));  // NOLINT(performance-no-int-to-ptr)
  }
  asm volatile("");  // GCC drops calls to a function that only prefetches.
}

template <class T>
void prefetch(const T* record) {
  prefetch_bytes(record, sizeof(T));
}

// Passes each of `items` through all `stages` in order, each stage a few items ahead of the next. So a stage may read
// what the one before it prefetched. The last does the work, and the others must allow for what it changes.
template <class Items, class... Stages>
void pipeline(Items&& items, Stages... stages) {
  constexpr std::size_t lead = 4;
  const std::size_t count = std::size(items);
  if (count == 0) return;
  for (std::size_t step = 0; step < count + lead * (sizeof...(Stages) - 1); ++step) {
    std::size_t at = step;  // It wraps below zero, and so fails the test.
    (((at < count ? void(stages(items[at])) : void()), at -= lead), ...);
  }
}

}  // namespace trestle::engine
