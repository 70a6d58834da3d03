// Why a node is out of service: what an administrator has said, or else what the configuration says.
#pragma once

#include "engine/jobs/state.h"

namespace trestle::engine {

// It has no `reason_by`.
inline NodeNote configured_note(const NodeConfig& node) {
  if (node.drain_reason.empty()) return {};
  return {.is_drained = node.outage == NodeOutage::Drain,
          .is_down = node.outage == NodeOutage::Down || node.outage == NodeOutage::Future,
          .is_failing = node.outage == NodeOutage::Fail,
          .reason = node.drain_reason};
}

inline NodeNote note_on(const State& state, NodeId node) {
  const auto& note = state.node_status[node].note;
  return note ? *note : configured_note(state.cluster->node(node));
}

}  // namespace trestle::engine
