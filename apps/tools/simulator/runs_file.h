// The table of runs, written in large pieces.
#pragma once

#include <fcntl.h>

#include <cstddef>
#include <string>
#include <string_view>

#include "apps/wire/system.h"

namespace trestle::tools {

class RunsFile {
 public:
  /// With an empty path, the rows go nowhere.
  static Result<RunsFile> create(const std::string& path) {
    RunsFile runs;
    runs.path_ = path.empty() ? "/dev/null" : path;
    runs.file_ = wire::Descriptor(::open(runs.path_.c_str(), O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0666));
    if (!runs.file_) return wire::fail_with_errno("cannot write ", runs.path_);
    return runs;
  }

  /// Rows are appended here.
  std::string& pending() { return pending_; }

  Result<> flush_if_full() { return pending_.size() < write_bytes ? Result<>() : flush(); }

  Result<> flush() {
    if (!wire::write_all(file_.get(), pending_)) return wire::fail_with_errno("cannot write ", path_);
    pending_.clear();
    return {};
  }

 private:
  static constexpr std::size_t write_bytes = 256 << 10;

  std::string path_;
  wire::Descriptor file_;
  std::string pending_ = "name\tindex\tpartition\tnode\tcpus\tmem\tgpus\tstart\tend\n";
};

}  // namespace trestle::tools
