// Questions to a history of ten million tasks, through the public scheduler. Making that history takes most of the
// time.
#include <benchmark/benchmark.h>

#include <random>

#include "bench/site.h"

namespace trestle::bench {
namespace {

constexpr std::int64_t arrays = 100;
constexpr std::int64_t tasks_per_array = 100'000;
constexpr std::int64_t ends_per_second = 1000;
constexpr std::int64_t all_tasks = arrays * tasks_per_array;

Site& aged_site() {
  static const std::unique_ptr<Site> site = [] {
    auto made = std::make_unique<Site>(100);
    made->play(job_of(1, tasks_per_array), arrays);
    for (std::int64_t second = 1; second <= all_tasks / ends_per_second; ++second) {
      made->advance(Time(Seconds(second)));
      made->end_runs(ends_per_second);
    }
    return made;
  }();
  return *site;
}

// Each question is about another part of history, so that few of its records are in RocksDB's cache.
void ask(benchmark::State& state, Command (*question)(std::uint64_t luck)) {
  Site& site = aged_site();
  std::mt19937_64 random(static_cast<std::uint64_t>(state.max_iterations));
  while (state.KeepRunning()) site.play(question(random()));
}

JobId any_task(std::uint64_t luck) { return JobId{1 + arrays + luck % (all_tasks - arrays)}; }
JobId any_array(std::uint64_t luck) { return JobId{1 + luck % arrays}; }

// What the other figures include: a query that reads no history.
Command nothing(std::uint64_t /*luck*/) { return JobsQuery{}; }

// The look-up by which a dependency on an ended job is judged.
Command outcome_of_task(std::uint64_t luck) { return ProgressQuery{{any_task(luck)}}; }
Command outcome_of_array(std::uint64_t luck) { return ProgressQuery{{any_array(luck)}}; }

Command record_by_id(std::uint64_t luck) { return JobsQuery{.filter = {.jobs = {{any_task(luck)}}}, .since = Time()}; }

Command record_by_index(std::uint64_t luck) {
  const auto index = static_cast<TaskIndex>(luck / arrays % tasks_per_array);
  return JobsQuery{.filter = {.jobs = {{any_array(luck), IndexSet::of(index, index)}}}, .since = Time()};
}

Command unknown_id(std::uint64_t luck) { return JobsQuery{{.jobs = {{JobId{2 * all_tasks + luck % all_tasks}}}}}; }

Command last_second(std::uint64_t /*luck*/) { return JobsQuery{.since = Time(Seconds(all_tasks / ends_per_second))}; }

BENCHMARK_CAPTURE(ask, nothing, nothing)->UseRealTime();
BENCHMARK_CAPTURE(ask, outcome_of_task, outcome_of_task)->UseRealTime();
BENCHMARK_CAPTURE(ask, outcome_of_array, outcome_of_array)->UseRealTime();
BENCHMARK_CAPTURE(ask, record_by_id, record_by_id)->UseRealTime();
BENCHMARK_CAPTURE(ask, record_by_index, record_by_index)->UseRealTime();
BENCHMARK_CAPTURE(ask, unknown_id, unknown_id)->UseRealTime();
BENCHMARK_CAPTURE(ask, last_second, last_second)->UseRealTime();

}  // namespace
}  // namespace trestle::bench
