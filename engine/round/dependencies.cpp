#include "engine/round/dependencies.h"
#include <fmt/core.h>
#include <set>
#include "engine/jobs/array_notes.h"
#include "engine/jobs/selection.h"

namespace trestle::engine {
namespace {

std::optional<Outcome> find_in_round(const Effects& effects, JobId job) {
  for (auto array = effects.finished_arrays.rbegin(); array != effects.finished_arrays.rend(); ++array) {
    if (array->profile->submission->id == job) return *array;
  }
  for (auto dropped = effects.dropped.rbegin(); dropped != effects.dropped.rend(); ++dropped) {
    if (dropped->profile->submission->id == job) return Outcome::of(*dropped);
  }
  for (auto ended = effects.ended.rbegin(); ended != effects.ended.rend(); ++ended) {
    if (ended->run->task_id == job && !ended->is_requeued) return Outcome::of(*ended);
  }
  return std::nullopt;
}

bool has_index(const std::optional<ArrayOutline>& array, const ArrayNotes* notes, TaskIndex index) {
  return array && all_indices(*array).contains(index) && (notes == nullptr || !notes->gaps.contains(index));
}

Result<> check_parent(Desk& desk, Dependency& dependency) {
  const State& state = desk.state;
  if (const auto task = state.jobs.find(dependency.job) != nullptr || dependency.index
                            ? std::nullopt
                            : find_task(state, dependency.job)) {
    dependency.job = task->array;
    dependency.index = task->index;
  }
  const Job* live = state.jobs.find(dependency.job);
  const auto outcome = find_outcome(desk, dependency.job);
  TRESTLE_TRY(outcome);
  if (live == nullptr && *outcome == nullptr) {
    return fail(ErrorCode::InvalidDependency, fmt::format("there has never been a job {}", raw(dependency.job)));
  }
  if (!dependency.index) return {};
  const bool exists = live != nullptr
                          ? has_index(live->submission->array, live->notes.get(), *dependency.index)
                          : (*outcome)->is_whole_array && has_index((*outcome)->profile->submission->array,
                                                                    (*outcome)->notes.get(), *dependency.index);
  if (exists) return {};
  return fail(ErrorCode::InvalidDependency,
              fmt::format("job {} has no task {}", raw(dependency.job), *dependency.index));
}

// Whole jobs count, whichever of their tasks are named. A singleton waits for its earlier namesakes.
bool leads_to(const Desk& desk, const Dependencies& dependencies, JobId dependant) {
  std::vector<JobId> open;
  std::set<JobId> seen;
  const auto reach = [&](JobId id) {
    if (seen.insert(id).second) open.push_back(id);
  };
  for (const Dependency& each : dependencies.list) reach(each.job);
  while (!open.empty() && !seen.contains(dependant)) {
    const Job* job = desk.state.jobs.find(open.back());
    open.pop_back();
    if (job == nullptr) continue;
    const Job& own = *desk.state.jobs.find(dependant);
    for (const Segment& segment : job->segments) {
      const JobSettings& settings = segment.profile->settings;
      const auto is_namesake = [&](const Segment& other) { return other.profile->settings.name == settings.name; };
      for (const Dependency& each : settings.dependencies.list) {
        const bool follows_it = each.kind == DependencyKind::Singleton && dependant < job->id &&
                                own.submission->origin->uid == job->submission->origin->uid &&
                                std::ranges::any_of(own.segments, is_namesake);
        reach(follows_it ? dependant : each.job);
      }
    }
  }
  return seen.contains(dependant);
}

}  // namespace

Result<const Outcome*> find_outcome(Desk& desk, JobId job) {
  if (desk.state.jobs.find(job) != nullptr || job > desk.state.head.last_job) return nullptr;
  if (const Outcome* known = desk.watchlist.find_outcome(job)) return known;
  Result<std::optional<Outcome>> outcome = find_in_round(desk.effects, job);
  if (!*outcome) outcome = desk.history->find_outcome(job, desk.state.head.sequence);
  TRESTLE_TRY(outcome);
  if (*outcome) desk.watchlist.remember(job, std::move(**outcome));
  return desk.watchlist.find_outcome(job);
}

Result<> check_dependencies(Desk& desk, Dependencies& dependencies, std::optional<JobId> dependant) {
  if (dependencies.list.size() > max_dependencies) {
    return fail(ErrorCode::InvalidDependency, fmt::format("a job may have {} dependencies", max_dependencies));
  }
  for (Dependency& each : dependencies.list) {
    if (each.kind < DependencyKind::After || each.kind > DependencyKind::Singleton || each.delay < Minutes(0) ||
        each.delay >= unlimited_time) {
      return fail(ErrorCode::InvalidDependency, "a dependency's kind or delay is out of range");
    }
    each = each.kind == DependencyKind::Singleton ? Dependency{each.kind}
                                                  : Dependency{each.kind, each.job, each.index, each.delay};
    if (each.kind != DependencyKind::Singleton) TRESTLE_TRY(check_parent(desk, each));
  }
  if (!dependant || !leads_to(desk, dependencies, *dependant)) return {};
  return fail(ErrorCode::CircularDependency, fmt::format("job {} would wait for itself", raw(*dependant)));
}

const DependencyJudge::Parent& DependencyJudge::parent_of(JobId id) {
  const auto [place, is_new] = parents_.try_emplace(id);
  Parent& parent = place->second;
  if (!is_new) return parent;
  std::optional<ArrayOutline> array;
  if (const Job* job = desk_.state.jobs.find(id)) {
    array = job->submission->array;
    parent.notes = job->notes;
    for (const Segment& segment : job->segments) parent.waiting.merge(segment.indices);
    parent.live.step = array ? array->step : 1;
    parent.since = job->running > 0 ? Time() : desk_.now();
    desk_.state.for_each_run(*job, [&](const Run& run) {
      parent.live.insert(run.index);
      parent.since = std::max(parent.since, run.start);
    });
    parent.live.merge(parent.waiting);
  } else if (const Outcome* outcome = find_outcome(desk_, id).value_or(nullptr)) {
    if (outcome->is_whole_array) array = outcome->profile->submission->array;
    parent.notes = outcome->notes;
    parent.since = outcome->start.value_or(outcome->end);
  } else {
    parent.is_known = false;
  }
  parent.is_array = array.has_value();
  parent.all = array ? all_indices(*array) : IndexSet::of(0, 0);
  if (parent.notes) parent.all = parent.all.without(parent.notes->gaps);
  return parent;
}

bool DependencyJudge::has_namesake_ahead(const Profile& profile) const {
  const Submission& own = *profile.submission;
  const auto bears_the_name = [&](const Profile& other) { return other.settings.name == profile.settings.name; };
  return desk_.jobs.any_named(profile.settings.name, [&](const Job& job) {
    if (job.id == own.id || job.submission->origin->uid != own.origin->uid) return false;
    bool is_ahead =
        job.id < own.id &&
        std::ranges::any_of(job.segments, [&](const Segment& segment) { return bears_the_name(*segment.profile); });
    desk_.state.for_each_run(job, [&](const Run& run) { is_ahead |= bears_the_name(*run.assignment->profile); });
    return is_ahead;
  });
}

DependencyJudge::Verdict DependencyJudge::judge_start(Dependency& dependency, const Parent& parent) {
  if (!dependency.due) {
    if (dependency.index ? parent.waiting.contains(*dependency.index) : !parent.waiting.empty()) return Verdict::Open;
    dependency.due = parent.since + dependency.delay;
  }
  return *dependency.due <= desk_.now() ? Verdict::Met : Verdict::Open;
}

DependencyJudge::Verdict DependencyJudge::judge(Dependency& dependency, const Profile& profile) {
  if (dependency.kind == DependencyKind::Singleton) return has_namesake_ahead(profile) ? Verdict::Open : Verdict::Met;
  const bool needs_its_end = dependency.kind != DependencyKind::After && !dependency.index;
  if (needs_its_end && desk_.state.jobs.find(dependency.job) != nullptr) return Verdict::Open;
  const Parent& parent = parent_of(dependency.job);
  if (!parent.is_known) return Verdict::Open;
  if (dependency.kind == DependencyKind::After) return judge_start(dependency, parent);
  if (dependency.index && parent.live.contains(*dependency.index)) return Verdict::Open;
  if (dependency.kind == DependencyKind::AfterAny) return Verdict::Met;
  const bool has_failed = parent.notes && (dependency.index ? parent.notes->failed.contains(*dependency.index)
                                                            : !parent.notes->failed.empty());
  return has_failed == (dependency.kind == DependencyKind::AfterNotOk) ? Verdict::Met : Verdict::Failed;
}

// A list of which one will do is closed, once one is met, by ceasing to be such a list.
void DependencyJudge::conclude(Remainder& remainder, Dependency dependency, Verdict verdict) {
  dependency.has_failed = verdict == Verdict::Failed;
  if (verdict != Verdict::Met) {
    remainder.dependencies.list.push_back(dependency);
  } else {
    remainder.dependencies.one_will_do = false;
  }
}

// A task that has no counterpart waits for the whole array to end well.
void DependencyJudge::split(std::vector<Remainder>& remainders, const Dependency& dependency, Verdict otherwise) {
  const Parent& parent = parent_of(dependency.job);
  for (const Remainder& whole : std::exchange(remainders, {})) {
    const IndexSet paired = whole.indices.intersection(parent.all);
    const IndexSet ended = paired.without(parent.live);
    std::array<IndexSet, 3> parts;  // By verdict.
    const auto part = [&](Verdict verdict) -> IndexSet& { return parts.at(static_cast<std::size_t>(verdict)); };
    part(Verdict::Open) = paired.without(ended);
    if (parent.notes) part(Verdict::Failed) = ended.intersection(parent.notes->failed);
    part(Verdict::Met) = ended.without(part(Verdict::Failed));
    part(otherwise).merge(whole.indices.without(paired));
    for (const Verdict verdict : {Verdict::Open, Verdict::Met, Verdict::Failed}) {
      if (part(verdict).empty()) continue;
      conclude(remainders.emplace_back(std::move(part(verdict)), whole.dependencies), dependency, verdict);
    }
  }
}

std::vector<Remainder> DependencyJudge::judge(const Profile& profile, const IndexSet& indices) {
  const Dependencies& before = profile.settings.dependencies;
  std::vector<Remainder> remainders{{indices, {{}, before.one_will_do}}};
  for (Dependency each : before.list) {
    const Verdict verdict = judge(each, profile);
    if (each.kind == DependencyKind::AfterCorresponding && !each.index && profile.submission->array &&
        parent_of(each.job).is_array) {
      split(remainders, each, verdict);
    } else {
      for (Remainder& remainder : remainders) conclude(remainder, each, verdict);
    }
  }
  for (Remainder& remainder : remainders) {
    if (before.one_will_do && !remainder.dependencies.one_will_do) remainder.dependencies = {};
  }
  return remainders;
}

}  // namespace trestle::engine
