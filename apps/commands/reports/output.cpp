// Buffers output, and keeps it safe for a terminal.
#include "apps/commands/reports/output.h"

#include <array>
#include <ctime>

#include "trestle/text.h"

namespace trestle::commands {
namespace {

/// What a pipe holds.
constexpr std::size_t flush_bytes = 64 << 10;

std::tm local_time(Time time) {
  const std::time_t seconds = std::chrono::floor<Seconds>(time).time_since_epoch().count();
  std::tm local{};
  localtime_r(&seconds, &local);
  return local;
}

}  // namespace

void Output::write(std::string_view text) {
  text_ += text;
  if (text_.size() >= flush_bytes) flush();
}

void Output::line(std::string_view text) {
  text_ += text;
  write("\n");
}

void Output::flush() {
  if (drain_ == nullptr) return;
  drain_(text_);
  text_.clear();
}

std::string printable(std::string text) {
  std::size_t kept = 0;
  for (std::size_t at = 0; at < text.size(); ++at) {
    const auto byte = static_cast<unsigned char>(text[at]);
    // U+0080 to U+009F are controls too, of two bytes each.
    const bool is_long_control = byte == 0xC2 && (static_cast<unsigned char>(text[at + 1]) & 0xE0) == 0x80;
    text[kept++] = byte < 0x20 || byte == 0x7F || is_long_control ? '?' : text[at];
    if (is_long_control) ++at;
  }
  text.resize(kept);
  return text;
}

void print_record(Output& output, std::span<const std::string> lines, RecordStyle style) {
  if (style == RecordStyle::OneLine) {
    output.line(printable(join(lines, " ")));
    return;
  }
  for (const std::string& line : lines) output.line((&line == lines.data() ? "" : "   ") + printable(line));
  output.line();
}

std::string or_null(std::string_view text) { return std::string(text.empty() ? "(null)" : text); }

const char* relative_pattern(Time time, Time now) {
  const std::tm then = local_time(time);
  const std::tm today = local_time(now);
  const auto day_of = [](Time moment, const std::tm& local) {
    return std::chrono::floor<std::chrono::days>(moment + Seconds{local.tm_gmtoff});
  };
  const auto days_ahead = (day_of(time, then) - day_of(now, today)).count();
  if (days_ahead == -1) return "Ystday %H:%M";
  if (days_ahead == 0) return "%H:%M:%S";
  if (days_ahead == 1) return "Tomorr %H:%M";
  if (days_ahead > 1 && days_ahead < 7) return "%a %H:%M";
  return then.tm_year == today.tm_year ? "%-d %b %H:%M" : "%-d %b %Y";
}

std::string local_time_text(Time time, const char* pattern) {
  if (pattern == relative_time_pattern) {
    pattern = relative_pattern(time, std::chrono::floor<Seconds>(std::chrono::system_clock::now()));
  }
  const std::tm local = local_time(time);
  std::array<char, 256> text;
  return {text.data(), std::strftime(text.data(), text.size(), pattern, &local)};
}

}  // namespace trestle::commands
