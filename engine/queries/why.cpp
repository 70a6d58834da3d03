// Lists everything in a waiting job's way, route by route, by the judge and the evaluator that schedule it.
#include <fmt/core.h>

#include <algorithm>

#include "engine/jobs/selection.h"
#include "engine/limits/remedies.h"
#include "engine/limits/wording.h"
#include "engine/queries/holdings.h"
#include "engine/queries/preemptions.h"
#include "engine/queries/queries.h"
#include "engine/queries/reasons.h"

namespace trestle::engine {
namespace {

std::string_view describe_wait(std::string_view reason) {
  if (reason == "ReqNodeNotAvail") return "nodes that the job needs are drained or not responding";
  if (reason == maintenance_reason) return "the job would run into maintenance; a shorter time limit may end before it";
  if (reason == "Reservation") return "its reservation has not begun";
  return reason == "Priority" ? "too few nodes have room, and other jobs are ahead in line for them"
                              : "too few nodes have room";
}

class Explainer {
 public:
  Explainer(const State& state, const Privacy& privacy, const Job& job, const Profile& profile,
            Explanation& explanation)
      : state_(state),
        privacy_(privacy),
        job_(job),
        profile_(profile),
        explanation_(explanation),
        reasons_(state),
        holdings_(state) {}

  void run() {
    explanation_.reason = reasons_.reason(job_, profile_);
    const bool has_promise =
        state_.plan && std::ranges::count(state_.plan->promises, profile_.id,
                                          [](const Promise& each) { return each.entry.profile; }) > 0;
    if (has_promise || Reasons::waits_for_resources(explanation_.reason)) {
      if (auto expected = reasons_.forecasts().expect(job_, profile_, first_index(job_, profile_))) {
        explanation_.expected_start = expected->start;
        if (privacy_.shows_cluster()) explanation_.expected_nodes = std::move(expected->nodes);
      }
    }
    if (profile_.settings.hold != Hold::None) add_hold();
    for (const Dependency& each : profile_.settings.dependencies.list) add_dependency(each);
    if (profile_.settings.begin > state_.head.time) add_begin_time();
    if (job_.throttle > 0 && job_.running >= job_.throttle) add_throttle();
    for (const Route& route : profile_.routes) add_route(route);
  }

 private:
  Blocker& add(std::string_view reason, std::string text, const Route* route = nullptr) {
    Blocker& blocker =
        explanation_.blockers.emplace_back(Blocker{.reason = std::string(reason), .text = std::move(text)});
    if (route == nullptr) return blocker;
    blocker.partition = route->key.partition;
    blocker.qos = (*state_.policy)[route->key.qos].name;
    return blocker;
  }

  void add_hold() {
    constexpr std::array<std::string_view, 4> causes = {
        "", "the job is held", "an administrator holds the job",
        "the job is held, as its reservation has ended or is closed to it"};
    add(explanation_.reason, std::string(causes.at(raw(profile_.settings.hold)))).remedies = {
        "scontrol release " + shell_word(explanation_.job)};
  }

  void add_dependency(const Dependency& dependency) {
    constexpr std::array<std::string_view, 5> events = {"start", "end", "end well", "fail", "end well, task by task"};
    if (is_met_unnoted(dependency, state_)) return;
    std::string text = "it waits for its owner's other jobs of this name";
    if (dependency.kind != DependencyKind::Singleton) {
      const JobRef parent{dependency.job, dependency.index
                                              ? std::optional(IndexSet::of(*dependency.index, *dependency.index))
                                              : std::nullopt};
      text = fmt::format("it waits for job {} to {}", parent.to_string(),
                         events.at(static_cast<std::size_t>(dependency.kind)));
    }
    if (dependency.delay.count() > 0) text += fmt::format(", and then for {}", format_long_duration(dependency.delay));
    if (dependency.has_failed) text += ", which can no longer happen";
    if (profile_.settings.dependencies.one_will_do) text += " (any one dependency will do)";
    Blocker& blocker = add(dependency.has_failed ? "DependencyNeverSatisfied" : "Dependency", std::move(text));
    blocker.clears_by = dependency.due;
    blocker.remedies = {fmt::format("scontrol update JobId={} Dependency=", shell_word(explanation_.job))};
  }

  void add_begin_time() {
    Blocker& blocker = add("BeginTime", "its begin time has not come");
    blocker.clears_by = profile_.settings.begin;
    blocker.remedies = {fmt::format("scontrol update JobId={} StartTime=now", shell_word(explanation_.job))};
  }

  void add_throttle() {
    Blocker& blocker = add("JobArrayTaskLimit",
                           fmt::format("the array's throttle is {}, with {} running", job_.throttle, job_.running));
    blocker.figures = {"ArrayTaskThrottle", std::to_string(raw(job_.id)), "array", {}, job_.throttle, job_.running};
    blocker.asked = 1;
    blocker.remedies = {fmt::format("scontrol update JobId={} ArrayTaskThrottle={}", raw(job_.id), job_.running + 1)};
    std::vector<Time> deadlines;
    state_.for_each_run(job_, [&](const Run& run) {
      if (run.assignment->time_limit != unlimited_time) deadlines.push_back(run.deadline());
    });
    std::ranges::sort(deadlines);
    if (const std::size_t excess = job_.running - job_.throttle; excess < deadlines.size())
      blocker.clears_by = deadlines[excess];
  }

  void add_route(const Route& route) {
    const Terms& terms = state_.terms_of(route);
    if (terms.bar) add(terms.bar->reason, terms.bar->explanation, &route);
    if (!route.demand) {
      if (terms.partition) add("BadConstraints", "the partition's nodes can no longer hold the job", &route);
      return;
    }
    const Judge judge(terms, &state_.tallies, state_.head.time, state_.promised.get());
    const Ask ask = Ask::unplaced(*route.demand, route.time_limit, profile_.waives_time_caps());
    bool meets_a_limit = false;
    for (const Check& check : terms.checks) {
      const Finding finding = judge.examine(check, ask);
      if (finding.fails()) add_limit(finding, route);
      meets_a_limit |= finding.fails();
    }
    const auto blocked = reasons_.place(job_, profile_, route);
    if (blocked && blocked->finding && !meets_a_limit) add_limit(*blocked->finding, route);
    if (blocked && blocked->lacks_licenses && !meets_a_limit) {
      add("Licenses", "the free licences are reserved, or a job ahead in line needs them before this one would end",
          &route)
          .clears_by = explanation_.expected_start;
    }
    add_nodes(route, blocked && !blocked->finding && !blocked->lacks_licenses);
  }

  void add_limit(const Finding& finding, const Route& route) {
    const Policy& policy = *state_.policy;
    const Cluster& cluster = *state_.cluster;
    Blocker& blocker = add(finding.check->reason, describe(finding, policy, cluster), &route);
    blocker.figures = figures_of(*finding.check, finding.check->counter ? std::optional(finding.used) : std::nullopt,
                                 policy, cluster);
    blocker.asked = finding.asked;
    blocker.remedies = find_remedies(finding, route.key, explanation_.job, route.time_limit, policy, cluster);
    if (!finding.check->counter || finding.asked > finding.check->cap) {
      blocker.text += ", so waiting will not help";
    } else {
      holdings_.add_holders(blocker, finding, privacy_);
    }
  }

  void add_nodes(const Route& route, bool are_in_the_way) {
    const auto is_counted = [&](const NodeCensus& census) { return census.partition == route.key.partition; };
    if (privacy_.shows_cluster() && std::ranges::none_of(explanation_.nodes, is_counted))
      explanation_.nodes.push_back(count_nodes(state_, reasons_.forecasts(), job_, profile_, route));
    if (!are_in_the_way) return;
    const std::string_view reason = reasons_.reason_for_nodes(job_, profile_, route);
    Blocker& blocker = add(reason, std::string(describe_wait(reason)), &route);
    if (reason == "ReqNodeNotAvail") return;
    blocker.clears_by = explanation_.expected_start;
    const SharedSlot slot =
        blocker.clears_by ? nullptr : reasons_.forecasts().estimate(job_, profile_, first_index(job_, profile_));
    if (slot && is_foreseeable(slot->start, state_.head.time)) blocker.clears_by = slot->start;
  }

  const State& state_;
  const Privacy& privacy_;
  const Job& job_;
  const Profile& profile_;
  Explanation& explanation_;
  Reasons reasons_;
  Holdings holdings_;
};

Result<Explanation> explain_ended(const State& state, const History& history, const Caller& caller, const JobRef& ref) {
  std::vector<JobState> states = all_job_states();
  std::erase_if(states, std::not_fn(has_ended));
  const auto ended = list_jobs(state, history, caller, {{.jobs = {ref}, .states = states}});
  TRESTLE_TRY(ended);
  if (ended->jobs.empty())
    return fail(ErrorCode::InvalidJobId, fmt::format("job {} is not in the queue", ref.to_string()));
  return Explanation{state.head.time, ref.to_string(), ended->jobs.front().state, ended->jobs.front().reason};
}

Result<Explanation> explain_state(const State& state, const History& history, const Caller& caller,
                                  const WhyQuery& query) {
  const JobFilter filter{.jobs = {query.job}};
  TRESTLE_TRY(check_filter(filter));
  const Selection selection(state, filter, caller);
  TRESTLE_TRY(selection.check_ranges());
  const Privacy privacy(state, caller);
  const std::vector<JobId> ids = selection.candidates();
  Picked picked = ids.empty() ? Picked() : selection.pick(*state.jobs.find(ids.front()));
  privacy.redact(picked);
  if (picked.empty()) return explain_ended(state, history, caller, query.job);
  if (picked.waiting.empty())
    return Explanation{state.head.time, query.job.to_string(), picked.running.front()->state(), "None"};

  const auto& first =
      *std::ranges::min_element(picked.waiting, {}, [](const PickedSegment& each) { return each.indices.front(); });
  const JobRef explained{picked.job->id, picked.job->submission->array ? std::optional(first.indices) : std::nullopt};
  Explanation explanation{state.head.time, explained.to_string()};
  for (const PickedSegment& each : picked.waiting)
    explanation.other_waiting_tasks += &each == &first ? 0 : each.indices.size();
  Explainer(state, privacy, *picked.job, *first.segment->profile, explanation).run();
  return explanation;
}

}  // namespace

Result<Explanation> explain_wait(const State& state, const History& history, const Caller& caller,
                                 const WhyQuery& query) {
  auto explanation = explain_state(state, history, caller, query);
  TRESTLE_TRY(explanation);
  auto preemptions = describe_preemptions(state, history, caller, query.job);
  TRESTLE_TRY(preemptions);
  explanation->preemptions = std::move(*preemptions);
  return explanation;
}

}  // namespace trestle::engine
