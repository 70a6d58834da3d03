// A submission: takes a request, and gives a job record with its submit places, or a refusal.
#include <fmt/core.h>

#include <algorithm>

#include "engine/accounts/policy_editor.h"
#include "engine/base/lists.h"
#include "engine/queries/forecasts.h"
#include "engine/reservations/access.h"
#include "engine/round/admission.h"
#include "engine/round/dependencies.h"
#include "engine/round/operations.h"

namespace trestle::engine {
namespace {

Result<> check_program(const SubmitJob& command) {
  if (command.script.size() > max_script_bytes)
    return fail(fmt::format("a script may have {} bytes", max_script_bytes));
  if (command.environment.size() > max_environment_bytes) {
    return fail(fmt::format("an environment may have {} bytes", max_environment_bytes));
  }
  const JobProgram& program = command.program;
  if (program.warning.signal > 64 || program.warning.lead < Seconds(0) || program.warning.lead > Seconds(65'535)) {
    return fail("a warning signal is at most 64, and comes at most 65535 seconds early");
  }
  std::size_t argument_bytes = 0;
  for (const std::string& argument : program.arguments) argument_bytes += argument.size() + 1;
  if (argument_bytes > max_text_bytes)
    return fail(fmt::format("a script's arguments may have {} bytes", max_text_bytes));
  for (const std::string* path : {&program.command, &program.work_dir, &program.output, &program.error, &program.input,
                                  &program.submit_dir, &program.submit_host, &program.wckey}) {
    if (path->size() > max_text_bytes) return fail(fmt::format("a path may have {} bytes", max_text_bytes));
    if (path->find('\0') != std::string::npos) return fail("a path holds a NUL byte");
  }
  return {};
}

Result<> check_array(const SubmitJob& command, const Config& config) {
  if (!command.array) return {};
  if (command.array->empty() || !command.array->well_formed())
    return fail(ErrorCode::InvalidArray, "the indices are malformed");
  if (command.array->back() >= config.max_array_size) {
    return fail(ErrorCode::InvalidArray, fmt::format("index {} is not below MaxArraySize, which is {}",
                                                     command.array->back(), config.max_array_size));
  }
  return {};
}

Result<> check_room(const Desk& desk, Uid uid, std::size_t planned) {
  const UserJobs* user = desk.state.users.find(UserId{uid});
  const std::size_t most = desk.max_job_records;
  const std::size_t share = most - most / 4;
  if (desk.state.jobs.size() + planned >= most) {
    return fail(ErrorCode::QueueFull, fmt::format("the controller has memory for {} jobs and arrays", most));
  }
  if ((user != nullptr ? user->count : 0) + planned >= share) {
    return fail(ErrorCode::QueueFull, fmt::format("one user may have {} jobs and arrays; an array counts once", share));
  }
  return {};
}

Result<> enrol_if_new(Desk& desk, const Caller& caller) {
  const std::string& user = caller.user;
  if (desk.config().require_associations || desk.policy().find_member(user) != nullptr) return {};
  return plan_enrolment(user, desk.policy()).map([&](const PolicyChanges& changes) {
    desk.change_policy(changes);
    desk.put_on_record(caller, {.action = "Add Users",
                                .where = fmt::format("{} in account {}", user, enrolment_account),
                                .info = "enrolled at first use",
                                .accounts = {std::string(enrolment_account)},
                                .users = {user}});
  });
}

Origin origin_of(const Caller& caller, const JobProgram& program, const State& state) {
  Origin origin{caller.uid, caller.gid, caller.user, caller.group, {}, program};
  for (const PartitionConfig& partition : state.cluster->config().partitions) {
    for (const std::string& group : partition.allow_groups) {
      if (group == caller.group || contains(caller.groups, group)) origin.groups.push_back(group);
    }
  }
  add_reservation_groups(state, caller, origin.groups);
  sort_and_deduplicate(origin.groups);
  return origin;
}

}  // namespace

Result<SubmissionPlan> plan_submission(Desk& desk, const Caller& caller, const SubmitJob& command,
                                       std::size_t planned) {
  TRESTLE_TRY(check_settings(command.settings));
  TRESTLE_TRY(check_program(command));
  TRESTLE_TRY(check_array(command, desk.config()));
  TRESTLE_TRY(check_room(desk, caller.uid, planned));
  if (command.settings.nice < 0 && !desk.rights_of(caller).is_operator()) {
    return fail("Invalid --nice value: only an operator may give a negative one");
  }
  if ((command.settings.priority || !command.settings.admin_comment.empty()) && !desk.rights_of(caller).is_operator()) {
    return fail(ErrorCode::AccessDenied, "only an operator may set a job's priority or AdminComment");
  }
  TRESTLE_TRY(enrol_if_new(desk, caller));

  SubmissionPlan plan{desk.jobs.share_origin(origin_of(caller, command.program, desk.state)),
                      std::make_shared<Profile>()};
  JobSettings& settings = plan.profile->settings = command.settings;
  settings.time_limit_set_by.reset();
  settings.restarts = 0;
  TRESTLE_TRY(check_dependencies(desk, settings.dependencies, std::nullopt));
  TRESTLE_TRY(check_deadline(*plan.profile, desk.now()));
  if (settings.hold != Hold::None) settings.hold = Hold::User;
  const auto tasks = static_cast<std::int64_t>(command.array ? command.array->size() : 1);
  TRESTLE_TRY(admit(desk, *plan.origin, *plan.profile, tasks, nullptr));
  desk.claims.claim_places(*plan.profile, tasks);
  return plan;
}

Result<Forecast> try_submission(Desk& desk, const Caller& caller, const SubmitJob& command) {
  const ClaimNumber first_claim = desk.claims.next_number();
  auto plan = plan_submission(desk, caller, command, 0);
  desk.claims.retract(first_claim);
  TRESTLE_TRY(plan);
  const Job job{.id = JobId{std::max(raw(desk.state.head.last_job) + 1, desk.config().first_job_id)}};
  Profile& profile = *plan->profile;
  profile.id = ProfileId{raw(desk.state.head.last_profile) + 1};
  profile.submission =
      std::make_shared<const Submission>(Submission{.id = job.id, .time = desk.now(), .origin = plan->origin});
  profile.accrues_since = desk.now();
  Forecast forecast{job.id, profile.routes.front().key.partition};
  forecast.cpus = static_cast<std::uint32_t>(profile.routes.front().demand->on_idle_nodes.total[cpu_tres]);
  forecast.warnings = find_warnings(desk.state, profile);
  const SharedSlot slot = Forecasts(desk.state).estimate(job, profile, 0);
  if (!slot) return forecast;
  forecast.partition = desk.state.terms[slot->terms]->key.partition;
  if (is_foreseeable(slot->start, desk.now()))
    forecast.start = std::max(slot->start, profile.settings.begin.value_or(slot->start));
  forecast.nodes = fold_nodes(slot->grants, desk.cluster());
  forecast.cpus = 0;
  for (const Grant& grant : slot->grants) forecast.cpus += grant.cpus;
  return forecast;
}

Submitted carry_out(Desk& desk, SubmissionPlan plan, SubmitJob command) {
  Head& head = desk.state.head;
  head.last_job = JobId{std::max(raw(head.last_job) + 1, desk.config().first_job_id)};
  const Uid owner = plan.origin->uid;
  Submission submission{head.last_job,
                        head.time,
                        std::nullopt,
                        desk.payloads.keep(owner, std::move(command.script)),
                        desk.payloads.keep(owner, std::move(command.environment)),
                        std::move(plan.origin)};
  if (const auto& array = command.array) {
    submission.array = {array->front(), array->back(), array->step, static_cast<std::uint32_t>(array->size())};
  }
  Job job{.id = head.last_job,
          .throttle = command.array ? command.throttle : 0,
          .submission = std::make_shared<const Submission>(std::move(submission))};
  plan.profile->submission = job.submission;
  Submitted answer{job.id, find_warnings(desk.state, *plan.profile)};
  // Each task is a namesake of the others.
  if (command.array && contains(plan.profile->settings.dependencies.list, Dependency{DependencyKind::Singleton}))
    job.throttle = 1;
  desk.jobs.add(std::move(job), std::move(plan.profile),
                command.array ? std::move(*command.array) : IndexSet::of(0, 0));
  return answer;
}

}  // namespace trestle::engine
