#include "engine/jobs/recount.h"

#include <fmt/core.h>

#include "engine/limits/wording.h"

namespace trestle::engine {
namespace {

void count_waiting(const Segment& segment, const State& state, Recount& counted) {
  const Profile& profile = *segment.profile;
  const auto tasks = static_cast<std::int64_t>(segment.indices.size());
  counted.waiting += static_cast<std::uint64_t>(tasks);
  for_each_place(profile, state.terms,
                 [&](const Charge& charge) { counted.tallies[raw(charge.counter)].load.waiting += tasks; });
  for (const Route& route : profile.routes) {
    if (is_queued(profile, route)) ++counted.queue_entries[raw(route.demand->partition)];
  }
}

void count_run(const Run& run, const State& state, Recount& counted) {
  const Terms& terms = *state.terms[run.assignment->terms];
  Load load;
  add_run(load, run, terms, 1);
  for (const Charge& charge : terms.charges)
    counted.tallies[raw(charge.counter)].add(load, 1, charge.rules->tracking, state.head.time);
  run.for_each_holding([&](const Grant& grant) {
    NodeLedger& ledger = counted.nodes[raw(grant.node)];
    if (!ledger.has_room_for(grant, state.cluster->hardware(grant.node))) {
      counted.overruns.push_back(fmt::format("job {} does not fit on node {} beside the others", raw(run.task_id),
                                             state.cluster->node(grant.node).name));
    }
    ledger.take(grant);
  });
}

std::string describe(const Load& load, const TresCatalog& tres) {
  return fmt::format("{} waiting, {} running, {}", load.waiting, load.running, format_tres(tres.describe(load.tres)));
}

std::string describe(const NodeLedger& ledger) {
  return fmt::format("{} CPUs, {} MiB, devices {:#x}", ledger.cpus, ledger.memory, ledger.devices);
}

std::string describe(const CounterKey& key, const State& state) {
  const Policy& policy = *state.policy;
  const bool exists =
      key.owner.authority == Authority::Qos ? policy.has(QosId{key.owner.id}) : policy.has(AssociationId{key.owner.id});
  const std::string owner = exists ? describe(key.owner, policy, *state.cluster) : "a deleted QOS or association";
  return key.holder.empty() ? owner : fmt::format("{}, for {}", owner, key.holder);
}

}  // namespace

Recount recount(const State& state) {
  Recount counted;
  state.counters.for_each([&](CounterId, const Counter& counter) {
    counted.tallies.push_back({.tracking = counter.tracking, .usage = {state.head.time}});
  });
  counted.nodes.resize(state.cluster->node_count());
  counted.queue_entries.resize(state.cluster->partition_count());
  state.jobs.for_each([&](const Job& job) {
    for (const Segment& segment : job.segments) count_waiting(segment, state, counted);
  });
  state.runs.for_each([&](const Run& run) { count_run(run, state, counted); });
  return counted;
}

AuditReport audit_jobs(const State& state, const Recount& counted) {
  AuditReport report{counted.waiting,       state.runs.size(),           state.head.ended_tasks,
                     state.counters.size(), state.cluster->node_count(), counted.overruns};
  if (report.waiting + report.running + report.ended != state.head.admitted_tasks) {
    report.differences.push_back(fmt::format("{} tasks were admitted, but {} wait, {} run and {} have ended",
                                             state.head.admitted_tasks, report.waiting, report.running, report.ended));
  }
  return report;
}

AuditReport audit(const State& state) {
  const Cluster& cluster = *state.cluster;
  const Recount counted = recount(state);
  AuditReport report = audit_jobs(state, counted);
  const auto differs = [&](std::string_view what, const std::string& held, const std::string& implied) {
    report.differences.push_back(fmt::format("{} holds {}, but its jobs come to {}", what, held, implied));
  };
  state.counters.for_each([&](CounterId id, const Counter& counter) {
    const Load& held = state.tallies[id].load;
    const Load& implied = counted.tallies[raw(id)].load;
    if (same_occupancy(held, implied)) return;
    differs(describe(counter.key, state), describe(held, cluster.tres()), describe(implied, cluster.tres()));
  });
  state.nodes.for_each([&](NodeId id, const NodeLedger& held) {
    if (held != counted.nodes[raw(id)])
      differs("node " + cluster.node(id).name, describe(held), describe(counted.nodes[raw(id)]));
  });
  state.queues.for_each([&](PartitionId id, const QueueStatus& queue) {
    if (queue.entries == counted.queue_entries[raw(id)]) return;
    differs("partition " + cluster.partition(id).config->name, fmt::format("{} entries", queue.entries),
            std::to_string(counted.queue_entries[raw(id)]));
  });
  state.jobs.for_each([&](const Job& job) {
    std::uint32_t running = 0;
    state.for_each_run(job, [&](const Run&) { ++running; });
    if (running != job.running)
      differs(fmt::format("job {}", raw(job.id)), fmt::format("{} runs", job.running), std::to_string(running));
  });
  return report;
}

}  // namespace trestle::engine
