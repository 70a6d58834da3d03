// The host's users and groups. A look-up may go over the network, so callers keep the answers in a `RecentAnswers`.
#pragma once

#include <chrono>
#include <cstddef>
#include <map>
#include <string>
#include <utility>
#include <vector>

#include "apps/wire/socket.h"
#include "trestle/result.h"
#include "trestle/status.h"

namespace trestle::daemons {

Result<Uid> find_user(const std::string& name);

/// What a login starts from.
struct Login {
  std::string home = "/";
  std::string shell = "/bin/sh";
};

/// The defaults for a user whom this host does not know.
Result<Login> find_login(Uid uid);

/// The group that the user has on logging in.
Result<Gid> find_own_group(Uid user);

/// `peer.gid` and the groups that the user is a member of.
Result<std::vector<Gid>> find_groups(wire::Peer peer);

/// A user or group that has no name, as in many containers, goes by its number.
Result<Caller> find_caller(wire::Peer peer);

/// Remembers an answer about a user for a minute, so that a change of groups is seen soon. For one thread.
template <class Answer>
class RecentAnswers {
 public:
  /// Null if there is none. Valid until `add`.
  const Answer* find(wire::Peer peer) const {
    const auto entry = entries_.find({peer.uid, peer.gid});
    return entry == entries_.end() || wire::has_passed(entry->second.expiry) ? nullptr : &entry->second.answer;
  }

  void add(wire::Peer peer, Answer answer) {
    if (entries_.size() >= max_entries) entries_.clear();
    entries_[{peer.uid, peer.gid}] = {std::move(answer), wire::deadline_in(std::chrono::minutes(1))};
  }

 private:
  static constexpr std::size_t max_entries = 100'000;

  struct Entry {
    Answer answer;
    wire::Deadline expiry;
  };

  std::map<std::pair<Uid, Gid>, Entry> entries_;
};

}  // namespace trestle::daemons
