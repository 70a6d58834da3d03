// Reads and writes whole files, and messages for the user.
#include "apps/wire/system.h"

#include <fcntl.h>

#include <algorithm>
#include <array>

#include "trestle/text.h"

namespace trestle::wire {

Result<std::optional<std::string>> read_file(const std::string& path) {
  const Descriptor file(::open(path.c_str(), O_RDONLY | O_CLOEXEC));
  if (!file && errno == ENOENT) return std::nullopt;
  if (!file) return fail_with_errno("cannot read ", path);
  std::string text;
  std::array<char, 16 << 10> chunk;
  while (const ssize_t size = TEMP_FAILURE_RETRY(::read(file.get(), chunk.data(), chunk.size()))) {
    if (size < 0) return fail_with_errno("cannot read ", path);
    text.append(chunk.data(), static_cast<std::size_t>(size));
    if (text.size() > max_file_bytes) return fail(concat(path, " is larger than ", max_file_bytes >> 20, " MiB"));
  }
  return text;
}

bool write_all(int descriptor, std::string_view bytes) {
  while (!bytes.empty()) {
    const ssize_t size = TEMP_FAILURE_RETRY(::write(descriptor, bytes.data(), bytes.size()));
    if (size < 0) return false;
    bytes.remove_prefix(static_cast<std::size_t>(size));
  }
  return true;
}

std::string folder_of(const std::string& path) {
  const std::size_t slash = path.rfind('/');
  return slash == std::string::npos ? "." : path.substr(0, std::max<std::size_t>(slash, 1));
}

void tell_user(std::string_view text, std::string_view prefix) {
  for (const std::string_view line : split(text, '\n')) {
    write_all(STDERR_FILENO, concat("trestle: ", prefix, line, "\n"));
  }
}

int exit_status_of(const Result<>& result) {
  if (result) return 0;
  tell_user(result.error().detail.empty() ? describe(result.error()) : result.error().detail, "error: ");
  return 1;
}

}  // namespace trestle::wire
