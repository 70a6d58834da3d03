// Errors are values. Nothing in the public interface throws to refuse a request.
#pragma once

#include <string>
#include <string_view>
#include <tl/expected.hpp>
#include <utility>

namespace trestle {

/// The numbers travel between programs: add at the end.
enum class ErrorCode {
  Invalid,      ///< Malformed input; `Error::detail` is the whole message.
  Unavailable,  ///< The controller cannot serve now; the same request may succeed later.
  Storage,
  AccessDenied,
  InvalidUser,
  InvalidJobId,
  InvalidArray,
  InvalidAccount,
  InvalidQos,
  InvalidPartition,
  NoDefaultPartition,
  PartitionClosed,
  GroupNotPermitted,
  InvalidTimeLimit,
  InvalidNodeCount,
  InvalidNodeName,
  NodesNotInPartition,
  InvalidGres,
  InvalidLicense,
  TooManyCpus,
  NodeConfiguration,
  PolicyViolation,
  QueueFull,
  JobNotPending,
  JobNotRunning,
  JobFinished,
  InvalidDependency,
  CircularDependency,
  InvalidFeature,
  InvalidMemory,
  Disabled,
  JobNotSuspended,
  JobSuspended,
  InvalidReservation,
  ReservationDenied,
  ReservationOverlaps,
  ReservationInUse,
  InvalidNodeState,
  NodesBusy,
};

struct Error {
  ErrorCode code = ErrorCode::Invalid;
  std::string detail;  ///< The cause in plain words, with its figures. May be empty.
  std::string reason;  ///< What `sbatch` prints ahead of the refusal, such as "QOSMinGRES". May be empty.

  bool operator==(const Error&) const = default;
};

template <class T = void>
using Result = tl::expected<T, Error>;

/// For `return fail(...)` from a function that returns a `Result`.
inline tl::unexpected<Error> fail(Error error) { return tl::unexpected<Error>(std::move(error)); }
inline tl::unexpected<Error> fail(ErrorCode code, std::string detail = {}, std::string reason = {}) {
  return fail(Error{code, std::move(detail), std::move(reason)});
}
inline tl::unexpected<Error> fail(std::string detail) { return fail(ErrorCode::Invalid, std::move(detail)); }

/// The words that Slurm's commands use for `code`, which other tools match. Empty where it has none.
std::string_view standard_text(ErrorCode code);

/// The standard text and the detail, on one line.
std::string describe(const Error& error);

}  // namespace trestle

/// Returns from the calling function with the error of a `Result` that holds one.
#define TRESTLE_TRY(expression)                                \
  do {                                                         \
    if (auto&& trestle_tried = (expression); !trestle_tried) { \
      return ::trestle::fail(trestle_tried.error());           \
    }                                                          \
  } while (false)
