// Which limits bear on a job, and which of them override which: the partition's QOS, then the job's QOS, then the
// associations from the user's upwards. It is settled for each limit and each TRES.
#pragma once

#include "engine/accounts/policy.h"
#include "engine/cluster/cluster.h"
#include "engine/limits/terms.h"

namespace trestle::engine {

struct Ruling {
  Check check;  // Without its counter.
  std::optional<CounterKey> counter;
  std::optional<Source> overridden_by;
};

// The QOS that a job is charged to, the stronger first.
std::vector<QosId> charged_qos(const TermsKey& key, const Policy& policy, const Cluster& cluster);

// Every counter that a job is charged to. An override waives a check, never a charge.
std::vector<CounterKey> charged_counters(const TermsKey& key, const Policy& policy, const Cluster& cluster);

// Every limit that is set for these terms, in the order in which they give the reason.
std::vector<Ruling> rulings(const TermsKey& key, const Policy& policy, const Cluster& cluster);

// The limits that read a counter, for whichever job they hold.
Limits limits_on(const CounterKey& counter, const Policy& policy);

Gauge gauge_of(const LimitRule& rule, TresId tres, const Config& config);

std::optional<Bar> find_bar(const TermsKey& key, const Policy& policy, const Cluster& cluster);

}  // namespace trestle::engine
