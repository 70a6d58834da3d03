// The simulator's two command files, turned into requests by the real commands' parsers.
#pragma once

#include <condition_variable>
#include <cstddef>
#include <cstdint>
#include <deque>
#include <mutex>
#include <optional>
#include <string>
#include <string_view>
#include <thread>
#include <unordered_map>
#include <vector>

#include "apps/tools/simulator/lines.h"
#include "trestle/requests.h"

namespace trestle::tools {

/// The commands of one second.
struct Batch {
  Seconds second{};
  std::string file;
  /// The first is an empty `ReportEnds` for the player to fill, which spares it moving all the others.
  std::vector<Request> requests{{Caller(), ReportEnds()}};
  std::vector<std::uint64_t> lines{0};  ///< One for each request.
  Seconds shortest_run = Seconds::max();
  std::vector<std::string> unused;  ///< Settings that nothing reads, each with its place.
};

/// Puts `FILE:LINE: ` before `text`. Line 0 stands for a whole dump, whose errors open with their own line.
std::string with_place(std::string_view file, std::uint64_t line, std::string_view text);

/// Root's `sacctmgr` commands or a dump, at second 0. A line that cannot be read adds to `faults`, and is left out;
/// so is all of a dump that holds one.
Result<Batch> read_accounts(const std::string& path, std::vector<std::string>& faults);

/// Gives each name an id at its first use, and a group of the same name.
class MadeUpUsers {
 public:
  const Caller& caller(const std::string& name);

 private:
  std::unordered_map<std::string, Caller> callers_{{"root", Caller{.groups = {"root"}}}};
};

/// Parses on a thread of its own, a bounded distance ahead of `next`.
class Workload {
 public:
  Workload(Lines lines, MadeUpUsers users);
  ~Workload();

  /// Nothing at the end. Neither that nor an error may be followed by another call.
  Result<std::optional<Batch>> next();

 private:
  Result<> read_all();
  bool hand_over(Batch batch);

  Lines lines_;
  MadeUpUsers users_;

  std::mutex mutex_;
  std::condition_variable changed_;
  std::deque<Batch> ready_;
  std::size_t ready_requests_ = 0;
  std::optional<Result<>> ending_;
  bool is_abandoned_ = false;

  std::thread reader_;  // Last, so that it starts with the rest in place.
};

}  // namespace trestle::tools
