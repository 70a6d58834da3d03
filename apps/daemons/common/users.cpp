// Asks the C library's name service.
#include "apps/daemons/common/users.h"

#include <grp.h>
#include <pwd.h>

#include <algorithm>
#include <optional>

namespace trestle::daemons {
namespace {

constexpr std::size_t max_entry_bytes = 16 << 20;

// Calls one of the `get..._r` functions. The entry's strings point into `buffer`.
template <class Entry, class Key>
Result<std::optional<Entry>> look_up(int (*function)(Key, Entry*, char*, std::size_t, Entry**),
                                     std::type_identity_t<Key> key, std::string& buffer) {
  Entry entry{};
  Entry* found = nullptr;
  int status = ERANGE;
  for (std::size_t size = 1024; status == ERANGE && size <= max_entry_bytes; size *= 4) {
    buffer.resize(size);
    status = function(key, &entry, buffer.data(), size, &found);
  }
  if (found) return entry;
  if (status == 0 || status == ENOENT || status == ESRCH) return std::nullopt;
  return fail(ErrorCode::Unavailable, concat("cannot look up the user or group ", key, ": ", std::strerror(status)));
}

}  // namespace

Result<Uid> find_user(const std::string& name) {
  std::string buffer;
  const auto user = look_up(::getpwnam_r, name.c_str(), buffer);
  TRESTLE_TRY(user);
  if (!*user) return fail(concat("there is no user ", name, " on this host"));
  return (*user)->pw_uid;
}

Result<Login> find_login(Uid uid) {
  std::string buffer;
  const auto user = look_up(::getpwuid_r, uid, buffer);
  TRESTLE_TRY(user);
  Login login;
  if (*user && *(*user)->pw_dir != '\0') login.home = (*user)->pw_dir;
  if (*user && *(*user)->pw_shell != '\0') login.shell = (*user)->pw_shell;
  return login;
}

Result<Gid> find_own_group(Uid user) {
  std::string buffer;
  const auto entry = look_up(::getpwuid_r, user, buffer);
  TRESTLE_TRY(entry);
  if (!*entry) return fail(concat("there is no user ", user, " on this host"));
  return (*entry)->pw_gid;
}

Result<std::vector<Gid>> find_groups(wire::Peer peer) {
  std::string buffer;
  const auto user = look_up(::getpwuid_r, peer.uid, buffer);
  TRESTLE_TRY(user);
  std::vector<Gid> groups;
  if (*user) {
    int count = 32;
    do {
      groups.resize(static_cast<std::size_t>(count));
    } while (::getgrouplist((*user)->pw_name, (*user)->pw_gid, groups.data(), &count) < 0 &&
             std::cmp_greater(count, groups.size()));
    groups.resize(static_cast<std::size_t>(count));
  }
  std::erase(groups, peer.gid);
  groups.insert(groups.begin(), peer.gid);
  return groups;
}

Result<Caller> find_caller(wire::Peer peer) {
  std::string buffer;
  const auto user = look_up(::getpwuid_r, peer.uid, buffer);
  TRESTLE_TRY(user);
  Caller caller{peer.uid, peer.gid, *user ? (*user)->pw_name : std::to_string(peer.uid)};

  const auto groups = find_groups(peer);
  TRESTLE_TRY(groups);
  for (const Gid id : *groups) {
    const auto group = look_up(::getgrgid_r, id, buffer);
    TRESTLE_TRY(group);
    caller.groups.push_back(*group ? (*group)->gr_name : std::to_string(id));
  }
  caller.group = caller.groups.front();
  return caller;
}

}  // namespace trestle::daemons
