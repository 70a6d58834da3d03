// Explanations, and loading a large account tree.
#include <benchmark/benchmark.h>

#include "bench/site.h"

namespace trestle::bench {
namespace {

constexpr std::int64_t users_per_account = 10;

std::string user_name(std::int64_t number) { return "user" + std::to_string(number); }

LoadPolicy tree_of(std::int64_t users) {
  LoadPolicy load;
  const auto add = [&](EditPolicy edit) {
    load.lines.push_back({static_cast<std::uint32_t>(load.lines.size() + 1), std::move(edit)});
  };
  for (std::int64_t user = 0; user < users; ++user) {
    const std::string account = "account" + std::to_string(user / users_per_account);
    if (user % users_per_account == 0) {
      add({.entity = PolicyEntity::Account, .names = {account}, .limits = {{Limit::GrpTres, "cpu", 400}}});
    }
    add({.entity = PolicyEntity::User,
         .names = {user_name(user)},
         .accounts = {account},
         .limits = {{Limit::GrpTres, "cpu", 40}}});
  }
  return load;
}

void load_accounts(benchmark::State& state) {
  const LoadPolicy load = tree_of(state.range(0));
  while (state.KeepRunning()) {
    state.PauseTiming();
    Site site(1);
    state.ResumeTiming();
    site.play(load);
  }
}
BENCHMARK(load_accounts)
    ->ArgName("users")
    ->Arg(10'000)
    ->Arg(100'000)
    ->Iterations(3)
    ->UseRealTime()
    ->Unit(benchmark::kMillisecond);

// Each user submits 108 jobs of 4 CPUs, and there is a node for each user. So the cluster is full, with 8 jobs running
// and 100 waiting for each user. The job asked about meets its user's limit, its account's, and the lack of nodes.
void explain_a_wait(benchmark::State& state) {
  constexpr std::size_t jobs_per_user = 108;
  Site site(state.range(0));
  site.play(tree_of(state.range(0)));
  SubmitJob job = job_of(4);
  job.settings.time_limit = Minutes(60);
  for (std::int64_t user = 0; user < state.range(0); ++user) {
    site.play(job, jobs_per_user, {static_cast<Uid>(1000 + user), 100, user_name(user)});
  }
  while (state.KeepRunning()) site.play(WhyQuery{{JobId{jobs_per_user}}});
}
BENCHMARK(explain_a_wait)
    ->ArgName("users")
    ->Arg(100)
    ->Arg(10'000)
    ->Iterations(200)
    ->UseRealTime()
    ->Unit(benchmark::kMillisecond);

}  // namespace
}  // namespace trestle::bench
