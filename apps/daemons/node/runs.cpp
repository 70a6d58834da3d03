// Starts each run once, and holds its end until that is acknowledged.
#include "apps/daemons/node/runs.h"

#include "apps/daemons/common/daemon.h"
#include "apps/daemons/node/supervisor.h"

namespace trestle::daemons {
namespace {

// A failure may quote a path of any length. Its cause stands at the end.
constexpr std::size_t max_failure_bytes = 2048;

}  // namespace

Result<> Runs::adopt() {
  const Result<std::vector<RunId>> runs = spool_.runs();
  TRESTLE_TRY(runs);
  for (const RunId run : *runs) {
    if (std::optional<Process> supervisor = spool_.supervisor_of(run)) {
      running_.emplace(run, std::move(*supervisor));
    } else {
      note_end_from_spool(run, 0);
    }
  }
  return {};
}

void Runs::start(const wire::StartRuns& batch) {
  const Result<std::vector<Gid>> groups = groups_of({batch.uid, batch.gid});
  Result<std::optional<Login>> login;
  if (batch.program.uses_login_environment) login = find_login(batch.uid);
  for (const wire::RunOrder& order : batch.runs) {
    if (running_.contains(order.run) || ended_.contains(order.run)) continue;
    Result<Process> supervisor = groups.and_then([&](const std::vector<Gid>& ids) -> Result<Process> {
      TRESTLE_TRY(login);
      return start_supervisor({batch, order, ids, node_.name, node_.conf_path, batch.kill_wait, *login}, spool_);
    });
    if (supervisor) {
      running_.emplace(order.run, std::move(*supervisor));
    } else {
      note_end({.run = order.run, .failure = supervisor.error().detail});
    }
  }
}

void Runs::signal(const Kill& kill) const {
  const auto run = running_.find(kill.run);
  if (run == running_.end()) return;
  if (const Result<> passed = pass_on(kill, run->second); !passed) {
    log(concat("run ", raw(kill.run), ": ", passed.error().detail));
  }
}

void Runs::watch(std::vector<pollfd>& watched) const {
  for (const auto& [run, supervisor] : running_) watched.push_back({supervisor.descriptor(), POLLIN, 0});
}

void Runs::collect(std::span<const pollfd> watched) {
  auto run = running_.begin();
  for (const pollfd& entry : watched) {
    if (entry.revents == 0) {
      ++run;
      continue;
    }
    note_end_from_spool(run->first, run->second.reap().value_or(0));
    run = running_.erase(run);
  }
}

std::vector<RunEnd> Runs::ends(std::size_t most) const {
  std::vector<RunEnd> ends;
  for (auto end = ended_.begin(); end != ended_.end() && ends.size() < most; ++end) ends.push_back(end->second);
  return ends;
}

void Runs::forget(std::span<const RunEnd> acknowledged) {
  for (const RunEnd& end : acknowledged) {
    spool_.forget(end.run);
    ended_.erase(end.run);
  }
}

wire::Join Runs::join_message() const {
  wire::Join join{node_.name, spool_.incarnation()};
  for (const auto& [run, supervisor] : running_) join.runs.push_back(run);
  for (const auto& [run, end] : ended_) join.runs.push_back(run);
  return join;
}

Result<std::vector<Gid>> Runs::groups_of(wire::Peer user) {
  if (const auto* known = groups_.find(user)) return *known;
  Result<std::vector<Gid>> groups = find_groups(user);
  if (groups) groups_.add(user, *groups);
  return groups;
}

void Runs::note_end(RunEnd end) {
  if (end.failure.size() > max_failure_bytes) {
    end.failure.replace(max_failure_bytes / 2, end.failure.size() - max_failure_bytes, "...");
  }
  if (!end.failure.empty()) log(concat("run ", raw(end.run), ": ", end.failure));
  const RunId run = end.run;
  ended_.emplace(run, std::move(end));
}

void Runs::note_end_from_spool(RunId run, int supervisor_status) {
  if (std::optional<RunEnd> end = spool_.end_of(run)) return note_end(std::move(*end));
  const bool is_errno = supervisor_status > 0 && supervisor_status < 128;
  log(concat("run ", raw(run), " is lost: ",
             is_errno ? concat("cannot write to the spool: ", std::strerror(supervisor_status))
                      : "its supervisor was killed, or the host restarted"));
  note_end({.run = run, .lost = true});
}

}  // namespace trestle::daemons
