// The files of the spool folder.
#include "apps/daemons/node/spool.h"

#include <fcntl.h>
#include <sys/file.h>
#include <sys/stat.h>

#include <filesystem>
#include <thread>

#include "trestle/detail/codec.h"
#include "trestle/text.h"

namespace trestle::daemons {
namespace {

using namespace std::chrono_literals;

constexpr std::string_view script_suffix = ".script";

Result<Descriptor> lock_folder(const std::string& path) {
  TRESTLE_TRY(make_folders(path));
  Descriptor folder(::open(path.c_str(), O_RDONLY | O_DIRECTORY | O_CLOEXEC));
  struct stat status{};
  if (!folder || ::fstat(folder.get(), &status) != 0) return fail_with_errno("cannot open ", path);
  if (status.st_uid != ::geteuid()) return fail(concat("the spool folder ", path, " belongs to another user"));
  // Users reach their own scripts, and list nothing.
  if (::fchmod(folder.get(), 0711) != 0) return fail_with_errno("cannot protect ", path);
  for (const Deadline deadline = deadline_in(5s); ::flock(folder.get(), LOCK_EX | LOCK_NB) != 0;) {
    if (errno != EWOULDBLOCK || wire::has_passed(deadline)) return fail_with_errno("cannot lock ", path);
    std::this_thread::sleep_for(5ms);
  }
  return folder;
}

Result<std::string> settle_incarnation(const std::string& path) {
  const auto boot = wire::read_file("/proc/sys/kernel/random/boot_id");
  TRESTLE_TRY(boot);
  if (!*boot) return fail("cannot find the boot's id: /proc is not mounted");
  const auto stored = wire::read_file(path);
  TRESTLE_TRY(stored);
  if (*stored && (*stored)->starts_with(trim(**boot))) return **stored;

  std::uint64_t random = 0;
  if (::getentropy(&random, sizeof random) != 0) return fail_with_errno("cannot draw a random number");
  std::string incarnation = concat(trim(**boot), "/", random);
  const Descriptor file(::open(path.c_str(), O_WRONLY | O_CREAT | O_TRUNC | O_NOFOLLOW | O_CLOEXEC, 0600));
  if (!file || !wire::write_all(file.get(), incarnation)) return fail_with_errno("cannot write ", path);
  return incarnation;
}

Descriptor create(const std::string& path, mode_t mode) {
  return Descriptor(::open(path.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, mode));
}

}  // namespace

Result<Spool> Spool::claim(const std::string& path) {
  Result<Descriptor> lock = lock_folder(path);
  TRESTLE_TRY(lock);
  Result<std::string> incarnation = settle_incarnation(path + "/incarnation");
  TRESTLE_TRY(incarnation);
  Spool spool;
  spool.path_ = path;
  spool.lock_ = std::move(*lock);
  spool.incarnation_ = std::move(*incarnation);
  return spool;
}

Result<std::vector<RunId>> Spool::runs() const {
  std::vector<RunId> runs;
  std::error_code error;
  for (const auto& entry : std::filesystem::directory_iterator(path_, error)) {
    const auto number = parse_integer(entry.path().stem().native());
    if (number && entry.path().extension() == run_file_suffix) runs.push_back(static_cast<RunId>(*number));
  }
  if (error) return fail(concat("cannot list ", path_, ": ", error.message()));
  return runs;
}

std::optional<Process> Spool::supervisor_of(RunId run) const { return Process::holding(file(run, run_file_suffix)); }

std::optional<RunEnd> Spool::end_of(RunId run) const {
  const auto bytes = wire::read_file(file(run, run_file_suffix));
  const auto end = bytes && *bytes ? codec::decode<RunEnd>(**bytes) : std::nullopt;
  // The time is written last, so a record that was cut short lacks it.
  return end && end->run == run && end->time ? end : std::nullopt;
}

void Spool::forget(RunId run) const {
  ::unlink(file(run, script_suffix).c_str());
  ::unlink(file(run, run_file_suffix).c_str());
}

Descriptor Spool::begin(RunId run) const {
  Descriptor begun = create(file(run, run_file_suffix), 0600);
  return begun && lock_file(begun) ? std::move(begun) : Descriptor();
}

Result<std::string> Spool::write_script(RunId run, std::string_view script, Uid owner) const {
  std::string path = file(run, script_suffix);
  const Descriptor written = create(path, 0500);
  if (!written || !wire::write_all(written.get(), script) ||
      ::fchown(written.get(), owner, static_cast<gid_t>(-1)) != 0) {
    return fail_with_errno("cannot write ", path);
  }
  return path;
}

bool Spool::finish(const Descriptor& begun, const RunEnd& end) {
  return wire::write_all(begun.get(), codec::encode(end));
}

std::string Spool::file(RunId run, std::string_view suffix) const { return concat(path_, "/", raw(run), suffix); }

}  // namespace trestle::daemons
