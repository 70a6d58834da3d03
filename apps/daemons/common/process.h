// Other processes, named so that a reused process id can never be mistaken for them.
#pragma once

#include <sys/types.h>

#include <optional>
#include <string>

#include "apps/wire/socket.h"
#include "apps/wire/system.h"

namespace trestle::daemons {

using wire::Deadline;
using wire::deadline_in;
using wire::Descriptor;
using wire::fail_with_errno;

/// Holds a pidfd, which becomes readable when the process ends.
class Process {
 public:
  /// `id` must be a child that has not been reaped.
  static Result<Process> of_child(pid_t id);

  /// The process that has called `lock_file` on `path`, if it still lives.
  static std::optional<Process> holding(const std::string& path);

  /// `value` reaches the process in `siginfo_t::si_int`.
  Result<> signal(int number, int value = 0) const;

  /// False if it still runs at the deadline.
  bool wait(Deadline deadline) const;

  /// For a process that has ended: its exit status, or 128 and its signal. Nothing unless it is this one's child.
  std::optional<int> reap() const;

  pid_t id() const { return id_; }
  int descriptor() const { return handle_.get(); }

 private:
  explicit Process(pid_t id);

  pid_t id_;
  Descriptor handle_;
};

/// Marks the file as this process's, until it ends or closes any descriptor for that file. Children do not inherit
/// the lock. False on failure, with the cause in `errno`.
bool lock_file(const Descriptor& file);

/// Holds this process's id, and its lock. The lock alone says whether the process runs.
class PidFile {
 public:
  static Result<PidFile> claim(const std::string& path);

  PidFile(PidFile&&) = default;
  ~PidFile();

 private:
  explicit PidFile(Descriptor file) : file_(std::move(file)) {}

  Descriptor file_;
};

/// Makes the folder and those above it, where they are missing.
Result<> make_folders(const std::string& path);

}  // namespace trestle::daemons
