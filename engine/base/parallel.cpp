#include "engine/base/parallel.h"

#include <tbb/blocked_range.h>
#include <tbb/global_control.h>
#include <tbb/parallel_for.h>
#include <tbb/task_arena.h>

#include <algorithm>

namespace trestle::engine {
namespace {

// A piece takes about 50 ns, and handing work to another thread about 2 µs.
constexpr std::size_t grain = 64;

}  // namespace

struct Workers::Arena {
  explicit Arena(unsigned threads)
      : allowance(tbb::global_control::max_allowed_parallelism,
                  std::max<std::size_t>(
                      threads, tbb::global_control::active_value(tbb::global_control::max_allowed_parallelism))),
        arena(static_cast<int>(threads)) {}

  tbb::global_control allowance;  // TBB otherwise starts no more threads than there are cores.
  tbb::task_arena arena;
};

Workers::Workers(unsigned threads) : arena_(threads > 1 ? std::make_unique<Arena>(threads) : nullptr) {}
Workers::~Workers() = default;

void Workers::for_each_index(std::size_t count, absl::FunctionRef<void(std::size_t)> work) {
  const auto do_range = [&](const tbb::blocked_range<std::size_t>& range) {
    for (std::size_t at = range.begin(); at != range.end(); ++at) work(at);
  };
  const tbb::blocked_range<std::size_t> all(0, count, grain);
  if (!arena_ || !all.is_divisible()) return do_range(all);
  arena_->arena.execute([&] { tbb::parallel_for(all, do_range); });
}

}  // namespace trestle::engine
