// The factors of priority, fair share, and the order that follows from them.
#include <gtest/gtest.h>

#include <cmath>
#include <ctime>
#include <map>
#include <random>

#include "engine/priority/epochs.h"
#include "engine/priority/fair_share.h"
#include "tests/support/rig.h"
#include "trestle/detail/concat.h"

namespace trestle::test {
namespace {

using std::chrono::days;
using std::chrono::hours;

// An association's parent, shares and own usage. A name that opens in upper case is an account's.
struct Member {
  std::string name;
  std::string parent;
  std::uint32_t shares = 1;
  double usage = 0;
};

std::map<std::string, engine::Share> shares_of(const std::vector<Member>& members,
                                               std::vector<std::string> flags = {}) {
  engine::PolicyChanges changes{.associations = {{engine::AssociationId{0}, Association{"root"}}}};
  std::vector<double> usage{0};
  for (const auto& [name, parent, shares, used] : members) {
    Association record = name[0] <= 'Z' ? Association{.account = name, .parent = parent} : Association{parent, name};
    record.shares = shares;
    changes.associations.push_back({engine::next_id<engine::AssociationId>(usage), record});
    usage.push_back(used);
  }
  engine::Policy policy;
  policy.apply(changes);
  const auto shares = engine::divide_shares(policy, usage, {.flags = std::move(flags)});
  std::map<std::string, engine::Share> by_name;
  for (std::size_t at = 0; at < members.size(); ++at) by_name[members[at].name] = shares[at + 1];
  return by_name;
}

TEST(FairTree, RanksUsers) {
  struct Rule {
    std::string_view what;
    std::vector<Member> members;
    std::map<std::string, int> ranks;
  };
  const Member one{"A", "root"};
  const Member other{"B", "root"};
  const Rule rules[] = {
      {"the account comes first",
       {one, other, {"a", "A", 1, 10}, {"b", "A", 1, 0}, {"c", "B", 1, 6}, {"d", "B", 1, 3}},
       {{"d", 4}, {"c", 3}, {"b", 2}, {"a", 1}}},
      {"shares excuse usage", {{"a", "root", 9, 8}, {"b", "root", 1, 2}}, {{"a", 2}, {"b", 1}}},
      {"no shares come last", {{"a", "root", 0, 0}, {"b", "root", 1, 5}}, {{"b", 2}, {"a", 1}}},
      {"users tie", {{"a", "root", 1, 1}, {"b", "root", 2, 2}, {"c", "root", 1, 5}}, {{"a", 3}, {"b", 3}, {"c", 1}}},
      {"accounts that tie pool their users",
       {one, other, {"a", "A", 1, 1}, {"b", "A", 1, 9}, {"c", "B", 1, 4}, {"d", "B", 1, 6}},
       {{"a", 4}, {"c", 3}, {"d", 2}, {"b", 1}}},
      {"a user ties with an account's best",
       {one, {"a", "A", 1, 1}, {"b", "A", 1, 3}, {"c", "root", 1, 4}},
       {{"a", 3}, {"c", 3}, {"b", 1}}},
      {"an empty account hands no tie on", {one, {"a", "root", 1, 0}, {"b", "root", 1, 1}}, {{"a", 2}, {"b", 1}}},
      {"a user with the parent's shares leads the account",
       {one, {"a", "A", shares_of_parent, 9}, {"b", "A", 1, 1}, {"c", "root", 1, 1}},
       {{"c", 3}, {"a", 2}, {"b", 1}}},
      {"an account with the parent's shares is no level",
       {{"A", "root", shares_of_parent}, {"a", "A", 1, 1}, {"b", "A", 1, 9}, {"c", "root", 1, 5}},
       {{"a", 3}, {"c", 2}, {"b", 1}}},
  };
  for (const auto& [what, members, ranks] : rules) {
    const auto shares = shares_of(members);
    for (const auto& [user, rank] : ranks)
      EXPECT_DOUBLE_EQ(shares.at(user).factor * static_cast<double>(ranks.size()), rank) << what << ": " << user;
  }
}

TEST(OlderFormulas, HalveTheFactorForEachShareUsed) {
  const std::vector<Member> members = {{"A", "root"},    {"B", "root"},    {"a", "A", 1, 6},
                                       {"b", "A", 1, 2}, {"c", "B", 1, 2}, {"d", "B", shares_of_parent}};
  const auto classic = shares_of(members, {"NO_FAIR_TREE"});
  EXPECT_DOUBLE_EQ(classic.at("A").factor, std::exp2(-0.8 / 0.5));
  EXPECT_DOUBLE_EQ(classic.at("b").factor, std::exp2(-(0.2 + 0.6 / 2) / 0.25));
  EXPECT_DOUBLE_EQ(classic.at("d").factor, classic.at("B").factor);
  const auto oblivious = shares_of(members, {"DEPTH_OBLIVIOUS"});
  EXPECT_DOUBLE_EQ(oblivious.at("a").factor, std::exp2(-1.6 * 1.5));
  EXPECT_GT(oblivious.at("b").factor, oblivious.at("A").factor);
  EXPECT_LT(oblivious.at("b").factor, std::exp2(-1.6 * 0.5));
}

Config weighted(PriorityConfig weights, std::uint32_t nodes = 4) {
  Config config = small_cluster(nodes);
  config.priority = std::move(weights);
  config.priority.is_multifactor = true;
  return config;
}

void set_priority(Rig& rig, PolicyEntity entity, const std::string& name, std::uint32_t priority) {
  EditPolicy edit = modify(entity, name);
  edit.priority = priority;
  rig.must(edit);
}

TEST(Factors, EachCountsByItsWeight) {
  // The job asks for 1 of 4 nodes, 4 of 32 CPUs and 2 of 16 GPUs, for 10 minutes, and has waited for a day.
  const std::pair<PriorityConfig, std::uint32_t> rules[] = {
      {{}, 1},
      {{.age_weight = 700}, 100},
      {{.age_weight = 700, .max_age = hours(1)}, 700},
      {{.association_weight = 1000}, 250},
      {{.association_weight = 10, .flags = {"NO_NORMAL_ASSOC"}}, 50},
      {{.fair_share_weight = 1000}, 1000},
      {{.size_weight = 1600}, 300},
      {{.size_weight = 1600, .favours_small = true}, 1300},
      {{.size_weight = 1600, .flags = {"SMALL_RELATIVE_TO_TIME"}}, 40},
      {{.partition_weight = 1000}, 125},
      {{.partition_weight = 1000, .flags = {"NO_NORMAL_PART"}}, 1000},
      {{.qos_weight = 1000}, 290},
      {{.qos_weight = 1000, .flags = {"NO_NORMAL_QOS"}}, 29'000},
      {{.qos_weight = 0xffff'ffff, .flags = {"NO_NORMAL_QOS"}}, 0xffff'ffff},
      {{.tres_weights = {{"cpu", 800}, {"gres/gpu", -80}, {"gres/fpga", 5}}}, 90},
      {{.tres_weights = {{"cpu", 800}}, .flags = {"NO_NORMAL_TRES"}}, 3200},
  };
  for (const auto& [weights, priority] : rules) {
    Config config = weighted(weights);
    config.partitions[0].state = PartitionState::Down;
    config.partitions[1].priority_factor = 8;
    Rig rig(config);
    rig.submit(job({.cpus_per_task = 4, .gres = {{"gpu", "", 2}}}));
    set_priority(rig, PolicyEntity::Account, "science", 5);
    set_priority(rig, PolicyEntity::User, "bob", 20);
    set_priority(rig, PolicyEntity::Qos, "normal", 29);
    set_priority(rig, PolicyEntity::Qos, "high", 100);
    rig.pass(days(1));
    EXPECT_EQ(rig.jobs().at(0).priority, priority);
  }
}

TEST(Billing, MayCountOnlyTheDearestTres) {
  const std::pair<std::string, std::int64_t> rules[] = {{"", 17}, {"MAX_TRES", 13}, {"MAX_TRES_GRES", 15}};
  for (const auto& [flag, billing] : rules) {
    Config config = weighted({.flags = {flag}});
    config.partitions[0].billing_weights = {{"cpu", 1}, {"mem", 0.01}, {"gres/gpu", 10}, {"license/cad", 3}};
    Rig rig(config);
    rig.submit(job({.cpus_per_task = 2, .gres = {{"gpu", "", 1}}, .licenses = {{"cad", 1}}}));
    const std::vector<TresAmount> tres = rig.jobs().at(0).tres;
    EXPECT_EQ(std::ranges::find(tres, "billing", &TresAmount::name)->amount, billing) << flag;
  }
}

class RandomPriorities : public testing::TestWithParam<std::uint32_t> {};

TEST_P(RandomPriorities, TheBestJobStartsInEveryEpoch) {
  std::mt19937 dice(GetParam());
  Rig rig(weighted({.age_weight = 500, .fair_share_weight = 300, .max_age = hours(5), .period = Minutes(2)}, 1));
  for (int round = 0; round < 100; ++round) {
    for (int count = 0; count < 4; ++count) {
      SubmitJob command = job({.exclusive = true}, hours(10));
      command.settings.nice = static_cast<std::int32_t>(dice() % (GetParam() % 2 == 0 ? 3 : 100));
      rig.submit(command, dice() % 2 == 0 ? ann : bob);
    }
    rig.pass(Seconds(dice() % 400));
    const std::vector<JobInfo> waiting = rig.jobs({.states = {JobState::Pending}});
    rig.end(rig.started.back().run);
    const auto chosen = std::ranges::find(waiting, rig.started.back().job, &JobInfo::id);
    ASSERT_NE(chosen, waiting.end());
    ASSERT_EQ(chosen->priority, std::ranges::max(waiting, {}, &JobInfo::priority).priority) << "round " << round;
  }
}

INSTANTIATE_TEST_SUITE_P(Seeds, RandomPriorities, testing::Range(0U, 4U));

std::map<std::string, ShareInfo> shares_seen_by(Rig& rig, const Caller& caller) {
  std::map<std::string, ShareInfo> shares;
  const Reply reply = rig.call(caller, SharesQuery());
  for (const ShareInfo& each : std::get<ShareList>(reply).shares)
    shares[each.user.empty() ? each.account : each.user] = each;
  return shares;
}

TEST(Shares, ShowDecayedUsageToThoseWhoMaySeeIt) {
  Config config = weighted({.fair_share_weight = 1000});
  config.usage_half_life = hours(1);
  config.private_data.usage = true;
  Rig rig(config);
  rig.submit(job({.cpus_per_task = 2}));
  EXPECT_EQ(shares_seen_by(rig, ann).at("lab").booked_minutes.at(0).amount, 20);
  rig.pass(Minutes(5));
  rig.end(rig.started.back().run);
  const double usage = shares_seen_by(rig, root).at("ann").usage;
  EXPECT_NEAR(usage, 583, 1);
  rig.pass(hours(1));
  const auto shares = shares_seen_by(rig, root);
  EXPECT_NEAR(shares.at("science").usage, usage / 2, 1e-6);
  EXPECT_LT(shares.at("ann").factor, shares.at("bob").factor);
  const auto own = shares_seen_by(rig, bob);
  EXPECT_TRUE(own.size() == 2 && own.contains("bob") && own.contains("lab"));
}

// Nothing starts, as the partition is down.
Config closed_cluster() {
  Config config = weighted({.age_weight = 1000});
  config.partitions[0].state = PartitionState::Down;
  return config;
}

std::uint64_t accruing_tasks(const Rig& rig, const std::string& user = "") {
  std::uint64_t tasks = 0;
  for (const JobInfo& info : rig.jobs({.states = {JobState::Pending}})) {
    if (info.accrue_time && (user.empty() || info.user == user))
      tasks += std::max<std::uint64_t>(info.indices.size(), 1);
  }
  return tasks;
}

TEST(AccrueLimits, HoldUnderAtAndOverTheirValue) {
  struct Rule {
    EditPolicy limit;
    bool is_shared;
  };
  const Rule rules[] = {{modify(PolicyEntity::Qos, "normal", "GrpJobsAccrue=3"), true},
                        {modify(PolicyEntity::Qos, "normal", "MaxJobsAccruePerAccount=3"), true},
                        {modify(PolicyEntity::Qos, "normal", "MaxJobsAccruePerUser=3"), false},
                        {modify(PolicyEntity::Account, "science", "GrpJobsAccrue=3"), true},
                        {modify(PolicyEntity::Account, "science", "MaxJobsAccrue=3"), false},
                        {modify(PolicyEntity::User, "ann", "MaxJobsAccrue=3"), false}};
  for (const auto& [limit, is_shared] : rules) {
    SCOPED_TRACE(concat(limit.names[0], " ", rule_of(limit.limits[0].limit).name));
    Rig rig(closed_cluster());
    rig.must(limit);
    for (std::uint64_t count = 1; count <= 4; ++count) {
      rig.submit(job());
      EXPECT_EQ(accruing_tasks(rig), std::min<std::uint64_t>(count, 3));
    }
    rig.submit(job(), bob);
    EXPECT_EQ(accruing_tasks(rig, "bob"), is_shared ? 0U : 1U);
    const Reply reply = rig.call(ann, LimitsQuery());
    EXPECT_EQ(std::get<LimitsInEffect>(reply).limits.at(0).figures.used, 3);
  }
}

TEST(AccrueLimits, TheOldestBeginsWhenThereIsRoomAndARestartChangesNothing) {
  Rig first(closed_cluster());
  first.must(modify(PolicyEntity::User, "ann", "MaxJobsAccrue=1"));
  first.must(modify(PolicyEntity::Qos, "normal", "MaxJobsAccruePerUser=2"));  // It overrides hers.
  first.submit(job());
  const JobId tasks = first.submit(array("1-9:2"));
  const JobId last = first.submit(job());
  first.pass(hours(1));
  Rig rig(closed_cluster(), {.disk = first.disk(), .now = first.now()});
  const auto ages = [&] {
    std::map<std::string, std::int64_t> minutes;
    for (const JobInfo& info : rig.jobs({.jobs = {{tasks}, {last}}})) {
      if (info.accrue_time) minutes[info.indices.to_string()] = (rig.now() - *info.accrue_time) / Minutes(1);
    }
    return minutes;
  };
  using Ages = std::map<std::string, std::int64_t>;
  rig.must(cancel("1"));
  EXPECT_EQ(ages(), (Ages{{"1", 60}, {"3", 0}}));
  rig.pass(Minutes(10));
  rig.must(modify(PolicyEntity::Qos, "normal", "MaxJobsAccruePerUser=3"));
  rig.must(modify(PolicyEntity::Qos, "normal", "MaxJobsAccruePerUser=0"));
  EXPECT_EQ(ages(), (Ages{{"1", 70}, {"3", 10}, {"5", 0}}));
  rig.must(modify(PolicyEntity::User, "ann", "MaxJobsAccrue=-1"));
  rig.must(modify(PolicyEntity::Qos, "normal", "MaxJobsAccruePerUser=-1"));
  EXPECT_EQ(accruing_tasks(rig), 6U);
}

TEST_P(RandomPriorities, AccrueLimitsAreFilledAndNeverPassed) {
  std::mt19937 dice(GetParam());
  Rig rig(weighted({.age_weight = 1000}, 1));
  rig.must(modify(PolicyEntity::Qos, "normal", "GrpJobsAccrue=7 MaxJobsAccruePerUser=5"));
  std::vector<JobId> ids;
  for (int round = 0; round < 300; ++round) {
    const JobRef some{ids.empty() ? JobId{1} : ids[ids.size() - 1 - dice() % std::min<std::size_t>(ids.size(), 8)]};
    const auto choice = dice() % 8;
    if (choice < 2)
      ids.push_back(rig.submit(array(concat("0-", dice() % 4), {.exclusive = true}), choice == 0 ? ann : bob));
    if (choice == 2) rig.call(root, CancelJobs{{.jobs = {some}}});
    if (choice == 3) rig.call(root, UpdateJobs{.jobs = {some}, .qos = dice() % 2 == 0 ? "high" : "normal"});
    if (choice == 4) rig.call(root, UpdateJobs{.jobs = {some}, .hold = dice() % 3 == 0 ? Hold::User : Hold::None});
    if (choice > 4 && !rig.started.empty()) rig.end(rig.started.back().run);
    std::map<std::string, std::int64_t> eligible;
    std::map<std::string, std::int64_t> accruing;
    for (const JobInfo& info : rig.jobs({.states = {JobState::Pending}})) {
      const auto tasks = static_cast<std::int64_t>(info.indices.size());
      ASSERT_TRUE(info.settings.qos == "normal" || info.accrue_time.has_value() == info.eligible_time.has_value());
      if (info.settings.qos == "normal" && info.eligible_time) eligible[info.user] += tasks;
      if (info.settings.qos == "normal" && info.accrue_time) accruing[info.user] += tasks;
    }
    const auto most = [&](const char* user) { return std::min<std::int64_t>(eligible[user], 5); };
    ASSERT_LE(std::max(accruing["ann"], accruing["bob"]), 5) << round;
    ASSERT_EQ(accruing["ann"] + accruing["bob"], std::min<std::int64_t>(most("ann") + most("bob"), 7)) << round;
    ASSERT_EQ(rig.policy().qos.at(0).usage.accruing_jobs, accruing["ann"] + accruing["bob"]) << round;
    rig.pass(Seconds(dice() % 3));
  }
}

Time local_time(int year, int month, int day, int hour = 0) {
  std::tm fields{.tm_hour = hour, .tm_mday = day, .tm_mon = month - 1, .tm_year = year - 1900, .tm_isdst = -1};
  return Time(Seconds(std::mktime(&fields)));
}

TEST(UsageReset, ComesAtTheStartOfEachPeriod) {
  const std::pair<UsageReset, Time> rules[] = {{UsageReset::Daily, local_time(2026, 5, 14)},
                                               {UsageReset::Weekly, local_time(2026, 5, 17)},
                                               {UsageReset::Monthly, local_time(2026, 6, 1)},
                                               {UsageReset::Quarterly, local_time(2026, 7, 1)},
                                               {UsageReset::Yearly, local_time(2027, 1, 1)}};
  for (const auto& [period, due] : rules) {
    EXPECT_EQ(engine::next_usage_reset(period, local_time(2026, 5, 13, 15)), due);
    EXPECT_GT(engine::next_usage_reset(period, due), due);
  }
}

TEST(UsageReset, HappensOnceWhetherOrNotTheControllerRuns) {
  const Config config = weighted({.usage_reset = UsageReset::Daily});
  Rig rig(config, {.now = local_time(2026, 5, 13, 23)});
  rig.submit(job({}, hours(5)));
  rig.pass(hours(3));
  rig.end(rig.started.back().run);
  EXPECT_EQ(shares_seen_by(rig, root).at("ann").usage, 7200);
  Rig same_day(config, {.disk = rig.disk(), .now = local_time(2026, 5, 14, 9)});
  EXPECT_EQ(shares_seen_by(same_day, root).at("ann").usage, 7200);
  Rig next_day(config, {.disk = rig.disk(), .now = local_time(2026, 5, 15, 9)});
  EXPECT_EQ(shares_seen_by(next_day, root).at("ann").usage, 0);
  EXPECT_EQ(next_day.audit(), std::vector<std::string>());
}

}  // namespace
}  // namespace trestle::test
