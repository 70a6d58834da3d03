// Writes `--json` as it goes, so that a long list is never held whole and `trestle` needs no JSON library.
#pragma once

#include <concepts>
#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>

#include "apps/commands/reports/output.h"

namespace trestle::commands {

/// One document, which is an object. Inside a list, every key is empty.
class JsonWriter {
 public:
  explicit JsonWriter(Output& output);

  void open_object(std::string_view key = {}) { open(key, '{', '}'); }
  void open_list(std::string_view key) { open(key, '[', ']'); }
  void close();

  /// Bytes that are not UTF-8 become U+FFFD.
  void text(std::string_view key, std::string_view value);
  void texts(std::string_view key, std::span<const std::string> values);
  void flag(std::string_view key, bool value) { literal(key, value ? "true" : "false"); }
  void number(std::string_view key, std::integral auto value) { literal(key, std::to_string(value)); }

  /// Slurm's `{"set", "infinite", "number"}`.
  void wrapped(std::string_view key, std::optional<std::int64_t> value, bool is_infinite = false);
  /// Wrapped seconds since 1970, or 0.
  void time(std::string_view key, std::optional<Time> value);

  /// Adds Slurm's `meta`, `errors` and `warnings`, and closes the document.
  void finish(std::string_view program);

 private:
  void open(std::string_view key, char opening, char closing);
  void literal(std::string_view key, std::string_view value);

  Output& output_;
  std::string closings_;  ///< One for each object or list that is open.
  bool is_empty_ = true;  ///< The innermost of them.
};

}  // namespace trestle::commands
