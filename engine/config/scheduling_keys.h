// Readers for the keys on priority, preemption and the scheduler.
#pragma once

#include "cluster_keys.h"

namespace trestle::conf {

/// One item of TRESBillingWeights or PriorityWeightTRES, in lower case.
std::optional<BillingWeight> parse_tres_weight(std::string_view item);

Verdict read_priority_flags(ClusterDraft& draft, Value value);
Verdict read_priority_period(ClusterDraft& draft, Value value);
Verdict read_tres_weights(ClusterDraft& draft, Value value);
Verdict read_usage_reset(ClusterDraft& draft, Value value);
Verdict read_preempt_type(ClusterDraft& draft, Value value);
Verdict read_exempt_time(ClusterDraft& draft, Value value);

/// For SchedulerParameters, DependencyParameters and PreemptParameters, between which Slurm has moved words.
Verdict read_scheduler_parameters(ClusterDraft& draft, Value value);

/// Of the cluster or a partition.
Verdict read_preempt_mode(Value value, PreemptMode& out);

}  // namespace trestle::conf
