// Turns plain records into Protocol Buffers' wire format and back, for the journal and for sockets.
//
// A member's field number is its position, counted from 1, so a record grows by adding members at the end. Unknown
// fields are skipped, and missing ones keep their default. Integers, enums, times and durations are varints (zigzag if
// signed); a vector is a repeated field; a variant is a message with one field, numbered by the alternative.
//
// This header is heavy. Include it from source files only.
#pragma once

#include <algorithm>
#include <boost/pfr/core.hpp>
#include <chrono>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>
#include <protozero/pbf_reader.hpp>
#include <protozero/pbf_writer.hpp>
#include <string>
#include <string_view>
#include <type_traits>
#include <utility>
#include <variant>
#include <vector>

namespace trestle::codec {
namespace detail {

template <class T, template <class...> class Template>
inline constexpr bool is = false;
template <template <class...> class Template, class... Arguments>
inline constexpr bool is<Template<Arguments...>, Template> = true;

template <class T>
concept Number =
    std::is_integral_v<T> || std::is_enum_v<T> || is<T, std::chrono::duration> || is<T, std::chrono::time_point>;

template <class T>
concept Nullable = is<T, std::optional> || is<T, std::shared_ptr>;

template <class T>
concept Repeated = !std::is_same_v<T, std::string> && requires(T& items) { items.emplace_back(); };

template <Number T>
constexpr std::uint64_t to_varint(T value) {
  if constexpr (std::is_enum_v<T> || std::is_unsigned_v<T>) {
    return static_cast<std::uint64_t>(value);
  } else if constexpr (is<T, std::chrono::time_point>) {
    return to_varint(value.time_since_epoch());
  } else if constexpr (is<T, std::chrono::duration>) {
    return to_varint(value.count());
  } else {
    return protozero::encode_zigzag64(value);
  }
}

template <Number T>
constexpr T from_varint(std::uint64_t bits) {
  if constexpr (std::is_enum_v<T> || std::is_unsigned_v<T>) {
    return static_cast<T>(bits);
  } else if constexpr (is<T, std::chrono::time_point>) {
    return T(from_varint<typename T::duration>(bits));
  } else if constexpr (is<T, std::chrono::duration>) {
    return T(from_varint<typename T::rep>(bits));
  } else {
    return static_cast<T>(protozero::decode_zigzag64(bits));
  }
}

// Appends to a string with one test of its size for each field, and not for each byte.
class Writer {
 public:
  explicit Writer(std::string& out) : out_(out), size_(out.size()) {}
  Writer(const Writer&) = delete;
  Writer& operator=(const Writer&) = delete;
  ~Writer() { out_.resize(size_); }

  // A tag, and the varint that follows it.
  void put(std::uint32_t number, protozero::pbf_wire_type type, std::uint64_t value) {
    char* at = make_room(2 * protozero::max_varint_length);
    at += protozero::add_varint_to_buffer(at, number << 3U | static_cast<std::uint32_t>(type));
    size_ = static_cast<std::size_t>(at + protozero::add_varint_to_buffer(at, value) - out_.data());
  }

  void put_bytes(std::string_view bytes) { size_ += bytes.copy(make_room(bytes.size()), bytes.size()); }

  void put_double(std::uint32_t number, double value) {
    out_.resize(size_);
    protozero::pbf_writer(out_).add_double(number, value);
    size_ = out_.size();
  }

  // The length comes first but is known last. Most records are short, so one byte is kept for it.
  std::size_t open_record(std::uint32_t number) {
    put(number, protozero::pbf_wire_type::length_delimited, 0);
    return size_;
  }

  void close_record(std::size_t start) {
    const std::size_t length = size_ - start;
    if (const auto extra = static_cast<std::size_t>(protozero::length_of_varint(length)) - 1; extra > 0) {
      out_.insert(start, extra, '\0');
      size_ += extra;
    }
    protozero::add_varint_to_buffer(&out_[start - 1], length);
  }

 private:
  char* make_room(std::size_t bytes) {
    constexpr std::size_t spare = 96;
    if (out_.size() < size_ + bytes) [[unlikely]]
      out_.resize(size_ + bytes + spare);
    return out_.data() + size_;
  }

  std::string& out_;
  std::size_t size_;
};

template <class T>
void write_members(Writer& out, const T& record);

template <class T>
void write_field(Writer& out, std::uint32_t number, const T& value) {
  if constexpr (Number<T>) {
    out.put(number, protozero::pbf_wire_type::varint, to_varint(value));
  } else if constexpr (std::is_same_v<T, double>) {
    out.put_double(number, value);
  } else if constexpr (std::is_same_v<T, std::string> || std::is_same_v<T, std::string_view>) {
    out.put(number, protozero::pbf_wire_type::length_delimited, value.size());
    out.put_bytes(value);
  } else if constexpr (Nullable<T>) {
    if constexpr (Repeated<std::remove_cvref_t<decltype(*value)>>) {
      if (value) write_field(out, number, std::tie(*value));  // Wrapped, so that an empty list differs from none.
    } else {
      if (value) write_field(out, number, *value);
    }
  } else if constexpr (Repeated<T>) {
    static_assert(!Repeated<typename T::value_type> && !is<typename T::value_type, std::optional>,
                  "these items would not read back as they were written: put each in a record");
    for (const auto& item : value) write_field(out, number, item);
  } else {
    const std::size_t start = out.open_record(number);
    write_members(out, value);
    out.close_record(start);
  }
}

template <class T>
inline const T defaults{};

// Only a zero whose default is zero is left out, so changing a default never changes what stored data means.
template <class T>
bool is_implied(const T& value, const T& default_value) {
  if constexpr (Number<T>) {
    return to_varint(value) == 0 && to_varint(default_value) == 0;
  } else if constexpr (std::is_same_v<T, std::string> || std::is_same_v<T, std::string_view>) {
    return value.empty() && default_value.empty();
  } else {
    return false;
  }
}

template <class T>
void write_members(Writer& out, const T& record) {
  if constexpr (is<T, std::variant>) {
    std::visit([&](const auto& held) { write_field(out, static_cast<std::uint32_t>(record.index() + 1), held); },
               record);
  } else if constexpr (is<T, std::tuple>) {
    write_field(out, 1, std::get<0>(record));
  } else if constexpr (!std::is_empty_v<T>) {
    const auto members = boost::pfr::structure_tie(record);
    const auto fallback = boost::pfr::structure_tie(defaults<T>);
    [&]<std::size_t... I>(std::index_sequence<I...>) {
      ((is_implied(std::get<I>(members), std::get<I>(fallback)) ? void()
                                                                : write_field(out, I + 1, std::get<I>(members))),
       ...);
    }(std::make_index_sequence<boost::pfr::tuple_size_v<T>>());
  }
}

template <class T>
void read_members(protozero::pbf_reader in, T& record);

inline void require(const protozero::pbf_reader& in, protozero::pbf_wire_type type) {
  if (in.wire_type() != type) throw protozero::unknown_pbf_wire_type_exception();
}

inline thread_local std::size_t list_bytes_left = 0;

// The field that `in` is at, and those of the same number that follow it at once.
inline std::size_t count_items(protozero::pbf_reader in) {
  const auto number = in.tag();
  std::size_t count = 1;
  for (in.skip(); in.next() && in.tag() == number; in.skip()) ++count;
  return count;
}

template <class T>
void read_field(protozero::pbf_reader& in, T& value) {
  using protozero::pbf_wire_type;
  if constexpr (Number<T>) {
    require(in, pbf_wire_type::varint);
    value = from_varint<T>(in.get_uint64());
  } else if constexpr (std::is_same_v<T, double>) {
    require(in, pbf_wire_type::fixed64);
    value = in.get_double();
  } else if constexpr (std::is_same_v<T, std::string> || std::is_same_v<T, std::string_view>) {
    require(in, pbf_wire_type::length_delimited);
    const protozero::data_view bytes = in.get_view();
    value = std::string_view(bytes.data(), bytes.size());
  } else if constexpr (is<T, std::shared_ptr>) {
    auto held = std::make_shared<std::remove_const_t<typename T::element_type>>();
    read_field(in, *held);
    value = std::move(held);
  } else if constexpr (is<T, std::optional>) {
    if constexpr (Repeated<typename T::value_type>) {
      auto wrapped = std::tie(value.emplace());
      read_field(in, wrapped);
    } else {
      read_field(in, value.emplace());
    }
  } else if constexpr (Repeated<T>) {
    constexpr std::size_t item_bytes = sizeof(typename T::value_type);
    if (list_bytes_left < item_bytes) throw protozero::invalid_length_exception();
    // Growing a long list of large records by doubling would cost more than reading them.
    if constexpr (constexpr std::size_t large_record = 256; item_bytes >= large_record) {
      if (value.empty()) value.reserve(std::min(count_items(in), list_bytes_left / item_bytes));
    }
    list_bytes_left -= item_bytes;
    read_field(in, value.emplace_back());
  } else {
    require(in, pbf_wire_type::length_delimited);
    read_members(in.get_message(), value);
  }
}

template <class T>
void read_members(protozero::pbf_reader in, T& record) {
  while (in.next()) {
    const std::size_t position = in.tag() - 1;
    bool known = false;
    if constexpr (is<T, std::variant>) {
      known = [&]<std::size_t... I>(std::index_sequence<I...>) {
        return ((position == I && (read_field(in, record.template emplace<I>()), true)) || ...);
      }(std::make_index_sequence<std::variant_size_v<T>>());
      if (!known) throw protozero::invalid_tag_exception();  // Skipping would pass it off as the first alternative.
    } else if constexpr (is<T, std::tuple>) {
      known = position == 0;
      if (known) read_field(in, std::get<0>(record));
    } else if constexpr (!std::is_empty_v<T>) {
      auto members = boost::pfr::structure_tie(record);
      known = [&]<std::size_t... I>(std::index_sequence<I...>) {
        return ((position == I && (read_field(in, std::get<I>(members)), true)) || ...);
      }(std::make_index_sequence<boost::pfr::tuple_size_v<T>>());
    }
    if (!known) in.skip();
  }
}

}  // namespace detail

/// Appends `record` to `out`.
template <class T>
void encode(const T& record, std::string& out) {
  detail::Writer writer(out);
  detail::write_members(writer, record);
}

template <class T>
std::string encode(const T& record) {
  std::string out;
  encode(record, out);
  return out;
}

/// Appends `item` as one element of the repeated field `number`, so that a long list need not be built first.
template <class T>
void encode_item(std::uint32_t number, const T& item, std::string& out) {
  detail::Writer writer(out);
  detail::write_field(writer, number, item);
}

/// Nothing if the bytes are malformed, or if the items of all lists would take more than `max_list_bytes` of memory:
/// two bytes can stand for a large, empty record. Members of type `std::string_view` point into `bytes`.
template <class T>
std::optional<T> decode(std::string_view bytes, std::size_t max_list_bytes = SIZE_MAX) {
  detail::list_bytes_left = max_list_bytes;
  std::optional<T> record(std::in_place);
  try {
    detail::read_members(protozero::pbf_reader(bytes.data(), bytes.size()), *record);
  } catch (const protozero::exception&) {
    record.reset();
  }
  return record;
}

}  // namespace trestle::codec
