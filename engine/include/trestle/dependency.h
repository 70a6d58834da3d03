// What a job waits for of other jobs.
// These records are stored, with each member numbered by its position: add members at the end.
#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "trestle/index_set.h"
#include "trestle/result.h"
#include "trestle/units.h"

namespace trestle {

inline constexpr std::size_t max_dependencies = 20'000;

/// On a whole array, each but the last two waits for all its tasks.
enum class DependencyKind {
  After,  ///< It has started or was cancelled, `Dependency::delay` ago.
  AfterAny,
  AfterOk,
  AfterNotOk,
  AfterCorresponding,  ///< Its task of the same index has ended well.
  Singleton,           ///< No other job of this user and name runs, or was submitted earlier and waits.
};

struct Dependency {
  DependencyKind kind = DependencyKind::AfterAny;
  JobId job{};                     ///< 0 for a singleton.
  std::optional<TaskIndex> index;  ///< In an answer, one past `max_task_index` stands for a whole array.
  Minutes delay{0};
  // The scheduler fills in these two, and ignores them in a request.
  bool has_failed = false;  ///< It can no longer be met.
  std::optional<Time> due;  ///< When the delay will be over.

  bool operator==(const Dependency&) const = default;
};

struct Dependencies {
  std::vector<Dependency> list;
  bool one_will_do = false;

  /// Reads `afterok:1:2_3,singleton` or `after:4+10?afterany:5`. A bare id stands for `afterany`. Empty and `0` give
  /// none.
  static Result<Dependencies> parse(std::string_view text);

  bool empty() const { return list.empty(); }
  bool can_never_be_met() const;

  /// As `squeue` prints them: `afterok:1(unfulfilled),afterok:2(failed)`.
  std::string to_string() const;

  bool operator==(const Dependencies&) const = default;
};

}  // namespace trestle
