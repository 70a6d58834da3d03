// Admission and update, through the public scheduler. Iterations are fixed, as each run first fills its queue.
#include <benchmark/benchmark.h>

#include "bench/site.h"

namespace trestle::bench {
namespace {

void admit_jobs(benchmark::State& state) {
  Site site(1);
  site.fill_queue(state.range(0));
  while (state.KeepRunning()) site.play(job_of(1), static_cast<std::size_t>(state.range(1)));
  state.SetItemsProcessed(state.iterations() * state.range(1));
}
BENCHMARK(admit_jobs)
    ->ArgNames({"waiting", "per_round"})
    ->ArgsProduct({{1000, 1'000'000}, {1, 100}})
    ->Iterations(200)
    ->UseRealTime();

void admit_array(benchmark::State& state) {
  Site site(1);
  site.fill_queue(0);
  while (state.KeepRunning()) site.play(job_of(1, state.range(0)));
}
BENCHMARK(admit_array)->ArgName("tasks")->Arg(10)->Arg(10'000'000)->Iterations(1000)->UseRealTime();

void update_job(benchmark::State& state) {
  Site site(1);
  site.fill_queue(state.range(0));
  const auto stride = static_cast<std::uint64_t>(state.range(0) / state.max_iterations);
  for (std::uint64_t id = 2; state.KeepRunning(); id += stride)
    site.play(UpdateJobs{.jobs = {{JobId{id}}}, .min_cpus = 2});
}
BENCHMARK(update_job)->ArgName("waiting")->Arg(1000)->Arg(1'000'000)->Iterations(1000)->UseRealTime();

void update_half_an_array(benchmark::State& state) {
  Site site(1);
  site.fill_queue(0);
  site.play(job_of(1, state.range(0)));
  const JobRef half{JobId{2}, IndexSet::of(0, static_cast<TaskIndex>(state.range(0) / 2))};
  for (std::uint32_t turn = 1; state.KeepRunning(); ++turn) {
    site.play(UpdateJobs{.jobs = {half}, .cpus_per_task = 1 + turn % 2});  // Splits and merges by turns.
  }
}
BENCHMARK(update_half_an_array)->ArgName("tasks")->Arg(10)->Arg(10'000'000)->Iterations(1000)->UseRealTime();

}  // namespace
}  // namespace trestle::bench
