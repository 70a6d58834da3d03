// Recovery: takes the stored records, and rebuilds terms, indexes, counters and usage from them.
#include <algorithm>

#include "engine/round/admission.h"
#include "engine/round/operations.h"
#include "engine/round/upkeep.h"

namespace trestle::engine {
namespace {

bool has_owners(const TermsKey& key, const Policy& policy) {
  return policy.has(key.association) && policy.has(key.qos);
}

// A route whose association or QOS has gone belongs to a job that runs on another route, or has ended.
void resolve(Desk& desk, Profile& profile) {
  for (Route& route : profile.routes) {
    if (!has_owners(route.key, desk.policy())) continue;
    route.terms = desk.terms.find_or_add(route.key);
    const Terms& terms = desk.state.terms_of(route);
    if (terms.partition)
      route.demand = derive_demand(desk.demands, profile.settings.resources, terms).value_or(nullptr);
  }
}

void complete_grants(Run& run, const Cluster& cluster) {
  const Route& route = run.assignment->profile->routes[run.assignment->route];
  const auto partition = cluster.find_partition(route.key.partition);
  for (Grant& grant : run.grants) {
    if (partition && cluster.position(grant.node, *partition))
      grant.cap_slot = cluster.partition(*partition).cpu_cap.slot;
    if (route.demand) grant.idle_cpus = route.demand->idle_cpus(cluster.hardware(grant.node), grant.cpus);
  }
}

// Usage is what the checkpoint holds, and what every run has added since.
class UsageReplay {
 public:
  UsageReplay(Desk& desk, Time checkpoint) : desk_(desk), checkpoint_(checkpoint) {}

  void add(const SavedUsage& saved) {
    const Policy& policy = desk_.policy();
    if (saved.owner.authority == Authority::Qos ? !policy.has(QosId{saved.owner.id})
                                                : !policy.has(AssociationId{saved.owner.id}))
      return;
    const CounterId id = desk_.terms.find_or_add(CounterKey{saved.owner});
    Tally& tally = desk_.state.tallies.edit(id) = {.tracking = desk_.state.counters[id].tracking, .usage = saved.usage};
    tally.accrue(desk_.now());
  }

  void add(const Run& run, Time end) {
    const Assignment& assignment = *run.assignment;
    if (!has_owners(assignment.profile->routes[assignment.route].key, desk_.policy())) return;
    for (const Charge& charge : desk_.state.terms[assignment.terms]->charges) {
      if (!charge.rules->tracking.usage) continue;
      load_.seconds_spent.clear();
      load_.spend(
          assignment.tres, assignment.usage_factor,
          decayed_seconds(std::max(run.start, checkpoint_), end, desk_.now(), charge.rules->tracking.decay_per_second));
      desk_.state.tallies.edit(charge.counter).add(load_, 1, charge.rules->tracking, desk_.now());
    }
  }

 private:
  Desk& desk_;
  Time checkpoint_;
  Load load_;
};

}  // namespace

void restore(Desk& desk, Restored restored) {
  restore_partitions(desk, restored.partitions);
  restore_node_notes(desk, restored.node_notes);
  restore_reservations(desk, std::move(restored.reservations));
  for (const auto& profile : restored.profiles) resolve(desk, *profile);
  for (const auto& assignment : restored.assignments)
    assignment->terms = assignment->profile->routes[assignment->route].terms;
  for (Job& job : restored.jobs) desk.jobs.restore(std::move(job));
  for (const PayloadKey& key : restored.payloads) desk.payloads.restore(key);

  UsageReplay usage(desk, restored.checkpoint_time);
  for (const SavedUsage& saved : restored.usage) usage.add(saved);
  for (const EndedRun& ended : restored.ended_since_checkpoint) usage.add(*ended.run, ended.time);
  for (auto& run : restored.runs) {
    complete_grants(*run, desk.cluster());
    usage.add(*run, desk.now());
    watch_time_limit(desk, *run);
    if (run->notes().wants_to_resume) desk.resuming.push_back(run->id);
    desk.jobs.restore(std::move(run));
  }

  for (Incarnation& known : restored.incarnations) {
    if (const auto node = desk.cluster().find_node(known.node))
      desk.state.node_status.edit(*node).incarnation = std::move(known.incarnation);
  }
  for (Receipt& receipt : restored.receipts) desk.receipts.keep(std::move(receipt));
  recount_views(desk);
  desk.epochs.open(restored.head.sequence > 0 ? std::optional(restored.head.time) : std::nullopt);
  desk.queues.start_afresh();
}

}  // namespace trestle::engine
