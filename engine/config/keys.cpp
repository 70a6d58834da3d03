// Reads values, and words the objections to them.
#include "keys.h"

#include <algorithm>

#include "trestle/host_list.h"
#include "trestle/quantities.h"

namespace trestle::conf {

bool is_one_of(std::string_view word, std::string_view words) {
  while (!words.empty()) {
    const std::string_view first = words.substr(0, words.find(' '));
    if (equals_ignoring_case(word, first)) return true;
    words.remove_prefix(std::min(words.size(), first.size() + 1));
  }
  return false;
}

void report(const Verdict& verdict, const Setting& setting, const Place& place, Findings& findings) {
  if (!verdict) return;
  const auto with_value = [&](Value value) { return concat(excerpt(setting.key), "=", excerpt(value)); };
  switch (verdict->kind) {
    case Objection::Kind::Invalid:
      return findings.add_error(place, concat(with_value(setting.value), ": ", verdict->text));
    case Objection::Kind::Unsupported:
      return findings.add_error(place, with_value(verdict->text) +
                                           " is not supported and would not be enforced: remove it to run without it");
    case Objection::Kind::Unused:
      return findings.add_unused(place, verdict->text.empty() ? std::string(setting.key) : with_value(verdict->text));
  }
}

Verdict judge_unread(const Setting& setting, std::span<const Restriction> restrictions, std::string_view unused_names) {
  for (const Restriction& restriction : restrictions) {
    if (!is_one_of(setting.key, restriction.names)) continue;
    if (setting.value.empty() || is_one_of(setting.value, restriction.harmless_values)) return {};
    return unsupported(setting.value);
  }
  return is_one_of(setting.key, unused_names) ? unused("") : invalid("unknown key");
}

Verdict read_text(Value value, std::string& out) {
  out = value;
  return {};
}

Verdict read_name(Value value, std::string& out) {
  // Names end up in paths and in comma-separated lists.
  if (value.empty() || value.size() > max_host_name_bytes || value.starts_with('.') ||
      value.find_first_of("/,=\" \t") != Value::npos) {
    return invalid(concat("expected a name of up to ", max_host_name_bytes,
                          " bytes, with no leading dot and no blank, quote, comma, slash or equals sign"));
  }
  return read_text(value, out);
}

Verdict read_flag(Value value, bool& out) {
  return read_choice(value, out, {{"YES TRUE UP 1", true}, {"NO FALSE DOWN 0", false}});
}

Verdict read_time(Value value, Minutes& out) {
  const std::optional<Minutes> time = parse_time_limit(value);
  if (!time) return invalid("expected a time such as 30, 2:00:00, 7-0 or UNLIMITED");
  out = *time;
  return {};
}

Verdict read_memory(Value value, Mebibytes& out, Mebibytes least) {
  const std::optional<Mebibytes> size = parse_memory(value);
  if (!size || *size < least || *size > max_memory_per_node) {
    return invalid(concat("expected a size in MiB from ", least, " to ", max_memory_per_node));
  }
  out = *size;
  return {};
}

Verdict read_hosts(Value value, std::vector<std::string>& out) {
  auto names = expand_hosts(value);
  if (!names) return invalid(names.error().detail);
  out = std::move(*names);
  return {};
}

Verdict read_optional_count(Value value, std::optional<std::uint32_t>& out, std::int64_t most) {
  std::uint32_t count = 0;
  if (Verdict verdict = is_unlimited(value) ? Verdict() : read_number(value, count, 0, most)) return verdict;
  out = count > 0 ? std::optional(count) : std::nullopt;
  return {};
}

Verdict read_optional_memory(Value value, std::optional<Mebibytes>& out) {
  Mebibytes size = 0;
  if (Verdict verdict = is_unlimited(value) ? Verdict() : read_memory(value, size, 0)) return verdict;
  out = size > 0 ? std::optional(size) : std::nullopt;
  return {};
}

Verdict read_memory_default(Value value, MemoryDefault& out, std::optional<Mebibytes> MemoryDefault::* member) {
  std::optional<Mebibytes> size;
  if (Verdict verdict = read_optional_memory(value, size)) return verdict;
  if (size) out = {};
  out.*member = size;
  return {};
}

}  // namespace trestle::conf
