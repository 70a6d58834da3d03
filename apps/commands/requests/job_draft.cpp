// The way from the options that were given to a request: checks them against each other, and fills in the records.
#include <algorithm>

#include "apps/commands/requests/job_options.h"
#include "apps/commands/syntax/compose.h"

namespace trestle::commands {
namespace {

bool is_gpu(const GresRequest& request) { return request.name == "gpu"; }

/// Puts the devices of all options into `changes.gres`.
Result<> gather_devices(JobDraft& draft) {
  for (const auto& [unit, message] :
       {std::pair(Per::Node, "--gpus-per-node is mutually exclusive with --gres=gpu"),
        {Per::Task, "--gpus-per-task is mutually exclusive with --tres-per-task=gres/gpu"}}) {
    const auto& gres = draft.gres[raw(unit)];
    if (gres && draft.gpus[raw(unit)] && std::ranges::any_of(*gres, is_gpu)) return fail(message);
  }
  for (const JobDraft::Devices* lists : {&draft.gres, &draft.gpus}) {
    for (const auto& devices : *lists) {
      if (!devices) continue;
      if (!draft.changes.gres) draft.changes.gres.emplace();
      draft.changes.gres->insert(draft.changes.gres->end(), devices->begin(), devices->end());
    }
  }
  return {};
}

template <class Value>
void move_if_set(std::optional<Value>& value, Value& destination) {
  if (value) destination = std::move(*value);
}

template <class Value>
void move_if_set(std::optional<Value>& value, std::optional<Value>& destination) {
  if (value) destination = std::move(value);
}

void move_resources(UpdateJobs& changes, Resources& resources) {
  move_if_set(changes.min_nodes, resources.min_nodes);
  move_if_set(changes.max_nodes, resources.max_nodes);
  move_if_set(changes.tasks, resources.tasks);
  move_if_set(changes.tasks_per_node, resources.tasks_per_node);
  move_if_set(changes.cpus_per_task, resources.cpus_per_task);
  move_if_set(changes.min_cpus_per_node, resources.min_cpus_per_node);
  move_if_set(changes.memory_per_node, resources.memory_per_node);
  move_if_set(changes.memory_per_cpu, resources.memory_per_cpu);
  move_if_set(changes.gres, resources.gres);
  move_if_set(changes.required_nodes, resources.required_nodes);
  move_if_set(changes.excluded_nodes, resources.excluded_nodes);
  move_if_set(changes.licenses, resources.licenses);
  move_if_set(changes.constraint, resources.constraint);
  move_if_set(changes.prefer, resources.prefer);
  move_if_set(changes.exclusive, resources.exclusive);
  move_if_set(changes.contiguous, resources.contiguous);
  move_if_set(changes.tmp_disk, resources.tmp_disk);
  move_if_set(changes.switches, resources.switches);
}

void move_settings(UpdateJobs& changes, JobSettings& settings) {
  move_if_set(changes.name, settings.name);
  move_if_set(changes.comment, settings.comment);
  move_if_set(changes.account, settings.account);
  move_if_set(changes.qos, settings.qos);
  move_if_set(changes.partitions, settings.partitions);
  move_if_set(changes.time_limit, settings.time_limit);
  move_if_set(changes.nice, settings.nice);
  move_if_set(changes.dependencies, settings.dependencies);
  move_if_set(changes.begin, settings.begin);
  move_if_set(changes.deadline, settings.deadline);
  move_if_set(changes.requeue, settings.requeue);
  move_if_set(changes.reservation, settings.reservation);
  move_if_set(changes.switch_wait, settings.switch_wait);
  move_if_set(changes.priority, settings.priority);
  move_if_set(changes.mail_events, settings.mail.events);
  move_if_set(changes.mail_user, settings.mail.user);
  move_resources(changes, settings.resources);
}

Result<> check_gpus(const Resources& resources) {
  const auto has_gpus_per = [&](Per unit) {
    return std::ranges::any_of(resources.gres,
                               [&](const GresRequest& gres) { return is_gpu(gres) && gres.per == unit; });
  };
  const bool has_gpus = std::ranges::any_of(resources.gres, is_gpu);
  const auto refuse = [](const char* cause) { return fail(ErrorCode::InvalidGres, cause); };
  if (has_gpus_per(Per::Socket) && resources.sockets_per_node == 0) {
    return refuse("--gpus-per-socket option requires --sockets-per-node specification");
  }
  if (resources.tasks_per_gpu == 0) {
    return resources.memory_per_gpu && !has_gpus ? refuse("--mem-per-gpu needs a request for GPUs") : Result<>();
  }
  if (resources.tasks_per_node > 0) return fail("--ntasks-per-node is mutually exclusive with --ntasks-per-gpu");
  if (has_gpus_per(Per::Task)) return fail("--gpus-per-task is mutually exclusive with --ntasks-per-gpu");
  if (has_gpus_per(Per::Socket)) return fail("--gpus-per-socket is mutually exclusive with --ntasks-per-gpu");
  if (!has_gpus && resources.tasks == 0) return refuse("--ntasks-per-gpu needs a request for GPUs, or --ntasks");
  return {};
}

/// A job that fixes its nodes and their layout, and says nothing of tasks, gets a task for each thread asked for.
Result<> count_tasks_by_layout(const JobDraft& draft, Resources& resources) {
  const bool is_fixed = resources.min_nodes == resources.max_nodes &&
                        (resources.min_nodes > 0 || draft.last_use("extra-node-info") != nullptr);
  const auto layout = {resources.sockets_per_node, resources.cores_per_socket, resources.threads_per_core};
  if (!is_fixed || std::max(layout) == 0 || resources.tasks + resources.tasks_per_node + resources.tasks_per_gpu > 0) {
    return {};
  }
  std::uint64_t tasks = std::max(resources.min_nodes, 1U);
  for (const std::uint32_t factor : layout) {
    tasks *= std::max(factor, 1U);
    if (tasks > max_request_count) {
      return fail(compose("The nodes, sockets, cores and threads make more than {} tasks", max_request_count));
    }
  }
  resources.tasks = static_cast<std::uint32_t>(tasks);
  return {};
}

/// A hint yields to a figure from the same source or a stronger one.
void follow_hint(JobDraft& draft, Resources& resources) {
  const JobDraft::Use* hint = draft.last_use("hint");
  if (hint == nullptr) return;
  const JobDraft::Use* figure = draft.last_use("threads-per-core ntasks-per-core extra-node-info");
  if (figure == nullptr || figure->source < hint->source) {
    resources.threads_per_core = draft.hints_at_one_thread ? 1 : 0;
  } else if (figure->source == hint->source && draft.hints_at_one_thread != (resources.threads_per_core == 1)) {
    draft.warnings.push_back(compose("--hint is not used beside --{}", figure->option->name));
  }
}

}  // namespace

const JobDraft::Use* JobDraft::last_use(std::string_view names) const {
  const auto found =
      std::find_if(uses.rbegin(), uses.rend(), [&](const Use& use) { return is_one_of(use.option->name, names); });
  return found == uses.rend() ? nullptr : &*found;
}

Result<> apply_option(const JobOption& option, JobDraft& draft, const Given& given) {
  TRESTLE_TRY(apply_option<JobDraft>(option, draft, given));
  draft.uses.push_back({&option, std::string(given.value), draft.source});
  return {};
}

Result<SubmitJob> to_submission(JobDraft& draft) {
  TRESTLE_TRY(gather_devices(draft));
  SubmitJob& job = draft.submission;
  move_settings(draft.changes, job.settings);
  Resources& resources = job.settings.resources;
  TRESTLE_TRY(check_gpus(resources));
  TRESTLE_TRY(count_tasks_by_layout(draft, resources));
  follow_hint(draft, resources);
  return std::move(job);
}

Result<UpdateJobs> to_update(JobDraft&& draft) {
  TRESTLE_TRY(gather_devices(draft));
  return std::move(draft.changes);
}

}  // namespace trestle::commands
