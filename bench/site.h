// A scheduler on a manual clock, with a real, synced store in a temporary folder.
#pragma once

#include <cstdlib>
#include <filesystem>
#include <future>
#include <stdexcept>
#include <utility>

#include "trestle/scheduler.h"

namespace trestle::bench {

inline constexpr std::uint32_t cpus_per_node = 32;

inline Config cluster_of(std::int64_t nodes) {
  Config config{.partitions = {{.name = "main", .is_default = true}}, .default_memory = {.per_cpu = 1000}};
  for (std::uint32_t id = 0; id < nodes; ++id) {
    config.nodes.push_back(
        {.name = "n" + std::to_string(id), .cpus = cpus_per_node, .cores_per_socket = cpus_per_node, .memory = 64'000});
    config.partitions[0].nodes.push_back(NodeId{id});
  }
  return config;
}

inline SubmitJob job_of(std::uint32_t cpus, std::int64_t array_tasks = 0) {
  SubmitJob job{.settings = {.resources = {.cpus_per_task = cpus}}, .script = "#!/bin/sh\n"};
  if (array_tasks > 0) job.array = IndexSet::of(0, static_cast<TaskIndex>(array_tasks - 1));
  return job;
}

class Site final : public Executor {
 public:
  explicit Site(std::int64_t nodes) {
    if (::mkdtemp(folder_.data()) == nullptr) throw std::runtime_error("cannot create " + folder_);
    const SchedulerOptions options{cluster_of(nodes), folder_, Clock::Manual, false, 0, std::size_t{1} << 24U};
    scheduler_ = Scheduler::open(options, *this).value();
  }

  ~Site() override {
    scheduler_.reset();
    std::filesystem::remove_all(folder_);
  }

  // One synced round. A refusal would make the figures meaningless, so it throws.
  void play(const Command& command, std::size_t times = 1, const Caller& caller = {}) {
    const auto replies = std::make_shared<std::promise<std::vector<Reply>>>();
    scheduler_->send(std::vector<Request>(times, {caller, command}),
                     [replies](std::vector<Reply> got) { replies->set_value(std::move(got)); });
    for (const Reply& reply : replies->get_future().get()) {
      if (const auto* error = std::get_if<Error>(&reply)) throw std::runtime_error(describe(*error));
      const auto* outcomes = std::get_if<JobOutcomes>(&reply);
      if (outcomes != nullptr && !outcomes->failures.empty()) {
        throw std::runtime_error(describe(outcomes->failures[0].error));
      }
    }
  }

  void advance(Time time) {
    scheduler_->advance(time, {}, [](const std::vector<Reply>& /*replies*/) {});
  }

  // Job 1 takes the whole of a one-node cluster, and `jobs` more wait behind it.
  void fill_queue(std::int64_t jobs) {
    constexpr std::int64_t per_round = 1000;
    play(job_of(cpus_per_node));
    for (; jobs > 0; jobs -= per_round) play(job_of(1), per_round);
  }

  // Ends the runs that started first.
  void end_runs(std::int64_t count) {
    ReportEnds report;
    for (; count > 0; --count) report.ends.push_back({RunId{++last_ended_}});
    play(report);
  }

  void dispatch(const Orders& orders) override {
    if (on_launch) std::ranges::for_each(orders.launches, on_launch);
  }
  void halt(const Error& /*error*/) override {}

  // One synced round at a later time.
  void play_at(Time time, std::vector<Request> requests) {
    std::promise<void> done;
    scheduler_->advance(time, std::move(requests), [&](const std::vector<Reply>& /*replies*/) { done.set_value(); });
    done.get_future().wait();
  }

  std::function<void(const Launch&)> on_launch;

 private:
  std::string folder_ = std::filesystem::temp_directory_path() / "trestle-bench-XXXXXX";
  std::unique_ptr<Scheduler> scheduler_;
  std::uint64_t last_ended_ = 0;
};

}  // namespace trestle::bench
