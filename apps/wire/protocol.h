// What commands and node agents say to the controller.
//
// A connection carries frames: a length of four bytes, lowest first, and a record in the encoding of
// trestle/detail/codec.h. Members and alternatives are numbered by position: add at the end.
//
//   a command    Opening{Ask} ->                <- Reply, and the connection closes
//                Opening{AwaitJob} ->           <- the same, once the job has ended
//                Opening{Administer} ->         <- Notice, and the connection closes
//                Opening{Subscribe} ->          <- Done, then an Event at any time, and Error if it is cut off
//   an agent     Opening{Join} ->               <- Done, or Error and the connection closes
//                                               <- StartRuns, SignalRuns and Dismissal, at any time
//                ReportEnds, one at a time ->   <- Done, once the ends are on disk
#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <variant>
#include <vector>

#include "trestle/executor.h"
#include "trestle/requests.h"
#include "trestle/site.h"

namespace trestle::wire {

/// Raise it when a change is more than the addition of a member that an older peer may ignore.
inline constexpr std::uint32_t protocol_version = 1;

/// For a frame to the controller, and for one from it.
inline constexpr std::size_t max_request_bytes = 12 << 20;
inline constexpr std::size_t max_reply_bytes = 2'000 << 20;

struct Ask {
  std::uint64_t token = 0;
  Command command;
};

/// Answered with `Done` once all these nodes take work, which with none is at once.
struct AwaitNodes {
  std::vector<std::string> names;
};

/// As `ReportNode`. The node takes work for as long as the connection lasts.
struct Join {
  std::string node;
  std::string incarnation;
  std::vector<RunId> runs;
};

/// Answered with `JobProgress` once none of its tasks waits or runs.
struct AwaitJob {
  JobRef job;
};

/// Asks for every change from now on to the jobs that match both lists. An empty list matches all.
struct Subscribe {
  std::vector<std::string> users;  ///< Names or numeric ids.
  std::vector<JobRef> jobs;
};

/// Concerns the controller itself. All but the first are for administrators only, and are answered with `Done`.
struct Administer {
  enum class Action { ShowSettings, Reconfigure, StopController, StopAll };

  Action action = Action::ShowSettings;
};

struct Opening {
  std::uint32_t version = 0;  ///< Stays first in every version.
  std::variant<Ask, AwaitNodes, Join, AwaitJob, Subscribe, Administer> purpose;
};

/// A `JobEvent` that owns its text.
struct Event {
  Time time{};
  JobEvent::Kind kind = JobEvent::Kind::Submitted;
  JobId id{};
  JobId array_id{};
  IndexSet indices;
  JobState state = JobState::Pending;
  Uid uid = 0;
  std::string user;
  std::string name;
  std::string account;
  std::string qos;
  std::string partition;
  Time submit_time{};
  std::optional<Time> start_time;
  std::uint32_t exit_status = 0;
  std::uint32_t exit_signal = 0;
};

struct RunningSettings {
  Time now{};
  Time boot_time{};
  std::vector<ShownSetting> settings;
};

using Notice = std::variant<Error, Done, Event, RunningSettings>;

/// What sets one run apart from others of the same script.
struct RunOrder {
  RunId run{};
  JobId job{};
  StreamPaths streams;
  std::string variables;  ///< Those that describe its allocation, in the form of `SubmitJob::environment`.
};

/// Runs that share a program, as an array's tasks do.
struct StartRuns {
  Uid uid = 0;
  Gid gid = 0;
  std::string user;
  JobProgram program;
  std::string script;
  std::string environment;
  std::vector<RunOrder> runs;
  Seconds kill_wait{30};
};

struct SignalRuns {
  std::vector<Kill> kills;
};

/// The agent stops. Its runs go on, unless it was told to end them.
struct Dismissal {
  std::string cause;
};

/// `Error` comes first as in `Reply`, so a refusal reads the same to every peer, of any version.
using NodeMessage = std::variant<Error, Done, StartRuns, SignalRuns, Dismissal>;

// These two exist for `Opening`, `Reply`, `Notice`, `NodeMessage` and `ReportEnds`.

/// The whole frame, with its length.
template <class Message>
std::string to_frame(const Message& message);

/// From a frame's payload. An `Opening` of another version is refused, with both versions named.
template <class Message>
Result<Message> from_frame(std::string_view payload);

/// Cuts a stream of bytes into frames. It grows with the bytes that arrive, and not with the length that they claim.
class FrameBuffer {
 public:
  explicit FrameBuffer(std::size_t max_payload_bytes) : max_payload_bytes_(max_payload_bytes) {}

  void append(std::string_view bytes);

  /// The next frame's payload, valid until `append`, or nothing if it is not yet whole.
  Result<std::optional<std::string_view>> take();

  std::size_t size() const { return bytes_.size(); }

 private:
  std::size_t max_payload_bytes_;
  std::string bytes_;
  std::size_t taken_ = 0;
};

}  // namespace trestle::wire
