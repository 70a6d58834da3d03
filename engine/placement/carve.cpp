#include "engine/placement/carve.h"

#include <algorithm>

namespace trestle::engine {
namespace {

// Adds `count` of `candidates` to the grant: those beside a free core first, if binding matters.
bool pick_devices(Grant& grant, DeviceMask candidates, std::int64_t count, Binding binding, const Hardware& make,
                  const NodeLedger& ledger, const Amounts* room) {
  const auto free_units_near = [&](const Device& device, std::uint32_t units) {
    return UnitSet().draw(device.near_units, ledger.units, units) == 0;
  };
  // First those beside enough free cores for the whole share, then beside any, then the rest.
  for (const std::uint32_t units : {grant.cpus / make.cpus_per_unit, 1U, 0U}) {
    if (binding == Binding::Disable && units > 0) continue;
    if (binding == Binding::Enforce && units == 0) break;
    for (DeviceMask left = candidates & ~grant.devices; left != 0 && count > 0; left &= left - 1) {
      const int index = std::countr_zero(left);
      const Device& device = make.devices[static_cast<std::size_t>(index)];
      const int of_its_type = std::popcount(grant.devices & make.devices_by_tres[device.typed_tres]);
      if ((room != nullptr && of_its_type >= (*room)[device.typed_tres]) || !free_units_near(device, units)) continue;
      grant.devices |= DeviceMask{1} << index;
      --count;
    }
  }
  return count == 0;
}

bool pick_units(Grant& grant, Binding binding, const Hardware& make, const NodeLedger& ledger) {
  std::uint32_t missing = grant.cpus / make.cpus_per_unit;
  if (grant.devices != 0 && binding != Binding::Disable) {
    for (DeviceMask left = grant.devices; left != 0; left &= left - 1) {
      const Device& device = make.devices[static_cast<std::size_t>(std::countr_zero(left))];
      missing = grant.units.draw(device.near_units, ledger.units, missing);
    }
    if (binding == Binding::Enforce) return missing == 0;
  }
  return grant.units.draw(make.units, ledger.units, missing) == 0;
}

bool is_within(const Amounts& tres, const Amounts& room) {
  for (TresId id = 0; id < tres.size(); ++id) {
    if (tres[id] > room[id]) return false;
  }
  return true;
}

}  // namespace

std::optional<Grant> carve(const Demand& demand, const Share& share, NodeId node, const Hardware& make,
                           const NodeLedger& ledger, const Amounts* room) {
  const std::int64_t cpus = demand.cpus_on(make, share.tasks);
  const Mebibytes memory = demand.memory_on(make, cpus);
  if (cpus > ledger.free_cpus(make) || memory > std::min(ledger.free_memory(make), make.memory)) return std::nullopt;

  std::optional<Grant> grant = Grant{node, share.tasks, static_cast<std::uint32_t>(cpus), memory};
  for (std::size_t at = 0; at < demand.devices.size(); ++at) {
    const DeviceDemand& wanted = demand.devices[at];
    const std::int64_t count = wanted.per == Per::Job    ? share.job_devices[at]
                               : wanted.per == Per::Task ? std::int64_t{wanted.count} * share.tasks
                                                         : wanted.count;
    const DeviceMask candidates = make.devices_by_tres[wanted.tres] & ~ledger.devices;
    if (!pick_devices(*grant, candidates, count, demand.binding, make, ledger, room)) return std::nullopt;
  }
  if (demand.exclusive && ledger.devices != 0) return std::nullopt;  // A suspended job keeps its devices.
  if (demand.exclusive) grant->devices = make.all_devices;
  if (!pick_units(*grant, demand.exclusive ? Binding::Disable : demand.binding, make, ledger)) return std::nullopt;
  if (room != nullptr && !is_within(tres_of(*grant, make), *room)) return std::nullopt;
  return grant;
}

}  // namespace trestle::engine
