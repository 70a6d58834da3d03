// Finds victims and preempts them. What follows from a promise is in promises.cpp.
#include "engine/round/preemptor.h"
#include "engine/base/lists.h"
#include "engine/round/operations.h"

namespace trestle::engine {
namespace {

// A victim may be slow to go, and the room must be held until it has.
constexpr Minutes margin{10};

bool is_leaving(const Run& run) { return run.ending || run.notes().grace_ends; }

}  // namespace

Preemptor::Preemptor(Desk& desk, Planner& planner) : desk_(desk), state_(desk.state), planner_(planner) {}

void Preemptor::begin_round(bool is_idle) {
  credit_.begin_round(is_idle);
  changed_runs_read_ = 0;
  if (exemption_ends_.value_or(Time::max()) > desk_.now()) return;
  exemption_ends_.reset();
  wants_pass_ = true;
}

std::optional<Time> Preemptor::timer() const {
  return is_on() && (next_turn_ || wants_pass_) ? desk_.now() + Credit::pause : exemption_ends_;
}

void Preemptor::read_runs() {
  state_.runs.visit_from(RunId{raw(last_read_) + 1}, [&](const Run& run) {
    if (is_leaving(run)) leaving_.push_back(run.id);
    const auto group = group_of(*state_.terms[run.assignment->terms], desk_.config());
    if (!group) return true;
    if (runs_.size() <= *group) runs_.resize(*group + 1);
    std::vector<RunId>& runs = runs_[*group];
    if (runs.size() == runs.capacity()) {
      std::erase_if(runs, [&](RunId id) { return state_.runs.find(id) == nullptr; });
      runs.reserve(2 * runs.size() + 8);
    }
    runs.push_back(run.id);
    return true;
  });
  last_read_ = state_.head.last_run;
  const std::vector<SharedRun>& changed = desk_.effects.changed_runs;
  for (const SharedRun& run : std::span(changed).subspan(std::exchange(changed_runs_read_, changed.size())))
    leaving_.push_back(run->id);
  std::erase_if(leaving_,
                [&](RunId id) { return state_.runs.find(id) == nullptr || !is_leaving(*state_.runs.find(id)); });
  sort_and_deduplicate(leaving_);
}

bool Preemptor::hunt(bool has_changed) {
  if (!is_on()) return false;
  read_runs();
  wants_pass_ |= has_changed;
  const auto has_preemptors = [](const QueueMail& mail) {
    return mail.preemptors != nullptr && !mail.preemptors->empty();
  };
  if (std::ranges::none_of(desk_.queues.mail(), has_preemptors)) {
    wants_pass_ = false;
    next_turn_.reset();
    arrivals_.clear();
  }
  if (arrivals_.empty() && ((!wants_pass_ && !next_turn_) || !credit_.is_left())) return false;

  const std::size_t earlier = promises_made_;
  Outlook outlook(state_);
  for (const RunId id : leaving_) outlook.set(*state_.runs.find(id), Absence::All);
  credit_.spend(outlook.steps());
  constexpr std::size_t served_without_credit = 4;
  for (std::size_t at = 0; at < arrivals_.size() && (at < served_without_credit || credit_.is_left()); ++at) {
    serve(arrivals_[at].first, arrivals_[at].second, outlook);
  }
  arrivals_.clear();
  take_turns(outlook);
  return promises_made_ > earlier;
}

void Preemptor::take_turns(Outlook& outlook) {
  if (!next_turn_ && std::exchange(wants_pass_, false)) next_turn_.emplace();
  if (!next_turn_) return;
  Line line(state_);
  for (const QueueMail& mail : desk_.queues.mail()) {
    if (mail.preemptors != nullptr) line.add(*mail.preemptors, mail.preemptors->position_of(*next_turn_));
  }
  while (!line.empty() && credit_.is_left()) {
    const Line::Place place = line.pop();
    if (serve(place.queue_class->key, place.entry, outlook)) line.add_next_of_class(place, 0);
  }
  next_turn_ = line.empty() ? std::nullopt : std::optional(line.front().rank);
}

bool Preemptor::serve(const ClassKey& key, const Entry& entry, Outlook& outlook) {
  credit_.spend(30);
  const Segment* segment = state_.find_segment(entry);
  const Terms& terms = *state_.terms[key.terms];
  if (segment == nullptr || terms.bar) return false;
  const Rank rank = rank_of(*state_.priorities, terms, key, entry);
  const std::int64_t running = state_.jobs.find(entry.job)->running;
  const auto tasks = static_cast<std::int64_t>(segment->indices.size());
  for (std::int64_t promised = planner_.promised_tasks(entry); promised < tasks; ++promised) {
    if (key.throttle > 0 && running + promised >= key.throttle) return false;
    const std::int64_t steps_before = outlook.steps() + planner_.forecaster().steps();
    auto plan = search(key, *segment, rank, outlook);
    credit_.spend(outlook.steps() + planner_.forecaster().steps() - steps_before);
    if (!plan) return false;
    carry_out(key, entry, *segment, std::move(*plan), outlook);
    if (!credit_.is_left()) return wants_pass_ = true, false;
  }
  return true;
}

std::optional<Preemption> Preemptor::search(const ClassKey& key, const Segment& segment, const Rank& rank,
                                            Outlook& outlook) {
  std::vector<Treatment> prey = find_prey(*state_.terms[key.terms], state_);
  std::erase_if(prey, [&](const Treatment& each) { return each.group >= runs_.size() || runs_[each.group].empty(); });
  if (prey.empty()) return std::nullopt;
  // After a restart, the runs that were preempted for the job are its victims again, and cost nothing.
  std::vector<const Run*> orphans;
  for (const RunId id : leaving_) {
    const Run* run = state_.runs.find(id);
    const auto lists_it = [&](const Promise& promise) { return std::ranges::count(promise.victims, id, &Run::id) > 0; };
    if (run->notes().preempted_for == rank.job && std::ranges::none_of(planner_.promises(), lists_it))
      outlook.set(*orphans.emplace_back(run), Absence::None);
  }
  const auto as_victim = [&](const Run& run) -> std::optional<Victim> {
    if (contains(orphans, &run)) return Victim{&run, {.mode = PreemptMode::Cancel}};
    const auto treatment =
        std::ranges::find(prey, group_of(*state_.terms[run.assignment->terms], desk_.config()), &Treatment::group);
    if (treatment == prey.end() || is_leaving(run) || run.assignment->job == rank.job) return std::nullopt;
    if (treatment->mode == PreemptMode::Suspend)
      return run.is_suspended() ? std::nullopt : std::optional(Victim{&run, *treatment});
    const Time exempt_until = run.start + treatment->exempt_time;
    if (exempt_until <= desk_.now()) return Victim{&run, *treatment};
    exemption_ends_ = std::min(exemption_ends_.value_or(exempt_until), exempt_until);
    return std::nullopt;
  };
  const auto each_victim = [&](absl::FunctionRef<bool(const Victim&)> visit) {
    const auto goes_on = [&](const Run* run) {
      credit_.spend(run != nullptr ? 15 : 1);
      const auto victim = run != nullptr ? as_victim(*run) : std::nullopt;
      return !victim || visit(*victim);
    };
    if (!std::ranges::all_of(orphans, goes_on)) return;
    for (const Treatment& treatment : prey) {
      const std::vector<RunId>& runs = runs_[treatment.group];
      const auto goes_past = [&](RunId id) {
        return contains(orphans, state_.runs.find(id)) || goes_on(state_.runs.find(id));
      };
      if (!std::all_of(runs.rbegin(), runs.rend(), goes_past)) return;
    }
  };
  const Standpoint standpoint = Standpoint::of(state_, *segment.profile, *key.demand, rank, 0).at_the_front();
  auto plan = choose_victims({key, standpoint, desk_.claims.nodes().index(rank.partition), each_victim, as_victim},
                             outlook, planner_.forecaster(), planner_.timetable());
  for (const Run* run : orphans) outlook.set(*run, Absence::All);
  return plan;
}

void Preemptor::preempt(const Victim& victim, JobId job) {
  const RunId id = victim.run->id;
  const Treatment& treatment = victim.treatment;
  const bool suspends = treatment.mode == PreemptMode::Suspend;
  const Run& run = desk_.jobs.change_run(id, [&](Run& changed) {
    RunNotes& notes = changed.edit_notes();
    notes.preempted_at = desk_.now();
    notes.preempted_for = job;
    notes.wants_to_resume = suspends;
    if (treatment.mode == PreemptMode::Requeue && changed.assignment->profile->may_requeue(desk_.config()))
      notes.requeue = Requeue::Yes;
    if (!suspends && treatment.grace.count() > 0) notes.grace_ends = desk_.now() + treatment.grace;
  });
  if (suspends) {
    desk_.resuming.push_back(id);
    return suspend(desk_, id);
  }
  leaving_.push_back(id);
  const std::optional<Time> grace_ends = run.notes().grace_ends;
  if (desk_.config().preemption.sends_user_signal) warn(desk_, id);
  if (!grace_ends) return kill(desk_, id, KillCause::Preempted);
  desk_.timers.watch(id, *grace_ends);
}

void Preemptor::carry_out(const ClassKey& key, const Entry& entry, const Segment& segment, Preemption plan,
                          Outlook& outlook) {
  Promise promise{nullptr,
                  key,
                  entry,
                  {},
                  segment.profile,
                  state_.terms[key.terms],
                  std::move(plan.ceilings),
                  plan.placed.footprint.total};
  Time start = desk_.now();
  for (const Victim& victim : plan.victims) {
    const RunId id = victim.run->id;
    if (!is_leaving(*victim.run)) preempt(victim, entry.job);
    const Run& run = *promise.victims.emplace_back(state_.runs.share(id));
    if (!run.is_suspended() || run.ending) outlook.set(run, Absence::All);
    state_.for_each_resource(run, [&](Resource resource) { planner_.timetable().forget_runs(resource); });
    start = std::max(start, run.notes().grace_ends.value_or(start));
  }
  promise.slot = std::make_shared<const Slot>(Slot{.end = start + margin + key.time_limit,
                                                   .grants = std::move(plan.placed.grants),
                                                   .licenses = key.demand->licenses});
  planner_.add(promise);
  count_promised();
  ++promises_made_;
}

}  // namespace trestle::engine
