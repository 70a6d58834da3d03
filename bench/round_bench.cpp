// Placement and commit.
#include <benchmark/benchmark.h>

#include "bench/site.h"

namespace trestle::bench {
namespace {

// On a full cluster, runs end and as many tasks take their place, in one synced round.
void place_tasks(benchmark::State& state) {
  Site site(state.range(0));
  site.play(job_of(4, 10'000'000));
  while (state.KeepRunning()) site.end_runs(state.range(1));
  state.SetItemsProcessed(state.iterations() * state.range(1));
}
BENCHMARK(place_tasks)
    ->ArgNames({"nodes", "per_round"})
    ->ArgsProduct({{100, 10'000}, {1, 500}})
    ->Iterations(1000)
    ->UseRealTime();

void place_on_every_node(benchmark::State& state) {
  Site site(state.range(0));
  SubmitJob wide = job_of(cpus_per_node, 1000);
  wide.settings.resources.min_nodes = static_cast<std::uint32_t>(state.range(0));
  site.play(wide);
  while (state.KeepRunning()) site.end_runs(1);
}
BENCHMARK(place_on_every_node)->ArgName("nodes")->Arg(100)->Arg(10'000)->Iterations(100)->UseRealTime();

// Held jobs enter no queue, so these rounds are little more than their records and the sync.
void commit_jobs(benchmark::State& state) {
  Site site(1);
  SubmitJob held = job_of(1);
  held.settings.hold = Hold::User;
  while (state.KeepRunning()) site.play(held, static_cast<std::size_t>(state.range(0)));
  state.SetItemsProcessed(state.iterations() * state.range(0));
}
BENCHMARK(commit_jobs)->ArgName("per_round")->Arg(1)->Arg(100)->Arg(10'000)->Iterations(50)->UseRealTime();

}  // namespace
}  // namespace trestle::bench
