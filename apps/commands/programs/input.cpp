// Plain reads, each with a limit.
#include "apps/commands/programs/input.h"

#include <fcntl.h>
#include <unistd.h>

#include <array>

#include "apps/wire/system.h"
#include "trestle/job.h"

namespace trestle::commands {

Result<std::string> read_to_end(int descriptor, const std::string& name) {
  std::string text;
  std::array<char, 16 << 10> buffer;
  while (text.size() <= max_script_bytes) {
    const ssize_t count = read(descriptor, buffer.data(), buffer.size());
    if (count == 0) return text;
    if (count > 0) text.append(buffer.data(), static_cast<std::size_t>(count));
    if (count < 0 && errno != EINTR) return wire::fail_with_errno("Unable to read ", name);
  }
  return fail(concat("The text in ", name, " is larger than ", max_script_bytes, " bytes"));
}

Result<std::optional<std::string>> read_whole_file(const std::string& path) {
  // Opening /dev/stdin anew fails on a socket, and on another user's pipe.
  if (path.empty() || path == "/dev/stdin") return read_to_end(STDIN_FILENO, "standard input");
  const wire::Descriptor file(open(path.c_str(), O_RDONLY | O_CLOEXEC));
  if (file) return read_to_end(file.get(), path);
  if (errno == ENOENT) return std::nullopt;
  return wire::fail_with_errno("Unable to open file ", path);
}

}  // namespace trestle::commands
