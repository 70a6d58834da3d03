// What a round sends to the owners of counters, nodes and queues, and what they answer.
#pragma once

#include <cstdint>
#include <optional>
#include <utility>
#include <vector>

#include "engine/limits/terms.h"
#include "engine/placement/node_ledger.h"
#include "engine/priority/priorities.h"
#include "engine/queue/queue_mail.h"

namespace trestle::engine {

// A claim's place in the order of its exchange, and the position of its load.
using ClaimNumber = std::uint32_t;

struct CounterClaim {
  ClaimNumber number;
  CounterId counter;
  std::uint32_t slot;
  const CounterRules* rules;
};

struct NodeClaim {
  ClaimNumber number;
  const Grant* grant;
};

struct CounterVersion {
  CounterId counter;
  std::uint32_t slot;
  const Tally* tally;  // An owner's stands until its next letter.
};

// In both kinds of mail, an owner applies the claims in order and stops at the first that it refuses.
struct CounterMail {
  OwnerId owner{};
  std::uint32_t applied = 0;
  std::vector<CounterClaim> claims;
  absl::InlinedVector<CounterVersion, 1> counters;  // What the owner publishes; or what it is to adopt, or to report.
};

struct NodeMail {
  NodeId node{};
  std::uint32_t applied = 0;
  NodeLedger given_back;  // Since its last letter, and before the claims.
  absl::InlinedVector<NodeClaim, 3> claims;
  NodeLedger version;
};

template <class Mail>
void note_refusal(const Mail& mail, std::optional<ClaimNumber>& first) {
  if (mail.applied >= mail.claims.size()) return;
  const ClaimNumber refused = mail.claims[mail.applied].number;
  first = std::min(first.value_or(refused), refused);
}

enum class Action {
  Claim,
  Undo,    // Takes back the claims applied from `Exchange::undo_from` on.
  Adopt,   // After a recount.
  Report,  // For an audit.
};

// One letter to each owner that is touched. The round waits until all have been handled, so the owners may read what
// these point to, and each writes its answer into its own letter.
struct Exchange {
  Action action = Action::Claim;
  ClaimNumber undo_from = 0;
  Time now{};
  const std::vector<Load>* loads = nullptr;
  const TermsTable* terms = nullptr;
  const Priorities* priorities = nullptr;
  const Stirrings* stirrings = nullptr;  // Asks the partitions for offers.
  std::vector<CounterMail*> counters;
  std::vector<NodeMail*> nodes;
  std::vector<QueueMail*> queues;

  std::size_t letters() const { return counters.size() + nodes.size() + queues.size(); }
};

}  // namespace trestle::engine
