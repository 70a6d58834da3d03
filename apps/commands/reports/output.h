// Where a report's text goes.
#pragma once

#include <span>
#include <string>
#include <string_view>

#include "trestle/units.h"

namespace trestle::commands {

/// Gathers text, and passes it on in large pieces.
class Output {
 public:
  using Drain = void (*)(std::string_view text);

  /// With no drain, all of the text stays in `text()`.
  explicit Output(Drain drain = nullptr) : drain_(drain) {}

  void write(std::string_view text);
  /// Adds `text` and a line end.
  void line(std::string_view text = {});
  void flush();

  const std::string& text() const { return text_; }

 private:
  Drain drain_;
  std::string text_;
};

/// Turns each control character into `?`, so that one user's text cannot drive another's terminal or forge a line.
std::string printable(std::string text);

enum class RecordStyle { Block, OneLine };

/// Prints one of `scontrol`'s records. In a block, lines after the first are indented, and a blank line follows.
void print_record(Output& output, std::span<const std::string> lines, RecordStyle style);

/// `(null)` for empty text, as Slurm has it.
std::string or_null(std::string_view text);

inline constexpr const char* standard_time_pattern = "%FT%T";

/// Stands for whichever pattern `relative_pattern` picks.
inline constexpr std::string_view relative_time_pattern = "relative";

/// The nearer that `time` is to today, the more this pattern says of the hour, and the less of the date.
const char* relative_pattern(Time time, Time now);

/// `pattern` is `strftime`'s, or `relative_time_pattern`.
std::string local_time_text(Time time, const char* pattern);

}  // namespace trestle::commands
