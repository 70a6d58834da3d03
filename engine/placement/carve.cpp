#include "engine/placement/carve.h"

#include <algorithm>

#include "engine/base/arithmetic.h"

namespace trestle::engine {
namespace {

// Fills in the devices and units of a grant whose counts are settled.
class Carver {
 public:
  // `busy` are the units that the job may not have.
  Carver(Grant& grant, Binding binding, const Hardware& make, const UnitSet& busy, const Amounts* room)
      : grant_(grant),
        binding_(binding),
        make_(make),
        busy_(busy),
        room_(room),
        units_(grant.cpus / make.cpus_per_unit) {}

  // First those beside enough free cores for the whole share, then beside any, then the rest.
  bool pick_devices(DeviceMask candidates, std::int64_t count) {
    if (binding_ == Binding::Disable) return take_beside(0, candidates, count) == 0;
    count = take_beside(units_, candidates, count);
    if (binding_ == Binding::Enforce) return take_beside(1, candidates, widen_reach(candidates, count)) == 0;
    return take_beside(0, candidates, take_beside(1, candidates, count)) == 0;
  }

  // `count` on each of `sockets` sockets. As far as its CPUs go, the job gets `core` units on each of them.
  bool pick_by_socket(DeviceMask candidates, std::int64_t count, std::uint32_t sockets, std::uint32_t core) {
    UnitSet served;  // By socket.
    const std::uint32_t size = make_.units_per_socket();
    for (const std::uint32_t least_free : {std::min(units_, size), 1U, 0U}) {
      if (binding_ == Binding::Enforce && least_free == 0) break;
      for (std::uint32_t socket = 0; socket < make_.sockets && sockets > 0; ++socket) {
        UnitSet units = UnitSet::first((socket + 1) * size);
        units.remove(UnitSet::first(socket * size));
        if (served.contains(socket) || UnitSet().draw(units, busy_, least_free) > 0) continue;
        const DeviceMask before = grant_.devices;
        if (take_beside(0, candidates & devices_near(socket * size), count) > 0) {
          grant_.devices = before;
          continue;
        }
        served.insert(socket);
        --sockets;
        if (!grant_.units.intersects(units)) grant_.units.draw(units, busy_, std::min(core, missing_units()));
      }
    }
    return sockets == 0;
  }

  bool pick_units(Binding binding) {
    std::uint32_t missing = missing_units();
    if (grant_.devices != 0 && binding != Binding::Disable) {
      for (DeviceMask left = grant_.devices; left != 0; left &= left - 1) {
        missing = grant_.units.draw(lowest(left).near_units, busy_, missing);
      }
      if (binding == Binding::Enforce) return missing == 0;
    }
    return grant_.units.draw(make_.units, busy_, missing) == 0;
  }

 private:
  const Device& lowest(DeviceMask devices) const {
    return make_.devices[static_cast<std::size_t>(std::countr_zero(devices))];
  }

  std::uint32_t missing_units() const { return grant_.units.words.empty() ? units_ : units_ - grant_.units.count(); }

  bool is_allowed(const Device& device) const {
    return room_ == nullptr ||
           std::popcount(grant_.devices & make_.devices_by_tres[device.typed_tres]) < (*room_)[device.typed_tres];
  }

  DeviceMask devices_near(std::uint32_t unit) const {
    DeviceMask near = 0;
    for (DeviceMask left = make_.all_devices; left != 0; left &= left - 1) {
      if (lowest(left).near_units.contains(unit)) near |= left & -left;
    }
    return near;
  }

  // Takes candidates that are beside `units` free units. Returns how many are still missing.
  std::int64_t take_beside(std::uint32_t units, DeviceMask candidates, std::int64_t count) {
    for (DeviceMask left = candidates & ~grant_.devices; left != 0 && count > 0; left &= left - 1) {
      if (!is_allowed(lowest(left)) || UnitSet().draw(lowest(left).near_units, busy_, units) > 0) continue;
      grant_.devices |= left & -left;
      --count;
    }
    return count;
  }

  // How many of the share's units would not be found beside these devices.
  std::uint32_t out_of_reach(DeviceMask devices) const {
    UnitSet reached;
    std::uint32_t missing = units_;
    for (; devices != 0; devices &= devices - 1) missing = reached.draw(lowest(devices).near_units, busy_, missing);
    return missing;
  }

  // Where no one socket has the cores, takes the devices that bring the most further cores within reach.
  std::int64_t widen_reach(DeviceMask candidates, std::int64_t count) {
    for (; count > 0; --count) {
      DeviceMask best = 0;
      std::uint32_t fewest = out_of_reach(grant_.devices);
      for (DeviceMask left = candidates & ~grant_.devices; left != 0 && fewest > 0; left &= left - 1) {
        const std::uint32_t missing = out_of_reach(grant_.devices | (left & -left));
        if (missing >= fewest || !is_allowed(lowest(left))) continue;
        fewest = missing;
        best = left & -left;
      }
      if (best == 0) break;
      grant_.devices |= best;
    }
    return count;
  }

  Grant& grant_;
  Binding binding_;
  const Hardware& make_;
  const UnitSet& busy_;
  const Amounts* room_;
  std::uint32_t units_;
};

// How many units are handed out together.
std::uint32_t units_at_once(const Demand& demand, const Hardware& make) {
  return demand.needs_whole_cores(make) ? std::max(make.cpus_per_core / make.cpus_per_unit, 1U) : 1;
}

// The busy units, with the other threads of a core that must be whole, and with what passes the cap on a socket.
UnitSet closed_units(const Demand& demand, const Grant& grant, const Hardware& make, UnitSet closed) {
  const std::uint32_t step = units_at_once(demand, make);
  const std::uint32_t size = make.units_per_socket();
  std::int64_t most = size;
  if (const std::uint32_t tasks = demand.refinements.tasks_per_socket; tasks > 0 && !demand.exclusive) {
    const std::uint32_t even_part = divide_up(grant.cpus, divide_up(grant.tasks, tasks));
    const std::int64_t cpus = std::max<std::int64_t>(demand.cpus_on_socket(make, tasks), even_part);
    most = divide_up(cpus, make.cpus_per_unit);
  }
  if (step == 1 && most >= size) return closed;
  for (std::uint32_t socket = 0; socket < make.sockets; ++socket) {
    std::int64_t open = 0;
    for (std::uint32_t first = socket * size; first < (socket + 1) * size; first += step) {
      bool is_open = open < most;
      for (std::uint32_t unit = first; unit < first + step; ++unit) is_open = is_open && !closed.contains(unit);
      if (is_open) open += step;
      for (std::uint32_t unit = first; !is_open && unit < first + step; ++unit) closed.insert(unit);
    }
  }
  return closed;
}

bool fill_in(Grant& grant, const Demand& demand, const Share& share, const Hardware& make, const UnitSet& busy,
             DeviceMask busy_devices, const Amounts* room) {
  Carver carver(grant, demand.binding, make, busy, room);
  for (std::size_t at = 0; at < demand.devices.size(); ++at) {
    const DeviceDemand& wanted = demand.devices[at];
    const DeviceMask candidates = make.devices_by_tres[wanted.tres] & ~busy_devices;
    const bool has_them =
        wanted.per == Per::Socket
            ? carver.pick_by_socket(candidates, wanted.count, demand.refinements.device_sockets,
                                    units_at_once(demand, make))
            : carver.pick_devices(candidates, demand.devices_on_node(wanted, grant.tasks, share.job_devices[at]));
    if (!has_them) return false;
  }
  if (demand.exclusive && busy_devices != 0) return false;  // A suspended job keeps its devices.
  if (demand.exclusive) grant.devices = make.all_devices;
  return carver.pick_units(demand.exclusive ? Binding::Disable : demand.binding);
}

bool is_within(const Amounts& tres, const Amounts& room) {
  for (TresId id = 0; id < tres.size(); ++id) {
    if (tres[id] > room[id]) return false;
  }
  return true;
}

}  // namespace

Share even_share(const Demand& demand, std::uint32_t nodes) {
  Share share{nodes > 0 && demand.tasks > 0 ? divide_up(demand.tasks, nodes) : demand.min_tasks_per_node};
  for (const DeviceDemand& wanted : demand.devices) {
    share.job_devices.push_back(wanted.per != Per::Job ? 0 : nodes > 0 ? divide_up(wanted.count, nodes) : 1);
  }
  return share;
}

Portion portion_of(const Demand& demand, const Share& share, const Hardware& make) {
  std::int64_t gpus = 0;
  std::uint32_t tasks = share.tasks;
  if (demand.is_refined) {
    for (std::size_t at = 0; at < demand.devices.size(); ++at) {
      if (demand.devices[at].is_gpu) gpus += demand.devices_on_node(demand.devices[at], tasks, share.job_devices[at]);
    }
    gpus = std::min<std::int64_t>(gpus, max_devices_per_node + 1);
    tasks = std::max(tasks, static_cast<std::uint32_t>(gpus * demand.refinements.tasks_per_gpu));
  }
  const std::int64_t cpus = demand.cpus_on(make, tasks, gpus);
  return {tasks, cpus, demand.memory_on(make, cpus, gpus)};
}

std::optional<Grant> carve(const Demand& demand, const Share& share, NodeId node, const Hardware& make,
                           const NodeLedger& ledger, const Amounts* room) {
  const auto [tasks, cpus, memory] = portion_of(demand, share, make);
  std::optional<Grant> grant;
  if (cpus > ledger.free_cpus(make, demand.cpu_cap) ||
      memory > std::min(ledger.free_memory(make), demand.most_memory_on(make)))
    return grant;

  grant.emplace(Grant{node, tasks, static_cast<std::uint32_t>(cpus), memory, 0, {}, demand.cpu_cap.slot});
  if (demand.is_refined) grant->idle_cpus = demand.idle_cpus(make, grant->cpus);
  const auto fill_around = [&](const UnitSet& busy) {
    return fill_in(*grant, demand, share, make, busy, ledger.devices, room);
  };
  const bool fits =
      demand.is_refined ? fill_around(closed_units(demand, *grant, make, ledger.units)) : fill_around(ledger.units);
  if (!fits || (room != nullptr && !is_within(tres_of(*grant, make), *room))) grant.reset();
  return grant;
}

std::uint32_t task_capacity(const Demand& demand, const Hardware& make, const NodeLedger& ledger, const Amounts* cap) {
  const auto within_cap = [&](TresId tres, std::int64_t free) { return cap ? std::min(free, (*cap)[tres]) : free; };
  const std::int64_t free_cpus = within_cap(cpu_tres, ledger.free_cpus(make, demand.cpu_cap));
  const Mebibytes memory = within_cap(memory_tres, std::min(ledger.free_memory(make), demand.most_memory_on(make)));
  std::int64_t cpus = free_cpus;
  if (demand.memory.per_cpu && !demand.is_refined) cpus = std::min(cpus, memory / *demand.memory.per_cpu);
  std::int64_t tasks = (cpus - cpus % make.cpus_per_unit) / demand.cpus_per_task;
  for (const DeviceDemand& wanted : demand.devices) {
    if (wanted.per != Per::Task) continue;
    const int free = std::popcount(make.devices_by_tres[wanted.tres] & ~ledger.devices);
    tasks = std::min(tasks, within_cap(wanted.tres, free) / wanted.count);
  }
  auto most = static_cast<std::uint32_t>(std::clamp<std::int64_t>(tasks, 0, demand.max_tasks_per_node));
  if (!demand.is_refined) return most;

  Share share = even_share(demand, 0);
  for (std::uint32_t least = 0; least < most;) {
    share.tasks = divide_up(least + most, 2U);
    const Portion portion = portion_of(demand, share, make);
    if (portion.cpus <= free_cpus && portion.memory <= memory) {
      least = share.tasks;
    } else {
      most = share.tasks - 1;
    }
  }
  return most;
}

Share largest_share(const Demand& demand, const Hardware& make, const NodeLedger& ledger, const Amounts* room) {
  const Share least = even_share(demand, 0);
  Share most = least;
  const auto fits = [&] { return carve(demand, most, NodeId{}, make, ledger, room).has_value(); };
  if (demand.tasks > 0) most.tasks = std::max(least.tasks, task_capacity(demand, make, ledger, room));
  while (most.tasks > least.tasks && !fits()) --most.tasks;
  for (std::size_t at = 0; at < demand.devices.size(); ++at) {
    if (demand.devices[at].per != Per::Job) continue;
    const DeviceMask free = make.devices_by_tres[demand.devices[at].tres] & ~ledger.devices;
    std::uint32_t& count = most.job_devices[at] = static_cast<std::uint32_t>(std::popcount(free));
    while (count > least.job_devices[at] && !fits()) --count;
  }
  return most;
}

}  // namespace trestle::engine
