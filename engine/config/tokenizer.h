// The syntax that slurm.conf and gres.conf share: lines of KEY=VALUE, with comments, continuations and Include.
#pragma once

#include <cstddef>
#include <functional>
#include <string>
#include <string_view>
#include <vector>

#include "findings.h"
#include "trestle/site.h"

namespace trestle::conf {

inline constexpr std::size_t max_include_depth = 16;
inline constexpr std::size_t max_included_files = 1000;

/// A line with its continuations, without comments. Never blank.
struct Line {
  Place place;
  std::string text;
};

/// Both point into the line. The value has lost its quotes.
struct Setting {
  std::string_view key;
  std::string_view value;
};

/// Visits the lines of the file at `path`, and in their place those of the files that it includes.
/// False if there is no such file.
Result<bool> for_each_line(const std::string& path, const FileReader& read_file, Findings& findings,
                           const std::function<void(const Line&)>& visit);

/// Reports and passes over whatever is not a setting.
std::vector<Setting> split_settings(const Line& line, Findings& findings);

/// `path` itself if it is absolute, and otherwise as seen from the folder that holds `file`.
std::string path_beside(std::string_view file, std::string_view path);

}  // namespace trestle::conf
