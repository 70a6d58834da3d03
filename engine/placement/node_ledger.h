// What is in use on one node, by index. The node's actor and the round's view of it use this same arithmetic.
#pragma once

#include <absl/container/inlined_vector.h>

#include <span>

#include "engine/base/copy_on_write.h"
#include "engine/cluster/cluster.h"

namespace trestle::engine {

// A run's share of one node.
struct Grant {
  NodeId node{};
  std::uint32_t tasks = 0;
  std::uint32_t cpus = 0;
  Mebibytes memory = 0;
  DeviceMask devices = 0;
  UnitSet units;
};

using Grants = absl::InlinedVector<Grant, 1>;

struct NodeLedger {
  std::uint32_t cpus = 0;
  Mebibytes memory = 0;
  DeviceMask devices = 0;
  UnitSet units;

  // Less than is in use only after the node's configuration has shrunk.
  std::uint32_t free_cpus(const Hardware& make) const { return make.cpus - std::min(cpus, make.cpus); }
  Mebibytes free_memory(const Hardware& make) const { return std::max<Mebibytes>(make.shared_memory - memory, 0); }
  DeviceMask free_devices(const Hardware& make) const { return make.all_devices & ~devices; }

  bool has_room_for(const Grant& grant, const Hardware& make) const {
    return grant.cpus <= free_cpus(make) && grant.memory <= free_memory(make) &&
           (grant.devices & ~free_devices(make)) == 0 && !grant.units.intersects(units);
  }

  void take(const Grant& grant) {
    cpus += grant.cpus;
    memory += grant.memory;
    devices |= grant.devices;
    units.add(grant.units);
  }

  // Of a `Grant`, or of a ledger that sums several.
  void give_back(const auto& grant) {
    cpus -= grant.cpus;
    memory -= grant.memory;
    devices &= ~grant.devices;
    units.remove(grant.units);
  }

  void clear() {
    cpus = 0;
    memory = 0;
    devices = 0;
    units.words.clear();
  }

  bool operator==(const NodeLedger&) const = default;
};

using NodeLedgers = CowVector<NodeId, NodeLedger>;

// The TRES of one grant, by the devices really given. Billing is left at 0, as it depends on the partition.
inline Amounts tres_of(const Grant& grant, const Hardware& make) {
  Amounts tres;
  tres.at(cpu_tres) = grant.cpus;
  tres.at(memory_tres) = grant.memory;
  tres.at(node_tres) = 1;
  for (DeviceMask left = grant.devices & make.all_devices; left != 0; left &= left - 1) {
    const Device& device = make.devices[static_cast<std::size_t>(std::countr_zero(left))];
    ++tres.at(device.tres);
    if (device.typed_tres != device.tres) ++tres.at(device.typed_tres);
  }
  return tres;
}

}  // namespace trestle::engine
