#include "trestle/scheduler.h"

#include <unistd.h>

#include <algorithm>
#include <caf/actor_system.hpp>
#include <caf/actor_system_config.hpp>
#include <caf/send.hpp>
#include <future>
#include <thread>

#include "actors/open.h"
#include "actors/spawn.h"

namespace trestle {
namespace actors {
namespace {

constexpr std::size_t max_unanswered_requests = 1'000'000;
constexpr unsigned max_threads = 256;

// One core is left to the journal, and beyond a few the sequencer cannot keep more threads busy.
unsigned suitable_threads() { return std::clamp(std::thread::hardware_concurrency(), 2U, 9U) - 1; }

std::size_t suitable_job_records() {
  constexpr std::size_t memory_per_record = 8192;  // A record takes about a quarter of this.
  return static_cast<std::size_t>(::sysconf(_SC_PHYS_PAGES)) * static_cast<std::size_t>(::sysconf(_SC_PAGESIZE)) /
         memory_per_record;
}

struct SystemConfig : caf::actor_system_config {
  explicit SystemConfig(unsigned threads) {
    // Under work stealing, waking thousands of actors at once takes quadratic time.
    set("scheduler.policy", caf::atom("sharing"));
    set("scheduler.max-threads", threads);
  }
};

class ActorScheduler final : public Scheduler {
 public:
  ActorScheduler(std::shared_ptr<const engine::Cluster> cluster, storage::Journal::Opened opened,
                 const SchedulerOptions& options, Executor& executor)
      : cluster_(std::move(cluster)),
        clock_(options.clock),
        journal_(std::move(opened.journal)),
        delivery_(*journal_, executor, *this, opened.restored),
        sequencer_(cluster_, std::move(opened.restored), clock_ == Clock::System ? system_time() : Time(),
                   {options.nodes_report, options.threads, options.max_job_records, journal_.get()}),
        system_config_(options.threads),
        system_(system_config_) {
    sequencer_actor_ =
        spawn_sequencer(system_, {sequencer_, *journal_, spawn_journal(system_, delivery_, *journal_), clock_});
    // The round of recovery. It comes last, as its orders may lead the executor back here.
    submit({{}, [](const std::vector<Reply>&) {}, Time()});
  }

  ~ActorScheduler() override {
    for (std::size_t left = unanswered_; left > 0; left = unanswered_) unanswered_.wait(left);
    is_closed_ = true;
    caf::anon_send(sequencer_actor_, Stop());
    system_.await_all_actors_done();
  }

  void send(std::vector<Request> requests, BatchHandler handler) override {
    submit({std::move(requests), std::move(handler)});
  }

  void advance(Time time, std::vector<Request> requests, BatchHandler handler) override {
    if (clock_ != Clock::Manual) return refuse(requests, handler, {.detail = "only a manual clock can be advanced"});
    submit({std::move(requests), std::move(handler), time});
  }

  const Config& config() const override { return cluster_->config(); }

 private:
  static void refuse(const std::vector<Request>& requests, const BatchHandler& handler, const Error& error) {
    handler(std::vector<Reply>(requests.size(), error));
  }

  void submit(Parcel parcel) {
    if (is_closed_)
      return refuse(parcel.requests, parcel.handler, {ErrorCode::Unavailable, "the scheduler is stopping"});
    if (unanswered_ >= max_unanswered_requests) {
      return refuse(parcel.requests, parcel.handler,
                    {ErrorCode::Unavailable, "a million requests are waiting for an answer"});
    }
    const std::size_t weight = parcel.requests.size() + 1;
    unanswered_ += weight;
    parcel.handler = [this, weight, handler = std::move(parcel.handler)](std::vector<Reply> replies) {
      handler(std::move(replies));
      if (unanswered_.fetch_sub(weight) == weight) unanswered_.notify_all();
    };
    caf::anon_send(sequencer_actor_, Submit{std::make_shared<Parcel>(std::move(parcel))});
  }

  std::shared_ptr<const engine::Cluster> cluster_;
  Clock clock_;
  std::unique_ptr<storage::Journal> journal_;
  Delivery delivery_;
  engine::Sequencer sequencer_;
  std::atomic<std::size_t> unanswered_ = 0;
  std::atomic<bool> is_closed_ = false;
  SystemConfig system_config_;
  caf::actor_system system_;
  caf::actor sequencer_actor_;
};

}  // namespace

Result<std::unique_ptr<Scheduler>> open_scheduler(SchedulerOptions options, std::unique_ptr<storage::Store> store,
                                                  Executor& executor) {
  TRESTLE_TRY(validate(options.config));
  if (options.threads > max_threads) return fail("a scheduler may have " + std::to_string(max_threads) + " threads");
  if (options.threads == 0) options.threads = suitable_threads();
  if (options.max_job_records == 0) options.max_job_records = suitable_job_records();
  auto cluster = std::make_shared<const engine::Cluster>(std::move(options.config));
  auto opened = storage::Journal::open(std::move(store), *cluster);
  TRESTLE_TRY(opened);
  return std::make_unique<ActorScheduler>(std::move(cluster), std::move(*opened), options, executor);
}

}  // namespace actors

Result<std::unique_ptr<Scheduler>> Scheduler::open(SchedulerOptions options, Executor& executor) {
  auto store = storage::open_store(options.state_dir, storage::Access::ReadWrite);
  TRESTLE_TRY(store);
  return actors::open_scheduler(std::move(options), std::move(*store), executor);
}

void Scheduler::send(Request request, ReplyHandler handler) {
  std::vector<Request> requests;
  requests.push_back(std::move(request));
  send(std::move(requests),
       [handler = std::move(handler)](std::vector<Reply> replies) { handler(std::move(replies.front())); });
}

Reply Scheduler::call(Request request) {
  auto promise = std::make_shared<std::promise<Reply>>();
  auto answer = promise->get_future();
  send(std::move(request), [promise](Reply reply) { promise->set_value(std::move(reply)); });
  return answer.get();
}

Result<AuditReport> audit_state(const std::string& state_dir) {
  const auto store = storage::open_store(state_dir, storage::Access::ReadOnly);
  TRESTLE_TRY(store);
  return storage::audit_store(**store);
}

}  // namespace trestle
