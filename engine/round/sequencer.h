// The round. It has no clock, thread or disk: whoever drives it carries its letters to the owners and stores its
// effects.
#pragma once

#include <memory>
#include <optional>
#include <vector>

#include "engine/owners/mail.h"
#include "engine/queries/history.h"
#include "engine/round/effects.h"

namespace trestle::engine {

struct SequencerOptions {
  bool nodes_report = false;
  unsigned threads = 1;
  std::size_t max_job_records = 1 << 20;
  const History* history = nullptr;  // Needed to play rounds.
};

struct RoundOutcome {
  Effects effects;
  std::vector<Request> requests;  // As given, but only the queries are still whole.
  std::vector<Reply> replies;     // `Done` stands in for the answer to a query.
  std::optional<State> snapshot;  // If there is a query, or one was asked for.
  std::optional<Time> next_timer;
};

bool is_query(const Command& command);

// A round with such a command may begin only once every earlier round is in history.
bool reads_history(const Command& command);

class Sequencer {
 public:
  // The first round after it settles the owners' state from `restored`. They must be new.
  Sequencer(std::shared_ptr<const Cluster> cluster, Restored restored, Time now, const SequencerOptions& options);
  ~Sequencer();

  // Time never runs backwards: a `now` before the last round's counts as that round's.
  void begin(Time now, std::vector<Request> requests, bool wants_snapshot);

  // Goes on with the round until it needs the owners. Each letter of the exchange must then be handled by its owner
  // before the next call. Null once the round is over.
  const Exchange* resume();

  RoundOutcome finish();

  const State& state() const;

 private:
  class Round;
  std::unique_ptr<Round> round_;
};

}  // namespace trestle::engine
