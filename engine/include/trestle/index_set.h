// The indices of an array's tasks. Every operation costs in proportion to the ranges, not to the indices.
#pragma once

#include <cstddef>
#include <cstdint>
#include <initializer_list>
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

/// A vector whose first range leaves in constant time, on average, as tasks start from the front.
class IndexRanges {
 public:
  using value_type = IndexRange;

  IndexRanges() = default;
  IndexRanges(std::initializer_list<IndexRange> ranges) : items_(ranges) {}

  const IndexRange* data() const { return items_.data() + first(); }
  const IndexRange* begin() const { return data(); }
  const IndexRange* end() const { return items_.data() + items_.size(); }
  std::size_t size() const { return items_.size() - first(); }
  bool empty() const { return items_.empty(); }
  const IndexRange& front() const { return *begin(); }
  const IndexRange& back() const { return items_.back(); }
  IndexRange& front() { return items_[first()]; }
  IndexRange& back() { return items_.back(); }

  IndexRange& emplace_back() {
    if (empty()) dropped_ = 0;
    return items_.emplace_back();
  }
  void push_back(IndexRange range) { emplace_back() = range; }
  void clear() { items_.clear(); }
  void insert(const IndexRange* place, IndexRange range) {
    items_.insert(items_.begin() + (place - items_.data()), range);
  }
  void erase(const IndexRange* place);
  IndexRange& at(const IndexRange* place) { return items_[static_cast<std::size_t>(place - items_.data())]; }
  void pop_front();

  bool operator==(const IndexRanges& other) const;

 private:
  // A move empties `items_` and leaves `dropped_` as it was.
  std::size_t first() const { return empty() ? 0 : dropped_; }

  std::vector<IndexRange> items_;
  std::size_t dropped_ = 0;
};

/// The members are `first, first + step, ... last` of each range. Ranges ascend, neither overlap nor touch, and all
/// members leave the same remainder when divided by `step`. Build sets with the functions, which keep that true.
struct IndexSet {
  IndexRanges ranges;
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

  /// Adds one index, which must suit the step. It costs little near the end of the set.
  void insert(TaskIndex index);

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
