// Looks up a user and a group, and takes their ids.
#include "apps/commands/programs/identity.h"

#include <fcntl.h>
#include <grp.h>
#include <spawn.h>
#include <sys/wait.h>

#include <array>
#include <limits>
#include <optional>

#include "apps/commands/programs/input.h"
#include "apps/commands/syntax/options.h"
#include "apps/wire/system.h"
#include "trestle/text.h"

namespace trestle::commands {
namespace {

/// A line of the `passwd` or `group` database, or empty. This program is linked statically, without a name service.
Result<std::string> look_up(const char* database, const std::string& key) {
  std::array<int, 2> ends{};
  if (pipe2(ends.data(), O_CLOEXEC) != 0) return wire::fail_with_errno("cannot make a pipe");
  const wire::Descriptor reading(ends[0]);
  posix_spawn_file_actions_t actions;
  posix_spawn_file_actions_init(&actions);
  posix_spawn_file_actions_adddup2(&actions, ends[1], STDOUT_FILENO);
  const char* const arguments[] = {"getent", "--", database, key.c_str(), nullptr};
  pid_t child = 0;
  const int failure = posix_spawnp(&child, arguments[0], &actions, nullptr, const_cast<char**>(arguments), environ);
  posix_spawn_file_actions_destroy(&actions);
  close(ends[1]);
  if (failure != 0) return fail(concat("cannot run getent to look up ", key, ": ", std::strerror(failure)));
  auto entry = read_to_end(reading.get(), "the answer of getent");
  waitpid(child, nullptr, 0);
  return entry;
}

std::optional<std::uint32_t> id_in(std::string_view entry, int field) {
  for (; field > 0; --field) entry.remove_prefix(std::min(entry.size(), entry.find(':') + 1));
  const auto id = parse_integer(entry.substr(0, entry.find(':')));
  if (!id || *id < 0 || *id >= std::numeric_limits<std::uint32_t>::max()) return std::nullopt;
  return static_cast<std::uint32_t>(*id);
}

}  // namespace

Result<> take_identity(const std::string& user, const std::string& group) {
  if (user.empty() && group.empty()) return {};
  if (getuid() != 0) {
    return stop_for(stop::bad_value, concat(user.empty() ? "--gid" : "--uid", " only permitted by root user"));
  }
  std::optional<uid_t> uid = 0;
  std::optional<gid_t> gid;
  if (!user.empty()) {
    const auto entry = look_up("passwd", user);
    TRESTLE_TRY(entry);
    uid = id_in(*entry, 2);
    gid = id_in(*entry, 3);
    if (!uid || !gid) return Given{"uid", user}.invalid("a user of this host");
  }
  if (!group.empty()) {
    const auto entry = look_up("group", group);
    TRESTLE_TRY(entry);
    gid = id_in(*entry, 2);
    if (!gid) return Given{"gid", group}.invalid("a group of this host");
  }
  if (setgroups(0, nullptr) != 0 || setgid(*gid) != 0 || setuid(*uid) != 0) {
    return wire::fail_with_errno("cannot take the user's and the group's ids");
  }
  return {};
}

}  // namespace trestle::commands
