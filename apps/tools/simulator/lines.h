// A text file of any size, read line by line.
#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include "apps/wire/system.h"

namespace trestle::tools {

class Lines {
 public:
  static Result<Lines> open(const std::string& path);

  /// The next line that is not blank, trimmed, or nothing at the end. Valid until the next call.
  Result<std::optional<std::string_view>> next();

  const std::string& path() const { return path_; }

  /// These two concern the line last read.
  std::uint64_t number() const { return number_; }
  tl::unexpected<Error> fail_here(std::string_view fault) const;

 private:
  Lines(std::string path, wire::Descriptor file) : path_(std::move(path)), file_(std::move(file)) {}

  Result<std::string_view> take_line();
  Result<> read_more();

  std::string path_;
  wire::Descriptor file_;  // Closed at the file's end.
  std::string buffer_;
  char line_end_ = '\n';
  std::size_t taken_ = 0;
  std::uint64_t number_ = 0;
};

}  // namespace trestle::tools
