#include "engine/placement/bounds.h"

#include <fmt/core.h>

#include <algorithm>

#include "engine/base/arithmetic.h"
#include "engine/placement/carve.h"

namespace trestle::engine {
namespace {

bool has_cpus(const Demand& demand, const Portion& portion, const Hardware& make) {
  return portion.cpus <= NodeLedger().free_cpus(make, demand.cpu_cap);
}

// The least TRES that the smallest share takes of a node of this make, or nothing if it cannot hold one.
std::optional<Amounts> least_tres(const Demand& demand, const Hardware& make) {
  const Share share = least_share(demand);
  const Portion portion = portion_of(demand, share, make);
  if (!has_cpus(demand, portion, make) || portion.memory > demand.most_memory_on(make)) return std::nullopt;
  Amounts least;
  least.at(cpu_tres) = portion.cpus;
  least.at(memory_tres) = portion.memory;
  least.at(node_tres) = 1;
  for (std::size_t at = 0; at < demand.devices.size(); ++at) {
    const std::int64_t count = demand.devices_on_node(demand.devices[at], portion.tasks, share.job_devices[at]);
    const DeviceMask matching = make.devices_by_tres[demand.devices[at].tres];
    if (std::popcount(matching) < count) return std::nullopt;
    // Of each TRES it takes what the matching devices outside that TRES cannot supply.
    for (TresId tres = first_named_tres; tres < make.devices_by_tres.size(); ++tres) {
      const std::int64_t unavoidable = count - std::popcount(matching & ~make.devices_by_tres[tres]);
      if (unavoidable > 0) least.at(tres) += unavoidable;
    }
  }
  if (demand.exclusive) least.raise_to(tres_of({.devices = make.all_devices}, make));
  return least;
}

Error explain_misfit(const Demand& demand, Makes makes, const Partition& partition) {
  const auto lacks = [&](std::string_view what, std::string reason = {}) {
    return Error{
        ErrorCode::NodeConfiguration,
        fmt::format("no {}node in partition {} has {}", demand.rules ? "suitable " : "", partition.config->name, what),
        std::move(reason)};
  };
  const Share share = least_share(demand);
  const auto portion_on = [&](const Hardware* make) { return portion_of(demand, share, *make); };
  const auto roomy =
      std::ranges::find_if(makes, [&](const Hardware* make) { return has_cpus(demand, portion_on(make), *make); });
  if (roomy == makes.end()) {
    // On a node that is large enough, and hands out single CPUs.
    const Portion asked = portion_of(demand, share, {.cpus = 1, .sockets = max_request_count});
    std::string what = fmt::format("{} CPUs", asked.cpus);
    if (demand.is_refined) what += " as the job lays them out";
    if (demand.refinements.max_memory_per_cpu > 0) what = "the CPUs that MaxMemPerCPU demands for all of its memory";
    if (demand.cpu_cap.slot != 0) {
      what = fmt::format("{} within MaxCPUsPerNode={}", demand.exclusive ? "all its CPUs" : what, demand.cpu_cap.cpus);
    }
    return lacks(what, "CPU count per node can not be satisfied");
  }
  const auto has_memory = [&](const Hardware* make) {
    return has_cpus(demand, portion_on(make), *make) && portion_on(make).memory <= demand.most_memory_on(*make);
  };
  if (std::ranges::any_of(makes, has_memory)) return lacks("these devices beside the CPUs and memory");
  const Mebibytes memory = portion_on(*roomy).memory;
  if (const Mebibytes most = demand.refinements.max_memory_per_node; most > 0 && memory > most) {
    return {ErrorCode::InvalidMemory, fmt::format("the job needs {} on a node, and MaxMemPerNode is {} in partition {}",
                                                  format_memory(memory), format_memory(most), partition.config->name)};
  }
  return lacks(format_memory(memory) + " of memory beside the CPUs", "Memory specification can not be satisfied");
}

// What the job asks for in all, where that is more than the sum of its smallest shares.
Amounts asked_in_all(const Demand& demand, Makes makes, TresId tres_count) {
  Amounts asked;
  asked.at(cpu_tres) = demand.least_cpus();
  asked.at(memory_tres) =
      std::min<std::int64_t>(asked[cpu_tres], max_request_count) * demand.memory.per_cpu.value_or(0) +
      demand.least_gpus() * demand.refinements.memory_per_gpu;
  for (const DeviceDemand& wanted : demand.devices) {
    if (wanted.per != Per::Job && wanted.per != Per::Task) continue;
    const std::int64_t count = std::int64_t{wanted.count} * (wanted.per == Per::Task ? demand.least_tasks() : 1);
    // A TRES that covers every matching device of these makes counts them all.
    for (TresId tres = first_named_tres; tres < tres_count; ++tres) {
      const auto covers = [&](const Hardware* make) {
        return (make->devices_by_tres[wanted.tres] & ~make->devices_by_tres[tres]) == 0;
      };
      if (std::ranges::all_of(makes, covers)) asked.at(tres) += count;
    }
  }
  return asked;
}

}  // namespace

void count_necessary_nodes(Demand& demand, Makes makes) {
  const auto require = [&](std::int64_t total, auto&& capacity_of) {
    std::int64_t most = 1;
    for (const Hardware* make : makes) most = std::max<std::int64_t>(most, capacity_of(*make));
    const auto nodes = static_cast<std::uint32_t>(divide_up(total, most));
    demand.min_nodes = std::clamp(nodes, demand.min_nodes, demand.max_nodes);
  };
  require(demand.tasks, [&](const Hardware& make) { return task_capacity(demand, make, {}, nullptr); });
  for (std::size_t at = 0; at < demand.devices.size(); ++at) {
    if (demand.devices[at].per != Per::Job) continue;
    require(demand.devices[at].count, [&](const Hardware& make) {
      Share share = even_share(demand, 0);
      std::uint32_t& count = share.job_devices[at];
      count = static_cast<std::uint32_t>(std::popcount(make.devices_by_tres[demand.devices[at].tres]));
      while (count > 0 && !carve(demand, share, NodeId{}, make, {}, nullptr)) --count;
      return count;
    });
  }
}

Result<> bound_from_below(Demand& demand, Makes makes, const Partition& partition) {
  std::optional<Amounts> least;
  std::int64_t least_devices = max_devices_per_node;
  for (const Hardware* make : makes) {
    const auto share = least_tres(demand, *make);
    if (!share) continue;
    if (!least) least = share;
    least->lower_to(*share);
    least_devices = std::min<std::int64_t>(least_devices, std::popcount(make->all_devices));
  }
  if (!least) return fail(explain_misfit(demand, makes, partition));

  std::int64_t devices = 0;
  for (const DeviceDemand& wanted : demand.devices) devices = std::max(devices, (*least)[wanted.tres]);
  demand.node_need =
      NodeNeed::of((*least)[cpu_tres], (*least)[memory_tres], demand.exclusive ? least_devices : devices);

  const Amounts asked = asked_in_all(demand, makes, least->size());
  Amounts& total = demand.least.total;
  total.add(*least, demand.min_nodes);
  total.raise_to(asked);
  demand.least.per_node = *least;
  for (TresId tres = 0; tres < total.size(); ++tres) {  // Some node has at least the average.
    const std::int64_t average = divide_up(asked[tres], demand.max_nodes);
    if (average > (*least)[tres]) demand.least.per_node.at(tres) = average;
  }
  total.add(demand.licenses);
  total.at(billing_tres) = partition.billing(total);
  demand.least.per_node.at(billing_tres) = partition.billing(*least);
  return {};
}

}  // namespace trestle::engine
