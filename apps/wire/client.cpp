// Asks the controller, and keeps asking while it stalls or restarts.
#include "apps/wire/client.h"

#include <sys/random.h>

#include <algorithm>
#include <thread>

#include "apps/wire/control.h"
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
constexpr std::chrono::milliseconds longest_pause_for_a_job = 1s;

constexpr std::uint32_t jobs_per_part = 4096;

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
  return std::visit([]<class Kind>(const Kind&) { return !QueryCommand<Kind>; }, command);
}

Error* passing_failure(auto& reply) {
  Error* error = std::get_if<Error>(&reply);
  return error && error->code == ErrorCode::Unavailable ? error : nullptr;
}

Result<std::string> frame_of(decltype(Opening::purpose) purpose) {
  std::string frame = to_frame(Opening{protocol_version, std::move(purpose)});
  if (frame.size() <= max_request_bytes) return frame;
  return fail(concat("the request is larger than ", max_request_bytes >> 20, " MiB"));
}

template <class Answer>
Answer ask_until_answered(const DaemonSettings& settings, decltype(Opening::purpose) purpose, bool changes_state) {
  const Result<std::string> frame = frame_of(std::move(purpose));
  if (!frame) return frame.error();
  const std::string path = socket_path(settings);
  const Deadline deadline = deadline_in(std::clamp(6 * settings.message_timeout, least_patience, most_patience));
  const Deadline restart_deadline = deadline_in(restart_patience);
  bool has_connected = false;
  for (auto pause = 2ms;; pause = std::min(2 * pause, longest_pause)) {
    Result<Channel> channel = Channel::dial(path);
    has_connected = has_connected || channel;
    Answer reply = channel ? exchange<Answer>(*channel, *frame, deadline) : channel.error();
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

Reply list_in_parts(const DaemonSettings& settings, JobsQuery query) {
  query.most_jobs = jobs_per_part;
  std::vector<JobInfo> earlier;
  for (;;) {
    Reply reply = ask_until_answered<Reply>(settings, Ask{0, query}, false);
    auto* part = std::get_if<JobList>(&reply);
    if (part == nullptr || (!part->more_from && earlier.empty())) return reply;
    earlier.insert(earlier.end(), std::make_move_iterator(part->jobs.begin()),
                   std::make_move_iterator(part->jobs.end()));
    if (!part->more_from) {
      part->jobs = std::move(earlier);
      return reply;
    }
    query.from = *part->more_from;
  }
}

template <class Answer>
Result<Answer> expect_notice(Notice notice) {
  if (auto* answer = std::get_if<Answer>(&notice)) return std::move(*answer);
  if (auto* error = std::get_if<Error>(&notice)) return fail(std::move(*error));
  return fail("the answer does not fit the request");
}

template <class Answer>
Result<Answer> send_action(Administer::Action action) {
  const Result<DaemonSettings> settings = find_cluster();
  TRESTLE_TRY(settings);
  const bool changes_state = action != Administer::Action::ShowSettings;
  return expect_notice<Answer>(ask_until_answered<Notice>(*settings, Administer{action}, changes_state));
}

}  // namespace

Reply ask(const Command& command) {
  const Result<DaemonSettings> settings = find_cluster();
  if (!settings) return settings.error();
  if (const auto* query = std::get_if<JobsQuery>(&command); query && query->most_jobs == 0) {
    return list_in_parts(*settings, *query);
  }
  std::uint64_t token = 0;
  if (is_change(command) && ::getentropy(&token, sizeof token) != 0) {
    return fail_with_errno("cannot draw a random token").value();
  }
  return ask_until_answered<Reply>(*settings, Ask{token, command}, is_change(command));
}

Result<JobProgress> await_job(const JobRef& job) {
  return await_job(job, Deadline::max()).map([](std::optional<JobProgress> ended) { return std::move(*ended); });
}

Result<std::optional<JobProgress>> await_job(const JobRef& job, std::chrono::steady_clock::time_point deadline) {
  const Result<DaemonSettings> settings = find_cluster();
  TRESTLE_TRY(settings);
  const Result<std::string> frame = frame_of(AwaitJob{job});
  TRESTLE_TRY(frame);
  for (auto pause = 2ms;; pause = std::min(2 * pause, longest_pause_for_a_job)) {
    Result<Channel> channel = Channel::dial(socket_path(*settings));
    Reply reply = channel ? exchange(*channel, *frame, deadline) : channel.error();
    if (!passing_failure(reply)) return expect<JobProgress>(std::move(reply));
    if (has_passed(deadline)) return std::nullopt;
    std::this_thread::sleep_until(std::min(deadline, deadline_in(pause)));
  }
}

Result<RunningSettings> running_settings() { return send_action<RunningSettings>(Administer::Action::ShowSettings); }

Result<> administer(Administer::Action action) {
  return send_action<Done>(action).map([](Done) {});
}

Result<EventStream> EventStream::open(const Subscribe& subscription) {
  const Result<DaemonSettings> settings = find_cluster();
  TRESTLE_TRY(settings);
  const Result<std::string> frame = frame_of(subscription);
  TRESTLE_TRY(frame);
  Result<Channel> channel = Channel::dial(socket_path(*settings));
  TRESTLE_TRY(channel);
  TRESTLE_TRY(expect_notice<Done>(exchange<Notice>(*channel, *frame, deadline_in(most_patience))));
  return EventStream(std::move(*channel));
}

Result<std::optional<Event>> EventStream::next() {
  const auto payload = channel_.receive(Deadline());
  TRESTLE_TRY(payload);
  if (!*payload) return std::nullopt;
  return from_frame<Notice>(**payload).and_then(expect_notice<Event>);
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
