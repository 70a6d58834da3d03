// Runs independent pieces of work on TBB's threads, and keeps TBB's headers out of the engine's.
#pragma once

#include <absl/functional/function_ref.h>

#include <cstddef>
#include <memory>

namespace trestle::engine {

class Workers {
 public:
  // The calling thread counts as one.
  explicit Workers(unsigned threads);
  ~Workers();

  void for_each_index(std::size_t count, absl::FunctionRef<void(std::size_t)> work);

 private:
  struct Arena;
  std::unique_ptr<Arena> arena_;  // Null with one thread.
};

}  // namespace trestle::engine
