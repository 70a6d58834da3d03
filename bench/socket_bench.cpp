// What a user waits for, through a real controller and its socket, with a short queue and a deep one.
#include <benchmark/benchmark.h>
#include <unistd.h>

#include <algorithm>
#include <fstream>
#include <thread>

#include "apps/wire/client.h"
#include "apps/wire/site.h"
#include "bench/site.h"
#include "trestle/detail/concat.h"

namespace trestle::bench {
namespace {

using namespace std::chrono_literals;
using Stopwatch = std::chrono::steady_clock;

// Each of these users has the same few jobs, spread through the queue. The rest belong to others.
constexpr Uid first_poller = 70'000;
constexpr Uid pollers = 50;
constexpr std::int64_t jobs_per_poller = 10;
constexpr Uid other_users = 500;

void run(const std::string& command) {
  if (std::system((TRESTLE_PROGRAM " " + command).c_str()) != 0) throw std::runtime_error(command + " failed");
}

class Cluster final : public Executor {
 public:
  explicit Cluster(std::int64_t waiting) {
    if (::mkdtemp(folder_.data()) == nullptr) throw std::runtime_error("cannot create " + folder_);
    const std::string conf = folder_ + "/slurm.conf";
    // With its partition down, every job waits.
    std::ofstream(conf) << "StateSaveLocation=.\nNodeName=n0 NodeHostname=localhost\n"
                           "PartitionName=main Nodes=ALL Default=YES State=DOWN\n";
    ::setenv("SLURM_CONF", conf.c_str(), 1);
    fill(wire::load_site(conf).value().config, waiting);
    run("up --detach 2> /dev/null");
  }

  ~Cluster() override {
    std::ignore = std::system(TRESTLE_PROGRAM " down 2> /dev/null");
    std::filesystem::remove_all(folder_);
  }

  void dispatch(const Orders& /*orders*/) override {}
  void halt(const Error& /*error*/) override {}

 private:
  // Ahead of the controller, which would take no caller's word for being another user.
  void fill(Config config, std::int64_t waiting) {
    const auto scheduler = Scheduler::open({std::move(config), wire::journal_path(folder_)}, *this).value();
    const std::int64_t spacing = waiting / (pollers * jobs_per_poller);
    for (std::int64_t job = 0; job < waiting;) {
      std::vector<Request> requests;
      for (; job < waiting && requests.size() < 10'000; ++job) {
        const auto uid = static_cast<Uid>(job % spacing == 0 ? first_poller + job / spacing % pollers
                                                             : first_poller + pollers + job % other_users);
        requests.push_back({{uid, uid, concat("user", uid), "users"}, job_of(1)});
      }
      std::promise<std::vector<Reply>> replies;
      scheduler->send(std::move(requests), [&](std::vector<Reply> got) { replies.set_value(std::move(got)); });
      for (Reply& reply : replies.get_future().get()) expect<Submitted>(std::move(reply)).value();
    }
  }

  std::string folder_ = std::filesystem::temp_directory_path() / "trestle-bench-XXXXXX";
};

// Filling a deep queue takes seconds, so the benchmarks of one depth share it.
void use_cluster(std::int64_t waiting) {
  static std::optional<Cluster> cluster;
  static std::int64_t depth = 0;
  if (std::exchange(depth, waiting) != waiting) cluster.emplace(waiting);
}

JobsQuery jobs_of(Uid user) { return {{.users = {concat("user", user)}}}; }

void expect_jobs(const JobsQuery& query, std::size_t count) {
  if (wire::ask_for<JobList>(query).value().jobs.size() != count) throw std::runtime_error("the list is wrong");
}

// These two time the request alone. Starting `squeue` adds the same to every depth.
void list_one_job(benchmark::State& state, std::int64_t waiting) {
  use_cluster(waiting);
  while (state.KeepRunning()) expect_jobs({{.jobs = {{JobId{static_cast<std::uint64_t>(waiting / 2)}}}}}, 1);
}

void list_one_user(benchmark::State& state, std::int64_t waiting) {
  use_cluster(waiting);
  while (state.KeepRunning()) expect_jobs(jobs_of(first_poller), jobs_per_poller);
}

void submit_while_polled(benchmark::State& state, std::int64_t waiting) {
  use_cluster(waiting);
  std::vector<std::jthread> clients;
  clients.reserve(pollers);
  for (Uid poller = 0; poller < pollers; ++poller) {
    clients.emplace_back([poller](const std::stop_token& stop) {
      for (auto next = Stopwatch::now() + poller * 1000ms / pollers; !stop.stop_requested(); next += 1s) {
        std::this_thread::sleep_until(next);
        expect_jobs(jobs_of(first_poller + poller), jobs_per_poller);
      }
    });
  }
  std::vector<double> milliseconds;
  while (state.KeepRunning()) {
    const auto start = Stopwatch::now();
    wire::ask_for<Submitted>(job_of(1)).value();
    const std::chrono::duration<double> taken = Stopwatch::now() - start;
    state.SetIterationTime(taken.count());
    milliseconds.push_back(1000 * taken.count());
    std::this_thread::sleep_for(2ms);  // So that the run spans several polls by each client.
  }
  for (std::jthread& client : clients) client.request_stop();
  std::ranges::sort(milliseconds);
  state.counters["median_ms"] = milliseconds[milliseconds.size() / 2];
  state.counters["p99_ms"] = milliseconds[milliseconds.size() * 99 / 100];
  state.counters["worst_ms"] = milliseconds.back();
}

const bool is_registered = [] {
  for (const std::int64_t waiting : {1000, 1'000'000}) {
    const auto add = [&](std::string_view name, auto function) {
      return benchmark::RegisterBenchmark(concat(name, "/waiting:", waiting).c_str(), function, waiting)
          ->Iterations(2000)
          ->Unit(benchmark::kMicrosecond);
    };
    add("list_one_job", list_one_job)->UseRealTime();
    add("list_one_user", list_one_user)->UseRealTime();
    add("submit_while_polled", submit_while_polled)->UseManualTime();
  }
  return true;
}();

}  // namespace
}  // namespace trestle::bench
