// Every limit under, at and over its value; which of two limits holds; and what a job is charged.
#include <gtest/gtest.h>

#include <algorithm>

#include "tests/support/rig.h"
#include "trestle/detail/concat.h"

namespace trestle::test {
namespace {

constexpr PolicyEntity a_qos = PolicyEntity::Qos;
constexpr PolicyEntity an_account = PolicyEntity::Account;
constexpr PolicyEntity a_user = PolicyEntity::User;

// Three jobs of 2 CPUs and 10 minutes need `value` of the limit, under safe enforcement.
struct LimitCase {
  Limit limit;
  std::int64_t value;
  std::string_view qos_reason;
  std::string_view association_reason;
};

constexpr auto limit_cases = std::to_array<LimitCase>({
    {Limit::GrpJobs, 3, "QOSGrpJobsLimit", "AssocGrpJobsLimit"},
    {Limit::GrpSubmitJobs, 3, "QOSGrpSubmitJobsLimit", "AssocGrpSubmitJobsLimit"},
    {Limit::GrpTres, 6, "QOSGrpCpuLimit", "AssocGrpCpuLimit"},
    {Limit::GrpWall, 30, "QOSGrpWallLimit", "AssocGrpWallLimit"},
    {Limit::GrpTresMins, 60, "QOSGrpCPUMinutesLimit", "AssocGrpCPUMinutesLimit"},
    {Limit::GrpTresRunMins, 60, "QOSGrpCPURunMinutesLimit", "AssocGrpCPURunMinutesLimit"},
    {Limit::MaxWall, 10, "QOSMaxWallDurationPerJobLimit", "AssocMaxWallDurationPerJobLimit"},
    {Limit::MaxTresPerJob, 2, "QOSMaxCpuPerJobLimit", "AssocMaxCpuPerJobLimit"},
    {Limit::MaxTresPerNode, 2, "QOSMaxCpuPerNode", "AssocMaxCpuPerNode"},
    {Limit::MaxTresMinsPerJob, 20, "QOSMaxCpuMinutesPerJobLimit", "AssocMaxCpuMinutesPerJobLimit"},
    {Limit::MinTresPerJob, 2, "QOSMinCpuNotSatisfied"},
    {Limit::MaxJobsPerUser, 3, "QOSMaxJobsPerUserLimit", "AssocMaxJobsLimit"},
    {Limit::MaxSubmitJobsPerUser, 3, "QOSMaxSubmitJobPerUserLimit", "AssocMaxSubmitJobLimit"},
    {Limit::MaxTresPerUser, 6, "QOSMaxCpuPerUserLimit"},
    {Limit::MaxTresRunMinsPerUser, 60, "MaxCpuRunMinsPerUser", "AssocGrpCPURunMinutesLimit"},
    {Limit::MaxJobsPerAccount, 3, "MaxJobsPerAccount"},
    {Limit::MaxSubmitJobsPerAccount, 3, "MaxSubmitJobsPerAccount"},
    {Limit::MaxTresPerAccount, 6, "MaxCpuPerAccount"},
    {Limit::MaxTresRunMinsPerAccount, 60, "MaxCpuRunMinsPerAccount"},
});

Config with_partition_qos() {
  Config config = small_cluster();
  config.partitions[0].qos = "part";
  config.safe_budgets = true;
  return config;
}

std::string outcome(Rig& rig, SubmitJob command, const Caller& caller = ann) {
  const auto answer = expect<Submitted>(rig.call(caller, std::move(command)));
  return answer ? rig.status(answer->id) : answer.error().reason;
}

TEST(Limits, EveryRowHasACase) {
  for (const LimitRule& rule : limit_rules()) {
    if (rule.name.find("Accrue") != std::string_view::npos) continue;  // It holds back no start.
    const auto row = std::ranges::find(limit_cases, rule.limit, &LimitCase::limit);
    ASSERT_NE(row, limit_cases.end()) << rule.name;
    EXPECT_EQ(rule.for_associations(), !row->association_reason.empty()) << rule.name;
  }
}

TEST(Limits, HoldUnderAtAndOverTheirValue) {
  for (const LimitCase& row : limit_cases) {
    const LimitRule& rule = rule_of(row.limit);
    for (const auto& [entity, name] :
         {std::pair(a_qos, "normal"), {a_qos, "part"}, {an_account, "science"}, {a_user, "ann"}}) {
      const std::string_view reason = entity == a_qos ? row.qos_reason : row.association_reason;
      if (reason.empty()) continue;
      for (const int slack : {1, 0, -1}) {
        SCOPED_TRACE(concat(rule.name, " of ", name, " with slack ", slack));
        Rig rig(with_partition_qos());
        EditPolicy edit = modify(entity, name);
        edit.limits = {{row.limit, rule.per_tres() ? "cpu" : "", row.value + (rule.is_minimum ? -slack : slack)}};
        rig.must(edit);
        const bool is_shared = rule.scope != Scope::Job && rule.scope != Scope::Node;
        for (int left = is_shared ? 2 : 0; left > 0; --left) {
          EXPECT_EQ(outcome(rig, job({.cpus_per_task = 2})), "RUNNING");
        }
        EXPECT_EQ(outcome(rig, job({.cpus_per_task = 2})), slack < 0 ? reason : "RUNNING");
        if (!is_shared) continue;
        const bool counts_bob = rule.scope != Scope::User && entity != a_user;
        if (slack == 0) {
          EXPECT_EQ(outcome(rig, job({.cpus_per_task = 2}), bob), counts_bob ? reason : "RUNNING");
        }
        EXPECT_TRUE(rig.audit().empty());
      }
    }
  }
}

TEST(Limits, PrecedenceIsSettledForEachLimitAndTres) {
  struct Row {
    std::string_view partition_qos, job_qos, user, account;
    bool is_over_partition;
    std::string_view expected;
  };
  for (const Row& row : std::initializer_list<Row>{
           {"MaxTRES=cpu=4", "MaxTRES=cpu=1", "", "", false, "RUNNING"},
           {"MaxTRES=cpu=1", "MaxTRES=cpu=4", "", "", false, "QOSMaxCpuPerJobLimit"},
           {"MaxTRES=cpu=1", "MaxTRES=cpu=4", "", "", true, "RUNNING"},
           {"MaxTRES=cpu=4", "MaxTRES=cpu=1", "", "", true, "QOSMaxCpuPerJobLimit"},
           {"MaxTRES=cpu=4", "MaxTRES=cpu=1,mem=1", "", "", false, "QOSMaxMemoryPerJob"},
           {"", "MaxTRES=cpu=4", "MaxTRES=cpu=1", "", false, "RUNNING"},
           {"", "MaxTRES=cpu=4", "MaxTRES=mem=1", "", false, "AssocMaxMemPerJob"},
           {"", "", "MaxTRES=cpu=4", "MaxTRES=cpu=1", false, "RUNNING"},
           {"", "", "GrpTRES=cpu=4", "GrpTRES=cpu=1", false, "AssocGrpCpuLimit"},
           {"GrpTRES=cpu=4", "", "", "GrpTRES=cpu=1", false, "RUNNING"},
       }) {
    Rig rig(with_partition_qos());
    EditPolicy job_qos = modify(a_qos, "normal", row.job_qos);
    if (row.is_over_partition) job_qos.flags.add = {QosFlag::OverPartQos};
    for (const EditPolicy& edit : {modify(a_qos, "part", row.partition_qos), job_qos, modify(a_user, "ann", row.user),
                                   modify(an_account, "lab", row.account)}) {
      if (!edit.limits.empty()) rig.must(edit);
    }
    EXPECT_EQ(outcome(rig, job({.cpus_per_task = 4})), row.expected)
        << row.partition_qos << "|" << row.job_qos << "|" << row.user << "|" << row.account;
  }
}

TEST(Limits, AnOverrideWaivesTheCheckButNotTheCharge) {
  Rig rig;
  rig.must(modify(a_qos, "high", "GrpTRES=cpu=8"));
  rig.must(modify(an_account, "lab", "GrpTRES=cpu=2"));
  SubmitJob urgent = job({.cpus_per_task = 4});
  urgent.settings.qos = "high";
  EXPECT_EQ(outcome(rig, urgent), "RUNNING");
  EXPECT_EQ(outcome(rig, job()), "AssocGrpCpuLimit");
}

TEST(Limits, AUserOrAnAccountMayHaveItsOwn) {
  Rig rig;
  rig.must(modify(a_qos, "normal", "MaxJobsPU=1 MaxJobsPA=1"));
  EditPolicy for_account = modify(a_qos, "normal", "MaxJobsPA=9");
  for_account.accounts = {"lab"};
  EditPolicy for_user = modify(a_qos, "normal", "MaxJobsPU=3");
  for_user.users = {"ann"};
  rig.submit(array("0-9"));
  rig.submit(array("0-9"), bob);
  EXPECT_EQ(rig.started.size(), 1U);
  rig.must(for_account);
  EXPECT_EQ(rig.started.size(), 2U);
  rig.must(for_user);
  EXPECT_EQ(rig.started.size(), 4U);
}

TEST(Limits, CountWhatAJobReallyGets) {
  struct Row {
    std::string_view limit;
    Resources asked;
    std::size_t runs;
  };
  for (const Row& row : std::initializer_list<Row>{
           {"GrpTRES=node=1", {.cpus_per_task = 2}, 4},
           {"GrpTRES=node=2", {.min_nodes = 2}, 4},
           {"GrpTRES=cpu=5", {}, 2},
           {"GrpTRES=cpu=17", {.exclusive = true}, 2},
           {"GrpTRES=gres/gpu=7", {.exclusive = true}, 1},
           {"GrpTRES=gres/gpu:a100=1", {.gres = {{"gpu"}}}, 9},
           {"GrpTRES=gres/gpu=3", {.gres = {{"gpu", "v100"}}}, 3},
           {"GrpTRES=license/cad=5", {.licenses = {{"cad", 2}}}, 2},
           {"GrpJobs=99", {.licenses = {{"cad", 3}}}, 3},
       }) {
    Config config = small_cluster();
    for (NodeConfig& node : config.nodes) node.cores_per_socket = 4, node.threads_per_core = 2;
    Rig rig(config);
    rig.must(modify(a_qos, "normal", row.limit));
    rig.submit(array("0-19", row.asked));
    EXPECT_EQ(rig.started.size(), row.runs) << row.limit;
  }
}

TEST(Limits, AnUnsafeBudgetEndsTheJobThatSpendsIt) {
  Rig rig;
  rig.must(modify(an_account, "lab", "GrpTRESMins=cpu=8"));
  const JobId spender = rig.submit(job({.cpus_per_task = 2}));
  rig.pass(Seconds(239));
  EXPECT_TRUE(rig.kills.empty());
  rig.pass(Seconds(16));
  ASSERT_EQ(rig.kills.size(), 1U);
  rig.end(rig.kills[0].run);
  EXPECT_EQ(rig.status(spender), "TIMEOUT");
  EXPECT_EQ(outcome(rig, job()), "AssocGrpCPUMinutesLimit");
}

TEST(Limits, DecayWakesAWaitingJobUnlessTheQosHasNoDecay) {
  for (const bool decays : {true, false}) {
    Config config = with_partition_qos();
    config.usage_half_life = Minutes(60);
    Rig rig(config);
    EditPolicy edit = modify(a_qos, "normal", "GrpTRESMins=cpu=12");
    if (!decays) edit.flags.add = {QosFlag::NoDecay};
    rig.must(edit);
    rig.submit(job());
    rig.pass(Minutes(9));
    rig.end(rig.started[0].run);
    const JobId next = rig.submit(job());
    rig.pass(Minutes(85));
    EXPECT_EQ(rig.status(next), "QOSGrpCPUMinutesLimit");
    rig.pass(Minutes(10));
    EXPECT_EQ(rig.status(next), decays ? "RUNNING" : "QOSGrpCPUMinutesLimit");
  }
}

TEST(Limits, BookedMinutesRunDownAndWakeAWaitingJob) {
  Rig rig;
  rig.must(modify(a_qos, "normal", "GrpTRESRunMins=cpu=15"));
  rig.submit(array("0-1"));
  rig.pass(Seconds(299));
  EXPECT_EQ(rig.started.size(), 1U);
  rig.pass(Seconds(6));
  EXPECT_EQ(rig.started.size(), 2U);
}

TEST(Limits, DenyOnLimitRefusesOnlyWhatNoRouteWouldRun) {
  Rig rig(with_partition_qos());
  EditPolicy edit = modify(a_qos, "part", "MaxTRES=cpu=2");
  edit.flags.add = {QosFlag::DenyOnLimit};
  rig.must(edit);
  SubmitJob large = job({.cpus_per_task = 4});
  EXPECT_EQ(rig.refusal(ann, large), ErrorCode::PolicyViolation);
  for (const std::vector<std::string>& partitions : {std::vector<std::string>{"main", "side"}, {"side", "main"}}) {
    large.settings.partitions = partitions;
    EXPECT_EQ(rig.jobs({.jobs = {{rig.submit(large)}}}).at(0).settings.partitions, std::vector<std::string>{"side"});
  }
}

TEST(Limits, AnArrayWithSeveralQosFillsEach) {
  Rig rig;
  rig.must(modify(a_qos, "high", "GrpJobs=2"));
  rig.must(modify(a_qos, "normal", "GrpJobs=3"));
  SubmitJob command = array("0-9");
  command.settings.qos = "high,normal";
  rig.submit(command);
  EXPECT_EQ(rig.jobs({.qos = {"high"}, .states = {JobState::Running}}).size(), 2U);
  EXPECT_EQ(rig.started.size(), 5U);
  EXPECT_TRUE(rig.audit().empty());
}

TEST(Limits, MaxJobCountCountsTasks) {
  Config config = small_cluster();
  config.max_job_count = 5;
  Rig rig(config);
  EXPECT_EQ(rig.refusal(ann, array("0-5")), ErrorCode::QueueFull);
  rig.submit(array("0-4"));
  EXPECT_EQ(rig.refusal(bob, job()), ErrorCode::QueueFull);
  rig.end(rig.started[0].run);
  EXPECT_EQ(rig.refusal(bob, job()), std::nullopt);
}

}  // namespace
}  // namespace trestle::test
