// The codec's bytes, which are stored and so must never change, and what it makes of bytes that it did not write.
#include "trestle/detail/codec.h"

#include <gtest/gtest.h>

#include <random>

#include "trestle/units.h"

namespace trestle::codec {
namespace {

using namespace std::string_literals;

constexpr unsigned seeds = 2000;

struct Part {
  std::uint32_t count = 0;
  std::string text;

  bool operator==(const Part&) const = default;
};

struct Nothing {
  bool operator==(const Nothing&) const = default;
};

using Choice = std::variant<Nothing, Part, std::string>;

struct Record {
  std::uint32_t count = 0;
  std::string text;
  std::int64_t offset = 0;
  bool flag = true;
  JobId id{};
  Time time{};
  std::optional<Minutes> limit;
  std::vector<Part> parts;
  std::optional<std::vector<std::string>> names;
  Choice choice;
  double weight = 0;

  bool operator==(const Record&) const = default;
};

template <class T>
struct One {
  T value{};
};

struct Defaulted {
  std::uint32_t count = 5;
  std::string text = "x";
};

template <class T>
std::string bytes_of(T value) {
  return encode(One<T>{std::move(value)});
}

// Numbers of every width, and texts on both sides of the sizes at which a length needs another byte.
Record draw_record(std::mt19937_64& random) {
  const auto number = [&] {
    const std::uint64_t bits = random();
    return bits >> random() % 64;
  };
  const auto coin = [&] { return random() % 2 == 0; };
  const auto text = [&] {
    const std::size_t size = random() % 20 == 0 ? 16'370 + random() % 20 : random() % 140;
    return std::string(size, static_cast<char>(random()));
  };
  Record record{static_cast<std::uint32_t>(number()),
                text(),
                static_cast<std::int64_t>(number()),
                coin(),
                JobId{number()},
                Time(Time::duration(static_cast<std::int64_t>(~number())))};
  if (coin()) record.limit = Minutes(random() % 3);
  while (coin()) record.parts.push_back({static_cast<std::uint32_t>(number()), text()});
  if (coin()) record.names.emplace();
  while (record.names && coin()) record.names->push_back(text());
  if (coin()) record.choice = coin() ? Choice(Part{1, text()}) : Choice(text());
  record.weight = static_cast<double>(number()) / 8;
  return record;
}

TEST(Codec, WritesTheBytesOfProtocolBuffers) {
  EXPECT_EQ(encode(Part{300, "hi"}), "\x08\xac\x02\x12\x02hi");
  EXPECT_EQ(bytes_of(true), "\x08\x01");
  EXPECT_EQ(bytes_of(-2), "\x08\x03");
  EXPECT_EQ(bytes_of(JobId{~0ULL}), "\x08\xff\xff\xff\xff\xff\xff\xff\xff\xff\x01");
  EXPECT_EQ(bytes_of(Minutes(2)), "\x08\x04");
  EXPECT_EQ(bytes_of(Time(Seconds(1))), "\x08\xd0\x0f");
  EXPECT_EQ(bytes_of(1.0), "\x09\0\0\0\0\0\0\xf0\x3f"s);
  EXPECT_EQ(bytes_of(std::vector<std::uint32_t>{0, 7}), "\x08\0\x08\x07"s);
  EXPECT_EQ(bytes_of(Part{1}), "\x0a\x02\x08\x01");
  EXPECT_EQ(bytes_of(Part{0, std::string(126, 'x')}), "\x0a\x80\x01\x12\x7e" + std::string(126, 'x'));
  EXPECT_EQ(bytes_of(Choice(Part{1})), "\x0a\x04\x12\x02\x08\x01");
  EXPECT_EQ(bytes_of(std::optional(std::vector<std::string>{"x"})), "\x0a\x03\x0a\x01x");
}

TEST(Codec, LeavesOutOnlyAZeroWhoseDefaultIsZero) {
  EXPECT_EQ(encode(Part()), "");
  EXPECT_EQ(encode(Defaulted()), "\x08\x05\x12\x01x");
  EXPECT_EQ(encode(Defaulted{0, ""}), "\x08\0\x12\0"s);
  EXPECT_EQ(bytes_of(std::optional<std::uint32_t>()), "");
  EXPECT_EQ(bytes_of(std::optional<std::uint32_t>(0)), "\x08\0"s);
  EXPECT_EQ(bytes_of(std::optional(std::vector<std::string>())), "\x0a\0"s);
}

TEST(Codec, ReadsBackWhatItWrote) {
  for (unsigned seed = 0; seed < seeds; ++seed) {
    std::mt19937_64 random(seed);
    const Record record = draw_record(random);
    ASSERT_TRUE(decode<Record>(encode(record)) == record) << "seed " << seed;
  }
}

TEST(Codec, ReadsSharedPointersAndViews) {
  using Shared = std::shared_ptr<const Part>;
  EXPECT_EQ(decode<One<Shared>>(bytes_of(Shared()))->value, nullptr);
  EXPECT_EQ(decode<One<Shared>>(bytes_of(std::make_shared<const Part>(Part{4})))->value->count, 4U);
  const std::string bytes = bytes_of("text"s);
  EXPECT_EQ(decode<One<std::string_view>>(bytes)->value.data(), &bytes[2]);
}

TEST(Codec, AnOlderRecordSkipsNewFieldsAndANewerOneKeepsItsDefaults) {
  std::mt19937_64 random(1);
  const Record newer = draw_record(random);
  EXPECT_TRUE(decode<Part>(encode(newer)) == (Part{newer.count, newer.text}));
  EXPECT_TRUE(decode<Record>(encode(Part{3, "old"})) == (Record{3, "old"}));
}

TEST(Codec, BoundsTheMemoryThatListsTake) {
  const std::string bytes = codec::encode(One<std::vector<std::string>>{std::vector<std::string>(100)});
  EXPECT_TRUE(codec::decode<One<std::vector<std::string>>>(bytes, 100 * sizeof(std::string)));
  EXPECT_FALSE(codec::decode<One<std::vector<std::string>>>(bytes, 100 * sizeof(std::string) - 1));
}

TEST(Codec, RefusesMalformedBytes) {
  const std::pair<const char*, std::string> cases[] = {
      {"no value", "\x08"},
      {"half a number", "\x08\x80"},
      {"an endless number", "\x08" + std::string(11, '\xff')},
      {"field 0", "\0\0"s},
      {"an unknown wire type", "\x0f"},
      {"text for a number", "\x0a\x01x"},
      {"a number for a text", "\x10\x01"},
      {"a number for a record", "\x40\x01"},
      {"a text that is cut short", "\x12\x05xy"},
      {"a length of 4 GiB", "\x12\xff\xff\xff\xff\x0fx"},
      {"a text that runs out of its record", "\x42\x02\x12\x02xy"},
      {"an unknown alternative", "\x52\x02\x22\0"s},
      {"half a double", "\x59\0\0\0\0"s},
      {"an unknown field that is cut short", "\x7a\x05x"},
  };
  for (const auto& [fault, bytes] : cases) EXPECT_FALSE(decode<Record>(bytes).has_value()) << fault;
}

TEST(Codec, DamagedBytesAreRefusedOrGiveASoundRecord) {
  unsigned refused = 0;
  for (unsigned seed = 0; seed < seeds; ++seed) {
    std::mt19937_64 random(seed);
    std::string bytes = encode(draw_record(random));
    const std::size_t damaged = random() % bytes.size();
    bytes[damaged] = static_cast<char>(random());
    if (seed % 2 == 0) bytes.resize(random() % bytes.size());
    if (const std::optional<Record> record = decode<Record>(bytes)) {
      const std::string again = encode(*record);
      ASSERT_EQ(encode(decode<Record>(again).value()), again) << "seed " << seed;
    } else {
      ++refused;
    }
  }
  EXPECT_GT(refused, 0U);
  EXPECT_LT(refused, seeds);
}

}  // namespace
}  // namespace trestle::codec
