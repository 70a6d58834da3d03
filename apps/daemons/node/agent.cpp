// One loop waits for the controller, the supervisors and the signal to stop.
#include "apps/daemons/node/agent.h"

#include <sys/inotify.h>

#include <algorithm>
#include <array>

#include "apps/daemons/common/daemon.h"

namespace trestle::daemons {
namespace {

using namespace std::chrono_literals;

// A new socket is noticed at once. These timers cover a refusal, and a host that has no inotify instance to spare.
constexpr std::chrono::milliseconds redial_interval = 1s;
constexpr std::chrono::milliseconds unwatched_redial_interval = 100ms;

constexpr std::chrono::milliseconds send_timeout = 5s;
constexpr std::size_t max_ends_per_report = 1024;

}  // namespace

Agent::Agent(std::string socket_path, Runs& runs)
    : socket_path_(std::move(socket_path)), runs_(runs), socket_arrivals_(::inotify_init1(IN_NONBLOCK | IN_CLOEXEC)) {}

void Agent::serve(const Descriptor& stop_signals) {
  std::vector<pollfd> watched;
  for (;;) {
    watched = {{stop_signals.get(), POLLIN, 0},
               {channel_ ? channel_->descriptor() : socket_arrivals_.get(), POLLIN, 0}};
    runs_.watch(watched);
    if (::poll(watched.data(), watched.size(), poll_timeout_ms()) < 0) continue;
    if (watched[0].revents != 0) return;
    runs_.collect(std::span(watched).subspan(2));

    const bool has_news = watched[1].revents != 0;
    if (!channel_) {
      if (has_news || wire::has_passed(next_dial_)) dial();
      continue;
    }
    const Result<> served = (has_news ? take_messages() : Result<>()).and_then([&] { return report_ends(); });
    if (is_dismissed_) return;
    if (!served) hang_up(served.error());
  }
}

void Agent::dial() {
  // The watch comes first, so that a socket which arrives after a failed attempt is not missed.
  const bool is_watched =
      ::inotify_add_watch(socket_arrivals_.get(), wire::folder_of(socket_path_).c_str(), IN_MOVED_TO) >= 0;
  for (std::array<char, 4096> events; ::read(socket_arrivals_.get(), events.data(), events.size()) > 0;) {
  }
  next_dial_ = deadline_in(is_watched ? redial_interval : unwatched_redial_interval);

  Result<wire::Channel> channel = wire::Channel::dial(socket_path_);
  if (!channel) return hang_up(channel.error());
  channel_ = std::move(*channel);
  const Result<> asked = ask(wire::to_frame(wire::Opening{wire::protocol_version, runs_.join_message()}));
  if (!asked) hang_up(asked.error());
}

void Agent::hang_up(const Error& cause) {
  channel_.reset();
  reported_.clear();
  if (std::exchange(last_complaint_, cause.detail) != cause.detail) log(cause.detail);
}

Result<> Agent::take_messages() {
  for (;;) {
    const auto payload = channel_->receive(Deadline());
    TRESTLE_TRY(payload);
    if (!*payload) return {};
    const Result<wire::NodeMessage> message = wire::from_frame<wire::NodeMessage>(**payload);
    TRESTLE_TRY(message);
    if (const auto* refusal = std::get_if<Error>(&*message)) return fail("refused: " + describe(*refusal));
    if (const auto* dismissal = std::get_if<wire::Dismissal>(&*message)) {
      log(dismissal->cause);
      is_dismissed_ = true;
    } else if (const auto* batch = std::get_if<wire::StartRuns>(&*message)) {
      runs_.start(*batch);
    } else if (const auto* signals = std::get_if<wire::SignalRuns>(&*message)) {
      for (const Kill& kill : signals->kills) runs_.signal(kill);
    } else {
      awaits_answer_ = false;
      runs_.forget(std::exchange(reported_, {}));
      if (!std::exchange(last_complaint_, {}).empty()) log("joined the controller");
    }
  }
}

// With one report under way at a time, ends gather into batches by themselves under load.
Result<> Agent::report_ends() {
  if (awaits_answer_) return {};
  reported_ = runs_.ends(max_ends_per_report);
  return reported_.empty() ? Result<>() : ask(wire::to_frame(ReportEnds{reported_}));
}

Result<> Agent::ask(std::string_view frame) {
  awaits_answer_ = true;
  return channel_->send(frame, deadline_in(send_timeout));
}

int Agent::poll_timeout_ms() const {
  if (channel_) return -1;
  const auto left = std::chrono::ceil<std::chrono::milliseconds>(next_dial_ - std::chrono::steady_clock::now());
  return static_cast<int>(std::max(left, 0ms).count());
}

}  // namespace trestle::daemons
