// Cuts a file into lines, and a line into settings.
#include "tokenizer.h"

#include <algorithm>
#include <optional>

namespace trestle::conf {
namespace {

constexpr std::string_view blanks = " \t";
constexpr std::string_view key_ends = " \t=";
constexpr std::string_view byte_order_mark = "\xEF\xBB\xBF";

std::string_view take(std::string_view& text, std::size_t size) {
  const std::string_view taken = text.substr(0, size);
  text.remove_prefix(taken.size());
  return taken;
}

void skip_blanks(std::string_view& text) { take(text, text.find_first_not_of(blanks)); }

// `#` starts a comment unless it is quoted, or written `\#`.
void append_without_comment(std::string& out, std::string_view text) {
  bool quoted = false;
  for (std::size_t at = 0; at < text.size() && (quoted || text[at] != '#'); ++at) {
    if (text.substr(at).starts_with("\\#")) ++at;
    if (text[at] == '"') quoted = !quoted;
    out.push_back(text[at]);
  }
  out.erase(out.find_last_not_of(" \t\r") + 1);
}

std::optional<std::string_view> included_path(std::string_view line) {
  if (!equals_ignoring_case(take(line, line.find_first_of(blanks)), "include")) return std::nullopt;
  line = trim(line);
  const bool quoted = line.size() >= 2 && line.starts_with('"') && line.ends_with('"');
  return quoted ? line.substr(1, line.size() - 2) : line;
}

class LineReader {
 public:
  LineReader(const FileReader& read_file, Findings& findings, const std::function<void(const Line&)>& visit)
      : read_file_(read_file), findings_(findings), visit_(visit) {}

  Result<bool> read(const std::string& path) {
    const auto text = read_file_(path);
    TRESTLE_TRY(text);
    if (!*text) return false;
    if ((*text)->find('\0') != std::string::npos) return fail(path + " is not plain text: save it as UTF-8");
    open_files_.push_back(path);
    read_lines(path, **text);
    open_files_.pop_back();
    return true;
  }

 private:
  void read_lines(const std::string& path, std::string_view text) {
    if (text.starts_with(byte_order_mark)) text.remove_prefix(byte_order_mark.size());
    const char line_end = text.find('\n') == std::string_view::npos ? '\r' : '\n';
    Line line{{path}};
    for (std::size_t number = 1; !text.empty(); ++number) {
      if (line.text.empty()) line.place.line = number;
      append_without_comment(line.text, take(text, text.find(line_end)));
      take(text, 1);
      if (line.text.ends_with('\\')) {
        line.text.pop_back();
        if (!text.empty()) continue;
      }
      line.text.erase(0, line.text.find_first_not_of(blanks));
      if (const auto included = included_path(line.text)) {
        include(line.place, *included);
      } else if (!line.text.empty()) {
        visit_(line);
      }
      line.text.clear();
    }
  }

  void include(const Place& place, std::string_view name) {
    const auto refuse = [&](const auto&... cause) { findings_.add_error(place, concat("Include: ", cause...)); };
    const std::string path = path_beside(place.file, name);
    if (name.empty()) return refuse("no file is named");
    if (std::ranges::count(open_files_, path) > 0) return refuse(path, " includes itself");
    if (open_files_.size() > max_include_depth) return refuse("files nest more than ", max_include_depth, " deep");
    if (++included_files_ > max_included_files) return refuse("more than ", max_included_files, " files are included");
    const Result<bool> found = read(path);
    if (!found) return refuse(found.error().detail);
    if (!*found) refuse(path, " does not exist");
  }

  const FileReader& read_file_;
  Findings& findings_;
  const std::function<void(const Line&)>& visit_;
  std::vector<std::string> open_files_;
  std::size_t included_files_ = 0;
};

// Takes what follows an equals sign. Nothing if a quote is left open.
std::optional<std::string_view> take_value(std::string_view& rest) {
  const bool after_blank = rest.find_first_of(blanks) == 0;
  skip_blanks(rest);
  if (rest.starts_with('"')) {
    take(rest, 1);
    const std::string_view value = take(rest, rest.find('"'));
    if (take(rest, 1).empty()) return std::nullopt;
    return value;
  }
  const std::string_view word = rest.substr(0, rest.find_first_of(blanks));
  const bool is_next_setting = after_blank && word.find('=') != std::string_view::npos;  // As in `Features= CPUs=4`.
  return take(rest, is_next_setting ? 0 : word.size());
}

}  // namespace

Result<bool> for_each_line(const std::string& path, const FileReader& read_file, Findings& findings,
                           const std::function<void(const Line&)>& visit) {
  return LineReader(read_file, findings, visit).read(path);
}

std::vector<Setting> split_settings(const Line& line, Findings& findings) {
  std::vector<Setting> settings;
  if (line.text.find("\u00a0") != std::string::npos) {
    findings.add_error(line.place, "the line has a no-break space, as text copied from a web page may: type a blank");
    return settings;
  }
  for (std::string_view rest = line.text; !rest.empty(); skip_blanks(rest)) {
    const std::string_view key = take(rest, rest.find_first_of(key_ends, 1));
    skip_blanks(rest);
    if (!rest.starts_with('=')) {
      findings.add_error(line.place, concat("expected KEY=VALUE, but found '", excerpt(key), "'"));
      continue;
    }
    take(rest, 1);
    if (const auto value = take_value(rest)) {
      settings.push_back({key, *value});
    } else {
      findings.add_error(line.place, concat(excerpt(key), ": the closing quote is missing"));
    }
  }
  return settings;
}

std::string path_beside(std::string_view file, std::string_view path) {
  if (path.starts_with('/')) return std::string(path);
  return concat(file.substr(0, file.rfind('/') + 1), path);
}

}  // namespace trestle::conf
