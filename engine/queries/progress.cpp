// Questions about one job that can be asked whether it waits, runs or has ended: its progress, and its script.
#include <fmt/core.h>

#include <set>

#include "engine/queries/privacy.h"
#include "engine/queries/queries.h"

namespace trestle::engine {
namespace {

tl::unexpected<Error> no_such_job(const JobRef& ref) {
  return fail(ErrorCode::InvalidJobId, fmt::format("there is no job {}", ref.to_string()));
}

// What a reference names: a live job with its picked tasks, or else an outcome.
struct Subject {
  Picked live;
  std::optional<Outcome> outcome;
  const Profile* profile = nullptr;

  const ArrayNotes* notes() const { return outcome ? outcome->notes.get() : live.job->notes.get(); }
};

const Profile& any_profile(const State& state, const Job& job) {
  if (!job.segments.empty()) return *job.segments.front().profile;
  const auto is_live = [&](RunId id) { return state.runs.find(id) != nullptr; };
  return *state.runs.find(*std::ranges::find_if(job.runs, is_live))->assignment->profile;
}

Result<Subject> find_subject(const State& state, const History& history, const Caller& caller,
                             const Selection& selection, const JobRef& ref) {
  TRESTLE_TRY(selection.check_ranges());
  Subject subject;
  if (const std::vector<JobId> ids = selection.candidates(); !ids.empty()) {
    subject.live = selection.pick(*state.jobs.find(ids.front()));
    if (ids.front() == ref.id || !subject.live.empty()) subject.profile = &any_profile(state, *subject.live.job);
  }
  if (subject.profile == nullptr) {
    auto outcome = history.find_outcome(ref.id, state.head.sequence);
    TRESTLE_TRY(outcome);
    if (!*outcome) return no_such_job(ref);
    subject.outcome = std::move(*outcome);
    subject.profile = subject.outcome->profile.get();
  }
  const Submission& submission = *subject.profile->submission;
  if (ref.indices && (!submission.array || submission.id != ref.id)) return no_such_job(ref);
  if (!Privacy(state, caller).shows_job(*subject.profile)) return no_such_job(ref);
  return subject;
}

History::Search search_for(const State& state, JobId array, const IndexSet& indices) {
  History::Search search{.last_sequence = state.head.sequence, .ids = {array}};
  search.wants_some_of = [&indices](JobId, IndexRange range) { return reaches_into(indices, range); };
  return search;
}

// Of tasks that have failed. Each task's latest record counts.
Result<std::uint32_t> highest_status(const State& state, const History& history, JobId array, const IndexSet& failed,
                                     std::uint32_t ceiling) {
  std::uint32_t highest = 1;
  std::set<TaskIndex> rerun;
  std::vector<IndexSet> dropped;
  History::Search search = search_for(state, array, failed);
  search.has_enough = [&] { return highest >= ceiling; };
  search.on_dropped = [&](const PastDrop& past) {
    if (past.profile->settings.restarts > 0) dropped.push_back(past.indices);
  };
  search.on_run = [&](const PastRun& past) {
    const TaskIndex index = past.run->index;
    const auto has_it = [&](const IndexSet& indices) { return indices.contains(index); };
    if (!failed.contains(index) || rerun.contains(index) || std::ranges::any_of(dropped, has_it)) return;
    if (past.run->assignment->profile->settings.restarts > 0) rerun.insert(index);
    highest = std::max(highest, past.status());
  };
  TRESTLE_TRY(history.search(search));
  return highest;
}

Result<Time> latest_end(const State& state, const History& history, JobId array, const IndexSet& indices) {
  std::optional<Time> end;
  const auto note = [&](Time time) { end = std::max(end.value_or(time), time); };
  History::Search search = search_for(state, array, indices);
  search.has_enough = [&] { return end.has_value(); };
  search.on_dropped = [&](const PastDrop& past) {
    if (!indices.intersection(past.indices).empty()) note(past.time);
  };
  search.on_run = [&](const PastRun& past) {
    if (indices.contains(past.run->index)) note(past.time);
  };
  TRESTLE_TRY(history.search(search));
  return end.value_or(state.head.time);
}

}  // namespace

Result<JobProgress> find_progress(const State& state, const History& history, const Caller& caller, const JobRef& ref) {
  const JobFilter filter{.jobs = {ref}};
  TRESTLE_TRY(check_filter(filter));
  const Selection selection(state, filter, caller);
  const auto subject = find_subject(state, history, caller, selection, ref);
  TRESTLE_TRY(subject);
  const Submission& submission = *subject->profile->submission;
  JobProgress progress{.now = state.head.time,
                       .id = ref.id,
                       .name = subject->profile->settings.name,
                       .is_array = submission.array && submission.id == ref.id,
                       .running = subject->live.running.size(),
                       .submit_time = submission.time};
  for (const PickedSegment& each : subject->live.waiting) progress.waiting += each.indices.size();
  if (subject->outcome) progress.end_time = subject->outcome->end;
  if (!progress.is_array && !subject->outcome) return progress;

  static const ArrayNotes all_well;
  const ArrayNotes& notes = subject->notes() != nullptr ? *subject->notes() : all_well;
  std::uint64_t tasks = progress.is_array ? submission.array->count : 1;
  progress.failed = notes.failed;
  progress.exit_status = notes.exit_status;
  if (ref.indices) {
    const ArrayOutline& outline = *submission.array;
    const IndexSet submitted = IndexSet{{{outline.first, outline.last}}, outline.step}.without(notes.gaps);
    TRESTLE_TRY(selection.check_ranges(ref.id, submitted));
    const IndexSet named = submitted.intersection(*ref.indices);
    if (named.empty()) return no_such_job(ref);
    tasks = named.size();
    progress.failed = named.intersection(notes.failed);
    if (progress.failed.empty()) {
      progress.exit_status = 0;
    } else if (progress.failed.size() < notes.failed.size() && notes.exit_status > 1) {
      const auto status = highest_status(state, history, ref.id, progress.failed, notes.exit_status);
      TRESTLE_TRY(status);
      progress.exit_status = *status;
    }
    if (subject->live.empty()) {
      const auto end = latest_end(state, history, ref.id, named);
      TRESTLE_TRY(end);
      progress.end_time = *end;
    }
  }
  progress.completed = tasks - std::min(tasks, progress.waiting + progress.running + progress.failed.size());
  return progress;
}

Result<Script> find_script(const State& state, const History& history, const Caller& caller, const JobRef& ref) {
  const JobFilter filter{.jobs = {ref}};
  TRESTLE_TRY(check_filter(filter));
  const auto subject = find_subject(state, history, caller, Selection(state, filter, caller), ref);
  TRESTLE_TRY(subject);
  const Submission& submission = *subject->profile->submission;
  if (submission.origin->uid != caller.uid && !Rights(caller, *state.policy, state.cluster->config()).is_operator()) {
    return fail(ErrorCode::AccessDenied, "only its owner or an operator may read a job's script");
  }
  if (submission.script.empty()) return Script();
  auto text = history.payload(submission.script);
  TRESTLE_TRY(text);
  if (!*text) {
    return fail(ErrorCode::InvalidJobId, fmt::format("job {} has ended, and its script is not kept", ref.to_string()));
  }
  return Script{std::move(**text)};
}

}  // namespace trestle::engine
