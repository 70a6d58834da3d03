// Lays the job's own variables over those of its submitter and of its user's login.
#include "apps/daemons/node/environment.h"

#include <algorithm>
#include <set>

#include "trestle/detail/concat.h"
#include "trestle/text.h"

namespace trestle::daemons {
namespace {

// Variables that describe an allocation. A job submitted from inside another must not inherit that one's.
constexpr std::string_view allocation_prefixes[] = {"CUDA_VISIBLE_DEVICES=",
                                                    "GPU_DEVICE_ORDINAL=",
                                                    "ROCR_VISIBLE_DEVICES=",
                                                    "SLURM_ARRAY_",
                                                    "SLURM_CPU_BIND",
                                                    "SLURM_CPUS_",
                                                    "SLURM_GPUS_ON_NODE=",
                                                    "SLURM_GTIDS=",
                                                    "SLURM_HET_",
                                                    "SLURM_JOB_",
                                                    "SLURM_LAUNCH_NODE_",
                                                    "SLURM_MEM_PER_",
                                                    "SLURM_NPROCS=",
                                                    "SLURM_NTASKS",
                                                    "SLURM_RESTART_COUNT=",
                                                    "SLURM_SRUN_",
                                                    "SLURM_STEP",
                                                    "SLURM_THREADS_PER_CORE=",
                                                    "SLURM_TOPOLOGY_",
                                                    "ZE_AFFINITY_MASK="};

// `sbatch` sets it, as the scheduler forgets a dependency once it is met.
constexpr std::string_view dependency_variable = "SLURM_JOB_DEPENDENCY=";

bool describes_allocation(std::string_view entry) {
  return std::ranges::any_of(allocation_prefixes, [&](std::string_view prefix) { return entry.starts_with(prefix); }) &&
         !entry.starts_with(dependency_variable);
}

}  // namespace

std::vector<const char*> merge_environment(const std::string& own, const std::string& submitted,
                                           const std::string& login) {
  std::vector<const char*> entries;
  std::set<std::string_view> names;
  for (const std::string* layer : {&own, &submitted, &login}) {
    // Each entry is followed by a NUL byte, the last at least by its string's own.
    for (const std::string_view entry : split(*layer, '\0')) {
      if (layer != &own && describes_allocation(entry)) continue;
      if (names.insert(entry.substr(0, entry.find('='))).second) entries.push_back(entry.data());
    }
  }
  entries.push_back(nullptr);
  return entries;
}

std::optional<std::string_view> find_variable(std::string_view entries, std::string_view name) {
  for (const std::string_view entry : split(entries, '\0')) {
    if (entry.starts_with(name) && entry.substr(name.size()).starts_with('=')) return entry.substr(name.size() + 1);
  }
  return std::nullopt;
}

std::vector<ChosenLimit> propagated_limits(std::string_view submitted) {
  std::vector<ChosenLimit> chosen;
  if (submitted.find(wire::limit_variable_prefix) == std::string_view::npos) return chosen;
  for (const auto& [name, resource] : wire::resource_limits) {
    const auto soft = parse_integer(find_variable(submitted, concat(wire::limit_variable_prefix, name)).value_or(""));
    rlimit limit{};
    if (!soft || ::getrlimit(resource, &limit) != 0) continue;
    limit.rlim_cur = std::min(static_cast<rlim_t>(*soft), limit.rlim_max);
    chosen.push_back({resource, limit});
  }
  return chosen;
}

}  // namespace trestle::daemons
