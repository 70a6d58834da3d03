#include "trestle/index_set.h"

#include <algorithm>
#include <iterator>

#include "trestle/text.h"

namespace trestle {
namespace {

// `range` must not begin before the set's last range does.
void append(IndexSet& set, IndexRange range) {
  if (!set.empty() && range.first <= set.back() + set.step) {
    set.ranges.back().last = std::max(set.back(), range.last);
  } else {
    set.ranges.push_back(range);
  }
}

bool begins_before(const IndexRange& left, const IndexRange& right) { return left.first < right.first; }

auto first_reaching(const IndexSet& set, TaskIndex index) {
  return std::ranges::lower_bound(set.ranges, index, {}, &IndexRange::last);
}

struct SteppedRange {
  IndexRange range;
  TaskIndex step;
};

std::optional<SteppedRange> parse_range(std::string_view text) {
  const std::size_t colon = text.find(':');
  const std::string_view span = text.substr(0, colon);
  const std::size_t dash = span.find('-');
  const auto first = parse_integer(span.substr(0, dash));
  const auto last = dash == std::string_view::npos ? first : parse_integer(span.substr(dash + 1));
  const auto step = colon == std::string_view::npos ? 1 : parse_integer(text.substr(colon + 1));
  if (!first || !last || !step || *last < *first || *last > max_task_index || *step < 1 || *step > max_task_index) {
    return std::nullopt;
  }
  const auto last_member = *last - (*last - *first) % *step;
  return SteppedRange{{static_cast<TaskIndex>(*first), static_cast<TaskIndex>(last_member)},
                      static_cast<TaskIndex>(*step)};
}

// The step that describes all of `pieces` without listing their members, or else 1.
TaskIndex common_step(const std::vector<SteppedRange>& pieces) {
  const auto is_long = [](const SteppedRange& piece) { return piece.range.first != piece.range.last; };
  const auto model = std::ranges::find_if(pieces, is_long);
  const bool shared = model != pieces.end() && std::ranges::all_of(pieces, [&](const SteppedRange& piece) {
                        return (!is_long(piece) || piece.step == model->step) &&
                               piece.range.first % model->step == model->range.first % model->step;
                      });
  return shared ? model->step : 1;
}

}  // namespace

void IndexRanges::pop_front() {
  if (2 * ++dropped_ < items_.size()) return;
  items_.erase(items_.begin(), items_.begin() + static_cast<std::ptrdiff_t>(dropped_));
  dropped_ = 0;
}

void IndexRanges::erase(const IndexRange* place) {
  items_.erase(items_.begin() + (place - items_.data()));
  if (items_.size() == dropped_) items_.clear();
}

bool IndexRanges::operator==(const IndexRanges& other) const { return std::ranges::equal(*this, other); }

Result<IndexSet> IndexSet::parse(std::string_view text) {
  std::vector<SteppedRange> pieces;
  for (const std::string_view item : split(text, ',')) {
    const auto piece = parse_range(trim(item));
    if (!piece) {
      return fail(ErrorCode::InvalidArray, "'" + std::string(item.substr(0, 80)) +
                                               "' is not an index, or a rising range such as 1-9 or 0-100:10, up to " +
                                               std::to_string(max_task_index));
    }
    pieces.push_back(*piece);
  }
  if (pieces.empty()) return fail(ErrorCode::InvalidArray, "no index is given");

  IndexSet set{{}, common_step(pieces)};
  std::vector<IndexRange> unsorted;
  for (const auto& [range, piece_step] : pieces) {
    const bool is_whole = piece_step == set.step;
    if (unsorted.size() + (is_whole ? 0 : (range.last - range.first) / piece_step) >= max_index_ranges) {
      return fail(ErrorCode::InvalidArray,
                  "the indices form more than " + std::to_string(max_index_ranges) + " ranges");
    }
    if (is_whole) {
      unsorted.push_back(range);
    } else {
      for (TaskIndex index = range.first; index <= range.last; index += piece_step) unsorted.push_back({index, index});
    }
  }
  std::ranges::sort(unsorted, begins_before);
  for (const IndexRange& range : unsorted) append(set, range);
  return set;
}

bool IndexSet::well_formed() const {
  if (step < 1 || step > max_task_index || ranges.size() > max_index_ranges) return false;
  const IndexRange* previous = nullptr;
  for (const IndexRange& range : ranges) {
    if (range.last < range.first || range.last > max_task_index) return false;
    if (range.first % step != front() % step || range.last % step != front() % step) return false;
    if (previous != nullptr && range.first <= previous->last + step) return false;
    previous = &range;
  }
  return true;
}

std::uint64_t IndexSet::size() const {
  std::uint64_t members = 0;
  for (const IndexRange& range : ranges) members += (range.last - range.first) / step + 1;
  return members;
}

bool IndexSet::contains(TaskIndex index) const {
  const auto range = first_reaching(*this, index);
  return range != ranges.end() && range->first <= index && (index - range->first) % step == 0;
}

TaskIndex IndexSet::pop_front() {
  const TaskIndex index = front();
  if (index == ranges.front().last) {
    ranges.pop_front();
  } else {
    ranges.front().first += step;
  }
  return index;
}

IndexSet IndexSet::intersection(const IndexSet& other) const {
  IndexSet common{{}, step};
  if (other.empty()) return common;
  // Then either every member inside one of the other's ranges is the other's too, or none is.
  const bool steps_agree = step % other.step == 0;
  for (auto own = first_reaching(*this, other.front()); own != ranges.end() && own->first <= other.back(); ++own) {
    for (auto their = first_reaching(other, own->first); their != other.ranges.end() && their->first <= own->last;
         ++their) {
      const TaskIndex low = std::max(own->first, their->first);
      const TaskIndex high = std::min(own->last, their->last);
      const TaskIndex last = high - (high - own->first) % step;
      // The coarser set has the fewer members to try.
      const auto [stride, member] = other.step > step ? std::pair(other.step, their->last) : std::pair(step, own->last);
      for (TaskIndex index = low + (member - low) % stride; index <= last; index += stride) {
        const bool is_shared = (index - own->first) % step == 0 && (index - their->first) % other.step == 0;
        if (is_shared) append(common, {index, steps_agree ? last : index});
        if (steps_agree) break;
      }
    }
  }
  return common;
}

IndexSet IndexSet::without(const IndexSet& other) const {
  const IndexSet common = intersection(other);
  IndexSet rest{{}, step};
  auto cut = common.ranges.begin();
  for (IndexRange range : ranges) {
    for (; cut != common.ranges.end() && cut->first <= range.last; ++cut) {
      if (cut->first > range.first) rest.ranges.push_back({range.first, cut->first - step});
      range.first = cut->last + step;
    }
    if (range.first <= range.last) rest.ranges.push_back(range);
  }
  return rest;
}

void IndexSet::merge(const IndexSet& other) {
  if (empty()) step = other.step;
  std::vector<IndexRange> both;
  both.reserve(ranges.size() + other.ranges.size());
  std::ranges::merge(ranges, other.ranges, std::back_inserter(both), begins_before);
  ranges.clear();
  for (const IndexRange& range : both) append(*this, range);
}

void IndexSet::insert(TaskIndex index) {
  if (empty() || index > back()) return append(*this, {index, index});
  const IndexRange* next = first_reaching(*this, index);
  if (next->first <= index) return;
  const bool joins_previous = next != ranges.begin() && (next - 1)->last + step == index;
  if (index + step == next->first) {
    ranges.at(next).first = joins_previous ? (next - 1)->first : index;
    if (joins_previous) ranges.erase(next - 1);
  } else if (joins_previous) {
    ranges.at(next - 1).last = index;
  } else {
    ranges.insert(next, {index, index});
  }
}

std::string IndexSet::to_string() const {
  std::string text;
  for (const IndexRange& range : ranges) {
    if (!text.empty()) text += ',';
    text += std::to_string(range.first);
    if (range.last == range.first) continue;
    text += '-' + std::to_string(range.last);
    if (step > 1) text += ':' + std::to_string(step);
  }
  return text;
}

}  // namespace trestle
