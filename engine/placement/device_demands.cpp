#include "engine/placement/device_demands.h"

#include <fmt/core.h>

#include <algorithm>

namespace trestle::engine {
namespace {

constexpr std::string_view gpu = "gpu";

tl::unexpected<Error> invalid_gres(std::string cause) {
  return fail(ErrorCode::InvalidGres, std::move(cause), std::string(standard_text(ErrorCode::InvalidGres)));
}

Result<> name_devices(Demand& demand, const Resources& asked, const Cluster& cluster) {
  for (const bool typed : {true, false}) {
    for (const GresRequest& wanted : asked.gres) {
      if (wanted.type.empty() == typed) continue;
      if (!cluster.tres().find(TresCatalog::gres_name(wanted.name, {}))) {
        return invalid_gres("there is no GRES " + wanted.name);
      }
      if (wanted.count > max_request_count || wanted.per < Per::Node || wanted.per > Per::Socket) {
        return fail(ErrorCode::InvalidGres, fmt::format("a count of devices may be at most {}", max_request_count));
      }
      if (wanted.count == 0) continue;
      const auto tres = cluster.tres().find(TresCatalog::gres_name(wanted.name, wanted.type));
      if (!tres)
        return fail(ErrorCode::NodeConfiguration, fmt::format("no node has a {} of type {}", wanted.name, wanted.type));
      const auto same = [&](const DeviceDemand& other) { return other.tres == *tres && other.per == wanted.per; };
      std::erase_if(demand.devices, same);  // The last word holds.
      demand.devices.push_back({*tres, wanted.count, wanted.per, wanted.name == gpu});
    }
  }
  return {};
}

// A count by the socket makes one by the node, which the other counts of the same devices must then agree with.
Result<> count_by_socket(Demand& demand, const Resources& asked) {
  for (const DeviceDemand& wanted : std::vector(demand.devices)) {
    if (wanted.per != Per::Socket) continue;
    if (asked.sockets_per_node == 0) return invalid_gres("devices per socket need a count of sockets per node");
    demand.refinements.device_sockets = asked.sockets_per_node;
    const auto is_counted = [&](Per per) {
      return std::ranges::any_of(
          demand.devices, [&](const DeviceDemand& other) { return other.tres == wanted.tres && other.per == per; });
    };
    if (is_counted(Per::Task)) return invalid_gres("devices per socket and per task are mutually exclusive");
    const std::int64_t on_node = demand.devices_on_node(wanted, 0, 0);
    if (on_node > max_devices_per_node) {
      return fail(ErrorCode::NodeConfiguration, fmt::format("no node has {} devices", on_node));
    }
    if (!is_counted(Per::Node))
      demand.devices.push_back({wanted.tres, static_cast<std::uint32_t>(on_node), Per::Node, wanted.is_gpu});
  }
  return {};
}

// Two counts of one device, as in `--gpus=8 --gpus-per-node=4`, name the same devices and imply a third count.
Result<> reconcile_devices(Demand& demand, Resources& asked) {
  struct Implication {
    Per whole;
    Per part;
    std::uint32_t Resources::* implied;
  };
  for (const Implication& rule :
       {Implication{Per::Job, Per::Node, &Resources::min_nodes}, Implication{Per::Job, Per::Task, &Resources::tasks},
        Implication{Per::Node, Per::Task, &Resources::tasks_per_node},
        Implication{Per::Node, Per::Socket, &Resources::sockets_per_node}}) {
    for (std::size_t at = demand.devices.size(); at-- > 0;) {
      const DeviceDemand outer = demand.devices[at];
      const auto inner = std::ranges::find_if(demand.devices, [&](const DeviceDemand& other) {
        return other.tres == outer.tres && other.per == rule.part;
      });
      if (outer.per != rule.whole || inner == demand.devices.end()) continue;
      const std::uint32_t count = outer.count / inner->count;
      if (outer.count % inner->count != 0 || (asked.*rule.implied != 0 && asked.*rule.implied != count)) {
        return fail(ErrorCode::InvalidGres, "the counts of devices per job, node, socket and task do not agree");
      }
      asked.*rule.implied = count;
      demand.devices.erase(demand.devices.begin() + static_cast<std::ptrdiff_t>(at));
    }
  }
  return {};
}

// The tasks follow the GPUs, or if the job names none, the GPUs follow the tasks.
Result<> tie_tasks_to_gpus(Demand& demand, Resources& asked) {
  const std::uint32_t each = demand.refinements.tasks_per_gpu = asked.tasks_per_gpu;
  std::int64_t by_job = 0;
  std::int64_t by_node = 0;
  for (const DeviceDemand& wanted : demand.devices) {
    if (!wanted.is_gpu) continue;
    if (wanted.per == Per::Task) return invalid_gres("tasks per GPU and GPUs per task are mutually exclusive");
    (wanted.per == Per::Job ? by_job : by_node) += demand.devices_on_node(wanted, 0, wanted.count);
  }
  if (by_job + by_node == 0) return invalid_gres("tasks per GPU need a count of GPUs or of tasks");
  if (asked.tasks_per_node > 0) return invalid_gres("tasks per GPU and tasks per node are mutually exclusive");
  if (asked.tasks == 0) return {};

  const std::int64_t on_nodes = asked.tasks / each - by_job;
  const std::int64_t nodes = by_node > 0 ? on_nodes / by_node : 0;
  const bool fits_range =
      asked.min_nodes == 0 || (nodes >= asked.min_nodes && nodes <= std::max(asked.min_nodes, asked.max_nodes));
  if (asked.tasks % each != 0 || nodes * by_node != on_nodes || (by_node > 0 && (nodes < 1 || !fits_range))) {
    return invalid_gres(fmt::format("{} tasks at {} for each GPU do not agree with the GPUs", asked.tasks, each));
  }
  if (by_node > 0) asked.min_nodes = asked.max_nodes = static_cast<std::uint32_t>(nodes);
  asked.tasks = 0;
  return {};
}

}  // namespace

Result<> demand_devices(Demand& demand, Resources& asked, const Cluster& cluster) {
  const auto names_gpus = [](const GresRequest& wanted) { return wanted.name == gpu && wanted.count > 0; };
  if (asked.tasks_per_gpu > 0 && asked.tasks > 0 && std::ranges::none_of(asked.gres, names_gpus)) {
    if (asked.tasks % asked.tasks_per_gpu != 0) {
      return invalid_gres(fmt::format("{} tasks are no multiple of {} for each GPU", asked.tasks, asked.tasks_per_gpu));
    }
    asked.gres.push_back({std::string(gpu), "", asked.tasks / asked.tasks_per_gpu, Per::Job});
  }
  TRESTLE_TRY(name_devices(demand, asked, cluster));
  TRESTLE_TRY(count_by_socket(demand, asked));
  TRESTLE_TRY(reconcile_devices(demand, asked));
  if (asked.memory_per_gpu && std::ranges::none_of(asked.gres, names_gpus)) {
    return invalid_gres("memory per GPU is given, but no GPU is asked for");
  }
  return asked.tasks_per_gpu > 0 ? tie_tasks_to_gpus(demand, asked) : Result<>();
}

}  // namespace trestle::engine
