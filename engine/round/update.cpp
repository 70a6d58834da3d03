// An update: takes the picked tasks and new values, and gives each job's tasks new profiles, whole or not at all.
#include <fmt/core.h>

#include <algorithm>

#include "engine/jobs/selection.h"
#include "engine/limits/wording.h"
#include "engine/reservations/access.h"
#include "engine/round/admission.h"
#include "engine/round/dependencies.h"
#include "engine/round/operations.h"

namespace trestle::engine {
namespace {

template <class Field, class Value>
void assign(Field& field, const std::optional<Value>& value) {
  if (value) field = *value;
}

void change_resources(Resources& resources, const UpdateJobs& command) {
  assign(resources.min_nodes, command.min_nodes);
  assign(resources.max_nodes, command.max_nodes ? command.max_nodes : command.min_nodes);
  assign(resources.tasks, command.tasks);
  assign(resources.tasks_per_node, command.tasks_per_node);
  assign(resources.cpus_per_task, command.cpus_per_task);
  // NumCPUs states the whole size, so an older figure must not keep a job from shrinking; nor an older NumCPUs.
  if (command.min_cpus && !command.cpus_per_task) resources.cpus_per_task = 0;
  if (command.cpus_per_task || command.tasks) resources.min_cpus = 0;
  assign(resources.min_cpus, command.min_cpus);
  assign(resources.min_cpus_per_node, command.min_cpus_per_node);
  if (command.memory_per_node || command.memory_per_cpu) {
    resources.memory_per_node = command.memory_per_node;
    resources.memory_per_cpu = command.memory_per_cpu;
    resources.memory_per_gpu.reset();
  }
  assign(resources.gres, command.gres);
  assign(resources.required_nodes, command.required_nodes);
  assign(resources.excluded_nodes, command.excluded_nodes);
  assign(resources.licenses, command.licenses);
  assign(resources.constraint, command.constraint);
  assign(resources.prefer, command.prefer);
  assign(resources.exclusive, command.exclusive);
  assign(resources.contiguous, command.contiguous);
  assign(resources.tmp_disk, command.tmp_disk);
  assign(resources.switches, command.switches);
}

bool changes_time(const UpdateJobs& command) {
  return command.time_limit || command.time_limit_change || command.end_time;
}

// Whether it sets what a running task can take too.
bool changes_labels(const UpdateJobs& command) {
  return command.name || command.comment || command.admin_comment || command.requeue || command.mail_events ||
         command.mail_user;
}

bool changes_waits(const UpdateJobs& command) {
  return command.dependencies || command.begin || command.deadline || command.switch_wait;
}

// Whether it sets what only a waiting task can take, and what it must be admitted with again.
bool changes_routes(const UpdateJobs& command) {
  return command.account || command.qos || command.partitions || command.min_nodes || command.max_nodes ||
         command.tasks || command.tasks_per_node || command.cpus_per_task || command.min_cpus ||
         command.min_cpus_per_node || command.memory_per_node || command.memory_per_cpu || command.gres ||
         command.required_nodes || command.excluded_nodes || command.licenses || command.reservation ||
         command.constraint || command.prefer || command.exclusive || command.contiguous || command.tmp_disk ||
         command.switches;
}

class JobUpdate {
 public:
  JobUpdate(Desk& desk, const Caller& caller, const Rights& rights, const UpdateJobs& command, const Picked& picked)
      : desk_(desk), caller_(caller), rights_(rights), command_(command), picked_(picked), plan_{picked.job->id} {}

  Result<UpdatePlan::OfJob> plan() && {
    if (command_.throttle && !picked_.job->submission->array)
      return fail(ErrorCode::InvalidArray, "the job is no array");
    if (picked_.waiting.empty() && (changes_routes(command_) || changes_waits(command_)))
      return fail(ErrorCode::JobNotPending);
    if (picked_.running.empty() && command_.end_time) return fail(ErrorCode::JobNotRunning);
    if ((command_.priority || command_.admin_comment) && !rights_.is_operator()) {
      return fail(ErrorCode::AccessDenied, "only an operator may set a job's priority or AdminComment");
    }
    if (dependencies_) TRESTLE_TRY(check_dependencies(desk_, *dependencies_, picked_.job->id));
    if (command_.nice.value_or(0) < 0 && !rights_.is_operator()) {
      return fail(ErrorCode::AccessDenied, "only an operator may give a negative nice value");
    }
    plan_.throttle = command_.throttle;
    for (const auto& [segment, indices] : picked_.waiting) TRESTLE_TRY(plan_waiting(*segment->profile, indices));
    // A run's hold counts once it is requeued. An array that is held while tasks wait is spared the work.
    const auto is_held = [](const Run* run) { return run->assignment->profile->settings.hold != Hold::None; };
    holds_runs_ = command_.hold && (command_.hold == Hold::None ? std::ranges::any_of(picked_.running, is_held)
                                                                : picked_.waiting.empty());
    if (changes_labels(command_) || changes_time(command_) || holds_runs_) {
      std::vector<const Run*> runs = picked_.running;
      std::ranges::sort(runs, {}, [](const Run* run) { return std::pair(run->assignment->id, run->id); });
      for (const Run* run : runs) TRESTLE_TRY(plan_running(*run));
    }
    return std::move(plan_);
  }

 private:
  bool is_own() const { return picked_.job->submission->origin->uid == caller_.uid; }

  Result<std::shared_ptr<Profile>> relabel(const Profile& before, Minutes time_limit,
                                           std::optional<Minutes> wanted) const {
    auto profile = std::make_shared<Profile>(before);
    JobSettings& settings = profile->settings;
    assign(settings.name, command_.name);
    assign(settings.comment, command_.comment);
    assign(settings.admin_comment, command_.admin_comment);
    assign(settings.mail.events, command_.mail_events);
    assign(settings.mail.user, command_.mail_user);
    if (command_.requeue) settings.requeue = command_.requeue;
    if (!wanted && !command_.time_limit_change) return profile;
    if (!wanted && time_limit == unlimited_time)
      return fail(ErrorCode::InvalidTimeLimit, "the job has no time limit to change");
    const Minutes change = std::clamp(command_.time_limit_change.value_or(Minutes(0)), -unlimited_time, unlimited_time);
    settings.time_limit = wanted.value_or(time_limit + change);
    settings.time_limit_set_by = rights_.is_operator() ? std::optional(caller_.uid) : std::nullopt;
    return profile;
  }

  Result<> change_hold(JobSettings& settings) const {
    if (!command_.hold) return {};
    const bool oversees = rights_.is_operator() || (!is_own() && rights_.coordinates(settings.account));
    if (settings.hold == Hold::Administrator && !oversees) {
      if (command_.hold == Hold::None) return fail(ErrorCode::AccessDenied, "an administrator holds the job");
      return {};
    }
    if (command_.hold == Hold::None && oversees) settings.priority.reset();
    settings.hold = command_.hold == Hold::Administrator && is_own() ? Hold::User : *command_.hold;
    return {};
  }

  Result<> plan_waiting(const Profile& before, const IndexSet& indices) {
    auto profile = relabel(before, before.routes.front().time_limit, command_.time_limit);
    TRESTLE_TRY(profile);
    JobSettings& settings = (*profile)->settings;
    TRESTLE_TRY(change_hold(settings));
    assign(settings.nice, command_.nice);
    assign(settings.account, command_.account);
    assign(settings.qos, command_.qos);
    assign(settings.partitions, command_.partitions);
    assign(settings.reservation, command_.reservation);
    assign(settings.dependencies, dependencies_);
    if (command_.begin) settings.begin = command_.begin;
    if (command_.deadline) settings.deadline = command_.deadline;
    if (command_.switch_wait) settings.switch_wait = command_.switch_wait;
    // As in Slurm, a priority of 0 is an administrator's hold, and any other lifts that.
    if (command_.priority == 0U) settings.hold = Hold::Administrator;
    if (command_.priority > 0U && settings.hold == Hold::Administrator) settings.hold = Hold::None;
    if (command_.priority > 0U) settings.priority = command_.priority;
    change_resources(settings.resources, command_);
    // A waiver was given for the job as it stood. Its owner must not carry it to other terms or a larger size.
    if (changes_routes(command_) && !rights_.is_operator()) settings.time_limit_set_by.reset();
    if (settings == before.settings) return {};
    TRESTLE_TRY(check_settings(settings));
    if (changes_waits(command_) || changes_time(command_)) TRESTLE_TRY(check_deadline(**profile, desk_.now()));

    // A job whose reservation has gone may not be let into a partition that needs one.
    const bool is_let_out = before.settings.hold == Hold::ReservationGone && settings.hold != before.settings.hold;
    if (changes_routes(command_) || changes_time(command_) || is_let_out) {
      const auto tasks = static_cast<std::int64_t>(indices.size());
      // The job knows only those of its owner's groups that mattered when it was submitted.
      std::optional<Origin> today;
      if (command_.reservation && is_own())
        add_reservation_groups(desk_.state, caller_, today.emplace(*before.submission->origin).groups);
      TRESTLE_TRY(admit(desk_, today ? *today : *before.submission->origin, **profile, tasks, &before));
      move_places(before, **profile, tasks);
    }
    plan_.waiting.push_back({before.id, indices, std::move(*profile)});
    return {};
  }

  // Only the places that differ move, so a lowered submit limit takes none that the tasks hold.
  void move_places(const Profile& before, const Profile& after, std::int64_t tasks) {
    if (std::ranges::equal(before.routes, after.routes, {}, &Route::terms, &Route::terms)) return;
    const auto claim_others = [&](const Profile& own, const Profile& other, std::int64_t waiting) {
      desk_.claims.open().waiting = waiting;
      for_each_place(own, desk_.state.terms, [&](const Charge& charge) {
        const auto has_it = [&](const Route& route) {
          return desk_.state.terms_of(route).is_charged_to(charge.counter);
        };
        if (std::ranges::none_of(other.routes, has_it)) desk_.claims.charge(charge);
      });
    };
    claim_others(before, after, -tasks);
    claim_others(after, before, tasks);
  }

  Result<> plan_running(const Run& run) {
    const Assignment& assignment = *run.assignment;
    if (&assignment != std::exchange(latest_assignment_, &assignment) || command_.end_time) {
      std::optional<Minutes> wanted = command_.time_limit;
      if (command_.end_time) {
        const Time end = std::clamp<Time>(*command_.end_time, Time(), run.start + unlimited_time);
        wanted = std::chrono::ceil<Minutes>(end - (run.deadline() - assignment.time_limit));
      }
      auto profile = relabel(*assignment.profile, assignment.time_limit, wanted);
      TRESTLE_TRY(profile);
      TRESTLE_TRY(check_settings((*profile)->settings));
      if (holds_runs_) TRESTLE_TRY(change_hold((*profile)->settings));
      latest_profile_ = std::move(*profile);
      if (changes_time(command_))
        latest_profile_->routes[assignment.route].time_limit = *latest_profile_->settings.time_limit;
    }
    const Minutes time_limit = latest_profile_->routes[assignment.route].time_limit;
    if (time_limit > assignment.time_limit && !rights_.is_operator()) {
      return fail(ErrorCode::AccessDenied, "only an operator may lengthen a running job");
    }
    if (time_limit != assignment.time_limit)
      TRESTLE_TRY(rebook(run, run.deadline() - assignment.time_limit + time_limit));
    plan_.running.push_back({run.id, latest_profile_});
    return {};
  }

  // Nobody passes a shared counter, so a longer time limit must fit into the minutes that may be booked.
  Result<> rebook(const Run& run, Time deadline) {
    const Assignment& assignment = *run.assignment;
    const Terms& terms = *desk_.state.terms[assignment.terms];
    if (!terms.tracks_bookings) return {};
    std::vector<Finding> findings;
    const auto read = [&](const Check& check) {
      return desk_.state.tallies[*check.counter].read(check.gauge, desk_.now());
    };
    for (const Check& check : terms.checks) {
      if (check.gauge.reads_bookings()) findings.push_back({&check, read(check)});
    }
    Load& load = desk_.claims.open();
    if (!run.is_overdue) load.book(assignment.tres, -1, assignment.usage_factor, run.deadline());
    if (deadline > desk_.now()) load.book(assignment.tres, 1, assignment.usage_factor, deadline);
    desk_.claims.charge(terms);
    for (Finding& finding : findings) {
      finding.asked = read(*finding.check) - finding.used;
      if (finding.fails()) return fail(ErrorCode::PolicyViolation, describe(finding, desk_.policy(), desk_.cluster()));
    }
    return {};
  }

  Desk& desk_;
  const Caller& caller_;
  const Rights& rights_;
  const UpdateJobs& command_;
  const Picked& picked_;
  UpdatePlan::OfJob plan_;
  std::optional<Dependencies> dependencies_ = command_.dependencies;
  const Assignment* latest_assignment_ = nullptr;
  bool holds_runs_ = false;
  std::shared_ptr<Profile> latest_profile_;
};

void carry_out(Desk& desk, std::vector<UpdatePlan::Running>& changes) {
  std::shared_ptr<const Assignment> shared;
  for (auto& [id, profile] : changes) {
    desk.watchlist.wake_namesakes(*desk.state.runs.find(id)->assignment->profile);
    if (!shared || shared->profile != profile) {
      auto assignment = std::make_shared<Assignment>(*desk.state.runs.find(id)->assignment);
      assignment->time_limit = profile->routes[assignment->route].time_limit;
      assignment->profile = desk.jobs.adopt(profile);
      shared = desk.jobs.adopt(std::move(assignment));
    }
    const bool is_retimed = shared->time_limit != desk.state.runs.find(id)->assignment->time_limit;
    const Run& changed = desk.jobs.change_run(id, [&](Run& run) {
      run.assignment = shared;
      if (is_retimed) run.is_overdue = run.deadline() <= desk.now();
    });
    if (!is_retimed) continue;
    watch_time_limit(desk, changed);
    desk.queues.stir(*desk.state.terms[shared->terms]);
  }
}

}  // namespace

Result<UpdatePlan> plan_update(Desk& desk, const Caller& caller, const UpdateJobs& command) {
  const State& state = desk.state;
  const bool is_by_name = command.jobs.empty();
  JobFilter filter{command.jobs};
  if (is_by_name) filter.names.push_back(command.named);
  TRESTLE_TRY(check_filter(filter));
  const Selection selection(state, filter, caller);
  TRESTLE_TRY(selection.check_ranges());
  const Rights rights = desk.rights_of(caller);

  UpdatePlan plan;
  std::map<JobId, const JobRef*> refs;
  for (const JobRef& ref : command.jobs) refs.emplace(ref.id, &ref);
  const auto note_failure = [&](JobId id, Error error) {
    plan.outcomes.failures.push_back({(refs.contains(id) ? *refs[id] : JobRef{id}).to_string(), std::move(error)});
  };
  for (const JobId id : selection.absent()) {
    const bool has_been =
        raw(id) >= desk.config().first_job_id && id <= state.head.last_job && state.jobs.find(id) == nullptr;
    note_failure(id, {has_been ? ErrorCode::JobFinished : ErrorCode::InvalidJobId});
  }
  for (const JobId id : is_by_name ? desk.jobs.named(command.named) : selection.candidates()) {
    const Picked picked = selection.pick(*state.jobs.find(id));
    if (picked.empty() || !may_change(picked, caller, rights)) {
      const bool is_noted = std::ranges::binary_search(selection.absent(), id);
      if (!is_by_name && !is_noted)
        note_failure(id, {picked.empty() ? ErrorCode::InvalidJobId : ErrorCode::InvalidUser});
      continue;
    }
    const ClaimNumber first_claim = desk.claims.next_number();
    if (auto planned = JobUpdate(desk, caller, rights, command, picked).plan()) {
      plan.jobs.push_back(std::move(*planned));
    } else {
      desk.claims.retract(first_claim);
      note_failure(id, std::move(planned.error()));
    }
  }
  if (is_by_name && plan.jobs.empty() && plan.outcomes.failures.empty()) {
    return fail(ErrorCode::InvalidJobId, fmt::format("No jobs with name '{:.80}'", command.named));
  }
  return plan;
}

JobOutcomes carry_out(Desk& desk, UpdatePlan plan) {
  for (UpdatePlan::OfJob& job : plan.jobs) {
    for (const auto& change : job.waiting) {
      const auto before = Job::find_segment(*desk.state.jobs.find(job.id), change.from)->profile;
      desk.jobs.remove_waiting(job.id, change.from, change.indices);
      desk.watchlist.wake_namesakes(*before);
      if (!change.to->settings.dependencies.empty()) desk.watchlist.wake(job.id);
    }
    for (auto& change : job.waiting) desk.jobs.add_waiting(job.id, std::move(change.to), std::move(change.indices));
    if (job.throttle) desk.jobs.set_throttle(job.id, *job.throttle);
    carry_out(desk, job.running);
  }
  return std::move(plan.outcomes);
}

}  // namespace trestle::engine
