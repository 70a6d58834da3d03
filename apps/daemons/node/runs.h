// The runs that a node has, from their launch until the controller has acknowledged their end.
#pragma once

#include <poll.h>

#include <cstddef>
#include <map>
#include <span>
#include <string>
#include <vector>

#include "apps/daemons/common/users.h"
#include "apps/daemons/node/spool.h"
#include "apps/wire/protocol.h"

namespace trestle::daemons {

struct NodeSettings {
  std::string name;
  std::string conf_path;
};

class Runs {
 public:
  Runs(NodeSettings node, Spool spool) : node_(std::move(node)), spool_(std::move(spool)) {}

  /// Takes over what an earlier agent left in the spool.
  Result<> adopt();

  /// Both pass over what they have done before, and a kill over a run that is not running.
  void start(const wire::StartRuns& batch);
  void signal(const Kill& kill) const;

  /// Adds an entry for each running run. After `poll`, and before any other call, `collect` takes those entries.
  void watch(std::vector<pollfd>& watched) const;
  void collect(std::span<const pollfd> watched);

  /// The oldest of the ends that wait to be acknowledged.
  std::vector<RunEnd> ends(std::size_t most) const;
  void forget(std::span<const RunEnd> acknowledged);

  wire::Join join_message() const;

 private:
  Result<std::vector<Gid>> groups_of(wire::Peer user);
  void note_end(RunEnd end);
  void note_end_from_spool(RunId run, int supervisor_status);

  NodeSettings node_;
  Spool spool_;
  RecentAnswers<std::vector<Gid>> groups_;
  std::map<RunId, Process> running_;
  std::map<RunId, RunEnd> ended_;
};

}  // namespace trestle::daemons
