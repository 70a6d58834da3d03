// When a reservation's occurrences fall.
#pragma once

#include <optional>

#include "engine/cluster/reserved.h"

namespace trestle::engine {

// The shortest time between two of its starts. None if it does not repeat.
std::optional<Seconds> period_of(const Reserved& reserved);

// The start of the first occurrence that ends after `time`, from the present one on.
std::optional<Time> first_start_ending_after(const Reserved& reserved, Time time);

// Whether any occurrence of one shares a moment with any of the other.
bool coincide(const Reserved& one, const Reserved& other);

}  // namespace trestle::engine
