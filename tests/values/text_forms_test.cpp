// Times, sizes, limits, job references and stream paths, as users write and read them.
#include <gtest/gtest.h>

#include <random>
#include <tuple>

#include "trestle/job.h"
#include "trestle/limits.h"
#include "trestle/quantities.h"
#include "trestle/text.h"

namespace trestle {
namespace {

constexpr int draws = 5000;

TEST(Text, IsSplitTrimmedAndReadStrictly) {
  EXPECT_EQ(join(split_list(" a ,,\tb c\r\n, "), "|"), "a|b c");
  EXPECT_EQ(lower_case("GrÖße-A1"), "grÖße-a1");
  EXPECT_TRUE(starts_with_ignoring_case("MaxWall", "maxw"));
  EXPECT_FALSE(starts_with_ignoring_case("Max", "maxw"));
  EXPECT_EQ(parse_integer("-9223372036854775808"), INT64_MIN);
  for (const char* text : {"", " 1", "1 ", "+1", "0x1", "1e3", "9223372036854775808"}) {
    EXPECT_FALSE(parse_integer(text)) << text;
  }
}

TEST(TimeLimits, TakeEverySpellingAndRoundUp) {
  const std::pair<const char*, std::int64_t> cases[] = {
      {"0", 0},         {"90", 90},    {"5:00", 5},   {"5:01", 6},     {"0:1", 1},        {"1:30:00", 90},
      {"0:0:3600", 60}, {"2-0", 2880}, {"1-2", 1560}, {"1-2:3", 1563}, {"1-2:3:4", 1564},
  };
  for (const auto& [text, minutes] : cases) EXPECT_EQ(parse_time_limit(text).value().count(), minutes) << text;
  for (const char* text : {"UNLIMITED", "infinite", "-1"})
    EXPECT_TRUE(parse_time_limit(text) == unlimited_time) << text;
  for (const char* text : {"", ":", "1:", ":1", "1::2", "1:2:3:4", "1-", "-2", "1-2-3", "1:-2", "1.5", "1h",
                           "2147483647", "99999999999999999-0"}) {
    EXPECT_FALSE(parse_time_limit(text)) << text;
  }
}

TEST(Durations, HaveAShortAndALongForm) {
  const std::tuple<std::int64_t, const char*, const char*> cases[] = {
      {-5, "0:00", "00:00:00"},
      {7, "0:07", "00:00:07"},
      {600, "10:00", "00:10:00"},
      {3600, "1:00:00", "01:00:00"},
      {86'399, "23:59:59", "23:59:59"},
      {86'400, "1-00:00:00", "1-00:00:00"},
      {365 * 86'400 + 61, "365-00:01:01", "365-00:01:01"},
  };
  for (const auto& [seconds, short_form, long_form] : cases) {
    EXPECT_EQ(format_short_duration(Seconds(seconds)), short_form);
    EXPECT_EQ(format_long_duration(Seconds(seconds)), long_form);
  }
}

TEST(MemorySizes, TakeEveryUnitAndRoundUp) {
  const std::pair<const char*, Mebibytes> cases[] = {
      {"0", 0},     {"4096", 4096}, {"4096K", 4},          {"1k", 1},  {"512MB", 512},
      {"4g", 4096}, {"2GiB", 2048}, {"1.5T", 1536 * 1024}, {"0.1", 1}, {"1P", 1 << 30},
  };
  for (const auto& [text, size] : cases) EXPECT_EQ(parse_memory(text), size) << text;
  for (const char* text : {"", "G", "-1", "+1", "1X", "1 G", "1GG", "1e3", "inf", "nan", "9999999P"}) {
    EXPECT_FALSE(parse_memory(text)) << text;
  }
}

TEST(MemorySizes, ArePrintedInTheLargestExactUnit) {
  const std::pair<Mebibytes, const char*> cases[] = {
      {0, "0"},        {512, "512M"},   {8000, "8000M"},        {2048, "2G"},
      {1536, "1.50G"}, {1 << 20, "1T"}, {1536 * 1024, "1.50T"}, {Mebibytes{1} << 40, "1024P"},
  };
  for (const auto& [size, text] : cases) EXPECT_EQ(format_memory(size), text);
}

TEST(Quantities, ReadBackAsTheyWerePrinted) {
  std::mt19937_64 random(1);
  for (int draw = 0; draw < draws; ++draw) {
    const Minutes limit(static_cast<std::int64_t>(random() >> 34U >> draw % 30));
    ASSERT_TRUE(parse_time_limit(format_short_duration(limit)) == limit) << limit.count();
    ASSERT_TRUE(parse_time_limit(format_long_duration(limit)) == limit) << limit.count();
    const auto size = static_cast<Mebibytes>(random() % 5000 << draw % 38);
    ASSERT_EQ(parse_memory(format_memory(size)), size);
  }
}

TEST(TresAmounts, AreReadAndPrinted) {
  const std::pair<const char*, const char*> cases[] = {
      {"", ""},
      {"CPU=4, Mem = 2048,gres/GPU:A100=1", "cpu=4,mem=2G,gres/gpu:a100=1"},
      {"cpu=2K,billing=0", "cpu=2048,billing=0"},
      {"mem=-1,cpu=-1", "mem=-1,cpu=-1"},
  };
  for (const auto& [text, printed] : cases) EXPECT_EQ(format_tres(parse_tres(text).value()), printed);
  for (const char* text : {"cpu", "=4", "cpu=", "cpu=-2", "cpu=1.5", "cpu=many", "cpu=4,mem", "cpu=2000000000000000"}) {
    EXPECT_FALSE(parse_tres(text)) << text;
  }
}

TEST(LimitTable, EveryNameAndSpellingFindsItsOwnRow) {
  for (const LimitRule& rule : limit_rules()) {
    EXPECT_EQ(&rule_of(rule.limit), &rule) << rule.name;
    EXPECT_EQ(find_limit(lower_case(rule.name)), &rule) << rule.name;
    for (const std::string_view spelling : split(rule.spellings, ' ')) EXPECT_EQ(find_limit(spelling), &rule);
    EXPECT_FALSE(rule.qos_reasons[0].empty()) << rule.name;
  }
  EXPECT_EQ(find_limit("Max"), nullptr);
  EXPECT_EQ(find_limit(""), nullptr);
}

TEST(LimitValues, AChangeTouchesOnlyWhatItNames) {
  const std::tuple<const char*, const char*, const char*> steps[] = {
      {"GrpTRES", "mem=1G,cpu=4", "cpu=4,mem=1G"},
      {"MaxWall", "90", "01:30:00"},
      {"MaxJobs", "0", "0"},
      {"GrpTRES", "gres/gpu=2,cpu=8", "cpu=8,gres/gpu=2,mem=1G"},
      {"GrpTRES", "mem=-1,node=-1", "cpu=8,gres/gpu=2"},
      {"MaxWall", "-1", ""},
      {"GrpJobs", "-1", ""},
  };
  Limits limits;
  for (const auto& [name, change, result] : steps) {
    const LimitRule& rule = *find_limit(name);
    apply_changes(limits, parse_limit(rule, change).value());
    EXPECT_EQ(format_limit(limits, rule), result) << name << "=" << change;
  }
  EXPECT_EQ(limits.size(), 3U);
  EXPECT_EQ(find_value(limits, Limit::GrpTres, "cpu"), 8);
  EXPECT_EQ(find_value(limits, Limit::MaxJobsPerUser), 0);
  EXPECT_FALSE(find_value(limits, Limit::GrpTres, "mem"));
}

TEST(LimitValues, ARefusalNamesTheLimit) {
  const std::pair<std::string, const char*> cases[] = {{"GrpTRES", ""},   {"GrpTRES", "4"},  {"MaxWall", "soon"},
                                                       {"GrpJobs", "-2"}, {"GrpJobs", "1G"}, {"GrpJobs", ""}};
  for (const auto& [name, text] : cases) {
    const auto values = parse_limit(*find_limit(name), text);
    ASSERT_FALSE(values) << name << "=" << text;
    EXPECT_TRUE(values.error().detail.starts_with("bad value for " + name)) << values.error().detail;
  }
}

TEST(JobRefs, AreReadAndPrinted) {
  const std::pair<const char*, const char*> cases[] = {
      {"7", "7"}, {"7_*", "7"}, {"7_3", "7_3"}, {"7_[3]", "7_3"}, {"7_[9,1-5]", "7_[1-5,9]"}, {"7_[1-9%2]", "7_[1-9]"}};
  for (const auto& [text, printed] : cases) EXPECT_EQ(JobRef::parse(text).value().to_string(), printed);
  for (const char* text : {"", "0", "-7", "x", "7_", "_3", "7_[]", "7_[1-5", "7_x"}) {
    EXPECT_FALSE(JobRef::parse(text)) << text;
  }
}

constexpr PatternValues task{JobId{12}, JobId{7}, 23, "a/b", "alice", "n1"};

TEST(StreamPatterns, AreFilledIn) {
  const std::pair<const char*, const char*> cases[] = {
      {"", "/work/slurm-7_23.out"},
      {"%j-%A-%a-%b", "/work/12-7-23-3"},
      {"/logs/%u/%x.%N", "/logs/alice/a_b.n1"},
      {"%4j.%1a.%99A", "/work/0012.23.0000000007"},
      {"100%%j", "/work/100%j"},
      {"%q%4%", "/work/%q%"},
      {"end%", "/work/end%"},
      {"\\%j", "/work/%j"},
      {"NONE", "/dev/null"},
  };
  for (const auto& [pattern, path] : cases) {
    EXPECT_EQ(stream_paths({.work_dir = "/work", .output = pattern}, task).output, path) << pattern;
  }
}

TEST(StreamPatterns, ErrorsFollowTheOutputUnlessTheyHaveTheirOwn) {
  const StreamPaths plain = stream_paths({.work_dir = "/"}, {JobId{12}});
  EXPECT_EQ(plain.input, "/dev/null");
  EXPECT_EQ(plain.output, "/slurm-12.out");
  EXPECT_EQ(plain.error, plain.output);
  const StreamPaths named = stream_paths({.work_dir = "/work", .error = "%a.err", .input = "in"}, task);
  EXPECT_EQ(named.input, "/work/in");
  EXPECT_EQ(named.error, "/work/23.err");
}

}  // namespace
}  // namespace trestle
