// What follows a round: its commit, and only then its orders and its answers.
#pragma once

#include <memory>
#include <optional>
#include <vector>

#include "actors/job_events.h"
#include "engine/round/sequencer.h"
#include "storage/payload_cache.h"
#include "trestle/scheduler.h"

namespace trestle::actors {

struct Parcel {
  std::vector<Request> requests;
  Scheduler::BatchHandler handler;
  std::optional<Time> time;  // From `Scheduler::advance`.
};

struct FinishedRound {
  struct Sender {
    std::size_t requests;
    Scheduler::BatchHandler handler;
  };

  engine::RoundOutcome outcome;
  std::vector<Sender> senders;  // In the order of their requests.
};

// One sender's requests, of which the queries are yet to be answered.
struct Reading {
  engine::State snapshot;
  std::vector<Request> requests;
  std::vector<Reply> replies;
  Scheduler::BatchHandler handler;

  void answer(const engine::History& history);
};

class Delivery {
 public:
  Delivery(storage::Journal& journal, Executor& executor, Scheduler& scheduler, const engine::Restored& restored)
      : journal_(journal), executor_(executor), scheduler_(scheduler), events_(restored) {}

  // After one failure, no round is stored and every request is refused.
  void commit(const FinishedRound& round);

  // Gives the orders and the events, and answers every sender that has no query. Returns the others.
  std::vector<std::shared_ptr<Reading>> release(FinishedRound& round);

 private:
  Result<> dispatch(const engine::Effects& effects);
  void halt_on_failure(const Result<>& result);

  storage::Journal& journal_;
  Executor& executor_;
  Scheduler& scheduler_;
  JobEvents events_;
  std::optional<Error> failure_;
  storage::PayloadCache payloads_{journal_};
  std::vector<Launch> launches_;
  std::vector<Placement> placements_;
};

}  // namespace trestle::actors
