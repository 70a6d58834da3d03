// Asks the controller, and keeps asking while it stalls or restarts.
#include "apps/wire/client.h"

#include <sys/random.h>

#include <algorithm>
#include <thread>

#include "apps/wire/site.h"
#include "apps/wire/socket.h"

namespace trestle::wire {
namespace {

using namespace std::chrono_literals;

// How long a command waits in all: six times MessageTimeout, within these bounds.
constexpr Seconds least_patience = 30s;
constexpr Seconds most_patience = 120s;
static_assert(2 * most_patience < token_lifetime);

// How long it waits at the socket of a controller that has crashed, for another to take its place.
constexpr Seconds restart_patience = 3s;

constexpr std::chrono::milliseconds longest_pause = 250ms;

Result<DaemonSettings> find_cluster() {
  const Result<ConfLocation> conf = locate_conf();
  TRESTLE_TRY(conf);
  Result<DaemonSettings> settings = load_daemon_settings(conf->path);
  if (!settings && conf->is_personal && ::access(conf->path.c_str(), F_OK) != 0) {
    return fail("there is no cluster: start one on this machine with `trestle up`, or set SLURM_CONF");
  }
  return settings;
}

bool is_change(const Command& command) {
  return std::holds_alternative<SubmitJob>(command) || std::holds_alternative<UpdateJobs>(command) ||
         std::holds_alternative<CancelJobs>(command) || std::holds_alternative<EditPolicy>(command) ||
         std::holds_alternative<LoadPolicy>(command);
}

Error* passing_failure(Reply& reply) {
  Error* error = std::get_if<Error>(&reply);
  return error && error->code == ErrorCode::Unavailable ? error : nullptr;
}

Reply ask_until_answered(const DaemonSettings& settings, std::string_view frame, bool changes_state) {
  const std::string path = socket_path(settings);
  const Deadline deadline = deadline_in(std::clamp(6 * settings.message_timeout, least_patience, most_patience));
  const Deadline restart_deadline = deadline_in(restart_patience);
  bool has_connected = false;
  for (auto pause = 2ms;; pause = std::min(2 * pause, longest_pause)) {
    Result<Channel> channel = Channel::dial(path);
    has_connected = has_connected || channel;
    Reply reply = channel ? exchange(*channel, frame, deadline) : channel.error();
    Error* failure = passing_failure(reply);
    if (!failure) return reply;
    // A controller that was stopped takes its socket with it.
    if (!has_connected && (has_passed(restart_deadline) || ::access(path.c_str(), F_OK) != 0)) return reply;
    if (has_passed(deadline)) {
      if (changes_state) failure->detail += "; the request may still take effect";
      return reply;
    }
    std::this_thread::sleep_for(pause);
  }
}

}  // namespace

Reply ask(const Command& command) {
  const Result<DaemonSettings> settings = find_cluster();
  if (!settings) return settings.error();
  std::uint64_t token = 0;
  if (is_change(command) && ::getentropy(&token, sizeof token) != 0) {
    return fail_with_errno("cannot draw a random token").value();
  }
  const std::string frame = to_frame(Opening{protocol_version, Ask{token, command}});
  if (frame.size() > max_request_bytes) {
    return Error{.detail = concat("the request is larger than ", max_request_bytes >> 20, " MiB")};
  }
  return ask_until_answered(*settings, frame, is_change(command));
}

Result<Ping> ping() {
  const Result<DaemonSettings> settings = find_cluster();
  TRESTLE_TRY(settings);
  Result<Channel> channel = Channel::dial(socket_path(*settings));
  const std::string frame = to_frame(Opening{protocol_version, AwaitNodes{}});
  return Ping{settings->controller_host,
              channel && expect<Done>(exchange(*channel, frame, deadline_in(settings->message_timeout)))};
}

}  // namespace trestle::wire
