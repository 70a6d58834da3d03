// Reads the files that options name.
#include "apps/commands/requests/named_files.h"

#include <algorithm>
#include <vector>

#include "apps/commands/syntax/compose.h"
#include "trestle/host_list.h"
#include "trestle/text.h"

namespace trestle::commands {

Result<std::string> read_named_file(const FileSource& read_file, const std::string& path) {
  auto text = read_file(path);
  TRESTLE_TRY(text);
  if (!*text) return fail(compose("Unable to open file {}: No such file or directory", path));
  return std::move(**text);
}

Result<std::string> read_host_file(const FileSource& read_file, const std::string& path) {
  const auto text = read_named_file(read_file, path);
  TRESTLE_TRY(text);
  std::string list;
  for (const std::string_view line : split(*text, '\n')) list.append(line.substr(0, line.find('#'))).push_back(',');
  if (list.starts_with("\ufeff")) list.erase(0, std::string_view("\ufeff").size());
  std::ranges::replace_if(list, [](char letter) { return letter == ' ' || letter == '\t' || letter == '\r'; }, ',');
  auto hosts = expand_hosts(join(split_list(list)));
  if (!hosts) return fail(compose("{} (in {})", hosts.error().detail, path));
  if (hosts->empty()) return fail(compose("{} names no node", path));
  // A file for mpirun repeats a node for each of its tasks.
  std::ranges::sort(*hosts);
  hosts->erase(std::ranges::unique(*hosts).begin(), hosts->end());
  return fold_hosts(*hosts);
}

}  // namespace trestle::commands
