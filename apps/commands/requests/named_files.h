// Files that a command line names. The parsers do no I/O, so they are handed a way to read them.
#pragma once

#include <functional>
#include <optional>
#include <string>

#include "trestle/result.h"

namespace trestle::commands {

/// Gives a file's text, or nothing if there is no such file. An empty path means standard input.
using FileSource = std::function<Result<std::optional<std::string>>(const std::string& path)>;

/// For a file that must exist.
Result<std::string> read_named_file(const FileSource& read_file, const std::string& path);

/// The host list in a file whose names stand on lines of their own or between commas or blanks. `#` begins a comment.
Result<std::string> read_host_file(const FileSource& read_file, const std::string& path);

}  // namespace trestle::commands
