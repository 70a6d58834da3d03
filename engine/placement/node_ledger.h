// What is in use on one node, by index. The node's actor and the round's view of it use this same arithmetic.
#pragma once

#include <absl/container/inlined_vector.h>

#include <array>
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
  // These two follow from the demand and the node, and are not stored.
  std::uint8_t cap_slot = 0;    // Of its partition's `CpuCap`.
  std::uint32_t idle_cpus = 0;  // The threads of its cores that the tasks do not use.

  Grant cpus_only() const { return {node, 0, cpus, 0, 0, units, cap_slot}; }
};

using Grants = absl::InlinedVector<Grant, 1>;

struct NodeLedger {
  std::uint32_t cpus = 0;
  std::array<std::uint16_t, max_cpu_caps> capped_cpus{};  // Those of each partition with a `CpuCap`, by slot less 1.
  Mebibytes memory = 0;
  DeviceMask devices = 0;
  UnitSet units;

  // Less than is in use only after the node's configuration has shrunk.
  std::uint32_t free_cpus(const Hardware& make) const { return make.cpus - std::min(cpus, make.cpus); }
  std::uint32_t free_cpus(const Hardware& make, const CpuCap& cap) const {
    if (cap.slot == 0) return free_cpus(make);
    return std::min(free_cpus(make), cap.cpus - std::min<std::uint32_t>(capped_cpus[cap.slot - 1], cap.cpus));
  }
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
    if (grant.cap_slot != 0) capped_cpus[grant.cap_slot - 1] += static_cast<std::uint16_t>(grant.cpus);
  }

  void give_back(const Grant& grant) {
    remove(grant);
    if (grant.cap_slot != 0) capped_cpus[grant.cap_slot - 1] -= static_cast<std::uint16_t>(grant.cpus);
  }

  void give_back(const NodeLedger& sum) {
    remove(sum);
    for (std::size_t at = 0; at < max_cpu_caps; ++at) capped_cpus[at] -= sum.capped_cpus[at];
  }

  void clear() {
    cpus = 0;
    capped_cpus = {};
    memory = 0;
    devices = 0;
    units.words.clear();
  }

  bool operator==(const NodeLedger&) const = default;

 private:
  void remove(const auto& held) {
    cpus -= held.cpus;
    memory -= held.memory;
    devices &= ~held.devices;
    units.remove(held.units);
  }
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
