// `trestle events`.
#include <poll.h>

#include <array>

#include "apps/follow/follow.h"
#include "apps/support/arguments.h"
#include "apps/support/json.h"
#include "apps/support/subcommand.h"
#include "apps/wire/control.h"
#include "trestle/text.h"

namespace trestle::tools {
namespace {

constexpr std::size_t bytes_per_write = 64 << 10;

Result<wire::Subscribe> read_filter(std::span<const std::string> words) {
  std::string users;
  std::string jobs;
  bool own = false;
  auto operands = read_arguments(words, {{"--user", &users}, {"--job", &jobs}, {"--me", &own}});
  TRESTLE_TRY(operands);
  if (!jobs.empty()) operands->push_back(jobs);
  auto refs = read_jobs(*operands);
  TRESTLE_TRY(refs);
  wire::Subscribe filter{split_list(users), std::move(*refs)};
  if (!users.empty() && filter.users.empty()) return fail("--user names nobody");
  if (own) filter.users.push_back(std::to_string(::geteuid()));
  return filter;
}

// False once the output's reader has gone, so that `trestle events | head -1` ends without a second event.
bool await_more(const wire::EventStream& stream) {
  std::array<pollfd, 2> watched{{{stream.descriptor(), POLLIN, 0}, {STDOUT_FILENO, 0, 0}}};
  TEMP_FAILURE_RETRY(::poll(watched.data(), watched.size(), -1));
  return watched[1].revents == 0;
}

}  // namespace

Result<> events(std::span<const std::string> words) {
  Result<wire::EventStream> stream = read_filter(words).and_then(wire::EventStream::open);
  TRESTLE_TRY(stream);
  wire::tell_user("listening for events");
  for (std::string lines;;) {
    const auto event = stream->next();
    const bool has_event = event && *event;
    if (has_event) lines += as_json_line(**event);
    if (!has_event || lines.size() >= bytes_per_write) TRESTLE_TRY(print(std::exchange(lines, {})));
    if (!event) return fail(concat(event.error().detail, ": later events are missing"));
    if (!has_event && !await_more(*stream)) return {};
  }
}

}  // namespace trestle::tools
