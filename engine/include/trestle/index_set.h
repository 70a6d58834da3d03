// The indices of an array's tasks. Every operation costs in proportion to the ranges, not to the indices.
#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "trestle/result.h"

namespace trestle {

using TaskIndex = std::uint32_t;

inline constexpr TaskIndex max_task_index = 999'999'999;
inline constexpr std::size_t max_index_ranges = 1'000'000;

struct IndexRange {
  TaskIndex first = 0;
  TaskIndex last = 0;  ///< Inclusive.

  bool operator==(const IndexRange&) const = default;
};

/// The members are `first, first + step, ... last` of each range. Ranges ascend, neither overlap nor touch, and all
/// members leave the same remainder when divided by `step`. Build sets with the functions, which keep that true.
struct IndexSet {
  std::vector<IndexRange> ranges;
  TaskIndex step = 1;

  static IndexSet of(TaskIndex first, TaskIndex last) { return {{{first, last}}, 1}; }

  /// Reads `1,3,8-10` or `0-100:10`.
  static Result<IndexSet> parse(std::string_view text);

  /// Whether the rules above hold. Checked for every set that comes from outside.
  bool well_formed() const;

  bool empty() const { return ranges.empty(); }
  std::uint64_t size() const;
  bool contains(TaskIndex index) const;

  /// These three need a set that is not empty.
  TaskIndex front() const { return ranges.front().first; }
  TaskIndex back() const { return ranges.back().last; }
  TaskIndex pop_front();

  /// Both results keep this set's step.
  IndexSet intersection(const IndexSet& other) const;
  IndexSet without(const IndexSet& other) const;

  /// Adds the members of `other`. Both must have been cut from one set by the two functions above.
  void merge(const IndexSet& other);

  template <class Visit>
  void for_each(Visit visit) const {
    for (const IndexRange& range : ranges) {
      for (TaskIndex index = range.first; index <= range.last; index += step) visit(index);
    }
  }

  /// The reverse of `parse`.
  std::string to_string() const;

  bool operator==(const IndexSet&) const = default;
};

}  // namespace trestle
