// `sacctmgr` and `scontrol show assoc_mgr`.
#include "apps/commands/requests/limit_names.h"
#include "tests/commands/play.h"

namespace trestle::commands {
namespace {

using Names = std::vector<std::string>;

TEST(Sacctmgr, ReadsNamesAndConditions) {
  using Edit = const EditPolicy&;
  expect_meanings<EditPolicy>({
      {"sacctmgr -i cre acc a,b c",
       [](Edit edit) { return edit.entity == PolicyEntity::Account && join(edit.names) == "a,b,c"; }},
      {"sacctmgr add user name=u account=a,b partition=p cluster=c",
       [](Edit edit) {
         return join(edit.names) + join(edit.accounts) + join(edit.partitions) + join(edit.clusters) == "ua,bpc";
       }},
      {"sacctmgr modify qos where name=q account=a set MaxJobsPA=1",
       [](Edit edit) {
         return edit.verb == PolicyVerb::Modify && edit.names == Names{"q"} && edit.accounts == Names{"a"};
       }},
      {"sacctmgr modify user set MaxJobs=1 where user=u", [](Edit edit) { return edit.names == Names{"u"}; }},
      {"sacctmgr remove user=u", [](Edit edit) { return edit.verb == PolicyVerb::Delete && edit.names == Names{"u"}; }},
  });
}

TEST(Sacctmgr, ReadsSettings) {
  using Edit = const EditPolicy&;
  expect_meanings<EditPolicy>({
      {"sacctmgr add account a Parent=p Fairshare=5",
       [](Edit edit) { return edit.parent == "p" && edit.shares == 5U; }},
      {"sacctmgr add account a Description='\"a b\"'", [](Edit edit) { return edit.description == "a b"; }},
      {"sacctmgr add account a QOS=x,y", [](Edit edit) { return edit.qos.assign == Names{"x", "y"}; }},
      {"sacctmgr add account a QOS=+x,-y",
       [](Edit edit) { return !edit.qos.assign && edit.qos.add == Names{"x"} && edit.qos.remove == Names{"y"}; }},
      {"sacctmgr modify user u set QOS= DefaultQOS=-1",
       [](Edit edit) { return edit.qos.assign == Names{} && edit.default_qos == ""; }},
      {"sacctmgr modify user u set DefaultAccount=a Admin=op",
       [](Edit edit) { return edit.default_account == "a" && edit.admin_level == AdminLevel::Operator; }},
      {"sacctmgr modify qos q set Priority=10 Flags-=denyonlimit",
       [](Edit edit) { return edit.priority == 10U && edit.flags.remove == std::vector{QosFlag::DenyOnLimit}; }},
  });
}

TEST(Sacctmgr, ReadsLimitsInEverySpelling) {
  const std::pair<std::string, Limits> rules[] = {
      {"GrpTRES=cpu=4,mem=2G", {{Limit::GrpTres, "cpu", 4}, {Limit::GrpTres, "mem", 2048}}},
      {"maxtrespu=gres/gpu=-1", {{Limit::MaxTresPerUser, "gres/gpu", no_limit}}},
      {"MaxWall=1-0", {{Limit::MaxWall, "", 1440}}},
      {"MaxJ=0", {{Limit::MaxJobsPerUser, "", 0}}},
      {"GrpCPUs=8", {{Limit::GrpTres, "cpu", 8}}},
      {"MaxNodesPerUser=2", {{Limit::MaxTresPerUser, "node", 2}}},
      {"GrpWall=1:30:00", {{Limit::GrpWall, "", 90}}},
      {"GrpCPURunMins=5", {{Limit::GrpTresRunMins, "cpu", 5}}},
      {"MaxCPUMins=60", {{Limit::MaxTresMinsPerJob, "cpu", 60}}},
  };
  for (const auto& [setting, limits] : rules) {
    EXPECT_TRUE(parsed<EditPolicy>("sacctmgr add qos q " + setting).limits == limits) << setting;
  }
}

TEST(Sacctmgr, TakesEachLimitByTheHeaderThatItPrints) {
  for (const LimitRule& rule : limit_rules()) {
    const std::string header = limit_header({&rule}, Owner::Qos);
    EXPECT_EQ(find_limit_name(header, Spelling::Whole).value().rule, &rule) << header;
  }
}

TEST(Sacctmgr, RefusesBadLines) {
  expect_refusals({
      {"sacctmgr frob", "invalid keyword: frob\n"},
      {"sacctmgr show unicorns", "No valid entity in list command\n"},
      {"sacctmgr -i add qos", " Need name of qos to add.\n"},
      {"sacctmgr -i modify qos q", " You didn't give me anything to set\n"},
      {"sacctmgr -i modify qos q set MaxFun=3", " Unknown option: MaxFun=3\n"},
      {"sacctmgr -i modify qos q Priority=3", " Unknown condition: Priority=3"},
      {"sacctmgr -i delete user u account=", "sacctmgr: error: account= needs at least one name\n"},
      {"sacctmgr -i add qos q MaxJobs=x", "sacctmgr: error: bad value for MaxJobsPerUser: 'x' is not a count\n"},
      {"sacctmgr -i add qos q Priority=-2", "sacctmgr: error: Invalid Priority value"},
      {"sacctmgr -i add qos q MaxJobs+=1", "sacctmgr: error: Only QOS, Flags, Preempt, GrpTRESMins"},
      {"sacctmgr -i modify qos q set WallUsed=5", "sacctmgr: error: WallUsed takes += or -="},
      {"sacctmgr -i modify qos q set GrpWall+=-1", "sacctmgr: error: GrpWall+=-1 needs a number"},
      {"sacctmgr -i delete cluster lab", "sacctmgr: error: a controller keeps one cluster"},
      {"sacctmgr show transactions Start=2026-02-30", "sacctmgr: error: Invalid Start value"},
      {"sacctmgr show transactions Colour=red", " Unknown condition: Colour=red"},
      {"sacctmgr -i add qos q Flags=Fast", "sacctmgr: error: Unknown QOS flag: Fast\n"},
      {"sacctmgr -i add qos q Flags=Relative", "sacctmgr: error: The flag Relative is not supported yet\n"},
      {"sacctmgr -i add qos q PreemptMode=within", "sacctmgr: error: PreemptMode=within is not supported"},
      {"sacctmgr -i add qos q PreemptMode=cancel,requeue", "sacctmgr: error: Invalid PreemptMode value"},
      {"sacctmgr -i add qos q GraceTime=soon", "sacctmgr: error: Invalid GraceTime value"},
      {"sacctmgr -i add qos q UsageFactor=x", "sacctmgr: error: Invalid UsageFactor value"},
      {"sacctmgr -i add coordinator", " You need to specify a user list here.\n"},
      {"sacctmgr -ri add qos q", "Can't run this command in readonly mode.\n"},
      {"sacctmgr dump", " We need a cluster to dump.\n"},
  });
}

TEST(Sacctmgr, SaysWhatItChanged) {
  expect_printouts(
      PolicyEdited{{"a"}, "lab", {"a"}, {{"a", "", "", "root"}}},
      {
          {"sacctmgr -i add account a Description=x MaxJobs=10",
           " Adding Account(s)\n  a\n Settings\n  Description     = x\n  Organization    = Parent/Account Name\n"
           " Associations\n  A = a          C = lab\n Settings\n  MaxJobs       = 10\n  Parent        = root\n"},
          {"sacctmgr -i modify account a set Description=x MaxJobs=2",
           " Modified accounts...\n  a\n Modified account associations...\n  C = lab        A = a of root\n"},
          {"sacctmgr -i delete account a", " Deleting accounts...\n  a\n"},
          {"sacctmgr -iQ delete account a", ""},
      });
  expect_printouts(PolicyEdited{{"u"}, "lab", {}, {{"a", "u"}}},
                   {{"sacctmgr -i delete user u account=a",
                     " Deleting user associations...\n  C = lab        A = a          U = u\n"}});
  EXPECT_EQ(play("sacctmgr -iQ add qos q UsageThreshold=1", PolicyEdited{{"q"}}).errors,
            "sacctmgr: warning: UsageThreshold is not used\n");
  const Printout idle[] = {{"sacctmgr -iQ add qos q", " Nothing new added.\n"},
                           {"sacctmgr -iQ modify qos q set Priority=1", " Nothing modified\n"},
                           {"sacctmgr -iQ delete qos q", " Nothing deleted\n"}};
  for (const auto& [line, output] : idle) {
    const Transcript transcript = play(line, PolicyEdited{});
    EXPECT_EQ(transcript.output, output);
    EXPECT_EQ(transcript.status, 1);
  }
}

TEST(Sacctmgr, ShowsTransactions) {
  const TransactionList list{"lab", {{7, {}, "root", "Add Users", "u in account a", "MaxJobs=1", {"a"}, {"u"}}}};
  expect_printouts(
      list, {{"sacctmgr -P show transactions format=ID,Actor,Action,Where,Info,Account,User,Cluster",
              "ID|Actor|Action|Where|Info|Account|User|Cluster\n7|root|Add Users|u in account a|MaxJobs=1|a|u|lab\n"},
             {"sacctmgr -n show txn cluster=other", ""}});
  const auto query = std::get<TransactionsQuery>(
      play("sacctmgr list trans Actor=a,b Action='Add QOS' ID=4 Start=2026-03-07 End=2026-03-07T01:30", list)
          .asked.at(0));
  EXPECT_EQ(join(query.actors) + join(query.actions), "a,bAdd QOS");
  EXPECT_EQ(query.ids, std::vector<std::uint64_t>{4});
  EXPECT_EQ(query.end, query.start.value_or(Time()) + Minutes(90));
}

/// The account `science` holds `physics`, which holds alice, who runs one job in the QOS `interactive_gpu`.
PolicyInfo policy() {
  const Limits caps{{Limit::GrpTres, "cpu", 100}, {Limit::MaxJobsPerUser, "", 10}};
  const Limits per_user{{Limit::MaxTresPerUser, "gres/gpu", 4}};
  const Usage usage{.running_jobs = 1, .submitted_jobs = 3, .tres = {2, 200, 1, 2, 4}};
  PolicyInfo info{
      .cluster = "lab", .tres = {"cpu", "mem", "node", "billing", "gres/gpu"}, .users = {{"alice", "physics"}}};
  const Qos gpu{.name = "interactive_gpu",
                .flags = {QosFlag::DenyOnLimit},
                .limits = {{Limit::GrpTres, "gres/gpu", 8}, {Limit::MaxWall, "", 240}, per_user[0]},
                .user_limits = {{"bob", {{Limit::MaxTresPerUser, "gres/gpu", 6}}}}};
  info.qos = {{1, {.name = "normal"}}, {2, gpu, usage, {}, {{"alice", 1, 3, usage.tres, per_user}}}};
  const auto add = [&](const Association& own, const Limits& inherited) {
    const auto depth = static_cast<std::uint32_t>(info.associations.size());
    AssociationInfo& added = info.associations.emplace_back(AssociationInfo{depth + 1, depth, own, own, usage});
    added.effective.qos = Names{"normal"};
    added.effective.limits = inherited;
  };
  add({.account = "root"}, {});
  add({.account = "science", .parent = "root", .description = "all science", .organization = "uni", .limits = caps},
      caps);
  add({.account = "physics", .parent = "science"}, caps);
  add({.account = "physics", .user = "alice", .shares = 5}, caps);
  return info;
}

TEST(SacctmgrShow, PadsCutsAndSeparatesColumns) {
  expect_printouts(
      policy(), {
                    {"sacctmgr show qos interactive_gpu format=name,maxtrespu,maxwall",
                     "      Name     MaxTRESPU     MaxWall \n"
                     "---------- ------------- ----------- \n"
                     "interacti+    gres/gpu=4    04:00:00 \n"},
                    {"sacctmgr show assoc tree format=account%-10,user,share,maxjobs,grptres",
                     "Account          User     Share MaxJobs       GrpTRES \n"
                     "---------- ---------- --------- ------- ------------- \n"
                     "root                          1                       \n"
                     " science                      1      10       cpu=100 \n"
                     "  physics                     1      10               \n"
                     "   physics      alice         5      10               \n"},
                    {"sacctmgr -p show qos format=Name%3,Flags,GrpTRES",
                     "Name|Flags|GrpTRES|\nnormal|||\ninteractive_gpu|DenyOnLimit|gres/gpu=8|\n"},
                    {"sacctmgr LIST Associations Users=alice Format=Acc,Us,MaxJ,MaxW -P",
                     "Account|User|MaxJobs|MaxWall\nphysics|alice|10|\n"},
                    {"sacctmgr -P show account SCIENCE", "Account|Descr|Org\nscience|all science|uni\n"},
                    {"sacctmgr -P show user", "User|Def Acct|Admin\nalice|physics|None\n"},
                    {"sacctmgr -nP show user alice withassoc", "alice|physics|None|lab|physics||5||10||||||normal|\n"},
                });
}

TEST(SacctmgrShow, HeadersFollowTheSpellingAskedFor) {
  expect_printouts(policy(),
                   {
                       {"sacctmgr -P show qos normal "
                        "format=MaxJobs,MaxJobsPerUser,MaxCPU,MaxCPUsPU,GrpCPURunMins,UsageFactor,LimitFactor",
                        "MaxJobs|MaxJobsPU|MaxCPUs|MaxCPUsPU|GrpCPURunMins|UsageFactor|LimitFactor\n|||||1.000000|\n"},
                   });
}

TEST(SacctmgrShow, PicksRows) {
  expect_printouts(policy(), {
                                 {"sacctmgr -nP show assoc account=science format=account,grpcpus", "science|100\n"},
                                 {"sacctmgr -nP show assoc account=science withsubaccounts format=account,user",
                                  "science|\nphysics|\nphysics|alice\n"},
                                 {"sacctmgr -nP show assoc user=alice woplimits format=user,maxjobs", "alice|\n"},
                                 {"sacctmgr -nP show assoc cluster=other", ""},
                                 {"sacctmgr -nP show account where Organization=uni format=account", "science\n"},
                                 {"sacctmgr -nP show qos interactive_gpu user=alice,bob format=user,maxtrespu",
                                  "alice|gres/gpu=4\nbob|gres/gpu=6\n"},
                                 {"sacctmgr -nP show cluster format=cluster", "lab\n"},
                                 {"sacctmgr -nP show tres gres/gpu", "gres|gpu|1001\n"},
                             });
  EXPECT_EQ(play("sacctmgr show qos format=name,colour", policy()).errors, "Unknown field 'colour'\n");
}

TEST(Sprio, ShowsTheFactorsThatHaveAWeight) {
  JobList list{.weights = {.is_multifactor = true, .age_weight = 1000, .tres_weights = {{"cpu", 80}}}};
  list.jobs = {{.id = JobId{9}, .user = "ann", .factors = {{.partition = "a", .priority = 250, .age = 0.25}}},
               {.id = JobId{7}, .user = "bob"},
               {.id = JobId{4},
                .user = "bob",
                .factors = {{.partition = "a", .priority = 10, .tres = {{"cpu", 0.125}}}, {"b", "", 1}}}};
  expect_printouts(list, {
                             {"sprio -p a", R"(
          JOBID PARTITION   PRIORITY       SITE        AGE                 TRES
              4 a                 10          0          0               cpu=10
              9 a                250          0        250                     
)"},
                             {"sprio -h -S -y -o '%i %r %u %a %t'",
                              "9 a ann 0.2500000 \n4 a bob 0.0000000 cpu=0.12\n4 b bob 0.0000000 \n"},
                             {"sprio -hw -o '%i %Y %A %T'", "Weights  1000 cpu=80\n"},
                             {"sprio -j 4 -p c", "Unable to find jobs matching user/id(s) specified\n"},
                         });
  EXPECT_EQ(play("sprio", JobList()).status, 1);
  expect_refusals({{"sprio --sibling", "sprio: error: --sibling is not supported"},
                   {"sprio -jx", "sprio: error: Invalid job id: x"}});
}

TEST(Sshare, ShowsTheCallersPartOfTheTree) {
  const ShareList list{.shares = {{.account = "root", .usage = 60.9, .effective_usage = 1},
                                  {"lab", "", "", 1, 3, 0.75, 60.9, 1, 1, 0.75},
                                  {"lab", "ann", "", 2, shares_of_parent, 0.75, 0, 0, 0, 0, 1.0},
                                  {"lab", "bob", "", 2, 1, 1, 60.9, 1, 1, 1, 0.5}},
                       .caller = "bob"};
  expect_printouts(list, {
                             {"sshare", R"(
Account                    User  RawShares  NormShares    RawUsage  EffectvUsage  FairShare 
-------------------- ---------- ---------- ----------- ----------- ------------- ---------- 
root                                          0.000000          60      1.000000            
 lab                                     3    0.750000          60      1.000000            
  lab                       bob          1    1.000000          60      1.000000   0.500000 
)"},
                             {"sshare -nP -a -A lab -o acc,user,rawsh,level",
                              "lab||3|0.750000\n lab|ann|parent|\n lab|bob|1|1.000000\n"},
                             {"sshare -U --format Account%5 --noheader", "  lab \n"},
                             {"sshare -npU -u ann -o user,fairshare", "ann|1.000000|\n"},
                         });
  EXPECT_EQ(play("sshare -o colour", list).errors, "sshare: error: Invalid field requested: \"colour\"\n");
}

TEST(ShowAssocMgr, PrintsEachLimitBesideItsUsage) {
  expect_printouts(policy(), {{"scontrol show assoc flags=qos qos=interactive_gpu", R"(
Current Association Manager state

QOS Records

QOS=interactive_gpu(2)
    GrpJobs=N(1) GrpJobsAccrue=N(0) GrpSubmitJobs=N(3) GrpWall=N(?)
    GrpTRESMins=cpu=N(?),mem=N(?),energy=N(?),node=N(?),billing=N(?),fs/disk=N(?),vmem=N(?),pages=N(?),gres/gpu=N(?)
    GrpTRES=cpu=N(2),mem=N(200),energy=N(0),node=N(1),billing=N(2),fs/disk=N(0),vmem=N(0),pages=N(0),gres/gpu=8(4)
    GrpTRESRunMins=cpu=N(?),mem=N(?),energy=N(?),node=N(?),billing=N(?),fs/disk=N(?),vmem=N(?),pages=N(?),gres/gpu=N(?)
    MaxWallPJ=240
    MaxTRESMinsPJ=
    MaxTRESPJ=
    MaxTRESPN=
    MinTRESPJ=
    PreemptMode=OFF
    Priority=0
    Account Limits
        No Accounts
    User Limits
      alice
        MaxJobsPU=N(1) MaxJobsAccruePU=N(0) MaxSubmitJobsPU=N(3)
        MaxTRESRunMinsPU=cpu=N(?),mem=N(?),energy=N(?),node=N(?),billing=N(?),fs/disk=N(?),vmem=N(?),pages=N(?),gres/gpu=N(?)
        MaxTRESPU=cpu=N(2),mem=N(200),energy=N(0),node=N(1),billing=N(2),fs/disk=N(0),vmem=N(0),pages=N(0),gres/gpu=4(4)
)"}});
  const std::string alice = play("scontrol show assoc_mgr flags=assoc users=alice", policy()).output;
  EXPECT_NE(alice.find("    MaxJobs=10(1) MaxJobsAccrue=N(0) MaxSubmitJobs=N(3)\n", alice.find("UserName=alice")),
            std::string::npos)
      << alice;
}

}  // namespace
}  // namespace trestle::commands
