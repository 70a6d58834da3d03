#pragma once

#include <type_traits>

namespace trestle::engine {

// For a total that is not negative.
template <class Total, class Part>
constexpr std::common_type_t<Total, Part> divide_up(Total total, Part part) {
  return (total + part - 1) / part;
}

}  // namespace trestle::engine
