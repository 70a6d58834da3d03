// Ids and units that every layer shares. Ids are distinct types, so that they do not mix.
#pragma once

#include <chrono>
#include <cstdint>
#include <type_traits>

namespace trestle {

/// Names a job, an array, or an array task that has started. Never reused; 0 names nothing.
enum class JobId : std::uint64_t {};

/// Numbers every start in the cluster, in order. Launches, kills and reports of an end name a run.
enum class RunId : std::uint64_t {};

/// A node's position in `Config::nodes`.
enum class NodeId : std::uint32_t {};

/// What becomes of a job that is preempted. With `Off` it is not. The numbers are stored: add at the end.
enum class PreemptMode { Off, Cancel, Requeue, Suspend };

using Uid = std::uint32_t;
using Gid = std::uint32_t;
using Mebibytes = std::int64_t;

using Time = std::chrono::sys_time<std::chrono::milliseconds>;
using Seconds = std::chrono::seconds;
using Minutes = std::chrono::minutes;

/// The time limit of a job that has none. Every other limit is shorter, and adding it to a `Time` cannot overflow.
inline constexpr Minutes unlimited_time{0x7fffffff};

/// The number inside an id.
template <class Id>
  requires std::is_enum_v<Id>
constexpr auto raw(Id id) {
  return static_cast<std::underlying_type_t<Id>>(id);
}

}  // namespace trestle
