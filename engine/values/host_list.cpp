#include "trestle/host_list.h"

#include <algorithm>
#include <cstdint>

#include "trestle/text.h"

namespace trestle {
namespace {

constexpr std::string_view digits = "0123456789";
constexpr std::size_t max_digits = 18;

struct NumberRange {
  std::int64_t first;
  std::int64_t last;
  std::size_t width;
};

// Text and the bracket after it, which only a pattern's last part lacks.
struct Part {
  std::string_view text;
  std::vector<NumberRange> ranges;
};

std::string padded(std::int64_t number, std::size_t width) {
  const std::string text = std::to_string(number);
  return std::string(width - std::min(width, text.size()), '0') + text;
}

bool is_number(std::string_view text) {
  return !text.empty() && text.size() <= max_digits && text.find_first_not_of(digits) == std::string_view::npos;
}

tl::unexpected<Error> bad_list(std::string_view pattern, const std::string& cause) {
  return fail("bad host list '" + std::string(pattern.substr(0, 80)) + "': " + cause);
}

// Adds the number of names in `pattern` to `total`.
Result<std::vector<Part>> parse_pattern(std::string_view pattern, std::size_t& total) {
  const auto too_many = [&] { return bad_list(pattern, "it names more than " + std::to_string(max_hosts) + " hosts"); };
  std::vector<Part> parts;
  std::size_t names = 1;
  std::size_t name_bytes = 0;
  for (std::string_view rest = pattern; !rest.empty();) {
    const std::size_t open = rest.find('[');
    const std::size_t close = rest.find(']');
    Part& part = parts.emplace_back(Part{rest.substr(0, open)});
    name_bytes += part.text.size();
    if (open == close) break;
    if (close < open || close == std::string_view::npos) return bad_list(pattern, "its brackets do not match");
    std::size_t numbers = 0;
    std::size_t widest = 0;
    for (const std::string_view item : split(rest.substr(open + 1, close - open - 1), ',')) {
      const std::size_t dash = item.find('-');
      const std::string_view first = trim(item.substr(0, dash));
      const std::string_view last = dash == std::string_view::npos ? first : trim(item.substr(dash + 1));
      if (!is_number(first) || !is_number(last) || *parse_integer(first) > *parse_integer(last)) {
        return bad_list(pattern, "'" + std::string(item.substr(0, 80)) + "' is not a number or a rising range");
      }
      const NumberRange& range =
          part.ranges.emplace_back(NumberRange{*parse_integer(first), *parse_integer(last), first.size()});
      numbers += static_cast<std::size_t>(range.last - range.first + 1);
      widest = std::max({widest, first.size(), last.size()});
      if (numbers > max_hosts) return too_many();
    }
    if (numbers == 0) return bad_list(pattern, "its brackets are empty");
    names *= numbers;
    if (names > max_hosts) return too_many();
    name_bytes += widest;
    rest.remove_prefix(close + 1);
  }
  if (name_bytes > max_host_name_bytes) {
    return bad_list(pattern, "a name is longer than " + std::to_string(max_host_name_bytes) + " bytes");
  }
  total += names;
  if (total > max_hosts) return too_many();
  return parts;
}

void expand(std::span<const Part> parts, const std::string& prefix, std::vector<std::string>& names) {
  if (parts.empty() || parts[0].ranges.empty()) {
    names.push_back(parts.empty() ? prefix : prefix + std::string(parts[0].text));
    return;
  }
  const std::string stem = prefix + std::string(parts[0].text);
  for (const NumberRange& range : parts[0].ranges) {
    for (std::int64_t number = range.first; number <= range.last; ++number) {
      expand(parts.subspan(1), stem + padded(number, range.width), names);
    }
  }
}

struct SplitName {
  std::string_view stem;
  std::string_view number;  // Empty if the name does not end in one.
};

SplitName split_name(std::string_view name) {
  const std::size_t stem_size = name.find_last_not_of(digits) + 1;
  if (!is_number(name.substr(stem_size))) return {name, {}};
  return {name.substr(0, stem_size), name.substr(stem_size)};
}

}  // namespace

Result<std::vector<std::string>> expand_hosts(std::string_view list) {
  std::vector<std::vector<Part>> patterns;
  std::size_t total = 0;
  bool in_brackets = false;
  for (std::size_t begin = 0, at = 0; at <= list.size(); ++at) {
    if (at < list.size()) {
      if (list[at] == '[' || list[at] == ']') in_brackets = list[at] == '[';
      if (in_brackets || std::string_view(", \t\r\n").find(list[at]) == std::string_view::npos) continue;
    }
    if (at > begin) {
      auto parts = parse_pattern(list.substr(begin, at - begin), total);
      TRESTLE_TRY(parts);
      patterns.push_back(std::move(*parts));
    }
    begin = at + 1;
  }
  std::vector<std::string> names;
  names.reserve(total);
  for (const auto& parts : patterns) expand(parts, {}, names);
  return names;
}

std::string fold_hosts(std::span<const std::string> names) {
  std::string folded;
  for (std::size_t begin = 0, end = 0; begin < names.size(); begin = end) {
    const SplitName head = split_name(names[begin]);
    const auto is_sibling = [&](const SplitName& name) { return name.stem == head.stem && !name.number.empty(); };
    end = begin + 1;
    while (!head.number.empty() && end < names.size() && is_sibling(split_name(names[end]))) ++end;
    if (begin > 0) folded += ',';
    if (end == begin + 1) {
      folded += names[begin];
      continue;
    }
    folded.append(head.stem).push_back('[');
    for (std::size_t at = begin; at < end;) {
      const std::string_view first = split_name(names[at]).number;
      const std::size_t range_begin = at++;
      std::int64_t next = *parse_integer(first) + 1;
      while (at < end && split_name(names[at]).number == padded(next++, first.size())) ++at;
      folded += first;
      if (at - range_begin > 1) folded.append("-").append(split_name(names[at - 1]).number);
      folded += at < end ? ',' : ']';
    }
  }
  return folded;
}

bool host_precedes(std::string_view left, std::string_view right) {
  const auto leading_number = [](std::string_view text) { return text.substr(0, text.find_first_not_of(digits)); };
  while (!left.empty() && !right.empty()) {
    const std::string_view left_number = leading_number(left);
    const std::string_view right_number = leading_number(right);
    const bool both_numbers = !left_number.empty() && !right_number.empty();
    if (both_numbers && left_number.size() != right_number.size()) return left_number.size() < right_number.size();
    const std::size_t size = both_numbers ? left_number.size() : 1;
    if (const int order = left.substr(0, size).compare(right.substr(0, size)); order != 0) return order < 0;
    left.remove_prefix(size);
    right.remove_prefix(size);
  }
  return left.size() < right.size();
}

}  // namespace trestle
