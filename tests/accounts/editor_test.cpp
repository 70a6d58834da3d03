// The policy editor and the rights, driven by sacctmgr's own words.
#include <gmock/gmock.h>

#include "apps/commands/parsers.h"
#include "apps/commands/requests/policy_file.h"
#include "engine/accounts/policy_editor.h"
#include "engine/accounts/rights.h"
#include "tests/support/memory_store.h"
#include "tests/support/rig.h"
#include "trestle/text.h"

namespace trestle::engine {
namespace {

using testing::HasSubstr;

Result<Command> parse(const std::string& line) {
  return commands::parse_change(commands::split_words("sacctmgr " + line).value());
}

class Accounts : public testing::Test {
 protected:
  Accounts() {
    policy_.apply(Policy::founding_records());
    for (const char* line :
         {"add qos long", "add account physics,biology MaxJobs=10", "add account optics Parent=physics",
          "add user alice Account=physics", "add user bob Account=optics MaxJobs=20", "add user carol Account=biology",
          "add user dave Account=biology AdminLevel=Operator", "add user erin Account=optics AdminLevel=Admin",
          "add coordinator Account=physics Names=alice"}) {
      EXPECT_EQ(change("root", line), "") << line;
    }
  }

  /// These two give the cause of a refusal, or nothing.
  std::string change(const std::string& user, const std::string& line) {
    const auto command = parse(line);
    if (!command) return command.error().detail;
    return carry_out(user, plan_edit(std::get<EditPolicy>(*command), context()));
  }

  std::string load(std::string_view text, bool is_clean = false) {
    auto file = commands::parse_policy_file(text, "");
    if (file) file->is_clean = is_clean;
    return file ? carry_out("root", plan_load(*file, context())) : file.error().detail;
  }

  const Association& account(std::string_view name) const {
    return policy_[policy_.find_account(name).value_or(AssociationId{})];
  }
  const Policy& policy() const { return policy_; }

 private:
  EditContext context() const {
    const auto has_jobs = [](auto) { return false; };
    return {policy_, cluster_, has_jobs, has_jobs};
  }

  std::string carry_out(const std::string& user, const Result<PolicyEdit>& edit) {
    const Caller caller{.uid = user == "root" ? 0U : 1000U, .user = user};
    const Rights rights(caller, policy_, cluster_.config());
    const Result<> verdict = rights.permit_editing().and_then(
        [&] { return edit.and_then([&](const PolicyEdit& planned) { return rights.permit(planned.changes); }); });
    if (!verdict) return verdict.error().detail;
    policy_.apply(edit->changes);
    return {};
  }

  Policy policy_;
  Cluster cluster_{Config{.cluster_name = "lab"}};
};

struct Attempt {
  const char* user;
  const char* line;
  const char* cause = "";
};

TEST_F(Accounts, AllowsWhatIsWithinOnesRights) {
  const Attempt attempts[] = {
      {"alice", "modify user bob set MaxJobs=15"},
      {"alice", "modify account optics set MaxJobs=10"},
      {"alice", "add account lasers Parent=optics"},
      {"alice", "add user carol Account=lasers"},
      {"alice", "add coordinator Account=optics Names=bob"},
      {"bob", "delete user carol Account=lasers"},
      {"dave", "modify account physics set MaxJobs=100 QOS+=long"},
      {"erin", "modify qos long set UsageFactor=0.125 LimitFactor=2"},
      {"erin", "modify cluster lab set GrpJobs=5"},
  };
  for (const Attempt& attempt : attempts) EXPECT_EQ(change(attempt.user, attempt.line), "") << attempt.line;
}

TEST_F(Accounts, RefusesWithTheCause) {
  const Attempt attempts[] = {
      {"bob", "modify user bob set MaxJobs=1", "only an operator or a coordinator"},
      {"alice", "modify user carol set MaxJobs=1", "does not coordinate account biology"},
      {"alice", "modify account physics set MaxJobs=-1", "does not coordinate account root"},
      {"alice", "delete account biology", "only an administrator"},
      {"alice", "modify user alice set MaxJobs=11", "cannot raise MaxJobsPerUser above the 10"},
      {"alice", "modify user bob set MaxJobs=21", "cannot raise"},
      {"alice", "modify user alice set QOS+=long", "cannot grant QOS long"},
      {"alice", "modify account optics set Parent=biology", "does not coordinate account biology"},
      {"alice", "add coordinator Account=biology Names=alice", "does not coordinate account biology"},
      {"alice", "add user carol Account=optics DefaultAccount=optics", "does not coordinate account biology"},
      {"alice", "delete user erin", "only an administrator"},
      {"dave", "modify user dave set AdminLevel=Admin", "only an administrator"},
      {"dave", "add qos mine", "only an administrator"},
      {"root", "add coordinator Account=physics Names=nobody", "there is no user nobody"},
      {"root", "modify qos long set UsageFactor=0.0001", "steps of 0.001"},
      {"root", "modify qos long set UsageFactor=nan", "UsageFactor must be"},
      {"root", "modify qos long set LimitFactor=0", "LimitFactor must be"},
      {"alice", "modify user bob set NewName=robert", "only an operator may rename"},
      {"root", "modify user bob set NewName=alice", "there is a user alice already"},
      {"root", "modify user bob set NewName=robert MaxJobs=1", "no other setting"},
      {"root", "modify account physics set GrpTRESMins+=cpu=5", "physics has no GrpTRESMins for cpu"},
      {"root", "modify account physics set GrpWall=10 GrpWall-=11", "cannot become -1"},
      {"root", "modify account physics set TRESMinsUsed-=gres/fpga=1", "no TRES known"},
      {"root", "modify cluster other set GrpJobs=1", "this cluster is lab"},
  };
  for (const auto& [user, line, cause] : attempts) EXPECT_THAT(change(user, line), HasSubstr(cause)) << line;
}

TEST_F(Accounts, ACoordinatorCannotLiftWhatBindsHer) {
  for (const char* line : {"modify user alice set MaxJobs=2 GrpWall=60", "add user alice Account=optics",
                           "modify account optics set GrpTRES=cpu=4", "modify account physics set QOS+=long",
                           "modify user alice set QOS=normal"}) {
    ASSERT_EQ(change("root", line), "") << line;
  }
  for (const char* line : {"modify user alice set MaxJobs=3", "modify user alice set MaxJobs=-1",
                           "modify user alice where Account=physics set GrpWall+=1", "modify user alice set QOS=",
                           "modify user alice set Fairshare=2", "modify account optics set GrpTRES=cpu=-1",
                           "add user alice Account=physics Partition=main", "delete user alice Account=optics"}) {
    EXPECT_THAT(change("alice", line), HasSubstr("a coordinator cannot")) << line;
  }
  EXPECT_EQ(change("alice", "modify user alice set MaxJobs=1"), "");
}

TEST_F(Accounts, ConditionsPickBySettings) {
  EXPECT_EQ(change("root", "modify account where Parent=root MaxJobs=10 set Fairshare=7"), "");
  EXPECT_EQ(account("biology").shares, 7U);
  EXPECT_EQ(account("optics").shares, 1U);
  EXPECT_EQ(change("root", "delete user where DefaultAccount=biology AdminLevel=None"), "");
  EXPECT_EQ(policy().find_member("carol"), nullptr);
  EXPECT_NE(policy().find_member("dave"), nullptr);
}

TEST_F(Accounts, ARenamedUserKeepsAssociationsAndRights) {
  const auto associations = policy().find_member("alice")->associations;
  ASSERT_EQ(change("root", "modify user alice set NewName=alicia"), "");
  EXPECT_EQ(policy().find_member("alice"), nullptr);
  EXPECT_EQ(policy().find_member("alicia")->associations, associations);
  EXPECT_EQ(account("physics").coordinators, std::vector<std::string>{"alicia"});
}

TEST_F(Accounts, ACleanLoadLeavesWhatTheFileNames) {
  ASSERT_EQ(load("Parent - optics\nUser - bob:GrpJobs=3", true), "");
  EXPECT_FALSE(policy().find_account("biology"));
  EXPECT_TRUE(account("physics").limits.empty() && account("physics").coordinators.empty());
  EXPECT_EQ(policy().members().size(), 2U);
  EXPECT_EQ(policy()[policy().find_member("bob")->associations.at(0)].limits, (Limits{{Limit::GrpJobs, "", 3}}));
}

TEST_F(Accounts, LoadsLabelsAndHintsButNoRestrictionThatItWouldIgnore) {
  const std::string_view text =
      "QOS - "
      "'q':Flags='NoReserve,NoDecay':GraceTime=10:PreemptMode='cluster':PreemptExemptTime=00:10:00:UsageThreshold=0.5\n"
      "Cluster - 'lab':Classification='Capacity':Fairshare=1\nParent - 'root'\n"
      "Account - 'a':Comment='x':Fairshare=2147483647:Priority=3\nUser - 'u':DefaultWCKey='k':WCKeys='k,l':Priority=1";
  ASSERT_EQ(load(text), "");
  EXPECT_EQ(account("a").shares, shares_of_parent);
  const auto warnings = commands::unused_settings(commands::parse_policy_file(text, "").value());
  EXPECT_EQ(warnings.size(), 5U);
  EXPECT_THAT(warnings, testing::Contains("line 4: Comment is not used"));
  for (const char* line : {"QOS - q:Flags='Relative'", "QOS - q:PreemptMode=within"}) {
    EXPECT_THAT(load(line), HasSubstr("not supported")) << line;
  }
}

TEST_F(Accounts, KeepsPreemptionListsWholeAndFreeOfLoops) {
  const auto qos = [&](std::string_view name) { return policy()[policy().find_qos(name).value()]; };
  using Names = std::vector<std::string>;
  ASSERT_EQ(load("QOS - top:Preempt='Mid,long'\nQOS - mid:Preempt=+long:PreemptMode='SUSPEND,GANG':GraceTime=70"
                 ":PreemptExemptTime=5:30:MinPrioThresh=7"),
            "");
  EXPECT_EQ(qos("top").preempts, (Names{"long", "mid"}));
  EXPECT_EQ(qos("mid").preempt_mode, PreemptMode::Suspend);
  EXPECT_EQ(qos("mid").grace_time, Seconds(70));
  EXPECT_EQ(qos("mid").preempt_exempt_time, Seconds(330));
  EXPECT_EQ(qos("mid").min_priority_to_reserve, 7U);
  for (const char* line : {"modify qos long set Preempt+=top", "modify qos normal set Preempt=normal"})
    EXPECT_THAT(change("root", line), HasSubstr("loop detected")) << line;
  EXPECT_THAT(change("root", "modify qos top set Preempt+=none"), HasSubstr("there is no QOS none"));
  EXPECT_THAT(change("root", "modify qos top where user=bob set GraceTime=1"), HasSubstr("only a per-user limit"));
  EXPECT_THAT(change("root", "modify user bob set Preempt=top"), HasSubstr("does not apply to a user"));
  ASSERT_EQ(change("root", "modify qos mid set Preempt-=long PreemptMode=cluster PreemptExemptTime=-1"), "");
  EXPECT_TRUE(qos("mid").preempts.empty() && !qos("mid").preempt_mode && !qos("mid").preempt_exempt_time);
  ASSERT_EQ(change("root", "delete qos mid"), "");
  EXPECT_EQ(qos("top").preempts, Names{"long"});
}

TEST_F(Accounts, ACoordinatorGainsNoPriority) {
  ASSERT_EQ(change("root", "modify account physics set Priority=10 MinPrioThreshold=100"), "");
  ASSERT_EQ(change("root", "modify user alice set Priority=5 MinPrioThreshold=200"), "");
  for (const char* line : {"modify account physics set Priority=11", "modify account physics set MinPrioThreshold=-1",
                           "modify user bob set Priority=11", "modify account optics set MinPrioThreshold=99",
                           "add account new Parent=physics Priority=11", "modify user alice set Priority=6",
                           "modify user alice set Priority=-1", "modify user alice set MinPrioThreshold=150"}) {
    EXPECT_THAT(change("alice", line), HasSubstr("coordinat")) << line;
  }
  for (const char* line : {"modify user bob set Priority=10 MinPrioThreshold=100", "modify user alice set Priority=4",
                           "modify user bob set Priority=-1"}) {
    EXPECT_EQ(change("alice", line), "") << line;
  }
}

TEST_F(Accounts, ADeletedUserCoordinatesNothing) {
  EXPECT_EQ(change("root", "delete user alice"), "");
  EXPECT_TRUE(account("physics").coordinators.empty());
}

TEST_F(Accounts, LoadsAFileAsPeopleSaveIt) {
  EXPECT_EQ(load("\xEF\xBB\xBF# Note\r\ncluster - 'lab':QOS='normal'\r\n\r\nParent\t-\troot\r\n"
                 "User - 'zoe':DefaultAccount='arts':Coordinator='arts'\r\n"
                 "Account - 'arts':Description='a: #1':MaxWall=1:30:00:Fairshare=parent # Note\r\n"
                 "Parent - 'arts'\r\nUser - zoe"),
            "");
  EXPECT_EQ(account("arts").description, "a: #1");
  EXPECT_EQ(account("arts").shares, shares_of_parent);
  EXPECT_EQ(find_value(account("arts").limits, Limit::MaxWall), 90);
  EXPECT_EQ(account("arts").coordinators, std::vector<std::string>{"zoe"});
  EXPECT_EQ(policy().find_member("zoe")->user.default_account, "arts");
}

TEST_F(Accounts, ABadLineIsNamedAndNothingIsLoaded) {
  for (const char* line : {"Acount - b", "Account - 'b", "Account - b:MaxJobs=x", "Account - b:QOS=missing",
                           "User - u:Coordinator=missing", "Cluster - other:Fairshare=1", "Account - b:RawUsage=0"}) {
    EXPECT_THAT(load(std::string("Parent - root\nAccount - a\n") + line), HasSubstr("line 3: ")) << line;
    EXPECT_FALSE(policy().find_account("a")) << line;
  }
}

using test::Rig;

std::int64_t cpu_minutes_of(const Rig& rig, std::string_view account, std::string_view user = "") {
  for (const AssociationInfo& each : rig.policy().associations) {
    if (each.own.account == account && each.own.user == user) return each.usage.spent_minutes.at(0);
  }
  return -1;
}

TEST(Budgets, ARefundOrATopUpWakesAJobAndOutlastsACrash) {
  for (const char* line :
       {"modify user ann set TRESMinsUsed-=cpu=30", "modify account science set GrpTRESMins+=cpu=30"}) {
    Config config = test::small_cluster();
    config.usage_half_life = {};
    Rig rig(config);
    rig.must(parse("modify account science set GrpTRESMins=cpu=100").value());
    rig.must(parse("modify user ann set TRESMinsUsed+=cpu=100").value());
    const JobId job = rig.submit(test::job());
    EXPECT_EQ(rig.status(job), "AssocGrpCPUMinutesLimit");
    rig.must(parse(line).value());
    EXPECT_EQ(rig.status(job), "RUNNING") << line;
    Rig recovered(config, {rig.disk()->copy(), rig.now()});
    EXPECT_EQ(recovered.describe(), rig.describe()) << line;
    EXPECT_EQ(cpu_minutes_of(recovered, "science"), cpu_minutes_of(rig, "lab", "ann")) << line;
    EXPECT_TRUE(rig.audit().empty());
  }
}

TEST(Budgets, ARefundReachesUpAndStopsAtZero) {
  Rig rig;
  rig.must(parse("modify user ann,bob set TRESMinsUsed+=cpu=50").value());
  rig.must(parse("modify user ann set TRESMinsUsed-=cpu=80").value());
  EXPECT_EQ(cpu_minutes_of(rig, "lab", "ann"), 0);
  EXPECT_EQ(cpu_minutes_of(rig, "science"), 50);
  rig.must(parse("modify account lab set TRESMinsUsed-=cpu=20").value());
  EXPECT_EQ(cpu_minutes_of(rig, "lab", "bob"), 50);
  EXPECT_EQ(cpu_minutes_of(rig, "science"), 30);
  rig.must(parse("modify qos high set WallUsed+=2:00:00 WallUsed-=30").value());
  EXPECT_EQ(rig.policy().qos.at(1).usage.spent_wall_minutes, 90);
  rig.must(parse("modify user ann set AdminLevel=Operator").value());
  EXPECT_EQ(rig.refusal(test::ann, parse("modify user ann set WallUsed-=1").value()), ErrorCode::AccessDenied);
}

std::string transactions(Rig& rig, const TransactionsQuery& query, const Caller& caller = test::root) {
  const TransactionList list = std::get<TransactionList>(rig.call(caller, query));
  std::string text;
  for (const Transaction& each : list.transactions)
    text += join(std::vector{each.actor, each.action, each.where, each.info}, "|") + "\n";
  return text;
}

TEST(Transactions, RecordEachChangeAndOutlastACrash) {
  Config config = test::small_cluster();
  config.private_data.users = true;
  Rig live(config);
  live.pass(Minutes(1));
  const Time start = live.now();
  const Caller zoe{1003, 100, "zoe", "users"};
  auto trial = std::get<EditPolicy>(parse("add qos tried").value());
  trial.is_trial = true;
  live.must(trial);
  EXPECT_TRUE(live.refusal(test::bob, parse("add qos refused").value()));
  live.must(parse("modify user ann set MaxJobs=2 WallUsed-=5").value());
  live.submit(test::job(), zoe);
  live.must(UpdatePartition{"main", {"MaxTime=60"}});

  Rig rig(config, {live.disk()->copy(), live.now()});
  rig.must(commands::parse_policy_file("QOS - high:Priority=2\nQOS - new", "").value());
  const std::string ann_changed = "root|Modify Associations|ann in account lab|MaxJobs=2 WallUsed-=00:05:00\n";
  const std::string enrolled = "zoe|Add Users|zoe in account default|enrolled at first use\n";
  EXPECT_EQ(transactions(rig, {.start = start}),
            ann_changed + enrolled +
                "root|Modify Partitions|main|MaxTime=60\nroot|Modify QOS|high|Priority=2\nroot|Add QOS|new|\n");
  EXPECT_EQ(transactions(rig, {.accounts = {"LAB"}, .users = {"ann"}, .start = start}), ann_changed);
  EXPECT_EQ(transactions(rig, {.actors = {"zoe"}}), enrolled);
  EXPECT_EQ(transactions(rig, {.actions = {"modify partitions"}, .end = start}), "");
  EXPECT_EQ(std::ranges::count(transactions(rig, {.ids = {1, 3}}), '\n'), 2);
  EXPECT_EQ(transactions(rig, {}, zoe), enrolled);
}

TEST(Transactions, ALongAnswerHoldsTheLatest) {
  Rig rig;
  LoadPolicy file;
  file.lines.assign(10'000, {1, {.names = {"high"}, .priority = 1}});
  rig.must(file);
  const TransactionList list = std::get<TransactionList>(rig.call(test::root, TransactionsQuery()));
  EXPECT_TRUE(list.is_cut);
  ASSERT_EQ(list.transactions.size(), 10'000U);
  EXPECT_EQ(list.transactions.front().info, "Priority=1");
}

}  // namespace
}  // namespace trestle::engine
