// The server, on Boost.Asio. No other file includes Asio, which is slow to compile.
#include "apps/daemons/controller/server.h"

#include <sys/signalfd.h>

#include <array>
#include <boost/asio/io_context.hpp>
#include <boost/asio/local/stream_protocol.hpp>
#include <boost/asio/posix/stream_descriptor.hpp>
#include <boost/asio/post.hpp>
#include <boost/asio/steady_timer.hpp>
#include <boost/asio/thread_pool.hpp>
#include <boost/asio/write.hpp>
#include <unordered_map>
#include <vector>

#include "apps/daemons/common/daemon.h"

namespace trestle::daemons {
namespace {

namespace asio = boost::asio;
using namespace std::chrono_literals;
using Local = asio::local::stream_protocol;
using Status = boost::system::error_code;

constexpr std::size_t max_connections_per_user = 256;
constexpr std::size_t max_held_connections_per_user = 4096;
constexpr std::size_t max_bytes_per_user = 128 << 20;  // Requests not yet answered, and answers not yet read.
constexpr Seconds opening_timeout = 10s;
constexpr Seconds answer_timeout = 120s;
constexpr Seconds write_timeout = 60s;
constexpr Seconds flush_timeout = 1s;
constexpr Seconds sweep_interval = 1s;
constexpr std::size_t blocking_threads = 2;

struct UserLoad {
  std::size_t connections = 0;
  std::size_t held = 0;  // Among those.
  std::size_t bytes = 0;
};

struct Connection {
  Local::socket socket;
  LinkId id;
  wire::Peer peer;
  Deadline deadline = deadline_in(opening_timeout);
  std::size_t charged_bytes = 0;
  Server::FrameHandler on_frame;  // Empty unless it is kept.
  Server::Task on_close;
  wire::FrameBuffer received{wire::max_request_bytes};
  std::string writing;
  std::string queued;
  bool is_finished = false;
  bool is_held = false;
  std::array<char, 8 << 10> chunk;
};
using ConnectionPtr = std::shared_ptr<Connection>;

class AsioServer final : public Server {
 public:
  AsioServer(Descriptor listener, Descriptor stop_signals, Uid administrator)
      : acceptor_(io_, Local(), listener.release()),
        stop_signals_(io_, stop_signals.release()),
        administrator_(administrator) {}

  void run(OpeningHandler on_opening) override {
    on_opening_ = std::move(on_opening);
    stop_signals_.async_wait(asio::posix::stream_descriptor::wait_read, [this](Status) { stop(); });
    sweep();
    while (!is_stopping_) io_.run_one();
    acceptor_.close();
  }

  void stop() override { is_stopping_ = true; }

  void flush() override {
    io_.poll();
    const Deadline deadline = deadline_in(flush_timeout);
    while (writes_under_way_ > 0 && io_.run_one_until(deadline) > 0) {
    }
  }

  void post(Task task) override { asio::post(io_, std::move(task)); }

  void offload(Task task) override { asio::post(blocking_pool_, std::move(task)); }

  void keep(LinkId link, FrameHandler on_frame, Task on_close) override {
    const ConnectionPtr connection = find(link);
    if (!connection) return;
    connection->on_frame = std::move(on_frame);
    connection->on_close = std::move(on_close);
    connection->deadline = Deadline::max();
  }

  bool hold(LinkId link, Task on_close) override {
    const ConnectionPtr connection = find(link);
    if (!connection) return false;
    UserLoad& load = loads_[connection->peer.uid];
    if (load.held >= max_held_connections_per_user && !is_exempt(connection->peer.uid)) {
      refuse(connection,
             {ErrorCode::Unavailable, concat("you have ", max_held_connections_per_user, " commands waiting")});
      return false;
    }
    ++load.held;
    connection->is_held = true;
    // It is read only so that its closing is noticed.
    keep(link, [this, link](std::string_view) { close(find(link)); }, std::move(on_close));
    return true;
  }

  void watch(Descriptor signals, Task on_signal) override {
    other_signals_.assign(signals.release());
    on_signal_ = std::move(on_signal);
    await_signal();
  }

  void send(LinkId link, std::string frames) override {
    const ConnectionPtr connection = find(link);
    if (!connection || connection->is_finished) return;
    // One answer may pass the limit, or a large queue could never be listed. A client that is cut off asks again.
    if (is_over_limit(connection->peer.uid)) return close(connection);
    charge(*connection, frames.size());
    connection->queued = connection->queued.empty() ? std::move(frames) : std::move(connection->queued) + frames;
    if (connection->writing.empty()) write(connection);
  }

  void finish(LinkId link, std::string frames) override {
    send(link, std::move(frames));
    if (const ConnectionPtr connection = find(link)) connection->is_finished = true;
  }

  bool is_open(LinkId link) const override { return connections_.contains(link); }

  std::size_t backlog(LinkId link) const override {
    const ConnectionPtr connection = find(link);
    return connection ? connection->writing.size() + connection->queued.size() : 0;
  }

 private:
  void await_signal() {
    other_signals_.async_read_some(asio::buffer(&signal_, sizeof signal_), [this](Status status, std::size_t) {
      if (status || is_stopping_) return;
      on_signal_();
      await_signal();
    });
  }

  ConnectionPtr find(LinkId link) const {
    const auto entry = connections_.find(link);
    return entry == connections_.end() ? nullptr : entry->second;
  }

  void accept() {
    is_accepting_ = true;
    acceptor_.async_accept([this](Status status, Local::socket socket) {
      if (is_stopping_) return;
      if (status) {  // Most likely out of descriptors. The next sweep tries again.
        is_accepting_ = false;
        return log("cannot accept a connection: " + status.message());
      }
      if (const Result<wire::Peer> peer = wire::peer_of(socket.native_handle())) admit(std::move(socket), *peer);
      accept();
    });
  }

  void admit(Local::socket socket, wire::Peer peer) {
    const auto connection = std::make_shared<Connection>(Connection{std::move(socket), LinkId{++last_id_}, peer});
    connections_.emplace(connection->id, connection);
    UserLoad& load = loads_[peer.uid];
    if (++load.connections - load.held > max_connections_per_user && !is_exempt(peer.uid)) {
      return refuse(connection, {ErrorCode::Unavailable,
                                 concat("you have over ", max_connections_per_user, " requests under way")});
    }
    read(connection);
  }

  void read(const ConnectionPtr& connection) {
    connection->socket.async_read_some(asio::buffer(connection->chunk),
                                       [this, connection](Status status, std::size_t size) {
                                         if (is_stopping_ || !is_open(connection->id)) return;
                                         if (status || is_over_limit(connection->peer.uid)) return close(connection);
                                         charge(*connection, size);
                                         connection->received.append({connection->chunk.data(), size});
                                         if (deliver(connection)) read(connection);
                                       });
  }

  // False if nothing more is to be read.
  bool deliver(const ConnectionPtr& connection) {
    while (is_open(connection->id) && !connection->is_finished) {
      const auto payload = connection->received.take();
      if (!payload) {
        refuse(connection, payload.error());
      } else if (!*payload) {
        return true;
      } else if (connection->on_frame) {
        connection->on_frame(**payload);
      } else {
        connection->deadline = deadline_in(answer_timeout);
        on_opening_(connection->id, connection->peer, **payload);
        if (!connection->on_frame) break;
      }
    }
    return false;
  }

  void write(const ConnectionPtr& connection) {
    connection->writing = std::exchange(connection->queued, {});
    if (!connection->is_held) connection->deadline = deadline_in(write_timeout);
    ++writes_under_way_;
    asio::async_write(connection->socket, asio::buffer(connection->writing),
                      [this, connection](Status status, std::size_t) {
                        --writes_under_way_;
                        if (!is_open(connection->id)) return;
                        discharge(*connection, std::exchange(connection->writing, {}).size());
                        if (!status && !connection->queued.empty()) return write(connection);
                        if (status || connection->is_finished) return close(connection);
                        connection->deadline = Deadline::max();
                      });
  }

  void refuse(const ConnectionPtr& connection, Error error) {
    finish(connection->id, wire::to_frame<Reply>(std::move(error)));
  }

  void close(const ConnectionPtr& connection) {
    if (connections_.erase(connection->id) == 0) return;
    UserLoad& load = loads_[connection->peer.uid];
    load.bytes -= connection->charged_bytes;
    if (connection->is_held) --load.held;
    if (--load.connections == 0) loads_.erase(connection->peer.uid);
    Status ignored;
    std::ignore = connection->socket.close(ignored);
    if (connection->on_close && !is_stopping_) connection->on_close();
  }

  // One timer serves all connections, which spares each request two system calls.
  void sweep() {
    if (is_stopping_) return;
    std::vector<ConnectionPtr> overdue;
    for (const auto& [id, connection] : connections_) {
      if (wire::has_passed(connection->deadline)) overdue.push_back(connection);
    }
    for (const ConnectionPtr& connection : overdue) close(connection);
    if (!is_accepting_) accept();
    sweep_timer_.expires_after(sweep_interval);
    sweep_timer_.async_wait([this](Status) { sweep(); });
  }

  bool is_exempt(Uid user) const { return user == 0 || user == administrator_; }
  bool is_over_limit(Uid user) { return !is_exempt(user) && loads_[user].bytes > max_bytes_per_user; }

  void charge(Connection& connection, std::size_t bytes) {
    connection.charged_bytes += bytes;
    loads_[connection.peer.uid].bytes += bytes;
  }

  void discharge(Connection& connection, std::size_t bytes) {
    connection.charged_bytes -= bytes;
    loads_[connection.peer.uid].bytes -= bytes;
  }

  asio::io_context io_{1};
  Local::acceptor acceptor_;
  asio::posix::stream_descriptor stop_signals_;
  asio::posix::stream_descriptor other_signals_{io_};
  signalfd_siginfo signal_{};
  Task on_signal_;
  asio::steady_timer sweep_timer_{io_};
  const Uid administrator_;
  OpeningHandler on_opening_;
  std::unordered_map<LinkId, ConnectionPtr> connections_;
  std::unordered_map<Uid, UserLoad> loads_;
  std::uint64_t last_id_ = 0;
  std::size_t writes_under_way_ = 0;
  bool is_accepting_ = false;
  bool is_stopping_ = false;
  asio::thread_pool blocking_pool_{blocking_threads};  // Last, so that its tasks end while they can still post.
};

}  // namespace

std::unique_ptr<Server> Server::create(Descriptor listener, Descriptor stop_signals, Uid administrator) {
  return std::make_unique<AsioServer>(std::move(listener), std::move(stop_signals), administrator);
}

}  // namespace trestle::daemons
