// Rounds on a full cluster with a deep, mixed queue; and the release of many dependants.
#include <benchmark/benchmark.h>
#include <algorithm>
#include <queue>
#include <random>
#include "bench/site.h"

namespace trestle::bench {
namespace {

using Stopwatch = std::chrono::steady_clock;

// Most jobs take part of a node. One in five takes up to 16 whole nodes, and one in a hundred up to 512.
SubmitJob mixed_job(std::mt19937& random) {
  SubmitJob job = job_of(1U << random() % 6);
  Resources& asked = job.settings.resources;
  asked.memory_per_cpu = 500 * (1 + random() % 4);
  if (const auto luck = random() % 100; luck < 20) {
    asked.cpus_per_task = cpus_per_node;
    asked.min_nodes = 1 + static_cast<std::uint32_t>(random() % (luck == 0 ? 512 : 16));
  }
  job.settings.time_limit = Minutes(10 + random() % 1440);
  return job;
}

// Each run ends at a random moment within its time limit, and each round takes one end.
void complete_one(benchmark::State& state) {
  Site site(state.range(0));
  std::mt19937 random(1);  // NOLINT(cert-msc32-c,cert-msc51-cpp): every run must be the same.
  std::priority_queue<std::pair<Time, RunId>, std::vector<std::pair<Time, RunId>>, std::greater<>> ends;
  site.on_launch = [&](const Launch& launch) {
    ends.emplace(launch.start + Seconds(1 + random() % Seconds(launch.time_limit).count()), launch.run);
  };
  for (std::int64_t jobs = 0; jobs - std::ssize(ends) < state.range(1); jobs += 1000) {
    std::vector<Request> requests(1000);
    for (Request& request : requests) request.command = mixed_job(random);
    site.play_at(Time(), std::move(requests));
  }
  std::vector<double> milliseconds;
  while (state.KeepRunning()) {
    const auto [time, run] = ends.top();
    ends.pop();
    const auto start = Stopwatch::now();
    site.play_at(time, {{{}, ReportEnds{{{run}}}}});
    milliseconds.push_back(std::chrono::duration<double, std::milli>(Stopwatch::now() - start).count());
  }
  std::ranges::sort(milliseconds);
  state.counters["median_ms"] = milliseconds[milliseconds.size() / 2];
  state.counters["p99_ms"] = milliseconds[milliseconds.size() * 99 / 100];
  state.counters["worst_ms"] = milliseconds.back();
}
BENCHMARK(complete_one)
    ->ArgNames({"nodes", "waiting"})
    ->Args({1000, 10'000})
    ->Args({10'000, 100'000})
    ->Iterations(4000)
    ->UseRealTime();

void release_dependants(benchmark::State& state) {
  Site site(1);
  site.play(job_of(1));
  SubmitJob dependant = job_of(1);
  dependant.settings.dependencies.list = {{DependencyKind::AfterOk, JobId{1}}};
  for (std::int64_t jobs = 0; jobs < state.range(0); jobs += 1000) site.play(dependant, 1000);
  while (state.KeepRunning()) site.end_runs(1);
}
BENCHMARK(release_dependants)
    ->Arg(100'000)
    ->Arg(1'000'000)
    ->Iterations(1)
    ->UseRealTime()
    ->Unit(benchmark::kMillisecond);

}  // namespace

}  // namespace trestle::bench
