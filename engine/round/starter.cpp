#include "engine/round/starter.h"

#include <algorithm>

#include "engine/base/invariant.h"
#include "engine/round/operations.h"

namespace trestle::engine {
namespace {

bool same_size(const Grant& left, const Grant& right, const Cluster& cluster) {
  if (left.cpus != right.cpus || left.memory != right.memory) return false;
  return (left.devices | right.devices) == 0 ||
         tres_of(left, cluster.hardware(left.node)) == tres_of(right, cluster.hardware(right.node));
}

}  // namespace

void Starter::prefetch_job(const Job& job) {
  if (job.segments.empty()) return;
  const Segment& segment = job.segments.front();
  prefetch_bytes(segment.profile.get(), sizeof(Profile) - sizeof(JobSettings));
  prefetch(segment.indices.ranges.data());
  prefetch(job.runs.data() + job.runs.size());
  for (const auto& assignment : segment.latest) prefetch(assignment.get());
}

std::shared_ptr<const Assignment> Starter::assign(JobId job, Segment& segment, const ClassKey& key,
                                                  const Amounts& tres) {
  const std::int64_t usage_factor = desk_.state.terms[key.terms]->usage_factor;
  const auto& deadline = segment.profile->settings.deadline;
  const Minutes time_limit =
      deadline ? std::min(key.time_limit, std::chrono::floor<Minutes>(*deadline - desk_.now())) : key.time_limit;
  const auto latest = std::ranges::find(segment.latest, key.terms, &Assignment::terms);
  if (latest != segment.latest.end() && (*latest)->tres == tres && (*latest)->usage_factor == usage_factor &&
      (*latest)->time_limit == time_limit)
    return *latest;

  const auto& routes = segment.profile->routes;
  const auto route = static_cast<std::uint32_t>(std::ranges::find(routes, key.terms, &Route::terms) - routes.begin());
  auto assignment = desk_.jobs.adopt(std::make_shared<Assignment>(job, key.terms, route, tres, usage_factor, time_limit,
                                                                  AssignmentId{}, segment.profile));
  return (latest != segment.latest.end() ? *latest : segment.latest.emplace_back()) = std::move(assignment);
}

std::int64_t Starter::most_runs(const Job& job, const Segment& segment, const ClassKey& key,
                                const Placed& placed) const {
  // Another segment may have the indices in the next gap, and those go first.
  const IndexRange& range = segment.indices.ranges.front();
  std::int64_t runs = (range.last - range.first) / segment.indices.step + 1;
  if (runs == 1 || placed.grants.size() > 1 || key.demand->wants_most_nodes) return 1;
  if (job.throttle > 0) runs = std::min<std::int64_t>(runs, job.throttle - job.running);
  const Ask ask{placed.footprint, placed.footprint, key.time_limit, key.waives_time_caps, &placed.grants};
  return std::min(runs,
                  Judge(*desk_.state.terms[key.terms], &desk_.state.tallies, desk_.now(), desk_.state.promised.get())
                      .runs_that_pass(ask));
}

const Job& Starter::start(const ClassKey& key, const Entry& entry, Placed placed, const PlanFence* fence) {
  State& state = desk_.state;
  Claims& claims = desk_.claims;
  const Terms& terms = *state.terms[key.terms];
  Job& job = state.jobs.edit(entry.job);
  Segment& segment = *Job::find_segment(job, entry.profile);
  const auto assignment = assign(job.id, segment, key, placed.footprint.total);
  const std::int64_t most = fence != nullptr ? most_runs(job, segment, key, placed) : 1;

  batches_.push_back({claims.next_number(), desk_.effects.started.size()});
  Load& load = claims.open();
  load.is_owed = fence == nullptr;
  std::int64_t runs = 0;
  while (true) {
    const Run& run = desk_.jobs.start(job, segment, assignment, std::move(placed.grants));
    for (const Grant& grant : run.grants) claims.take(grant);
    add_nodes(load, run.grants, terms, 1);
    if (++runs == most || fence->lacking_license(key.demand->licenses)) break;
    const NodeView nodes{*state.cluster, state.nodes, claims.nodes().last_index(key.demand->partition), fence};
    auto next = place_after(run.grants.front(), *key.demand, nodes);
    if (!next || !same_size(*next, run.grants.front(), *state.cluster)) break;
    placed.grants = {std::move(*next)};
  }
  watch_time_limit(desk_, *desk_.effects.started[batches_.back().first_start], static_cast<std::uint64_t>(runs));
  load.waiting = -runs;
  add_runs(load, *assignment, terms, runs, desk_.now() + assignment->time_limit);
  claims.charge(terms);
  give_up_other_places(*assignment->profile, terms, runs);
  return job;
}

void Starter::give_up_other_places(const Profile& profile, const Terms& terms, std::int64_t runs) {
  if (profile.routes.size() == 1) return;
  desk_.claims.open().waiting = -runs;
  for_each_place(profile, desk_.state.terms, [&](const Charge& charge) {
    if (!terms.is_charged_to(charge.counter)) desk_.claims.charge(charge);
  });
}

ClaimNumber Starter::undo_from(ClaimNumber refused) {
  const auto after = std::ranges::upper_bound(batches_, refused, {}, &Batch::first_claim);
  TRESTLE_INVARIANT(after != batches_.begin());  // What gives back is never refused.
  const Batch batch = *(after - 1);
  while (desk_.effects.started.size() > batch.first_start) desk_.jobs.undo_start();
  return batch.first_claim;
}

}  // namespace trestle::engine
