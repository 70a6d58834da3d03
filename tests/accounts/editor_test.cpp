// The policy editor and the rights, driven by sacctmgr's own words.
#include <gmock/gmock.h>

#include "apps/commands/parsers.h"
#include "apps/commands/requests/policy_file.h"
#include "engine/accounts/policy_editor.h"
#include "engine/accounts/rights.h"

namespace trestle::engine {
namespace {

using testing::HasSubstr;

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
    const auto command = commands::parse_change(commands::split_words("sacctmgr " + line).value());
    if (!command) return command.error().detail;
    return carry_out(user, plan_edit(std::get<EditPolicy>(*command), context()));
  }

  std::string load(std::string_view text) {
    const auto file = commands::parse_policy_file(text, "");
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
      {"root", "modify cluster other set GrpJobs=1", "this cluster is lab"},
  };
  for (const auto& [user, line, cause] : attempts) EXPECT_THAT(change(user, line), HasSubstr(cause)) << line;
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

}  // namespace
}  // namespace trestle::engine
