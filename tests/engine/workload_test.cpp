// Random workloads, checked after every round by arithmetic that shares nothing with the engine's.
#include "tests/support/workload.h"

#include <gtest/gtest.h>

#include <algorithm>
#include <map>
#include <set>

#include "trestle/detail/concat.h"

namespace trestle::test {
namespace {

void check_nodes(const Config& config, const std::vector<JobInfo>& jobs) {
  std::set<std::string> held;
  std::map<std::string, Mebibytes> memory;
  for (const JobInfo& info : jobs) {
    for (const NodeShare& share : info.shares) {
      const NodeConfig& node = *std::ranges::find(config.nodes, share.node, &NodeConfig::name);
      EXPECT_LE(memory[node.name] += share.memory, node.memory);
      EXPECT_EQ(share.cpu_ids.size(), share.cpus);
      EXPECT_LT(share.cpu_ids.back(), node.cpus);
      share.cpu_ids.for_each([&](TaskIndex cpu) {
        EXPECT_TRUE(info.suspend_time || held.insert(concat(node.name, " cpu ", cpu)).second);
      });
      for (const HeldDevices& devices : share.devices) {
        for (const auto index : devices.indices) EXPECT_TRUE(held.insert(concat(node.name, " gpu ", index)).second);
      }
    }
  }
}

std::int64_t amount_of(const JobInfo& info, const std::string& tres) {
  const auto amount = std::ranges::find(info.tres, tres, &TresAmount::name);
  return amount == info.tres.end() ? 0 : amount->amount;
}

// One owner's limits, and which jobs it counts.
struct Owner {
  std::string name;
  Limits limits;
  bool is_qos = true;

  bool counts(const JobInfo& info) const {
    if (name == "part") return info.settings.partitions.front() == "side";
    return is_qos ? info.settings.qos == name : name == "science" || info.user == name;
  }
};

// In order of precedence.
std::vector<Owner> owners_of(const JobInfo& info, const PolicyInfo& policy) {
  std::vector<Owner> owners;
  for (const QosInfo& each : policy.qos) {
    const Owner owner{each.qos.name, each.qos.limits};
    const bool leads = std::ranges::count(each.qos.flags, QosFlag::OverPartQos) > 0 && owner.name != "part";
    if (owner.counts(info)) owners.push_back(owner);
    if (owner.counts(info) && leads) owners.push_back({"over"});
  }
  if (owners.size() == 2 && owners[1].name == "part") std::swap(owners[0], owners[1]);
  for (const std::string& name : {info.user, std::string("science")}) {
    for (const AssociationInfo& each : policy.associations) {
      if ((each.own.user.empty() ? each.own.account : each.own.user) == name)
        owners.push_back({name, each.own.limits, false});
    }
  }
  return owners;
}

std::int64_t usage_of(const LimitValue& limit, const Owner& owner, const JobInfo& newcomer,
                      const std::vector<JobInfo>& running) {
  const Scope scope = rule_of(limit.limit).scope;
  std::set<std::string> nodes;
  std::int64_t sum = 0;
  for (const JobInfo& other : running) {
    if (!owner.counts(other) || (scope == Scope::User && other.user != newcomer.user)) continue;
    if (scope == Scope::Job && other.id != newcomer.id) continue;
    sum += limit.tres.empty() ? 1 : amount_of(other, limit.tres);
    for (const NodeShare& share : other.shares) nodes.insert(share.node);
  }
  return limit.tres == "node" ? std::ssize(nodes) : sum;
}

// `running` ends with the job that has just started.
void check_start(const std::vector<JobInfo>& running, const PolicyInfo& policy) {
  const JobInfo& info = running.back();
  const std::vector before(running.begin(), running.end() - 1);
  std::set<std::pair<Limit, std::string>> settled;
  for (const Owner& owner : owners_of(info, policy)) {
    for (const LimitValue& limit : owner.limits) {
      const LimitRule& rule = rule_of(limit.limit);
      if (rule.measure != Measure::Tres && rule.measure != Measure::RunningJobs) continue;
      if (rule.is_minimum || rule.scope == Scope::Node || settled.contains({limit.limit, limit.tres})) continue;
      if (owner.is_qos || rule.scope != Scope::Group) settled.emplace(limit.limit, limit.tres);
      EXPECT_LE(usage_of(limit, owner, info, running), std::max(limit.value, usage_of(limit, owner, info, before)))
          << rule.name << " " << limit.tres << " of " << owner.name << ", job " << raw(info.id);
    }
  }
  std::int64_t licenses = 0;
  for (const JobInfo& other : running) licenses += amount_of(other, "license/cad");
  EXPECT_LE(licenses, 10);
  const auto siblings = std::ranges::count(running, info.array_id, &JobInfo::array_id);
  EXPECT_TRUE(info.throttle == 0 || siblings <= info.throttle) << raw(info.id);
}

void check_starts(const Rig& rig, std::size_t first, PreemptType preemption) {
  std::vector<JobInfo> running = rig.jobs({.states = {JobState::Running, JobState::Completing, JobState::Suspended}});
  std::vector<JobInfo> newcomers;
  const std::set<JobId>& preemptors = rig.preemptors;
  for (const Started& start : std::span(rig.started).subspan(first)) {
    const auto info = std::ranges::find_if(running, [&](const JobInfo& each) {
      return each.indices.empty() ? each.id == start.job
                                  : each.array_id == start.job && each.indices.front() == start.index;
    });
    ASSERT_NE(info, running.end());
    newcomers.push_back(*info);
    running.erase(info);
  }
  for (const JobInfo& info : newcomers) {
    running.push_back(info);
    // A preemptor need only fit beside what it may not preempt.
    std::vector<JobInfo> counted = running;
    const bool has_preempted = std::ranges::any_of(
        preemptors, [&](JobId id) { return id == (info.indices.empty() ? info.id : info.array_id); });
    std::erase_if(counted, [&](const JobInfo& other) {
      return has_preempted && other.id != info.id &&
             (preemption == PreemptType::Qos ? other.settings.qos == "normal"
                                             : other.priority_tier < info.priority_tier);
    });
    check_start(counted, rig.policy());
  }
}

class RandomWorkload : public testing::TestWithParam<std::uint32_t> {};

TEST_P(RandomWorkload, OverrunsNothingAndMissesNoWakeUp) {
  const bool with_budgets = GetParam() % 2 == 0;
  Workload workload(
      GetParam(),
      {.with_budgets = with_budgets, .with_preemption = GetParam() % 3 == 0, .with_ageing = GetParam() % 5 < 2});
  const Config config = workload.cluster();
  Rig rig(config);
  for (int round = 0; round < 200 && !HasFailure(); ++round) {
    SCOPED_TRACE(concat("round ", round));
    const std::size_t first = rig.started.size();
    rig.round(workload.next(rig.started, rig.now()));
    check_starts(rig, first, config.preemption.type);
    check_nodes(config, rig.jobs());
    EXPECT_EQ(rig.audit(), std::vector<std::string>());
    // A limit that moves with time is looked at every few seconds, so whole steps of that keep it in step.
    for (const JobInfo& info : rig.jobs({.states = {JobState::Pending}})) {
      EXPECT_NE(info.reason, "None") << "job " << raw(info.id) << "\n" << rig.describe();
    }
    if (workload.one_in(3)) rig.pass(Seconds(5 * workload.below(20)));
  }
  std::set<std::tuple<JobId, TaskIndex, std::uint32_t>> tasks;
  for (const Started& start : rig.started) EXPECT_TRUE(tasks.emplace(start.job, start.index, start.restarts).second);
  EXPECT_GT(tasks.size(), 0U);
  EXPECT_EQ(rig.undone_exchanges, 0) << "a view and its owner disagree";
}

// Looks at every waiting task in every round, in rank order, and gives it the first node with room, idle ones last.
class Reference {
 public:
  struct Task {
    std::int32_t nice;
    std::uint64_t order;
    TaskIndex index;
    JobId job;
    Uid user;
    int cpus;
    int memory;
    std::size_t node = 0;
  };

  static constexpr int cpus_per_user = 20;
  static constexpr std::size_t most_jobs = 11;

  std::vector<Task> waiting;
  std::map<RunId, Task> running;
  std::vector<Started> started;

  void schedule() {
    std::ranges::sort(waiting, {}, [](const Task& task) { return std::tuple(task.nice, task.order, task.index); });
    std::erase_if(waiting, [&](const Task& task) { return try_start(task); });
  }

 private:
  bool try_start(Task task) {
    std::array<int, 4> cpus{};
    std::array<int, 4> memory{};
    int own_cpus = task.cpus;
    for (const auto& [run, other] : running) {
      cpus[other.node] += other.cpus;
      memory[other.node] += other.memory;
      if (other.user == task.user) own_cpus += other.cpus;
    }
    const auto cost = [&](std::size_t node) {
      return cpus[node] + task.cpus > 8 || memory[node] + task.memory > 8000 ? 2 : cpus[node] == 0 ? 1 : 0;
    };
    task.node = std::ranges::min(std::array<std::size_t, 4>{0, 1, 2, 3}, {}, cost);
    if (cost(task.node) == 2 || own_cpus > cpus_per_user || running.size() == most_jobs) return false;
    started.push_back({RunId{started.size() + 1}, task.job, task.index});
    running.emplace(started.back().run, task);
    return true;
  }
};

TEST_P(RandomWorkload, StartsWhatANaiveSchedulerStarts) {
  Workload dice(GetParam(), {});
  Config config = small_cluster();
  config.protected_jobs = 0;
  Rig rig(config);
  rig.must(modify(PolicyEntity::Qos, "normal",
                  concat("MaxTRESPU=cpu=", Reference::cpus_per_user, " GrpJobs=", Reference::most_jobs)));
  Reference reference;
  for (std::uint64_t round = 0; round < 150; ++round) {
    ReportEnds report;
    for (const auto& [run, task] : reference.running) {
      if (dice.one_in(6)) report.ends.push_back({run});
    }
    for (const RunEnd& end : report.ends) reference.running.erase(end.run);
    const Caller& user = dice.one_in(2) ? ann : bob;
    const std::uint32_t cpus = 1 + dice.below(6);
    const int memory = 1000 * static_cast<int>(1 + dice.below(5));
    SubmitJob command = job({.cpus_per_task = cpus, .memory_per_node = memory});
    command.array = IndexSet::of(0, dice.below(4));
    command.settings.nice = static_cast<std::int32_t>(dice.below(3));
    const JobId id = std::get<Submitted>(rig.round({{user, command}, {root, report}})[0]).id;
    command.array->for_each([&](TaskIndex index) {
      reference.waiting.push_back({command.settings.nice, round, index, id, user.uid, static_cast<int>(cpus), memory});
    });
    reference.schedule();
    ASSERT_TRUE(rig.started == reference.started) << "round " << round;
  }
}

INSTANTIATE_TEST_SUITE_P(Seeds, RandomWorkload, testing::Range(0U, 24U));
INSTANTIATE_TEST_SUITE_P(WhereRunsAreSuspendedOrPlansAreShort, RandomWorkload,
                         testing::Values(104U, 189U, 216U, 283U, 362U));

}  // namespace
}  // namespace trestle::test
