// Claims the controller's files and its socket.
#include "apps/daemons/controller/controller.h"

#include <csignal>

#include "apps/daemons/common/users.h"
#include "apps/daemons/controller/service.h"
#include "apps/wire/site.h"
#include "trestle/text.h"

namespace trestle::daemons {
namespace {

Result<Uid> find_administrator(const DaemonSettings& settings) {
  if (::geteuid() != 0 || settings.user.empty()) return ::geteuid();
  return find_user(settings.user).map_error([](const Error& error) {
    return Error{.detail = "SlurmUser: " + error.detail};
  });
}

}  // namespace

Result<> run_controller(const std::string& conf_path, Site site, Mode mode) {
  const DaemonSettings& settings = site.daemons;
  if (!is_this_host(settings.controller_host)) {
    return fail(concat("SlurmctldHost is ", settings.controller_host, ", and this host is ", wire::short_host_name()));
  }
  Result<Descriptor> stop_signals = become_daemon();
  TRESTLE_TRY(stop_signals);
  Result<Descriptor> hangups = watch_signals({SIGHUP});
  TRESTLE_TRY(hangups);
  const Result<Uid> administrator = find_administrator(settings);
  TRESTLE_TRY(administrator);
  site.config.administrator = *administrator;

  // The socket is named after the pid file, so holding that lock gives the right to replace it.
  const Result<PidFile> pid_file = PidFile::claim(settings.controller_pid_file);
  if (!pid_file) return fail("controller: " + pid_file.error().detail);
  TRESTLE_TRY(make_folders(settings.state_dir));
  TRESTLE_TRY(open_log(settings.controller_log_file));

  // It listens ahead of recovery, so that commands and agents wait in line meanwhile.
  const std::string socket_path = wire::socket_path(settings);
  Result<Descriptor> listener = wire::listen_at(socket_path);
  TRESTLE_TRY(listener);
  const auto server = Server::create(std::move(*listener), std::move(*stop_signals), *administrator);
  Result<> served = serve(*server, conf_path, std::move(site), std::move(*hangups), mode);
  if (!served) log(describe(served.error()));
  ::unlink(socket_path.c_str());
  return served;
}

bool is_this_host(std::string_view name) {
  static const std::string own_name = wire::short_host_name();
  const std::string_view short_name = name.substr(0, name.find('.'));
  return name == "127.0.0.1" || equals_ignoring_case(short_name, "localhost") ||
         equals_ignoring_case(short_name, own_name);
}

}  // namespace trestle::daemons
