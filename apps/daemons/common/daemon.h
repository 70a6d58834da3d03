// What the controller and the node agent have in common: their start, their log and their files.
#pragma once

#include <functional>
#include <initializer_list>
#include <string>
#include <string_view>

#include "apps/daemons/common/process.h"

namespace trestle::daemons {

using wire::exit_status_of;
using wire::tell_user;

/// Whether a daemon was started by `start_detached`, or runs in a terminal or under a service manager.
enum class Mode { Foreground, Detached };

/// Undoes what the process may have inherited, such as ignored signals, a umask or a low limit on open files.
/// Returns a descriptor that becomes readable on SIGTERM or SIGINT. Call it before any thread starts.
Result<Descriptor> become_daemon();

/// Each connection and each watched process takes a descriptor.
void raise_open_file_limit();

/// For a job: programs that use `select`, or close every descriptor in turn, suffer under a high limit.
void restore_open_file_limit();

/// Blocks the signals, and returns a descriptor that becomes readable when one is pending.
Result<Descriptor> watch_signals(std::initializer_list<int> numbers);

/// Runs `body` in a new process with a session of its own. Its errors go to this process's standard error.
/// The result is for `await_ready`.
Result<Descriptor> start_detached(const std::function<int()>& body);

/// False if the daemon ended without calling `announce_ready`.
bool await_ready(const Descriptor& started);

/// A detached daemon tells its starter that all is well, and lets go of the terminal.
void announce_ready(Mode mode);

Result<> open_log(const std::string& path);

/// Any thread may call it. In the foreground the line goes to standard error too.
void log(std::string_view message);

/// The local time, as `2027-01-31T12:00:00`.
std::string timestamp();

/// One of the node's paths in `DaemonSettings`, with `%n` and `%h` filled in.
std::string node_path(std::string_view pattern, std::string_view node);

/// As `node_path`, but always a folder of that node's alone.
std::string spool_path(std::string_view pattern, std::string_view node);

}  // namespace trestle::daemons
