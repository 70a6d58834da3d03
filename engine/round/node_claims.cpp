#include "engine/round/node_claims.h"

#include <algorithm>

namespace trestle::engine {

NodeClaims::NodeClaims(State& state) : state_(state), files_(state.cluster->node_count()) {
  for (std::uint32_t id = 0; id < files_.size(); ++id) files_[id].mail.node = NodeId{id};
  for (std::uint32_t id = 0; id < state.cluster->partition_count(); ++id) {
    indexes_.emplace_back(state.cluster->partition(PartitionId{id}));
  }
}

void NodeClaims::take(const Grant& grant, ClaimNumber number) {
  state_.nodes.edit(grant.node).take(grant);
  File& file = files_[raw(grant.node)];
  reindex(file);
  if (file.mail.claims.empty()) touched_.push_back(&file.mail);
  file.mail.claims.push_back({number, &grant});
}

void NodeClaims::give_back(const Grant& grant) {
  state_.nodes.edit(grant.node).give_back(grant);
  File& file = files_[raw(grant.node)];
  reindex(file);
  file.mail.given_back.take(grant);
}

void NodeClaims::address(Exchange& exchange) { exchange.nodes = touched_; }

void NodeClaims::address_all(Exchange& exchange) {
  for (File& file : files_) {
    file.mail.version = state_.nodes[file.mail.node];
    touched_.push_back(&file.mail);
  }
  address(exchange);
}

std::optional<ClaimNumber> NodeClaims::first_refused() const {
  std::optional<ClaimNumber> first;
  for (const NodeMail* mail : touched_) note_refusal(*mail, first);
  return first;
}

void NodeClaims::settle() {
  for (NodeMail* mail : touched_) {
    mail->claims.clear();
    if (state_.nodes[mail->node] == mail->version) continue;
    state_.nodes.edit(mail->node) = mail->version;
    reindex(files_[raw(mail->node)]);
  }
  touched_.clear();
}

void NodeClaims::review(NodeId node) {
  files_[raw(node)].takes_work = state_.takes_work(node);
  reindex(files_[raw(node)]);
}

void NodeClaims::prefetch(NodeId node) const {
  engine::prefetch(&files_[raw(node)]);
  engine::prefetch(&state_.nodes[node]);
  prefetch_bytes(state_.cluster->memberships(node).data(), 1);
}

void NodeClaims::reindex(File& file) {
  if (!std::exchange(file.is_stale, true)) stale_.push_back(file.mail.node);
}

void NodeClaims::refresh_indexes() {
  const Cluster& cluster = *state_.cluster;
  const auto prefetch_entries = [&](NodeId node) {
    for (const auto& [partition, position] : cluster.memberships(node)) indexes_[raw(partition)].prefetch(position);
  };
  pipeline(stale_, prefetch_entries, [&](NodeId node) {
    File& file = files_[raw(node)];
    file.is_stale = false;
    for (const auto& [partition, position] : cluster.memberships(node)) {
      if (file.takes_work) {
        indexes_[raw(partition)].open(position, state_.nodes[node], cluster.hardware(node));
      } else {
        indexes_[raw(partition)].close(position);
      }
    }
  });
  stale_.clear();
}

}  // namespace trestle::engine
