// Collects what is wrong or unused in the files, so that one attempt reports all of it.
#pragma once

#include <algorithm>
#include <cstddef>
#include <set>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "trestle/detail/concat.h"
#include "trestle/result.h"
#include "trestle/text.h"

namespace trestle::conf {

struct Place {
  std::string file;
  std::size_t line = 0;

  std::string to_string() const { return concat(file, ":", line); }
  auto operator<=>(const Place&) const = default;
};

/// Text from a file, cut to a length that suits a message.
inline std::string excerpt(std::string_view text) {
  constexpr std::size_t max_bytes = 60;
  return text.size() <= max_bytes ? std::string(text) : concat(text.substr(0, max_bytes), "...");
}

class Findings {
 public:
  void add_error(const Place& place, std::string message) { errors_.emplace_back(place, std::move(message)); }

  /// A line may stand for thousands of nodes, so only its first faulty one is reported.
  void add_node_error(const Place& place, std::string_view node, std::string_view message) {
    if (faulty_node_lines_.insert(place).second) add_error(place, concat("node ", node, ": ", message));
  }

  /// Only the first note on each `subject` is kept.
  void add_unused(const Place& place, std::string_view subject) {
    if (!unused_subjects_.insert(lower_case(subject)).second) return;
    unused_.push_back(concat(place.to_string(), ": ", subject, " has no effect"));
  }

  const std::vector<std::string>& unused() const { return unused_; }

  /// By file and line.
  std::vector<std::string> errors() {
    std::ranges::stable_sort(errors_, {}, &std::pair<Place, std::string>::first);
    std::vector<std::string> lines;
    lines.reserve(errors_.size());
    for (const auto& [place, message] : errors_) lines.push_back(concat(place.to_string(), ": ", message));
    return lines;
  }

 private:
  std::vector<std::pair<Place, std::string>> errors_;
  std::vector<std::string> unused_;
  std::set<std::string> unused_subjects_;
  std::set<Place> faulty_node_lines_;
};

}  // namespace trestle::conf
