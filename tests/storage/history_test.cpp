// What history answers: its index against a plain scan, and the queries that rest on it.
#include <gtest/gtest.h>

#include <algorithm>
#include <random>
#include <ranges>
#include <set>

#include "storage/journal.h"
#include "tests/support/memory_store.h"
#include "tests/support/rig.h"
#include "trestle/detail/concat.h"
#include "trestle/text.h"

namespace trestle::test {
namespace {

using namespace engine;
using storage::Table;

// Commits made-up ends to a journal, and keeps a plain list of them.
class Past {
 public:
  enum class Kind { End, RequeuedEnd, Drop, Array };

  struct Record {
    Kind kind;
    std::uint64_t round;
    Time time;
    Time submitted;
    JobId job;
    JobId bears;
    TaskIndex index;
  };

  explicit Past(std::uint32_t seed) : random_(seed), disk(Rig().disk()->copy()) { head = reopen(); }

  Head reopen() {
    auto opened = storage::Journal::open(std::make_unique<MemoryStore>(disk), cluster_).value();
    journal = std::move(opened.journal);
    return opened.restored.head;
  }

  std::uint32_t below(std::uint64_t bound) { return static_cast<std::uint32_t>(random_() % bound); }

  void play(std::size_t records_wanted, bool checkpoints) {
    Effects effects;
    ++head.sequence;
    head.time += Seconds(below(3));
    if (jobs_.empty() || below(2) == 0) submit(effects);
    std::vector<Record> made(records_wanted);
    for (Record& record : made) record = end_something(effects);
    std::ranges::stable_sort(made, {}, [](const Record& each) { return std::max(each.kind, Kind::RequeuedEnd); });
    records.insert(records.end(), made.begin(), made.end());
    effects.head = head;
    effects.needs_checkpoint = checkpoints;
    effects.jobs.push_back({head.last_job});
    const State state{.head = head};
    ASSERT_TRUE(journal->commit(effects, &state));
  }

 private:
  void submit(Effects& effects) {
    head.last_job = JobId{raw(head.last_job) + 1 + below(200)};
    Submission submission{head.last_job, head.time, {}, {}, {}, std::make_shared<Origin>()};
    if (below(2) == 0) submission.array = {0, tasks - 1, 1, tasks};
    auto profile = std::make_shared<Profile>();
    profile->id = head.last_profile = ProfileId{raw(head.last_profile) + 1};
    profile->submission = std::make_shared<Submission>(submission);
    profile->routes.resize(1);
    head.last_assignment = AssignmentId{raw(head.last_assignment) + 1};
    jobs_.push_back(
        std::make_shared<Assignment>(Assignment{.job = submission.id, .id = head.last_assignment, .profile = profile}));
    effects.profiles.push_back(profile);
    effects.assignments.push_back(jobs_.back());
  }

  // Mostly of a recent job. A task may end many times, as a requeued one does.
  Record end_something(Effects& effects) {
    const std::size_t reach = below(200) == 0 ? jobs_.size() : std::min<std::size_t>(jobs_.size(), 4);
    const auto& assignment = jobs_[jobs_.size() - 1 - below(reach)];
    const Submission& submission = *assignment->profile->submission;
    const TaskIndex index = submission.array ? below(tasks) : 0;
    Record record{Kind{static_cast<int>(below(submission.array ? 4 : 3))},
                  head.sequence,
                  head.time,
                  submission.time,
                  submission.id,
                  submission.id,
                  index};
    if (record.kind == Kind::Array) {
      effects.finished_arrays.push_back({assignment->profile, true});
    } else if (record.kind == Kind::Drop) {
      effects.dropped.push_back({assignment->profile, IndexSet::of(index, index), head.time});
      if (submission.array) record.bears = {};
    } else {
      if (index > 0) {
        JobId& kept = task_ids_[{submission.id, index}];
        if (kept == JobId{}) kept = head.last_job = JobId{raw(head.last_job) + 1};
        record.bears = kept;
      }
      head.last_run = RunId{raw(head.last_run) + 1};
      const engine::Run run{
          .id = head.last_run, .task_id = record.bears, .index = index, .start = head.time, .assignment = assignment};
      effects.ended.push_back({.run = std::make_shared<engine::Run>(run),
                               .time = head.time,
                               .is_requeued = record.kind == Kind::RequeuedEnd});
    }
    return record;
  }

  static constexpr TaskIndex tasks = 40;

  const Cluster cluster_{small_cluster()};
  std::mt19937 random_;
  std::vector<std::shared_ptr<Assignment>> jobs_;
  std::map<std::pair<JobId, TaskIndex>, JobId> task_ids_;

 public:
  std::shared_ptr<Disk> disk;
  std::unique_ptr<storage::Journal> journal;
  Head head;
  std::vector<Record> records;
};

using Sighting = std::tuple<Time, JobId, TaskIndex, bool>;

// Of the records that `counts` accepts, by their submission and index.
template <class Test>
void expect_search(const Past& past, History::Search search, Test counts) {
  std::vector<Sighting> found;
  search.on_run = [&](const EndedRun& ended) {
    const engine::Run& run = *ended.run;
    if (counts(run.assignment->profile->submission->time, run.index))
      found.emplace_back(ended.time, run.assignment->job, run.index, true);
  };
  search.on_dropped = [&](const DroppedTasks& dropped) {
    const Submission& submission = *dropped.profile->submission;
    if (counts(submission.time, dropped.indices.front()))
      found.emplace_back(dropped.time, submission.id, dropped.indices.front(), false);
  };
  ASSERT_TRUE(past.journal->search(search));
  std::vector<Sighting> expected;
  for (const Past::Record& each : std::views::reverse(past.records)) {
    const bool is_named = search.ids.empty() || search.ids[0] == each.job || search.ids[0] == each.bears;
    if (is_named && each.kind != Past::Kind::Array && each.round <= search.last_sequence && each.time >= search.since &&
        counts(each.submitted, each.index))
      expected.emplace_back(each.time, each.job, each.index, each.kind != Past::Kind::Drop);
  }
  EXPECT_TRUE(found == expected) << found.size() << " found, " << expected.size() << " expected";
}

void expect_outcome(const Past& past, const Past::Record& subject, std::uint64_t round) {
  const Past::Record* latest = nullptr;
  for (const Past::Record& each : past.records) {
    const bool drops_it = latest != nullptr && subject.bears != subject.job && each.kind == Past::Kind::Drop &&
                          each.job == subject.job && each.index == subject.index;
    if (each.round <= round && (each.bears == subject.bears || drops_it)) latest = &each;
  }
  const auto outcome = past.journal->find_outcome(subject.bears, round).value();
  ASSERT_EQ(outcome.has_value(), latest != nullptr && latest->kind != Past::Kind::RequeuedEnd);
  if (!outcome) return;
  EXPECT_EQ(outcome->end, latest->time);
  EXPECT_EQ(outcome->profile->submission->id, subject.job);
  EXPECT_EQ(outcome->is_whole_array, latest->kind == Past::Kind::Array);
  EXPECT_EQ(outcome->went_well(), latest->kind != Past::Kind::Drop);
}

class Index : public testing::TestWithParam<std::uint32_t> {};

TEST_P(Index, FindsWhatAScanWouldAcrossCheckpointsAndRestarts) {
  Past past(GetParam());
  for (int round = 0; round < 300 && !HasFailure(); ++round) {
    SCOPED_TRACE(concat("round ", round));
    past.play(past.below(40) == 0 ? 700 : 1 + past.below(5), past.below(GetParam() % 2 == 0 ? 10 : 150) == 0);
    if (past.below(40) == 0) past.reopen();
    const Past::Record& subject = past.records[past.below(past.records.size())];
    const std::uint64_t seen = past.head.sequence - past.below(3);
    const Time since = subject.time - Seconds(past.below(20));
    if (subject.bears != JobId{}) {
      expect_outcome(past, subject, seen);
      expect_search(past, {.last_sequence = seen, .ids = {subject.bears}}, [](Time, TaskIndex) { return true; });
    }
    const auto holds_it = [&](JobId, IndexRange range) {
      return range.first <= subject.index && subject.index <= range.last;
    };
    expect_search(past, {.last_sequence = seen, .since = since, .ids = {subject.job}, .wants_some_of = holds_it},
                  [&](Time, TaskIndex index) { return index == subject.index; });
    expect_search(past, {.last_sequence = seen, .since = since, .submitted_by = subject.time},
                  [&](Time submitted, TaskIndex) { return submitted <= subject.time; });
  }
  EXPECT_FALSE(past.journal->find_outcome(JobId{raw(past.head.last_job) + 1}, past.head.sequence).value());
}

INSTANTIATE_TEST_SUITE_P(Seeds, Index, testing::Range(0U, 4U));

RigOptions after_crash(const Rig& rig) { return {rig.disk()->copy(), rig.now()}; }

// `JOB:STATE` for each row, sorted.
std::string listed(Rig& rig, const JobsQuery& query, const Caller& caller = root) {
  std::vector<std::string> rows;
  const JobList list = expect<JobList>(rig.call(caller, query)).value();
  for (const JobInfo& each : list.jobs) {
    const std::string name =
        each.indices.empty() ? concat(raw(each.id)) : concat(raw(each.array_id), "_", each.indices.to_string());
    rows.push_back(concat(name, ":", state_code(each.state)));
  }
  std::ranges::sort(rows);
  return join(rows, " ");
}

Time at(int second) { return Time(Seconds(second)); }

TEST(History, ReadsOnlyTheChunksThatAQuestionNeeds) {
  Rig before;
  for (std::uint64_t id = 1; id <= 200; ++id) {
    before.submit(job());
    before.pass(Seconds(10));
    before.end(RunId{id});
  }
  Rig rig(small_cluster(), after_crash(before));
  for (auto& [key, value] : rig.disk()->keys) {
    if (key[0] != static_cast<char>(Table::History) || storage::first_number(key) < 200) continue;
    value = "\xff\xff";
  }
  EXPECT_EQ(listed(rig, {.filter = {.jobs = {ref("3"), ref("999")}}, .since = at(0)}), "3:CD");
  EXPECT_EQ(listed(rig, {.since = at(25), .until = at(35)}), "3:CD 4:CD");
  EXPECT_EQ(rig.refusal(root, JobsQuery{.since = at(25)}), ErrorCode::Storage);
}

TEST(History, ListsTheJobsThatWereInAStateDuringAPeriod) {
  Config config = small_cluster(1);
  config.private_data.jobs = true;
  Rig rig(config);
  rig.submit(job({.exclusive = true}, Minutes(60)));       // Runs from 0 to 100.
  rig.submit(job({.exclusive = true}, Minutes(60)), bob);  // Runs from 100 on.
  rig.pass(Seconds(50));
  rig.submit(array("0-9", {.exclusive = true}));
  SubmitJob held = job();
  held.settings.hold = Hold::User;
  rig.submit(held);
  rig.pass(Seconds(50));
  rig.must(ReportEnds{{{RunId{1}, 3}}});
  rig.pass(Seconds(50));
  rig.must(cancel("3_[5-9]"));
  rig.pass(Seconds(850));

  using enum JobState;
  const std::tuple<std::vector<JobState>, int, int, std::string_view> rules[] = {
      {{}, 0, 1000, "1:F 2:R 3_0-4:PD 3_5-9:CA"},
      {{}, 0, 49, "1:F 2:R"},
      {{}, 101, 101, "2:R 3_0-4:PD 3_5-9:CA"},
      {{}, 151, 1000, "2:R 3_0-4:PD"},
      {{Running}, 10, 20, "1:F"},
      {{Running}, 100, 100, "1:F 2:R"},
      {{Pending}, 10, 20, "2:R"},
      {{Pending}, 120, 130, "3_0-4:PD 3_5-9:CA"},
      {{Failed, Cancelled}, 0, 99, ""},
      {{Failed, Cancelled}, 100, 150, "1:F 3_5-9:CA"},
  };
  for (const auto& [states, since, until, expected] : rules)
    EXPECT_EQ(listed(rig, {.filter = {.states = states}, .since = at(since), .until = at(until)}), expected)
        << since << "-" << until;
  EXPECT_EQ(listed(rig, {.filter = {.jobs = {ref("3_[4-5]"), ref("4")}}, .since = at(0)}), "3_4:PD 3_5:CA 4:PD");
  EXPECT_EQ(listed(rig, {.since = at(0)}, bob), "2:R");
  EXPECT_EQ(expect<JobList>(rig.call(root, JobsQuery{{.jobs = {ref("1")}}})).value().unknown, std::vector{JobId{1}});
}

TEST(History, ListsARequeuedJobAsItLastStood) {
  Rig rig;
  rig.submit(job());
  rig.must(ReportEnds{{{RunId{1}, 3}}});
  rig.must(ControlJobs{ControlJobs::Action::Requeue, {ref("1")}});
  rig.pass(Seconds(200));
  const JobsQuery lately{{.states = all_job_states()}};
  EXPECT_EQ(listed(rig, {.since = at(0)}), "1:R");
  EXPECT_EQ(listed(rig, lately), "1:R");
  rig.end(RunId{2});
  EXPECT_EQ(listed(rig, {.since = at(0)}), "1:CD");
  EXPECT_EQ(listed(rig, lately), "1:CD");
  EXPECT_EQ(listed(rig, {.since = at(0), .with_requeued_runs = true}), "1:CD 1:F");
  EXPECT_EQ(expect<JobProgress>(rig.call(ann, ProgressQuery{ref("1")})).value().completed, 1U);
}

TEST(History, KeepsTheNamesThatLeaveTheConfiguration) {
  Rig before;
  SubmitJob wide = job({.min_nodes = 2, .gres = {{"gpu", "a100"}}, .required_nodes = "n[2-3]", .licenses = {{"cad"}}});
  wide.settings.partitions = {"side"};
  before.submit(wide);
  before.submit(wide);
  before.end(RunId{1});  // The other still runs when its node goes.
  const JobsQuery query{.filter = {.partitions = {"side"}, .nodes = {"n3"}}, .detailed = true, .since = at(0)};
  const JobInfo original = expect<JobList>(before.call(root, query)).value().jobs.at(0);

  Config config = small_cluster(3);
  config.partitions.pop_back();
  config.licenses.clear();
  for (NodeConfig& node : config.nodes) node.devices.clear();
  Rig after(config, after_crash(before));
  const JobList list = expect<JobList>(after.call(root, query)).value();
  ASSERT_EQ(list.jobs.size(), 2U);
  for (const JobInfo& each : list.jobs) {
    EXPECT_EQ(each.node_list, "n[2-3]");
    EXPECT_EQ(each.tasks, 2U);
    EXPECT_EQ(each.tres, original.tres);
    EXPECT_EQ(each.requested_tres, original.requested_tres);
  }
}

std::string progress(Rig& rig, std::string_view job_ref, const Caller& caller = ann) {
  const auto found = expect<JobProgress>(rig.call(caller, ProgressQuery{ref(job_ref)}));
  if (!found) return describe(found.error());
  return concat(found->waiting, " ", found->running, " ", found->completed, " [", found->failed.to_string(), "] ",
                found->exit_status,
                found->end_time ? concat(" at ", found->end_time->time_since_epoch().count() / 1000) : "");
}

TEST(Progress, CountsTheNamedTasksBeforeAndAfterTheArrayLeaves) {
  Config config = small_cluster(2);
  config.private_data.jobs = true;
  Rig rig(config);
  rig.submit(array("1-4,8-9", {.exclusive = true}));
  rig.pass(Seconds(10));
  rig.must(ReportEnds{{{RunId{1}, 7}, {RunId{2}, 0}}});
  EXPECT_EQ(progress(rig, "1"), "2 2 1 [1] 7");
  EXPECT_EQ(progress(rig, "1_[2-8]"), "1 2 1 [] 0");
  EXPECT_EQ(progress(rig, "1_[1-2]"), "0 0 1 [1] 7 at 10");
  EXPECT_EQ(progress(rig, "2"), "0 0 0 [0] 7 at 10");
  EXPECT_EQ(progress(rig, "4"), "0 1 0 [] 0");
  rig.pass(Seconds(10));
  rig.must(cancel("1_[8-9]"));
  rig.pass(Seconds(10));
  rig.must(ReportEnds{{{RunId{3}, 3}, {RunId{4}, 0}}});
  rig.pass(Seconds(1000));

  Rig after(config, after_crash(rig));
  EXPECT_EQ(progress(after, "1"), "0 0 2 [1,3,8-9] 7 at 30");
  EXPECT_EQ(progress(after, "1_[3-8]"), "0 0 1 [3,8] 3 at 30");
  EXPECT_EQ(progress(after, "1_9"), "0 0 0 [9] 1 at 20");
  for (const std::string_view missing : {"1_5", "2_1", "77"})
    EXPECT_TRUE(progress(after, missing).ends_with(concat("there is no job ", missing))) << missing;
  EXPECT_TRUE(progress(after, "1", bob).ends_with("there is no job 1"));
}

TEST(Script, IsForItsOwnerAndOperators) {
  Rig rig;
  rig.submit(job());
  for (const Caller& caller : {ann, root})
    EXPECT_EQ(expect<Script>(rig.call(caller, ScriptQuery{ref("1")})).value().text, job().script);
  EXPECT_EQ(rig.refusal(bob, ScriptQuery{ref("1")}), ErrorCode::AccessDenied);
  rig.end(RunId{1});
  rig.pass(Seconds(1000));
  rig.round({});
  EXPECT_EQ(rig.refusal(ann, ScriptQuery{ref("1")}), ErrorCode::InvalidJobId);
}

}  // namespace
}  // namespace trestle::test
