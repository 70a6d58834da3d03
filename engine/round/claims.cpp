#include "engine/round/claims.h"

#include <algorithm>

namespace trestle::engine {

Claims::Claims(State& state) : state_(state), node_mail_(state.cluster->node_count()), is_stale_(node_mail_.size()) {
  for (std::uint32_t id = 0; id < node_mail_.size(); ++id) node_mail_[id].node = NodeId{id};
  for (std::uint32_t id = 0; id < state.cluster->partition_count(); ++id) {
    indexes_.emplace_back(state.cluster->partition(PartitionId{id}).nodes.size());
  }
}

CounterMail& Claims::mail_for(OwnerId owner) {
  while (counter_mail_.size() <= raw(owner)) counter_mail_.push_back({next_id<OwnerId>(counter_mail_)});
  CounterMail& mail = counter_mail_[raw(owner)];
  if (mail.claims.empty() && mail.versions.empty()) touched_owners_.push_back(owner);
  return mail;
}

void Claims::charge(const Charge& charge) {
  const ClaimNumber number = next_number() - 1;
  const Load& load = loads_.back();
  state_.tallies.edit(charge.counter).add(load, 1, charge.tracking, state_.head.time);
  mail_for(charge.owner).claims.push_back({number, &charge});
  if (load.running < 0) return;
  const auto may_refuse = [&](const Cap& cap) {
    return cap.gauge.measure == Measure::SubmittedJobs ? load.waiting > 0 : !load.bookings.empty();
  };
  if (std::ranges::any_of(charge.caps, may_refuse)) last_capped_ = number;
}

void Claims::charge(const Terms& terms) {
  for (const Charge& each : terms.charges) charge(each);
}

void Claims::claim_places(const Profile& profile, std::int64_t tasks) {
  open().waiting = tasks;
  for_each_place(profile, state_.terms, [&](const Charge& each) { charge(each); });
}

void Claims::change_node(const Grant& grant, bool takes) {
  NodeLedger& view = state_.nodes.edit(grant.node);
  takes ? view.take(grant) : view.give_back(grant);
  reindex(grant.node);
  NodeMail& mail = node_mail_[raw(grant.node)];
  if (mail.claims.empty()) touched_nodes_.push_back(grant.node);
  mail.claims.push_back({next_number() - 1, takes, &grant});
}

void Claims::retract(ClaimNumber first) {
  if (first == next_number()) return;
  std::erase_if(touched_owners_, [&](OwnerId owner) {
    std::vector<CounterClaim>& claims = counter_mail_[raw(owner)].claims;
    for (; !claims.empty() && claims.back().number >= first; claims.pop_back()) {
      const Charge& charge = *claims.back().charge;
      state_.tallies.edit(charge.counter).add(loads_[claims.back().number], -1, charge.tracking, state_.head.time);
    }
    return claims.empty();
  });
  loads_.resize(first);
}

void Claims::address(Exchange& exchange) {
  exchange.loads = &loads_;
  for (const OwnerId owner : touched_owners_) exchange.counters.push_back(&counter_mail_[raw(owner)]);
  for (const NodeId node : touched_nodes_) exchange.nodes.push_back(&node_mail_[raw(node)]);
}

void Claims::address_all(Exchange& exchange) {
  state_.counters.for_each([&](CounterId id, const Counter& counter) {
    mail_for(counter.owner).versions.push_back({id, counter.slot, state_.tallies[id]});
  });
  for (NodeMail& mail : node_mail_) {
    mail.version = state_.nodes[mail.node];
    touched_nodes_.push_back(mail.node);
  }
  address(exchange);
}

std::optional<ClaimNumber> Claims::first_refused() const {
  std::optional<ClaimNumber> first;
  const auto look_at = [&](const auto& mail) {
    if (mail.applied == mail.claims.size()) return;
    first = std::min(first.value_or(next_number()), mail.claims[mail.applied].number);
  };
  for (const OwnerId owner : touched_owners_) look_at(counter_mail_[raw(owner)]);
  for (const NodeId node : touched_nodes_) look_at(node_mail_[raw(node)]);
  return first;
}

void Claims::settle() {
  for (const OwnerId owner : touched_owners_) {
    CounterMail& mail = counter_mail_[raw(owner)];
    for (CounterVersion& version : mail.versions) state_.tallies.edit(version.counter) = std::move(version.tally);
    mail.versions.clear();
    mail.claims.clear();
  }
  for (const NodeId node : touched_nodes_) {
    NodeMail& mail = node_mail_[raw(node)];
    mail.claims.clear();
    if (state_.nodes[node] == mail.version) continue;
    state_.nodes.edit(node) = mail.version;
    reindex(node);
  }
  touched_owners_.clear();
  touched_nodes_.clear();
  loads_.clear();
  last_capped_.reset();
}

void Claims::reindex(NodeId node) {
  if (is_stale_[raw(node)]) return;
  is_stale_[raw(node)] = true;
  stale_nodes_.push_back(node);
}

void Claims::refresh_indexes() {
  const Cluster& cluster = *state_.cluster;
  for (const NodeId node : stale_nodes_) {
    is_stale_[raw(node)] = false;
    for (const auto& [partition, position] : cluster.memberships(node)) {
      if (state_.takes_work(node)) {
        indexes_[raw(partition)].open(position, state_.nodes[node], cluster.hardware(node));
      } else {
        indexes_[raw(partition)].close(position);
      }
    }
  }
  stale_nodes_.clear();
}

}  // namespace trestle::engine
