// Indents and escapes JSON.
#include "apps/commands/reports/json.h"

#include "apps/commands/syntax/compose.h"

namespace trestle::commands {
namespace {

/// The bytes of the character that opens `text`, or 0 if they are not UTF-8.
std::size_t character_length(std::string_view text) {
  const auto byte = [&](std::size_t at) { return at < text.size() ? static_cast<unsigned char>(text[at]) : 0U; };
  const unsigned first = byte(0);
  if (first < 0x80) return 1;
  if (first < 0xC2 || first > 0xF4) return 0;
  // These would be overlong forms, surrogates, or beyond Unicode.
  if ((first == 0xE0 && byte(1) < 0xA0) || (first == 0xED && byte(1) > 0x9F)) return 0;
  if ((first == 0xF0 && byte(1) < 0x90) || (first == 0xF4 && byte(1) > 0x8F)) return 0;
  const std::size_t length = 2U + (first >= 0xE0 ? 1U : 0U) + (first >= 0xF0 ? 1U : 0U);
  for (std::size_t at = 1; at < length; ++at) {
    if ((byte(at) & 0xC0) != 0x80) return 0;
  }
  return length;
}

std::string quote(std::string_view text) {
  std::string quoted = "\"";
  while (!text.empty()) {
    const std::size_t length = character_length(text);
    const auto last = static_cast<unsigned char>(text[length == 0 ? 0 : length - 1]);
    const bool is_control = length == 1 ? last < 0x20 || last == 0x7F : text.front() == '\xC2' && last < 0xA0;
    if (length == 0) {
      quoted += "\\ufffd";
    } else if (is_control) {
      quoted += compose("\\u{:04x}", unsigned{last});
    } else {
      if (last == '"' || last == '\\') quoted += '\\';
      quoted += text.substr(0, length);
    }
    text.remove_prefix(length == 0 ? 1 : length);
  }
  return quoted += '"';
}

}  // namespace

JsonWriter::JsonWriter(Output& output) : output_(output), closings_("}") { output_.write("{"); }

void JsonWriter::literal(std::string_view key, std::string_view value) {
  std::string line = is_empty_ ? "\n" : ",\n";
  line.append(2 * closings_.size(), ' ');
  if (!key.empty()) line.append(quote(key)).append(": ");
  output_.write(line.append(value));
  is_empty_ = false;
}

void JsonWriter::open(std::string_view key, char opening, char closing) {
  literal(key, {&opening, 1});
  closings_ += closing;
  is_empty_ = true;
}

void JsonWriter::close() {
  std::string line;
  if (!is_empty_) line.append("\n").append(2 * (closings_.size() - 1), ' ');
  output_.write(line += closings_.back());
  closings_.pop_back();
  is_empty_ = false;
}

void JsonWriter::text(std::string_view key, std::string_view value) { literal(key, quote(value)); }

void JsonWriter::texts(std::string_view key, std::span<const std::string> values) {
  open_list(key);
  for (const std::string& value : values) text({}, value);
  close();
}

void JsonWriter::wrapped(std::string_view key, std::optional<std::int64_t> value, bool is_infinite) {
  open_object(key);
  flag("set", value && !is_infinite);
  flag("infinite", is_infinite);
  number("number", is_infinite ? 0 : value.value_or(0));
  close();
}

void JsonWriter::time(std::string_view key, std::optional<Time> value) {
  wrapped(key, std::chrono::floor<Seconds>(value.value_or(Time{})).time_since_epoch().count());
}

void JsonWriter::finish(std::string_view program) {
  while (closings_.size() > 1) close();
  open_object("meta");
  texts("command", {{std::string(program)}});
  open_object("slurm");
  open_object("version");
  text("major", "26");
  text("minor", "05");
  text("micro", "3");
  close();
  text("release", "26.05.3");
  close();
  close();
  texts("errors", {});
  texts("warnings", {});
  close();
  output_.line();
}

}  // namespace trestle::commands
