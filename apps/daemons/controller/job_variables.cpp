// Slurm's variables for a batch script.
#include "apps/daemons/controller/job_variables.h"

#include <algorithm>
#include <initializer_list>
#include <utility>
#include <vector>

#include "trestle/detail/concat.h"
#include "trestle/host_list.h"
#include "trestle/text.h"

namespace trestle::daemons {
namespace {

constexpr std::pair<std::string_view, std::uint32_t Resources::*> asked_counts[] = {
    {"SLURM_CPUS_PER_GPU", &Resources::cpus_per_gpu},        {"SLURM_CPUS_PER_TASK", &Resources::cpus_per_task},
    {"SLURM_NTASKS_PER_CORE", &Resources::tasks_per_core},   {"SLURM_NTASKS_PER_GPU", &Resources::tasks_per_gpu},
    {"SLURM_NTASKS_PER_NODE", &Resources::tasks_per_node},   {"SLURM_NTASKS_PER_SOCKET", &Resources::tasks_per_socket},
    {"SLURM_THREADS_PER_CORE", &Resources::threads_per_core}};

struct Variables {
  std::string entries;

  template <class Value>
  void set(std::string_view name, const Value& value) {
    entries.append(name).append("=").append(concat(value)).push_back('\0');
  }

  /// For a variable that also goes by another name.
  template <class Value>
  void set(std::string_view name, std::string_view other_name, const Value& value) {
    set(name, value);
    set(other_name, value);
  }
};

std::uint32_t usable_cpus(const Placement& share) { return share.usable_cpus > 0 ? share.usable_cpus : share.cpus; }

// A figure for each node, with repeats folded: `4(x2),1`.
template <class Figure>
std::string per_node(std::span<const Placement> placements, Figure figure) {
  std::vector<std::string> items;
  for (auto first = placements.begin(); first != placements.end();) {
    const std::uint32_t value = figure(*first);
    const auto next =
        std::find_if(first, placements.end(), [&](const Placement& other) { return figure(other) != value; });
    items.push_back(next - first == 1 ? concat(value) : concat(value, "(x", next - first, ")"));
    first = next;
  }
  return join(items);
}

std::int64_t unix_seconds(Time time) { return std::chrono::floor<Seconds>(time).time_since_epoch().count(); }

void set_identity(Variables& variables, const Launch& launch, const Config& config) {
  variables.set("ENVIRONMENT", "BATCH");
  variables.set("SLURM_CLUSTER_NAME", config.cluster_name);
  variables.set("SLURM_JOB_ID", "SLURM_JOBID", raw(launch.id));
  variables.set("SLURM_JOB_NAME", launch.settings->name);
  variables.set("SLURM_JOB_USER", launch.user);
  variables.set("SLURM_JOB_UID", launch.uid);
  variables.set("SLURM_JOB_GID", launch.gid);
  variables.set("SLURM_JOB_ACCOUNT", launch.settings->account);
  variables.set("SLURM_JOB_QOS", launch.settings->qos);
  variables.set("SLURM_JOB_PARTITION", launch.partition);
  variables.set("SLURM_JOB_START_TIME", unix_seconds(launch.start));
  variables.set("SLURM_JOB_END_TIME", unix_seconds(launch.start + launch.time_limit));
  if (!launch.settings->reservation.empty()) variables.set("SLURM_JOB_RESERVATION", launch.settings->reservation);
  if (launch.settings->restarts > 0) variables.set("SLURM_RESTART_COUNT", launch.settings->restarts);
  variables.set("SLURM_SUBMIT_DIR", launch.program->submit_dir);
  variables.set("SLURM_SUBMIT_HOST", launch.program->submit_host);
  for (const char* rank : {"SLURM_PROCID", "SLURM_LOCALID", "SLURM_NODEID", "SLURM_GTIDS"}) variables.set(rank, 0);
  if (!launch.array) return;
  variables.set("SLURM_ARRAY_JOB_ID", raw(launch.array_id));
  variables.set("SLURM_ARRAY_TASK_ID", launch.index);
  variables.set("SLURM_ARRAY_TASK_MIN", launch.array->first);
  variables.set("SLURM_ARRAY_TASK_MAX", launch.array->last);
  variables.set("SLURM_ARRAY_TASK_STEP", launch.array->step);
  variables.set("SLURM_ARRAY_TASK_COUNT", launch.array->count);
}

void set_allocation(Variables& variables, const Launch& launch, const Config& config) {
  std::vector<std::string> nodes;
  std::uint64_t tasks = 0;
  for (const Placement& placement : launch.placements) {
    nodes.push_back(config.nodes[raw(placement.node)].name);
    tasks += placement.tasks;
  }
  variables.set("SLURMD_NODENAME", "HOSTNAME", nodes.front());
  variables.set("SLURM_JOB_NODELIST", "SLURM_NODELIST", fold_hosts(nodes));
  variables.set("SLURM_JOB_NUM_NODES", "SLURM_NNODES", nodes.size());
  variables.set("SLURM_CPUS_ON_NODE", usable_cpus(launch.placements.front()));
  variables.set("SLURM_JOB_CPUS_PER_NODE", per_node(launch.placements, usable_cpus));

  const Resources& asked = launch.settings->resources;
  const bool counts_tasks = asked.tasks + asked.tasks_per_node + asked.tasks_per_gpu > 0;
  if (counts_tasks) variables.set("SLURM_NTASKS", "SLURM_NPROCS", tasks);
  // mpirun starts this many ranks, so a job that leaves the number open is told how many its CPUs hold.
  const bool is_open = !counts_tasks && std::ranges::count(asked.gres, Per::Task, &GresRequest::per) == 0;
  const auto tasks_on = [&](const Placement& share) {
    return std::max(share.tasks, is_open ? usable_cpus(share) / std::max(asked.cpus_per_task, 1U) : 0);
  };
  variables.set("SLURM_TASKS_PER_NODE", per_node(launch.placements, tasks_on));
  for (const auto& [name, count] : asked_counts) {
    if (asked.*count > 0) variables.set(name, asked.*count);
  }
  std::vector<std::string> licenses;
  licenses.reserve(asked.licenses.size());
  for (const auto& [name, count, is_bare] : asked.licenses)
    licenses.push_back(is_bare ? name : concat(name, ":", count));
  if (!licenses.empty()) variables.set("SLURM_JOB_LICENSES", join(licenses));
  if (asked.memory_per_gpu) {
    variables.set("SLURM_MEM_PER_GPU", *asked.memory_per_gpu);
    return;
  }
  if (launch.memory_per_cpu) variables.set("SLURM_MEM_PER_CPU", *launch.memory_per_cpu);
  if (launch.memory_per_node) variables.set("SLURM_MEM_PER_NODE", *launch.memory_per_node);
}

// The way down to the node, through the first switch at each level that leads to it.
void set_topology(Variables& variables, NodeId node, const Config& config) {
  const std::vector<SwitchConfig>& switches = config.switches;
  std::string address = config.nodes[raw(node)].name;
  std::string pattern = "node";
  auto above =
      std::ranges::find_if(switches, [&](const auto& leaf) { return std::ranges::binary_search(leaf.nodes, node); });
  for (std::size_t level = 0; above != switches.end() && level < switches.size(); ++level) {
    address.insert(0, above->name + ".");
    pattern.insert(0, "switch.");
    const auto below = static_cast<std::uint32_t>(above - switches.begin());
    above = std::ranges::find_if(switches,
                                 [&](const auto& other) { return std::ranges::count(other.switches, below) > 0; });
  }
  variables.set("SLURM_TOPOLOGY_ADDR", address);
  variables.set("SLURM_TOPOLOGY_ADDR_PATTERN", pattern);
}

// The number in `/dev/nvidia3` is the driver's own, and stays right when gres.conf leaves some of a host's GPUs out.
std::int64_t gpu_number(const DeviceConfig& gpu, std::int64_t position) {
  constexpr std::string_view stem = "/dev/nvidia";
  return gpu.file.starts_with(stem) ? parse_integer(gpu.file.substr(stem.size())).value_or(position) : position;
}

void set_gpus(Variables& variables, const Placement& placement, const NodeConfig& node) {
  std::vector<std::string> held;
  std::int64_t gpus = 0;
  for (std::size_t at = 0; at < node.devices.size(); ++at) {
    if (node.devices[at].name != "gpu") continue;
    if ((placement.devices >> at & 1U) != 0) held.push_back(concat(gpu_number(node.devices[at], gpus)));
    ++gpus;
  }
  // An empty list hides every GPU, where none at all would show them.
  if (gpus > 0) variables.set("CUDA_VISIBLE_DEVICES", join(held));
  if (held.empty()) return;
  variables.set("SLURM_JOB_GPUS", join(held));
  variables.set("SLURM_GPUS_ON_NODE", held.size());
}

}  // namespace

std::string job_variables(const Launch& launch, const Config& config) {
  Variables variables;
  set_identity(variables, launch, config);
  set_allocation(variables, launch, config);
  const Placement& first = launch.placements.front();
  set_topology(variables, first.node, config);
  set_gpus(variables, first, config.nodes[raw(first.node)]);
  return std::move(variables.entries);
}

}  // namespace trestle::daemons
