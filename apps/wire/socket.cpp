// Unix sockets at paths of any length, with deadlines.
#include "apps/wire/socket.h"

#include <fcntl.h>
#include <poll.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/un.h>

#include <algorithm>
#include <array>
#include <climits>
#include <cstdio>

namespace trestle::wire {
namespace {

tl::unexpected<Error> unavailable(std::string detail) { return fail(ErrorCode::Unavailable, std::move(detail)); }

Descriptor new_socket() { return Descriptor(::socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0)); }

// Calls `bind` or `connect`. An address holds 107 bytes, so a longer path is reached through its open folder.
bool use_address(decltype(::connect)* call, const Descriptor& socket, std::string path) {
  sockaddr_un address{.sun_family = AF_UNIX};
  Descriptor folder;
  if (path.size() >= sizeof address.sun_path) {
    folder = Descriptor(::open(folder_of(path).c_str(), O_PATH | O_CLOEXEC));
    if (!folder) return false;
    path = concat("/proc/self/fd/", folder.get(), "/", path.substr(path.rfind('/') + 1));
  }
  if (path.size() >= sizeof address.sun_path) {
    errno = ENAMETOOLONG;
    return false;
  }
  path.copy(address.sun_path, path.size());
  return call(socket.get(), reinterpret_cast<const sockaddr*>(&address), sizeof address) == 0;
}

bool owns_folder(Uid uid, const std::string& path) {
  struct stat folder{};
  return ::stat(folder_of(path).c_str(), &folder) == 0 && folder.st_uid == uid;
}

}  // namespace

bool wait_for(int descriptor, short events, Deadline deadline) {
  pollfd watched{descriptor, events, 0};
  while (!has_passed(deadline)) {
    const auto left = std::chrono::ceil<std::chrono::milliseconds>(deadline - std::chrono::steady_clock::now());
    if (::poll(&watched, 1, static_cast<int>(std::clamp<std::int64_t>(left.count(), 0, INT_MAX))) > 0) return true;
  }
  return false;
}

Result<Peer> peer_of(int socket) {
  ucred credentials{};
  socklen_t size = sizeof credentials;
  if (::getsockopt(socket, SOL_SOCKET, SO_PEERCRED, &credentials, &size) != 0) {
    return fail_with_errno("cannot tell who is at the other end of a socket");
  }
  return Peer{credentials.uid, credentials.gid};
}

Result<Descriptor> listen_at(const std::string& path) {
  const std::string draft = path + ".new";
  ::unlink(draft.c_str());
  Descriptor socket = new_socket();
  if (!socket || !use_address(::bind, socket, draft) || ::chmod(draft.c_str(), 0666) != 0 ||
      ::listen(socket.get(), SOMAXCONN) != 0 || ::rename(draft.c_str(), path.c_str()) != 0) {
    return fail_with_errno("cannot listen on ", path);
  }
  return socket;
}

Result<Channel> Channel::dial(const std::string& path) {
  Descriptor socket = new_socket();
  if (!socket || !use_address(::connect, socket, path)) {
    if (errno == EAGAIN) return unavailable("the controller has too many connections waiting");
    if (errno != ENOENT && errno != ECONNREFUSED) return fail_with_errno("cannot connect to ", path);
    return unavailable(concat("no controller listens on ", path, ": start one with `trestle up`"));
  }
  const Result<Peer> listener = peer_of(socket.get());
  TRESTLE_TRY(listener);
  if (listener->uid != 0 && listener->uid != ::geteuid() && !owns_folder(listener->uid, path)) {
    return fail(concat(path, " is served by user ", listener->uid, ", who is not root, you or its folder's owner"));
  }
  return Channel(std::move(socket));
}

Result<> Channel::send(std::string_view frame, Deadline deadline) {
  while (!frame.empty()) {
    if (const ssize_t size = ::send(socket_.get(), frame.data(), frame.size(), MSG_NOSIGNAL); size >= 0) {
      frame.remove_prefix(static_cast<std::size_t>(size));
    } else if (errno != EAGAIN) {
      return unavailable("the controller closed the connection");
    } else if (!wait_for(socket_.get(), POLLOUT, deadline)) {
      return unavailable("the controller does not answer");
    }
  }
  return {};
}

Result<std::optional<std::string_view>> Channel::receive(Deadline deadline) {
  std::array<char, 64 << 10> chunk;
  for (;;) {
    if (auto payload = received_.take(); !payload || *payload) return payload;
    if (const ssize_t size = ::recv(socket_.get(), chunk.data(), chunk.size(), 0); size > 0) {
      received_.append({chunk.data(), static_cast<std::size_t>(size)});
    } else if (size == 0 || errno != EAGAIN) {
      return unavailable("the controller closed the connection");
    } else if (!wait_for(socket_.get(), POLLIN, deadline)) {
      return std::nullopt;
    }
  }
}

template <class Answer>
Answer exchange(Channel& channel, std::string_view opening_frame, Deadline deadline) {
  // A controller that refuses a request early says why and hangs up, so a failed send may still have an answer.
  const Result<> sent = channel.send(opening_frame, deadline);
  const auto payload = channel.receive(sent ? deadline : Deadline());
  if (!payload) return payload.error();
  if (!*payload) return Error{ErrorCode::Unavailable, "the controller does not answer"};
  Result<Answer> answer = from_frame<Answer>(**payload);
  return answer ? std::move(*answer) : answer.error();
}

template Reply exchange(Channel&, std::string_view, Deadline);
template Notice exchange(Channel&, std::string_view, Deadline);

}  // namespace trestle::wire
