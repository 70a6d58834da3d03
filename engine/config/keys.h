// Tables of keys, and readers for the kinds of value that they take.
#pragma once

#include <algorithm>
#include <cstdint>
#include <initializer_list>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "findings.h"
#include "tokenizer.h"
#include "trestle/config.h"

namespace trestle::conf {

using Value = std::string_view;

struct Objection {
  enum class Kind { Invalid, Unsupported, Unused };

  Kind kind = Kind::Invalid;
  std::string text;  ///< What is wrong; or the part of the value that is unsupported or unused.
};

/// Nothing if the value was taken whole.
using Verdict = std::optional<Objection>;

inline Verdict invalid(std::string text) { return Objection{Objection::Kind::Invalid, std::move(text)}; }
inline Verdict unsupported(Value part) { return Objection{Objection::Kind::Unsupported, std::string(part)}; }
inline Verdict unused(Value part) { return Objection{Objection::Kind::Unused, std::string(part)}; }

/// Whether `word` is among the blank-separated `words`, in any letter case.
bool is_one_of(std::string_view word, std::string_view words);

template <class Target>
struct Key {
  std::string_view names;  ///< Its spellings, with blanks between them.
  Verdict (*read)(Target&, Value);
};

/// Keys that restrict or isolate something, which Trestle cannot do. Ignoring one would mislead the site.
struct Restriction {
  std::string_view names;
  std::string_view harmless_values;  ///< Those that switch the restriction off, as the empty value also does.
};

/// Every key that one kind of line may hold.
template <class Target>
struct KeyTable {
  std::span<const Key<Target>> keys;
  std::span<const Restriction> restrictions;
  std::string_view unused_names;

  const Key<Target>* find(std::string_view name) const {
    const auto key = std::ranges::find_if(keys, [&](const Key<Target>& row) { return is_one_of(name, row.names); });
    return key == keys.end() ? nullptr : &*key;
  }
};

void report(const Verdict& verdict, const Setting& setting, const Place& place, Findings& findings);

/// For a key that no reader takes.
Verdict judge_unread(const Setting& setting, std::span<const Restriction> restrictions, std::string_view unused_names);

/// Reads `settings` into `target`. False if one of them has a value that cannot be read.
template <class Target>
bool read_settings(const KeyTable<Target>& table, std::span<const Setting> settings, const Place& place, Target& target,
                   Findings& findings) {
  bool is_valid = true;
  for (const Setting& setting : settings) {
    const Key<Target>* key = table.find(setting.key);
    const Verdict verdict =
        key ? key->read(target, setting.value) : judge_unread(setting, table.restrictions, table.unused_names);
    report(verdict, setting, place, findings);
    if (verdict && verdict->kind == Objection::Kind::Invalid) is_valid = false;
  }
  return is_valid;
}

template <class Number>
Verdict read_number(Value value, Number& out, std::int64_t least, std::int64_t most) {
  const std::optional<std::int64_t> number = parse_integer(value);
  if (!number || *number < least || *number > most) {
    return invalid(concat("expected a whole number from ", least, " to ", most));
  }
  out = static_cast<Number>(*number);
  return {};
}

/// Each choice is its spellings, the usual one first, and what it means.
template <class Meaning>
Verdict read_choice(Value value, Meaning& out, std::initializer_list<std::pair<std::string_view, Meaning>> choices) {
  std::vector<std::string> usual;
  for (const auto& [spellings, meaning] : choices) {
    if (is_one_of(value, spellings)) {
      out = meaning;
      return {};
    }
    usual.emplace_back(spellings.substr(0, spellings.find(' ')));
  }
  return invalid("expected one of " + join(usual, ", "));
}

inline bool is_unlimited(Value value) { return is_one_of(value, "UNLIMITED INFINITE"); }

Verdict read_text(Value value, std::string& out);
Verdict read_name(Value value, std::string& out);
Verdict read_flag(Value value, bool& out);
Verdict read_time(Value value, Minutes& out);
Verdict read_memory(Value value, Mebibytes& out, Mebibytes least);
Verdict read_hosts(Value value, std::vector<std::string>& out);

/// Both take 0 and UNLIMITED for none.
Verdict read_optional_count(Value value, std::optional<std::uint32_t>& out, std::int64_t most);
Verdict read_optional_memory(Value value, std::optional<Mebibytes>& out);

/// A default or a maximum by the CPU or by the node, each of which replaces the other.
Verdict read_memory_default(Value value, MemoryDefault& out, std::optional<Mebibytes> MemoryDefault::* member);

}  // namespace trestle::conf
