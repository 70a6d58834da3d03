// File descriptors, whole files and errors, for programs that keep to plain POSIX calls.
#pragma once

#include <unistd.h>

#include <cerrno>
#include <cstddef>
#include <cstring>
#include <optional>
#include <string>
#include <string_view>
#include <utility>

#include "trestle/detail/concat.h"
#include "trestle/result.h"

namespace trestle::wire {

/// Owns a file descriptor, or none if that is negative.
class Descriptor {
 public:
  Descriptor() = default;
  explicit Descriptor(int number) : number_(number) {}
  Descriptor(Descriptor&& other) noexcept : number_(other.release()) {}
  Descriptor& operator=(Descriptor other) noexcept {
    std::swap(number_, other.number_);
    return *this;
  }
  ~Descriptor() {
    if (number_ >= 0) ::close(number_);
  }

  explicit operator bool() const { return number_ >= 0; }
  int get() const { return number_; }
  int release() { return std::exchange(number_, -1); }

 private:
  int number_ = -1;
};

/// The words given, and then the cause that `errno` holds.
template <class... Pieces>
tl::unexpected<Error> fail_with_errno(const Pieces&... pieces) {
  const int cause = errno;
  return fail(concat(pieces..., ": ", std::strerror(cause)));
}

inline constexpr std::size_t max_file_bytes = 64 << 20;

/// Nothing if there is no such file.
Result<std::optional<std::string>> read_file(const std::string& path);

/// False on failure, with the cause in `errno`.
bool write_all(int descriptor, std::string_view bytes);

/// The part of `path` ahead of its last slash.
std::string folder_of(const std::string& path);

/// Prints each line of `text` to standard error, after `trestle: ` and `prefix`.
void tell_user(std::string_view text, std::string_view prefix = {});

/// Prints the error if there is one, and gives the exit status.
int exit_status_of(const Result<>& result);

}  // namespace trestle::wire
