// Index sets and host lists: tables of their text forms, and seeded comparisons with plain containers.
#include <gtest/gtest.h>

#include <algorithm>
#include <random>
#include <set>

#include "trestle/detail/concat.h"
#include "trestle/host_list.h"
#include "trestle/index_set.h"
#include "trestle/text.h"

namespace trestle {
namespace {

using Members = std::set<TaskIndex>;

constexpr unsigned seeds = 2000;

unsigned below(std::mt19937& random, unsigned bound) { return static_cast<unsigned>(random() % bound); }

struct Sample {
  IndexSet set;
  Members members;
};

// Half of the samples keep to one step, which is the form that a set stores without listing its members.
Sample draw_sample(std::mt19937& random) {
  const bool shares_step = below(random, 2) == 0;
  const unsigned shared_step = 1 + below(random, 6);
  const unsigned remainder = below(random, shared_step);
  Members members;
  std::string text;
  for (unsigned pieces = 1 + below(random, 4); pieces > 0; --pieces) {
    const unsigned step = shares_step ? shared_step : 1 + below(random, 6);
    const unsigned first = shares_step ? below(random, 15) * step + remainder : below(random, 60);
    const unsigned last = first + below(random, 30);
    text += concat(first, "-", last, ":", step, ",");
    for (unsigned index = first; index <= last; index += step) members.insert(index);
  }
  return {IndexSet::parse(text).value(), members};
}

Members members_of(const IndexSet& set) {
  EXPECT_TRUE(set.well_formed()) << set.to_string();
  Members members;
  set.for_each([&](TaskIndex index) { members.insert(index); });
  EXPECT_EQ(set.size(), members.size());
  return members;
}

TEST(IndexSets, AreReadIntoTheirShortestForm) {
  const std::pair<const char*, const char*> cases[] = {
      {"0", "0"},     {"1,3,8-10", "1,3,8-10"},       {"8-10, 3 ,1,", "1,3,8-10"},        {"1-5,3-9,10", "1-10"},
      {"2,2,2", "2"}, {"0-105:10", "0-100:10"},       {"1-9:2,11,21", "1-11:2,21"},       {"1-7:2,2", "1-3,5,7"},
      {"4-5:9", "4"}, {"0-999999999", "0-999999999"}, {"1-999999999:2", "1-999999999:2"},
  };
  for (const auto& [text, shortest] : cases) EXPECT_EQ(IndexSet::parse(text).value().to_string(), shortest) << text;
}

TEST(IndexSets, RefuseWhatIsMalformedOrTooLarge) {
  for (const char* text : {"", ",", "x", "-1", "1-", "5-3", "1-2-3", "1-9:0", "1-9:-1", "1-9:", "1.5", "1-9%2",
                           "1000000000", "99999999999999999999", "0-999999999:2,1"}) {
    const Result<IndexSet> set = IndexSet::parse(text);
    ASSERT_FALSE(set) << text;
    EXPECT_EQ(set.error().code, ErrorCode::InvalidArray);
  }
}

TEST(IndexSets, ThatBreakARuleAreNotWellFormed) {
  const IndexSet cases[] = {{{{1, 3}}, 0},
                            {{{3, 1}}, 1},
                            {{{1, 4}}, 2},
                            {{{1, 3}, {4, 5}}, 1},
                            {{{5, 6}, {1, 2}}, 1},
                            {{{1, 3}, {8, 10}}, 2},
                            {{{0, max_task_index + 1}}, 1}};
  for (const IndexSet& set : cases) EXPECT_FALSE(set.well_formed()) << set.to_string();
}

TEST(IndexSets, HoldTheMembersThatTheirTextNames) {
  for (unsigned seed = 0; seed < seeds && !HasFailure(); ++seed) {
    SCOPED_TRACE(seed);
    std::mt19937 random(seed);
    auto [set, members] = draw_sample(random);
    EXPECT_EQ(members_of(set), members);
    EXPECT_EQ(members_of(IndexSet::parse(set.to_string()).value()), members);
    for (TaskIndex index = 0; index < 130; ++index) EXPECT_EQ(set.contains(index), members.contains(index)) << index;
    EXPECT_EQ(set.back(), *members.rbegin());
    for (const TaskIndex index : members) EXPECT_EQ(set.pop_front(), index);
    EXPECT_TRUE(set.empty());
  }
}

TEST(IndexSets, SplitLikePlainSetsAndMergeBackIntoTheWhole) {
  for (unsigned seed = 0; seed < seeds && !HasFailure(); ++seed) {
    SCOPED_TRACE(seed);
    std::mt19937 random(seed);
    const Sample whole = draw_sample(random);
    const Sample cut = draw_sample(random);
    Members inside;
    Members outside;
    for (const TaskIndex index : whole.members) (cut.members.contains(index) ? inside : outside).insert(index);

    const IndexSet common = whole.set.intersection(cut.set);
    IndexSet rest = whole.set.without(cut.set);
    EXPECT_EQ(members_of(common), inside);
    EXPECT_EQ(members_of(rest), outside);
    rest.merge(common);
    EXPECT_EQ(rest, whole.set);
  }
}

TEST(IndexSets, WorkUpToTheLargestIndex) {
  const IndexSet all = IndexSet::of(0, max_task_index);
  const IndexSet both_ends = IndexSet::parse("0-999999999:999999999").value();
  EXPECT_EQ(all.size(), 1'000'000'000U);
  EXPECT_EQ(all.intersection(both_ends).to_string(), "0,999999999");
  EXPECT_EQ(all.without(both_ends).to_string(), "1-999999998");
  EXPECT_TRUE(both_ends.without(all).empty());
  EXPECT_EQ(all.without({}), all);
}

TEST(HostLists, ExpandInTheOrderWritten) {
  const std::pair<const char*, const char*> cases[] = {
      {"", ""},
      {"b,a c\n", "b,a,c"},
      {"n[1-3]", "n1,n2,n3"},
      {"n[08-10,3]", "n08,n09,n10,n3"},
      {"n[9-10]x,m", "n9x,n10x,m"},
      {"n[1, 3 - 4]", "n1,n3,n4"},
      {"r[1-2]-g[1,3]", "r1-g1,r1-g3,r2-g1,r2-g3"},
  };
  for (const auto& [list, names] : cases) EXPECT_EQ(join(expand_hosts(list).value()), names) << list;
}

TEST(HostLists, SayWhatIsWrongWithThem) {
  const std::pair<std::string, const char*> cases[] = {
      {"n[1-3", "do not match"},
      {"n]1[", "do not match"},
      {"n[]", "empty"},
      {"n[3-1]", "rising range"},
      {"n[a]", "rising range"},
      {"n[[1]]", "rising range"},
      {"n[1-9999999999999999999]", "rising range"},
      {"n[0-1000000]", "more than"},
      {"n[1-1000]m[1-1001]", "more than"},
      {"n[1-600000],m[1-600000]", "more than"},
      {std::string(254, 'n') + "[9-10]", "longer than"},
  };
  for (const auto& [list, cause] : cases) {
    const auto names = expand_hosts(list);
    ASSERT_FALSE(names) << list;
    EXPECT_NE(names.error().detail.find(cause), std::string::npos) << names.error().detail;
  }
}

TEST(HostLists, FoldNeighboursAndKeepTheirPadding) {
  const std::pair<const char*, const char*> cases[] = {
      {"", ""},
      {"n1", "n1"},
      {"n1,n2,n3,n5", "n[1-3,5]"},
      {"n9,n10", "n[9-10]"},
      {"n09,n10,n011", "n[09-10,011]"},
      {"n2,n1", "n[2,1]"},
      {"a1,b1,a2,a3,login", "a1,b1,a[2-3],login"},
      {"r1g1,r1g2,r2g1", "r1g[1-2],r2g1"},
  };
  for (const auto& [names, list] : cases) EXPECT_EQ(fold_hosts(split_list(names)), list) << names;
}

TEST(HostLists, ExpandToWhatWasFolded) {
  const char* const stems[] = {"n", "n0", "n00", "rack1-gpu", "", "n1x"};
  for (unsigned seed = 0; seed < seeds; ++seed) {
    std::mt19937 random(seed);
    std::vector<std::string> names;
    for (unsigned groups = below(random, 6); groups > 0; --groups) {
      const char* stem = stems[below(random, std::size(stems))];
      for (unsigned number = below(random, 105); below(random, 5) > 0; number += below(random, 3)) {
        names.push_back(concat(stem, number, below(random, 10) == 0 ? "b" : ""));
      }
    }
    ASSERT_EQ(expand_hosts(fold_hosts(names)).value(), names) << "seed " << seed;
  }
}

TEST(HostLists, SortNumbersByTheirValue) {
  const std::vector<std::string> names = split_list("a,n,n1,n2,n2a,n10,r2-n9,r2-n10,r10-n1");
  for (std::size_t left = 0; left < names.size(); ++left) {
    for (std::size_t right = 0; right < names.size(); ++right) {
      EXPECT_EQ(host_precedes(names[left], names[right]), left < right) << names[left] << " " << names[right];
    }
  }
}

// In quadratic time this would outlast the suite's time limit.
TEST(ScatteredIndices, LeaveOneByOne) {
  IndexSet set;
  for (TaskIndex index = 0; index < 2 * max_index_ranges; index += 2) set.ranges.push_back({index, index});
  for (TaskIndex index = 0; index < 2 * max_index_ranges - 4; index += 2) ASSERT_EQ(set.pop_front(), index);
  EXPECT_EQ(set, IndexSet::parse("1999996,1999998"));
}

}  // namespace
}  // namespace trestle
