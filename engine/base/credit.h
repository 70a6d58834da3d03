// How much work that is not urgent a round may do. It is counted in steps and never in time, so the same rounds give
// the same schedule. A step takes about ten nanoseconds.
#pragma once

#include <algorithm>
#include <cstdint>
#include "trestle/units.h"

namespace trestle::engine {

class Credit {
 public:
  // A round that nobody asked for has time to spare.
  void begin_round(bool is_idle) { left_ = std::min(left_ + (is_idle ? most : per_round), most); }

  bool is_left() const { return left_ > 0; }
  void spend(std::int64_t steps) { left_ -= steps; }

  // Work that is left over goes on after this.
  static constexpr Time::duration pause{250};

 private:
  static constexpr std::int64_t per_round = 20'000;
  static constexpr std::int64_t most = 500'000;

  std::int64_t left_ = most;
};

}  // namespace trestle::engine
