// Reads in large pieces, and holds one line more than that at most.
#include "apps/tools/simulator/lines.h"

#include <fcntl.h>

#include <algorithm>

#include "trestle/text.h"

namespace trestle::tools {
namespace {

constexpr std::size_t read_bytes = 256 << 10;
constexpr std::size_t max_line_bytes = 16 << 20;
constexpr std::string_view byte_order_mark = "\xEF\xBB\xBF";

}  // namespace

Result<Lines> Lines::open(const std::string& path) {
  wire::Descriptor file(::open(path.c_str(), O_RDONLY | O_CLOEXEC));
  if (!file) return wire::fail_with_errno("cannot read ", path);
  Lines lines(path, std::move(file));
  TRESTLE_TRY(lines.read_more());  // A folder can be opened, and fails only here.
  if (lines.buffer_.find('\n') == std::string::npos && lines.buffer_.find('\r') != std::string::npos) {
    lines.line_end_ = '\r';
  }
  return lines;
}

Result<std::optional<std::string_view>> Lines::next() {
  while (file_ || taken_ < buffer_.size()) {
    ++number_;
    Result<std::string_view> line = take_line();
    TRESTLE_TRY(line);
    if (number_ == 1 && line->starts_with(byte_order_mark)) line->remove_prefix(byte_order_mark.size());
    if (line->find('\0') != std::string_view::npos) return fail_here("a NUL byte: the file must be text in UTF-8");
    const std::string_view text = trim(*line);
    if (text.find_first_of("\r\n") != std::string_view::npos) {
      return fail_here("a carriage return ends some lines, and a line feed others");
    }
    if (!text.empty()) return text;
  }
  return std::nullopt;
}

tl::unexpected<Error> Lines::fail_here(std::string_view fault) const {
  return fail(concat(path_, ":", number_, ": ", fault));
}

Result<std::string_view> Lines::take_line() {
  std::size_t end = buffer_.find(line_end_, taken_);
  while (end == std::string::npos && file_) {
    const std::size_t searched = buffer_.size() - taken_;
    if (searched > max_line_bytes) return fail_here(concat("the line is longer than ", max_line_bytes >> 20, " MiB"));
    TRESTLE_TRY(read_more());
    end = buffer_.find(line_end_, searched);
  }
  end = std::min(end, buffer_.size());
  const std::size_t begin = std::exchange(taken_, end + 1);
  return std::string_view(buffer_).substr(begin, end - begin);
}

Result<> Lines::read_more() {
  buffer_.erase(0, std::exchange(taken_, 0));
  const std::size_t kept = buffer_.size();
  buffer_.resize(kept + read_bytes);
  const ssize_t size = TEMP_FAILURE_RETRY(::read(file_.get(), &buffer_[kept], read_bytes));
  if (size < 0) return wire::fail_with_errno("cannot read ", path_);
  buffer_.resize(kept + static_cast<std::size_t>(size));
  if (size == 0) file_ = {};
  return {};
}

}  // namespace trestle::tools
