// A node's conversation with the controller.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "apps/daemons/node/runs.h"
#include "apps/wire/socket.h"

namespace trestle::daemons {

class Agent {
 public:
  Agent(std::string socket_path, Runs& runs);

  /// Takes orders and reports ends until `stop_signals` is readable or the controller dismisses it. Dials again
  /// whenever the connection is lost.
  void serve(const Descriptor& stop_signals);

 private:
  void dial();
  void hang_up(const Error& cause);
  Result<> take_messages();
  Result<> report_ends();
  Result<> ask(std::string_view frame);
  int poll_timeout_ms() const;

  std::string socket_path_;
  Runs& runs_;
  Descriptor socket_arrivals_;  // Readable when a file is moved into the socket's folder, as a new socket is.
  Deadline next_dial_;
  std::optional<wire::Channel> channel_;
  bool awaits_answer_ = false;
  bool is_dismissed_ = false;
  std::vector<RunEnd> reported_;
  std::string last_complaint_;
};

}  // namespace trestle::daemons
