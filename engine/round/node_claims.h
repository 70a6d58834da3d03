// The round's view of the nodes, its index, and the letters to their owners.
#pragma once

#include <optional>
#include <vector>

#include "engine/jobs/state.h"
#include "engine/owners/mail.h"

namespace trestle::engine {

class NodeClaims {
 public:
  explicit NodeClaims(State& state);

  // The grant must last until the claim is settled.
  void take(const Grant& grant, ClaimNumber number);
  // No owner refuses this, so it waits for the node's next letter. That halves the letters of a busy cluster.
  void give_back(const Grant& grant);

  void address(Exchange& exchange);
  void address_all(Exchange& exchange);
  std::optional<ClaimNumber> first_refused() const;
  void settle();

  // Up to date with the views.
  const NodeIndex& index(PartitionId partition) {
    if (!stale_.empty()) refresh_indexes();
    return indexes_[raw(partition)];
  }
  // It may still show room that has been taken since.
  const NodeIndex& last_index(PartitionId partition) const { return indexes_[raw(partition)]; }

  // Call it when the node has been counted anew, or begins or ceases to take work.
  void review(NodeId node);
  void prefetch(NodeId node) const;

 private:
  struct File {
    bool takes_work = false;
    bool is_stale = false;
    NodeMail mail;
  };

  void reindex(File& file);
  void refresh_indexes();

  State& state_;
  std::vector<File> files_;  // By node.
  std::vector<NodeMail*> touched_;
  std::vector<NodeId> stale_;
  std::vector<NodeIndex> indexes_;
};

}  // namespace trestle::engine
